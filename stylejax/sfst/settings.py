"""What a user can choose about a transducer, and about its search of speech."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from stylejax.errors import UserError

_CHOICES = {"aligner": ("auto", "eflomal", "ibm4"), "unit": ("word", "phrase")}
WIDEST_BEAM = 128  # the search takes time cubic in the beam
FILE_SETTINGS = ("alignments", "source_conllu", "target_conllu", "source_parser", "target_parser")
_SPEECH_BEAMS = range(8, 4097)
_MINIMA = {"order": 1, "longest_segment": 1, "phrase_threshold": 1, "beam": 1}


@dataclass(frozen=True)
class SfstSettings:
    order: int = 4  # of the n-gram over segments
    aligner: str = "auto"  # ibm4 between languages if the corpus is small, else the faster eflomal
    alignments: str = ""  # a Pharaoh file, one line per pair, to use in the aligner's place
    longest_segment: int = 6  # source words that crossing links may bind together
    reorder: bool = True  # learn a source pre-ordering; kept only where it helps held-out pairs
    unit: str = "word"
    phrase_threshold: int = 3  # occurrences that make a group of words a phrase
    source_conllu: str = ""  # the parses of the training sentences
    target_conllu: str = ""
    source_parser: str = ""  # or a UDPipe model, or a .conllu treebank to train one on
    target_parser: str = ""
    beam: int = 8
    threshold: float = 12.0  # nats behind the best hypothesis at which another is dropped

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UserError(f"sfst.{name} is {value!r}; use {' or '.join(choices)}.")
        for name, minimum in _MINIMA.items():
            if (value := getattr(self, name)) < minimum:
                raise UserError(f"sfst.{name} is {value}; it must be at least {minimum}.")
        if self.beam > WIDEST_BEAM:
            raise UserError(f"sfst.beam is {self.beam}; it must be at most {WIDEST_BEAM}.")
        if not self.threshold > 0:
            raise UserError(f"sfst.threshold is {self.threshold}; it must be above 0.")
        parses = (self.source_conllu, self.target_conllu, self.source_parser, self.target_parser)
        if self.unit == "phrase" and not any(parses):
            raise UserError(
                "Phrases need parses: set sfst.source_conllu and sfst.target_conllu to CoNLL-U "
                "files, or sfst.source_parser and sfst.target_parser to UDPipe models or treebanks."
            )


class SpeechWeights(NamedTuple):
    """Beside the acoustic model's log-probabilities, which weigh 1. All but the first are nats."""

    transducer: float = 2.0
    word_bonus: float = 2.0
    letter_bonus: float = 2.5  # in words of the lexicon, as CTC models drop unclear sounds
    unknown_word: float = 4.0  # the cost of a word outside the lexicon
    unknown_letter: float = 0.0  # and of each of its letters

    @classmethod
    def of(cls, given: Mapping[str, float]) -> "SpeechWeights":
        if isinstance(given, Mapping) and set(given) <= set(cls._fields):
            numbers = all(isinstance(x, int | float) and math.isfinite(x) for x in given.values())
            if numbers and cls(**given).transducer > 0:
                return cls(*map(float, cls(**given)))
        raise UserError(
            f"The weights are {given!r}. Give numbers for any of {', '.join(cls._fields)}; "
            "the first has to be above 0."
        )


class Pruning(NamedTuple):
    """Of the speech search."""

    beam: int = 128  # hypotheses
    readings: int = 12  # of each hypothesis in the transducer
    threshold: float = 50.0  # nats behind the best hypothesis at which another is dropped

    @classmethod
    def of(cls, beam: int | None) -> "Pruning":
        if beam is not None and beam not in _SPEECH_BEAMS:
            raise UserError(
                f"The beam must be from {_SPEECH_BEAMS[0]} to {_SPEECH_BEAMS[-1]}, not {beam}."
            )
        return cls() if beam is None else cls(beam)
