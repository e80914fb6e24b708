"""How a written token is spelled in the labels of an acoustic model."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from jaxtyping import Bool, Float

from stylejax.errors import UserError

Emissions = Float[np.ndarray, "frames labels"]  # CTC log-probabilities
Spelling = tuple[int, ...]
NO_LABEL = -1

_SPECIAL = re.compile(r"<.+>|\[.+\]|")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TITLES = {"Mr": "mister", "Mrs": "missus", "Dr": "doctor"}
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


@dataclass(frozen=True)
class Alphabet:
    """What the columns of CTC emissions stand for."""

    labels: tuple[str, ...]
    blank: int
    delimiter: int  # between words; NO_LABEL if there is none

    @classmethod
    def of(cls, labels: Sequence[str], blank: int = 0, delimiter: str = "|") -> "Alphabet":
        """A space also counts as the delimiter. Labels such as <unk> or [PAD] spell nothing."""
        if not 0 <= blank < len(labels):
            raise UserError(f"The blank is label {blank}, but there are {len(labels)} labels.")
        found = (labels.index(label) for label in (delimiter, " ") if label in labels)
        alphabet = cls(tuple(labels), blank, next(found, NO_LABEL))
        if not alphabet.letters:
            raise UserError("The alphabet has no letters. List one label for each column.")
        return alphabet

    @cached_property
    def letters(self) -> dict[str, int]:
        return {
            label: index
            for index, label in enumerate(self.labels)
            if index not in (self.blank, self.delimiter) and not _SPECIAL.fullmatch(label)
        }

    def spell(self, word: str) -> Spelling:
        """Empty for what nobody speaks. Case, and accents that the alphabet lacks, fall away."""
        word = unicodedata.normalize("NFC", word).replace("’", "'")
        if not any(map(str.isalnum, word)):
            return ()
        word = _TITLES.get(word.capitalize(), word)
        if "0" not in self.letters:
            word = re.sub(r"[0-9]+(,[0-9]{3})*", lambda match: f" {_in_english(match[0])} ", word)
        parts = (sum(map(self._letter, part), ()) for part in regex.findall(r"[\w']+", word))
        return sum(map(self._delimited, filter(None, parts)), ())

    def pronounce(self, word: str, pronunciations: Mapping[str, str]) -> Spelling:
        """A pronunciation is labels with spaces between them, or other words to say instead."""
        said = pronunciations.get(word, pronunciations.get(word.lower(), word))
        if said != word and said.split() and all(part in self.letters for part in said.split()):
            return self._delimited(tuple(self.letters[part] for part in said.split()))
        return self.spell(said)

    def text(self, labels: Sequence[int]) -> str:
        """In lower case, with a space for each delimiter."""
        written = {index: letter for letter, index in self.letters.items()} | {self.delimiter: " "}
        return " ".join("".join(written.get(label, "") for label in labels).lower().split())

    def has_letter(self, emissions: Emissions) -> Bool[np.ndarray, " frames"]:
        """Whether each frame's likeliest label is a letter."""
        return np.isin(emissions.argmax(axis=1), list(self.letters.values()))

    def greedy_text(self, emissions: Emissions) -> str:
        """What the acoustic model hears on its own."""
        best = emissions.argmax(axis=1)
        return self.text(best[np.diff(best, prepend=NO_LABEL) != 0].tolist())

    def _delimited(self, spelling: Spelling) -> Spelling:
        return spelling if self.delimiter == NO_LABEL else (*spelling, self.delimiter)

    def _letter(self, character: str) -> Spelling:
        for form in (character, unicodedata.normalize("NFKD", character)[0]):
            for cased in (form, form.lower(), form.upper()):
                if all(letter in self.letters for letter in cased):
                    return tuple(self.letters[letter] for letter in cased)
        return ()


def _in_english(digits: str) -> str:
    """Digit by digit if it starts with a zero or is over six digits long."""
    digits = digits.replace(",", "")
    if len(digits) > 6 or (digits[0] == "0" and len(digits) > 1):
        return " ".join(map(_in_english, digits))
    number = int(digits)
    if number < 20:
        return _SMALL.split()[number]
    if number < 100:
        head, rest = _TENS.split()[number // 10 - 2], number % 10
    else:
        unit, name = (100, "hundred") if number < 1000 else (1000, "thousand")
        head, rest = f"{_in_english(str(number // unit))} {name}", number % unit
    return f"{head} {_in_english(str(rest))}" if rest else head
