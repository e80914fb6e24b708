"""What a model has to offer to become a rewriter: sentences in, ranked hypotheses out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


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
    ) -> list[list[tuple[str, float]]]:
        """For each sentence, 1 to `nbest` of (text, length-normalised log-probability), best first.

        Sentences are stripped, not blank, and no longer than those that the model was trained on.
        """
