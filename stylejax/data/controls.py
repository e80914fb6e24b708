"""Tags that steer a model: which style to write, how long, and how different from the source.

They follow the source's EOS, and the model adds their embeddings to those of all tokens. A hub
model reads them as words before the source instead.
"""

from bisect import bisect
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from stylejax.data.symbols import UNK

MOST_STYLES = 9  # the first needs no tag
_LENGTH_EDGES = (0.55, 0.7, 0.8, 0.9, 0.97, 1.03, 1.2)
_CHANGE_EDGES = (0.02, 0.08, 0.15, 0.22, 0.3, 0.4, 0.55)

_FIRST_LENGTH = UNK + MOST_STYLES
_FIRST_CHANGE = _FIRST_LENGTH + len(_LENGTH_EDGES) + 1
TAGS = range(UNK + 1, _FIRST_CHANGE + len(_CHANGE_EDGES) + 1)


def tags(style: int = 0, length: float | None = None, change: float | None = None) -> list[int]:
    chosen = [UNK + style] if style else []
    if length is not None:
        chosen.append(_FIRST_LENGTH + bisect(_LENGTH_EDGES, length))
    if change is not None:
        chosen.append(_FIRST_CHANGE + bisect(_CHANGE_EDGES, change))
    return chosen


def spelled(chosen: Sequence[int]) -> str:
    """Such as `style 2 length 5 change 3:`, and nothing for no tags."""
    kinds = {"change": _FIRST_CHANGE, "length": _FIRST_LENGTH, "style": UNK}
    words = [next(f"{k} {tag - at + 1}" for k, at in kinds.items() if tag >= at) for tag in chosen]
    return " ".join(words) + ":" * bool(words)


def length_and_change(source: str, target: str) -> tuple[float, float]:
    """The target's length over the source's, and the share of characters that were edited."""
    return len(target) / max(1, len(source)), Levenshtein.normalized_distance(source, target)
