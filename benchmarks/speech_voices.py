"""Reads the lines of a text file aloud, in four synthetic voices that take turns.

python benchmarks/speech_voices.py TEXT AUDIO [--lines 500]

Writes AUDIO/clean/NUMBER.VOICE.flac, and the same with pink noise to AUDIO/noisy. Needs the program
espeak-ng and the package piper-tts, whose voices vary a little from run to run.
"""

import argparse
import io
import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

RATE = 16_000
SIGNAL_TO_NOISE = 5  # dB
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
    "john": "en/en_US/john/medium/en_US-john-medium",
    "cori": "en/en_GB/cori/high/en_GB-cori-high",
    "espeak": "en-us",
}


@cache
def piper_voice(path: str) -> PiperVoice:
    files = (hf_hub_download("rhasspy/piper-voices", path + end) for end in (".onnx", ".onnx.json"))
    return PiperVoice.load(*files)


def speak(text: str, voice: str) -> np.ndarray:
    if voice == "espeak":
        command = ["espeak-ng", "-v", VOICES[voice], "--stdout"]
        wave = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
        samples, rate = soundfile.read(io.BytesIO(wave), dtype="float32")
    else:
        chunks = list(piper_voice(VOICES[voice]).synthesize(text))
        samples = np.concatenate([chunk.audio_float_array for chunk in chunks])
        rate = chunks[0].sample_rate
    return soxr.resample(samples, rate, RATE)


def with_noise(samples: np.ndarray, seed: int) -> np.ndarray:
    white = np.fft.rfft(np.random.default_rng(seed).standard_normal(len(samples)))
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    pink = np.fft.irfft(white / np.sqrt(hertz.clip(50)), len(samples))
    return samples + pink * samples.std() / pink.std() * 10 ** (-SIGNAL_TO_NOISE / 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("audio", type=Path)
    parser.add_argument("--lines", type=int, default=500)
    args = parser.parse_args()
    for number, line in enumerate(args.text.read_text("utf-8").splitlines()[: args.lines]):
        voice = list(VOICES)[number % len(VOICES)]
        clean = speak(re.sub(r" ([.,?!])", r"\1", line), voice)
        for name, samples in {"clean": clean, "noisy": with_noise(clean, number)}.items():
            path = args.audio / name / f"{number:04}.{voice}.flac"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, 0.9 * samples / np.abs(samples).max(), RATE)


if __name__ == "__main__":
    main()
