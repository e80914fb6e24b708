"""Times the acoustic model beside transformers', and the search, as shares of the audio's length.

taskset -c 0 python benchmarks/speech_speed.py MODEL AUDIO ...

MODEL is a work directory with a transducer from English. Also prints how far the two models'
log-probabilities differ.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import transformers

import stylejax
from stylejax.data.audio import audio_pieces
from stylejax.rewriting.speech import DEFAULT_ACOUSTIC


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("audio", nargs="+")
    args = parser.parse_args()
    translator = stylejax.load_speech(args.model)
    acoustic = translator.acoustic
    peer = transformers.Wav2Vec2ForCTC.from_pretrained(DEFAULT_ACOUSTIC).eval()
    extractor = transformers.Wav2Vec2FeatureExtractor.from_pretrained(DEFAULT_ACOUSTIC)

    @torch.inference_mode()
    def peer_emissions(samples: np.ndarray) -> np.ndarray:
        inputs = extractor(samples, sampling_rate=acoustic.rate, return_tensors="pt")
        return peer(inputs.input_values).logits[0].log_softmax(-1).numpy()

    pieces = [piece for path in args.audio for piece in audio_pieces(path, acoustic.rate)]
    spent: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))
    difference = 0.0
    for piece in pieces:  # the systems take turns, so that a busy machine slows all alike
        emissions = acoustic.emissions(piece)
        systems: dict[str, Callable] = {
            "wav2vec2, stylejax": partial(acoustic.emissions, piece),
            "wav2vec2, transformers": partial(peer_emissions, piece),
            "integrated search": partial(translator.translate, [emissions]),
        }
        difference = max(difference, np.abs(emissions - peer_emissions(piece)).max())
        translator.translate([emissions])  # by now, each has run once on this input
        for name, system in systems.items():
            start = clocks()
            system()
            spent[name] += clocks() - start

    seconds = sum(map(len, pieces)) / acoustic.rate
    print(f"{seconds:.0f} s of audio. Log-probabilities differ by at most {difference:.1e}.")
    print("| Part | Elapsed, % of the audio | CPU time, % of the audio |")
    for name, (elapsed, cpu) in spent.items():
        print(f"| {name} | {100 * elapsed / seconds:.2f} | {100 * cpu / seconds:.2f} |")


if __name__ == "__main__":
    main()
