"""CTC log-probabilities from an acoustic model of the user's own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from stylejax.data.audio import cut_at_pauses
from stylejax.data.spelling import Alphabet, Emissions
from stylejax.errors import UserError

FRAME_RATE = 50  # wav2vec2's, a second
_BLOCK = 1024  # frames that are read at once


def checked_emissions(given: str | Path | Emissions, alphabet: Alphabet) -> Emissions:
    """From an array, or from a .npy file, which stays on disk."""
    name = given if isinstance(given, str | Path) else "An array"
    try:
        array = np.load(given, "r") if isinstance(given, str | Path) else np.asarray(given)
    except (OSError, ValueError, EOFError):
        raise UserError(f"{name} cannot be read. Write it with numpy.save.") from None
    labels = len(alphabet.labels)
    if not isinstance(array, np.ndarray) or array.dtype.kind != "f" or array.shape[1:] != (labels,):
        raise UserError(
            f"{name} does not fit the alphabet. Give floats of the shape (frames, {labels})."
        )
    for block in _blocks(array):
        if not np.isfinite(block.max(axis=1)).all():
            raise UserError(f"{name} has a frame with NaN or no finite maximum. Compute it again.")
        if block.min() >= 0 and np.allclose(block.sum(axis=1), 1, atol=0.01):
            raise UserError(f"{name} holds probabilities. Give their logarithms.")
    return array


def emission_pieces(emissions: Emissions, alphabet: Alphabet) -> Iterator[Emissions]:
    """Cut as audio is. Logits become log-probabilities."""
    for piece in cut_at_pauses(_blocks(emissions), FRAME_RATE, alphabet.has_letter):
        yield piece - np.logaddexp.reduce(piece, axis=1, keepdims=True)


def _blocks(emissions: Emissions) -> Iterator[Emissions]:
    for start in range(0, len(emissions), _BLOCK):
        yield np.asarray(emissions[start : start + _BLOCK], np.float32)
