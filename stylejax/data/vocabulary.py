"""A SentencePiece vocabulary that encodes and decodes any string unchanged."""

import functools
import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import sentencepiece

from stylejax.data.controls import TAGS
from stylejax.data.symbols import BOS, EOS, PAD, UNK

if TYPE_CHECKING:
    from stylejax.data.moses import Moses

# Unicode sets these code points aside for a program's own use.
_ESCAPE, _CAPITAL, _JOIN = "\ufdd0", "\ufdd1", "\ufdd2"
_RESERVED = (_ESCAPE, _CAPITAL, _JOIN, "▁")  # the last is SentencePiece's sign for a space
_OPENERS = "\"'([“‘„«¿¡"
_FIXED_PIECES = TAGS.stop + 256  # special symbols, tags and bytes


class Vocabulary(Protocol):
    """Text to token ids and back, for a model trained here or one from the hub."""

    def __len__(self) -> int: ...

    @property
    def opening(self) -> list[int]:
        """The token, if any, that starts every line."""

    def pieces(self) -> list[str]:
        """Equal for vocabularies that encode alike."""

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """Of targets. Each line is closed by EOS."""

    def encode_sources(
        self, lines: Sequence[str], tags: Sequence[Sequence[int]]
    ) -> list[list[int]]: ...

    def decode(self, lines: Sequence[Sequence[int]]) -> list[str]:
        """Text, without PAD and EOS."""

    def unwritable(self) -> tuple[int, ...]:
        """Tokens that must not appear in a line of output."""


class OwnVocabulary:
    def __init__(self, serialized: bytes, moses: str = "") -> None:
        """With `moses`, a language code, text is normalised and so may come back changed."""
        self.serialized, self.moses = serialized, moses
        self.opening: list[int] = []
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)

    @classmethod
    def learn(
        cls, lines: Sequence[str], size: int, fold_case: bool, moses: str = ""
    ) -> "OwnVocabulary":
        """Learns about `size` BPE pieces: fewer from little text, more for a large alphabet.

        With `fold_case`, `The`, `"the` and `the` share a piece and differ by a mark before it, so
        a model can copy a word while it changes the capital or opens a quotation.
        """
        lines = list(map(_moses(moses).tokenize, lines)) if moses else lines
        alphabet = set().union(*lines)
        spellings = {sign: f"{_ESCAPE}{number}" for number, sign in enumerate(_RESERVED)}
        if fold_case:
            spellings |= _folded_spellings(alphabet)
        readings = {spelled: text for text, spelled in spellings.items()}
        readings |= {_ESCAPE: "", _CAPITAL: "", _JOIN: ""}  # a model may write a stray mark
        model = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(" " + line for line in lines),
                model_writer=model,
                model_type="bpe",
                vocab_size=max(size, _FIXED_PIECES + len(alphabet) + 64),
                hard_vocab_limit=False,
                character_coverage=0.9999,
                byte_fallback=True,
                split_digits=True,
                add_dummy_prefix=False,  # it would be added too late for the spelling rules
                remove_extra_whitespaces=False,
                max_sentence_length=1 << 16,
                normalization_rule_tsv=_write_rules(Path(folder, "spell.tsv"), spellings),
                denormalization_rule_tsv=_write_rules(Path(folder, "read.tsv"), readings),
                control_symbols=[f"<tag{number}>" for number in TAGS],
                pad_id=PAD,
                bos_id=BOS,
                eos_id=EOS,
                unk_id=UNK,
                minloglevel=2,
            )
        return cls(model.getvalue(), moses)

    def __len__(self) -> int:
        return len(self._processor)

    def pieces(self) -> list[str]:
        return self._processor.id_to_piece(list(range(len(self))))

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        lines = list(map(_moses(self.moses).tokenize, lines)) if self.moses else lines
        return self._processor.encode([" " + line for line in lines], add_eos=True)

    def encode_sources(
        self, lines: Sequence[str], tags: Sequence[Sequence[int]]
    ) -> list[list[int]]:
        return [[*tokens, *own] for tokens, own in zip(self.encode(lines), tags, strict=True)]

    def decode(self, lines: Sequence[Sequence[int]]) -> list[str]:
        texts = [line.removeprefix(" ") for line in self._processor.decode(list(lines))]
        return list(map(_moses(self.moses).detokenize, texts)) if self.moses else texts

    def unwritable(self) -> tuple[int, ...]:
        return (PAD, BOS, UNK, *TAGS, self._processor.piece_to_id("<0x0A>"))


@functools.cache
def _moses(language: str) -> "Moses":
    from stylejax.data.moses import Moses  # slow to import

    return Moses(language)


def _folded_spellings(alphabet: set[str]) -> dict[str, str]:
    """Respells the start of a word as marks, a space and a small letter."""
    spellings = {}
    for small in sorted({letter.lower() for letter in alphabet}):
        capital = small.upper()
        if len(small) != 1 or capital == small or capital.lower() != small:
            continue
        spellings[f" {capital}"] = f"{_CAPITAL} {small}"
        for opener in _OPENERS:
            spellings[f" {opener}{small}"] = f" {opener}{_JOIN} {small}"
            spellings[f" {opener}{capital}"] = f" {opener}{_JOIN}{_CAPITAL} {small}"
    return spellings


def _write_rules(path: Path, rules: dict[str, str]) -> str:
    def code_points(text: str) -> str:
        return " ".join(f"{ord(character):X}" for character in text)

    rows = (f"{code_points(old)}\t{code_points(new)}\n" for old, new in rules.items())
    path.write_text("".join(rows), encoding="ascii")
    return str(path)
