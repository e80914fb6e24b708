"""Tiny random checkpoints that transformers itself saves, in the layouts of the real ones."""

import io
import json

import sentencepiece
import tokenizers
import torch
import toy
import transformers

TEXT = toy.sentences(200, 0) + [toy.styled(line) for line in toy.sentences(200, 0)]
TEXT += ["style 2 length change: 0123456789 translate"]
KINDS = ("bart", "marian", "t5", "flan-t5", "mt5")
_BART_SHAPE = {
    "d_model": 32,
    "max_position_embeddings": 128,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 48 for side in ("encoder", "decoder")},
}
_T5_SHAPE = {
    **{"d_model": 32, "d_kv": 8, "num_heads": 3, "d_ff": 48, "num_layers": 2},
    **{"relative_attention_num_buckets": 8, "relative_attention_max_distance": 12},
    **{"decoder_start_token_id": 0, "num_decoder_layers": 2},
}


def save(kind, folder, noise=0.3, **generation):
    """With noise on every weight, so that no zero or one hides a mistake."""
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    model = {"bart": _bart, "marian": _marian}.get(kind, _t5)(kind, folder)
    with torch.no_grad():
        for name, weight in model.state_dict(keep_vars=True).items():
            if not (kind == "marian" and "positions" in name):
                weight += noise * torch.randn_like(weight) / (1 + ("norm" in name))
        if kind == "marian":
            model.model.shared.weight[-1] = 0  # Marian starts from a vector of zeros
    model.generation_config.update(**generation)
    model.save_pretrained(folder)
    if kind == "marian":
        (folder / "model.safetensors").unlink()
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return folder


def load(folder):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def generate(folder, lines, **options):
    model, tokenizer = load(folder)
    found = model.generate(**tokenizer(lines, return_tensors="pt", padding=True), **options)
    return [text.strip() for text in tokenizer.batch_decode(found, skip_special_tokens=True)]


def _pieces(lines, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=80,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def _bart(kind, folder):
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    tokenizer.train_from_iterator(TEXT, 340, special_tokens=special, show_progress=False)
    tokenizer.save_model(str(folder))
    config = transformers.BartConfig(vocab_size=tokenizer.get_vocab_size(), **_BART_SHAPE)
    model = transformers.BartForConditionalGeneration(config)
    model.generation_config.update(forced_bos_token_id=0)
    return model


def _marian(kind, folder):
    pieces = ["</s>", "<unk>", ">>de<<"]
    for name, lines in (("source.spm", TEXT[:200] + TEXT[-1:]), ("target.spm", TEXT)):
        (folder / name).write_bytes(_pieces(lines))
        model = sentencepiece.SentencePieceProcessor(model_file=str(folder / name))
        pieces += model.id_to_piece(list(range(3, len(model))))
    ids = {piece: number for number, piece in enumerate(dict.fromkeys([*pieces, "<pad>"]))}
    (folder / "vocab.json").write_text(json.dumps(ids))
    pad = ids["<pad>"]
    config = transformers.MarianConfig(
        **{"vocab_size": len(ids), "pad_token_id": pad, "decoder_start_token_id": pad},
        **{"activation_function": "swish", "scale_embedding": True, **_BART_SHAPE},
    )
    model = transformers.MarianMTModel(config)
    model.generation_config.update(bad_words_ids=[[pad]])
    return model


def _t5(kind, folder):
    (folder / "spiece.model").write_bytes(_pieces(TEXT, pad_id=0, eos_id=1, unk_id=2, bos_id=-1))
    tokenizer = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)
    shape = {"vocab_size": len(tokenizer), **_T5_SHAPE}
    if kind == "mt5":  # which comes without tokenizer.json
        (folder / "tokenizer_config.json").write_text('{"extra_ids": 0}')
        model = transformers.MT5ForConditionalGeneration(transformers.MT5Config(**shape))
    else:
        tokenizer.save_pretrained(folder)
        gated = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        config = transformers.T5Config(**shape, **(gated if kind == "flan-t5" else {}))
        model = transformers.T5ForConditionalGeneration(config)
    if kind != "t5":
        model.lm_head.weight = torch.nn.Parameter(torch.zeros_like(model.shared.weight))
    model.generation_config.update(bad_words_ids=[[0]])
    return model
