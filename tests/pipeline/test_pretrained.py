import checkpoints
import ctranslate2
import pytest
import toy

import stylejax
from stylejax.errors import UserError
from stylejax.pipeline.corpora import read_corpora
from stylejax.rewriting.engine import SearchOptions

QUICK = {
    "finetune": {
        "epochs": 0,
        "steps": 150,
        "learning_rate": 0.004,
        "warmup": 30,
        "shapes": 1,
        "dropout": 0,
    },
    "data": {"max_dev": 8},
}
LINES = toy.sentences(8, 5)


def train(folder, tmp_path, **overrides):
    quick = {f"{part}.{key}": value for part in QUICK for key, value in QUICK[part].items()}
    overrides = {key.replace("__", "."): value for key, value in overrides.items()}
    pairs = {"data.train": toy.write_pairs(tmp_path / "pairs.tsv")}
    config = stylejax.load_config(f"pretrained:{folder}", quick | pairs | overrides)
    return stylejax.train(config, tmp_path / "run")


def up_to_our_cap(theirs, ours):
    """A tiny model may repeat itself without end, and each tool cuts that off elsewhere."""
    pairs = zip(map(str.strip, theirs), ours, strict=True)
    return [
        text if own.endswith(("!", ".")) or not own else text[: len(own)] for text, own in pairs
    ]


@pytest.mark.parametrize("kind", ["bart", "marian", "flan-t5"])
def test_an_export_writes_the_same_in_transformers_and_ctranslate2(kind, tmp_path):
    folder, out = checkpoints.save(kind, tmp_path / kind, noise=0.1), tmp_path / "exported"
    both_ways = kind == "bart"
    train(folder, tmp_path, data__both_ways=both_ways, search__beam=1, metric="perplexity")
    folder.rename(tmp_path / "gone")  # a saved model stands alone
    stylejax.export(tmp_path / "run", "huggingface", out)

    to, lead = ("plain", "style 2: ") if both_ways else (None, "")
    engine = stylejax.load(tmp_path / "run", to=to).engine
    ours = [best.strip() for _, ((best, _),) in sorted(engine.translate(LINES, SearchOptions()))]
    lines = [lead + line for line in LINES]
    assert len(set(ours)) > 1 and up_to_our_cap(checkpoints.generate(out, lines), ours) == ours

    ctranslate2.converters.TransformersConverter(str(out)).convert(str(tmp_path / "converted"))
    tokenizer = checkpoints.load(out)[1]
    pieces = [tokenizer.convert_ids_to_tokens(tokenizer.encode(line)) for line in lines]
    found = ctranslate2.Translator(str(tmp_path / "converted")).translate_batch(pieces, beam_size=1)
    ids = [tokenizer.convert_tokens_to_ids(each.hypotheses[0]) for each in found]
    assert up_to_our_cap(tokenizer.batch_decode(ids, skip_special_tokens=True), ours) == ours


def test_text_that_the_tokenizer_cannot_spell_is_refused_before_training(tmp_path):
    folder = checkpoints.save("t5", tmp_path / "t5")
    pairs = toy.write_pairs(tmp_path / "emoji.tsv", rewrite=lambda line: line + "🙂")
    with pytest.raises(UserError, match="🙂"):
        train(folder, tmp_path, data__train=pairs)
    assert not list((tmp_path / "run").glob("stages/finetune*"))


def test_hub_translators_make_roundtrip_pairs_and_a_copy_head_can_join(tmp_path):
    folder = checkpoints.save("t5", tmp_path / "t5", noise=0.1)
    results = train(
        folder,
        tmp_path,
        data__raw=toy.write_lines(tmp_path / "raw.txt", toy.sentences(30, 9)),
        data__raw_check=False,
        data__prefix="translate:",
        model__copy_head=True,
        model__copy_prior=True,
        search__beam=1,
        pretrain__objective="roundtrip",
        pretrain__forward=folder,
        pretrain__backward=folder,
        pretrain__forward_prefix="translate:",
        pretrain__min_similarity=0,
        pretrain__shapes=1,
    )
    assert results["test"]["bleu"] > max(50, results["pretrain"]["bleu"])
    with pytest.raises(UserError, match="copy head"):
        stylejax.export(tmp_path / "run", "huggingface", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_formality_corpus_is_whole():
    (formal, informal), _ = read_corpora(stylejax.load_config("formality"))
    assert (formal.target, informal.target) == ("formal", "informal")
    assert len(formal.train) + len(formal.dev) + len(formal.test) >= 2000
