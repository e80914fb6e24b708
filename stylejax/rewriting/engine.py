"""What a model has to offer to become a rewriter: sentences in, ranked hypotheses out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

Ranked = list[tuple[str, float]]  # texts and length-normalised log-probabilities, best first


@dataclass(frozen=True)
class SearchOptions:
    beam: int | None = None  # None takes the model's own
    nbest: int = 1
    strength: float = 1.0  # 1 is as tuned; less keeps closer to the input, more edits more
    temperature: float = 0.0  # above 0, sample instead of searching
    seed: int = 0


class Engine(Protocol):
    def translate(
        self, sentences: Sequence[str], options: SearchOptions
    ) -> Iterable[tuple[int, Ranked]]:
        """Each sentence's index and its 1 to `nbest` outputs, in the order that they get ready.

        Sentences are stripped, not blank, and no longer than those that the model was trained on.
        """
