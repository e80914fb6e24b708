"""Audio files as mono samples at one rate, in pieces of bounded length."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr
from jaxtyping import Float

from stylejax.errors import UserError

Samples = Float[np.ndarray, " samples"]

LONGEST_PIECE = 20  # seconds
_PAUSE = 0.4  # seconds over which loudness is averaged, to find where to cut
_BLOCK = 1 << 16  # samples of each channel that are read at once
_MOST_HOURS = 6
_RATES = range(1_000, 768_001)


class _Stream(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Or else soundfile seeks after each block, which loses some frames of an MP3."""
        return False


def check_audio(path: str | Path) -> None:
    """Reads the header only, so that a bad file is refused before any work."""
    with _opened(path):
        pass


def audio_pieces(path: str | Path, rate: int) -> Iterator[Samples]:
    """The whole recording if it is short enough, and else its parts between pauses."""
    return cut_at_pauses(_resampled(path, rate), rate, np.square)


def cut_at_pauses(
    blocks: Iterable[np.ndarray], rate: int, loudness: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """Joins blocks along their first axis, which is time, and cuts where it is quietest."""
    longest, pause = LONGEST_PIECE * rate, int(_PAUSE * rate)
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) > longest:
            earliest = longest // 3
            energy = np.cumsum(loudness(held[earliest:longest]), dtype=np.float64)
            cut = earliest + int(np.argmin(energy[pause:] - energy[:-pause])) + pause // 2
            yield held[:cut]
            held = held[cut:]
    if held is not None and len(held):
        yield held


def _resampled(path: str | Path, rate: int) -> Iterator[Samples]:
    with _opened(path) as file:
        resampler = soxr.ResampleStream(file.samplerate, rate, 1)
        while len(block := file.read(_BLOCK, "float32", always_2d=True)):
            if not np.isfinite(block).all():
                raise UserError(f"{path} holds samples that are not numbers. Export it again.")
            yield resampler.resample_chunk(block.mean(axis=1))
        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


@contextmanager
def _opened(path: str | Path) -> Iterator[soundfile.SoundFile]:
    if not Path(path).is_file():
        raise UserError(f"There is no audio file {path}. Check the path.")
    try:
        # By its descriptor, so that the contents decide the format and the name does not.
        with Path(path).open("rb") as raw, _Stream(raw.fileno(), closefd=False) as file:
            if file.samplerate not in _RATES:
                raise UserError(
                    f"{path} claims {file.samplerate} samples a second. Resample it to between "
                    f"{_RATES[0]:,} and {_RATES[-1]:,}."
                )
            if file.frames > _MOST_HOURS * 3600 * file.samplerate:
                raise UserError(
                    f"{path} is over {_MOST_HOURS} hours long, or does not state its length. "
                    "Split it, or export it again."
                )
            yield file
    except soundfile.LibsndfileError as error:
        raise UserError(
            f"{path} cannot be read as audio ({error.error_string.rstrip('.')}). "
            "Convert it to WAV, FLAC, OGG or MP3."
        ) from None
