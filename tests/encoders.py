"""Tiny random BERT-family checkpoints that transformers itself saves, and toy scores for them."""

import tokenizers
import torch
import toy
import transformers

KINDS = ("bert", "roberta", "xlm-roberta", "distilbert")
_TEXT = toy.sentences(100, 0) + [toy.styled(line) for line in toy.sentences(100, 0)]


def save(kind, folder, noise=0.3, layers=2):
    """BERT and DistilBERT get a bare vocab.txt, and the others vocab.json and merges.txt."""
    folder.mkdir(parents=True)
    if "roberta" in kind:
        tokenizer, special = tokenizers.ByteLevelBPETokenizer(), "<s> <pad> </s> <unk> <mask>"
        tokenizer.train_from_iterator(_TEXT, 340, 1, False, special.split())
        tokenizer.save_model(str(folder))
        size = tokenizer.get_vocab_size()
    else:
        words = {word for line in _TEXT for word in line[:-1].split()}
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "!", *sorted(words)]
        toy.write_lines(folder / "vocab.txt", pieces)
        size = len(pieces)
    own = {"hidden_dim": 48} if kind == "distilbert" else {"intermediate_size": 48}
    own |= {"type_vocab_size": 1} if "roberta" in kind else {}
    config = transformers.AutoConfig.for_model(
        kind,
        **{"vocab_size": size, "hidden_size": 32, "num_attention_heads": 2},
        **{"num_hidden_layers": layers, "max_position_embeddings": 66, **own},
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForMaskedLM.from_config(config)
    with torch.no_grad():
        for weight in model.parameters():
            weight += noise * torch.randn_like(weight)
    model.save_pretrained(folder)
    return folder


def load(kind, folder):
    reader = transformers.RobertaTokenizer if "roberta" in kind else transformers.BertTokenizer
    return transformers.AutoModel.from_pretrained(folder).eval(), reader.from_pretrained(folder)


def write_ratings(path, criterion="style", count=150):
    """The toy style scores 5 and plain text 1. Meaning scores the second text likewise."""
    rows = ["A\tB\tScore" if criterion == "meaning" else "Text\tScore"]
    for i, line in enumerate(toy.sentences(count, 0)):
        text, score = (toy.styled(line), 5) if i % 2 else (line, 1)
        rows.append(f"{line}\t" * (criterion == "meaning") + f"{text}\t{score}")
    return toy.write_lines(path, rows)
