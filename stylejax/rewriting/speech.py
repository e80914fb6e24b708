"""Audio in, translations out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from stylejax.data.audio import audio_pieces, check_audio
from stylejax.data.emissions import checked_emissions, emission_pieces
from stylejax.data.spelling import Alphabet, Emissions
from stylejax.errors import UserError
from stylejax.hub.wav2vec2 import AcousticModel, load_acoustic_model
from stylejax.rewriting.model import Model
from stylejax.sfst.listener import Listener
from stylejax.sfst.settings import Pruning, SpeechWeights
from stylejax.sfst.tune import climb

DEFAULT_ACOUSTIC = "facebook/wav2vec2-base-960h"
_SILENCE = 1e-4  # of full scale; normalising would blow rounding noise up to the level of speech
_TUNING_STEPS = SpeechWeights(0.4, 1.5, 0.6, 2.0, 0.6)
_TUNING_FLOORS = SpeechWeights(0.1, -np.inf, -np.inf, 0.0, -np.inf)
_TUNING_TRIALS = 8  # a round

Recording = str | Path | Emissions  # an audio file; or CTC log-probabilities, also as a .npy file


@dataclass(frozen=True)
class SpeechTranslation:
    transcript: str
    output: str
    score: float  # the best path's negated cost, weights included, per source token


@dataclass(frozen=True)
class SpeechTranslator:
    listener: Listener
    acoustic: AcousticModel | None = None
    weights: SpeechWeights = field(default_factory=SpeechWeights)
    pruning: Pruning = field(default_factory=Pruning)

    def translate(self, recordings: Sequence[Recording]) -> list[str]:
        return [result.output for result in self.results(recordings)]

    def results(self, recordings: Sequence[Recording]) -> Iterator[SpeechTranslation]:
        """One at a time, once all the recordings have been found readable."""
        return map(self._search, self._emissions(recordings))

    def tuned(
        self, recordings: Sequence[Recording], score: Callable[[list[str]], float]
    ) -> "SpeechTranslator":
        """With the weights that give these recordings' translations the highest score."""
        emissions = [list(pieces) for pieces in self._emissions(recordings)]

        def weighted(weights: np.ndarray) -> SpeechTranslator:
            return replace(self, weights=SpeechWeights(*weights.round(2).tolist()))

        def measure(weights: np.ndarray) -> float:
            return score([result.output for result in map(weighted(weights)._search, emissions)])

        start, steps, floors = np.array([self.weights, _TUNING_STEPS, _TUNING_FLOORS])
        return weighted(climb(measure, start, steps, floors, _TUNING_TRIALS))

    def _emissions(self, recordings: Sequence[Recording]) -> list[Iterable[Emissions]]:
        """The pieces of each recording, which are computed only when asked for."""
        if isinstance(recordings, str | Path):
            raise UserError("Give a list of recordings, even if there is only one.")
        return list(map(self._pieces, recordings))

    def _pieces(self, recording: Recording) -> Iterable[Emissions]:
        alphabet, acoustic = self.listener.alphabet, self.acoustic
        if not isinstance(recording, str | Path) or Path(recording).suffix == ".npy":
            return emission_pieces(checked_emissions(recording, alphabet), alphabet)
        if acoustic is None:
            raise UserError(f"{recording} is not a .npy file. For audio, leave out the alphabet.")
        check_audio(recording)
        pieces = audio_pieces(recording, acoustic.rate)
        return (acoustic.emissions(piece) for piece in pieces if np.ptp(piece) > _SILENCE)

    def _search(self, pieces: Iterable[Emissions]) -> SpeechTranslation:
        heard = [self.listener.hear(piece, self.weights, self.pruning) for piece in pieces]
        space = "" if self.listener.transducer.tokenize == "char" else " "
        tokens = sum(piece.tokens for piece in heard)
        return SpeechTranslation(
            space.join(text for piece in heard for text in piece.transcripts if text),
            space.join(text for piece in heard for text in piece.outputs if text),
            -sum(piece.cost for piece in heard) / tokens if tokens else 0.0,
        )


def load_speech(
    path: str | Path,
    acoustic: str | Path | None = None,
    *,
    alphabet: Sequence[str] | None = None,
    blank: int = 0,
    pronunciations: Mapping[str, str] | None = None,
    cascade: bool = False,
    beam: int | None = None,
    weights: Mapping[str, float] | None = None,
) -> SpeechTranslator:
    """Opens a work directory that holds a transducer, and a wav2vec2 checkpoint.

    With an `alphabet`, whose label number `blank` is CTC's blank, no checkpoint is loaded, and the
    recordings are log-probabilities of shape (frames, labels).
    """
    pruning, chosen = Pruning.of(beam), SpeechWeights.of({} if weights is None else weights)
    if alphabet is not None and acoustic is not None:
        raise UserError("Give an acoustic model, or the alphabet of your own emissions; not both.")
    if (transducer := Model.load(path).transducer) is None:
        raise UserError(f"{path} holds no transducer. Train one with --config=sfst.")
    if alphabet is None:
        model = load_acoustic_model(acoustic or DEFAULT_ACOUSTIC)
        labels = model.alphabet
    else:
        model, labels = None, Alphabet.of(alphabet, blank)
    listener = Listener.of(transducer, labels, pronunciations or {}, cascade)
    return SpeechTranslator(listener, model, chosen, pruning)
