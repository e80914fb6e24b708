"""A checkpoint's tokenizer, from whichever files it has. Ids are the checkpoint's own."""

import re
from collections.abc import Sequence
from pathlib import Path

import sentencepiece
import tokenizers

from stylejax.errors import UserError
from stylejax.hub.files import read_config

_LANGUAGE_CODE = re.compile(r">>\w+<<")  # tells a multilingual Marian model what to write


def fast_tokenizer(folder: Path) -> tokenizers.Tokenizer:
    """Neither pads nor cuts, and takes `<mask>` in a sentence for ordinary text."""
    if (folder / "tokenizer.json").exists():
        serialized = (folder / "tokenizer.json").read_text("utf-8")
    elif (folder / "merges.txt").exists():
        files = (str(folder / name) for name in ("vocab.json", "merges.txt"))
        serialized = tokenizers.ByteLevelBPETokenizer(*files).to_str()
    elif (folder / "vocab.txt").exists():
        lowercase = read_config(folder, "tokenizer_config.json").get("do_lower_case", True)
        pieces = tokenizers.BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lowercase)
        serialized = pieces.to_str()
    else:
        raise UserError(f"{folder} has no tokenizer.json. Save the tokenizer beside the model.")
    tokenizer = tokenizers.Tokenizer.from_str(serialized)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


class FastTokens:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = fast_tokenizer(folder)
        self.ids: dict[str, int] = self._tokenizer.get_vocab()

    def encode(self, lines: Sequence[str], is_source: bool) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(list(lines), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def decode(self, lines: list[list[int]]) -> list[str]:
        return self._tokenizer.decode_batch(lines)


class SentencePieces:
    """T5's `spiece.model`, or Marian's model for each language and `vocab.json` for both."""

    def __init__(self, folder: Path) -> None:
        if read_config(folder, "tokenizer_config.json").get("separate_vocabs"):
            raise UserError("A Marian model with a vocabulary for each side is not supported.")
        is_marian = (folder / "source.spm").exists()
        self._source, self._target = (
            sentencepiece.SentencePieceProcessor(model_proto=(folder / name).read_bytes())
            for name in (("source.spm", "target.spm") if is_marian else ("spiece.model",) * 2)
        )
        self.ids: dict[str, int] = read_config(folder, "vocab.json") or {
            self._source.id_to_piece(number): number for number in range(len(self._source))
        }
        self._pieces = {number: piece for piece, number in self.ids.items()}

    def encode(self, lines: Sequence[str], is_source: bool) -> list[list[int]]:
        codes = [[found[0]] if (found := _LANGUAGE_CODE.match(line)) else [] for line in lines]
        texts = [line.removeprefix("".join(code)) for line, code in zip(lines, codes, strict=True)]
        split = (self._source if is_source else self._target).encode(texts, out_type=str)
        return [
            [self.ids.get(piece, self.ids["<unk>"]) for piece in code + pieces]
            for code, pieces in zip(codes, split, strict=True)
        ]

    def decode(self, lines: list[list[int]]) -> list[str]:
        spelled = ([self._pieces.get(token, "") for token in line] for line in lines)
        # A piece that only the source's model knows comes back with its sign for a space.
        return [self._target.decode_pieces(line).replace("▁", " ").strip() for line in spelled]


def read_tokens(folder: Path) -> FastTokens | SentencePieces:
    has_pieces = (folder / "source.spm").exists() or (folder / "spiece.model").exists()
    is_fast = (folder / "tokenizer.json").exists() or not has_pieces
    return FastTokens(folder) if is_fast else SentencePieces(folder)
