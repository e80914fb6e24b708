"""What a user can choose about a transducer."""

from dataclasses import dataclass

from stylejax.errors import UserError

_CHOICES = {"aligner": ("auto", "eflomal", "ibm4"), "unit": ("word", "phrase")}
WIDEST_BEAM = 128  # the search takes time cubic in the beam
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
