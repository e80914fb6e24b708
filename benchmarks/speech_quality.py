"""The speech columns of the transducer paper's Table 2, on synthetic voices or on a real one.

python benchmarks/speech_quality.py DATA CACHE --voices AUDIO [--split dev] [--units word ...]
python benchmarks/speech_quality.py DATA CACHE --prompts SOUNDS

AUDIO/SPLIT is what speech_voices.py made of eutrans's SPLIT.en. SOUNDS holds the English WAV files
of Asterisk. CACHE keeps emissions, parses and transducers; delete it when they change.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sfst_phrases import parsed
from sfst_quality import Task, train_and_tune

from stylejax.data.audio import audio_pieces
from stylejax.data.lines import read_lines
from stylejax.evaluation.metrics import scorer
from stylejax.hub.wav2vec2 import load_acoustic_model
from stylejax.rewriting.speech import DEFAULT_ACOUSTIC, SpeechTranslator
from stylejax.runtime import devices
from stylejax.sfst.listener import Listener
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer

EUTRANS = Task("eutrans", "en", "es", "wer", "none")
PROMPTS = Task("prompts", "en", "es", lowercase=True)
acoustic = cache(lambda: load_acoustic_model(DEFAULT_ACOUSTIC))


def emissions_of(files: Sequence[Path], saved: Path) -> list[np.ndarray]:
    if not saved.exists():
        pieces = (audio_pieces(file, acoustic().rate) for file in files)
        np.savez(saved, *(np.vstack(list(map(acoustic().emissions, each))) for each in pieces))
    return list(np.load(saved).values())


def eutrans_transducer(data: Path, folder: Path, unit: str) -> Transducer:
    if not (folder / unit).exists():
        sides = [parsed(data, folder, "eutrans", side) for side in ("en", "es") if unit == "phrase"]
        parses = dict(zip(("source_conllu", "target_conllu"), sides, strict=False))
        train_and_tune(data, EUTRANS, SfstSettings(unit=unit, **parses)).save(folder / unit)
    return Transducer.load(folder / unit)


def report(
    title: str,
    task: Task,
    transducer: Transducer,
    emissions: list[np.ndarray],
    pairs: list[tuple[str, str]],
    groups: Sequence[str],
) -> None:
    """Prints each system's scores, and then its WER in each group of recordings."""
    alphabet = acoustic().alphabet
    sources, references = map(list, zip(*pairs[: len(emissions)], strict=True))

    def translated(lines: list[str]) -> tuple[list[str], list[str]]:
        return lines, [
            best[0][0] if line else ""
            for line, best in zip(lines, transducer.translate(lines), strict=True)
        ]

    def searched(cascade: bool) -> tuple[list[str], list[str]]:
        translator = SpeechTranslator(Listener.of(transducer, alphabet, {}, cascade))
        results = list(translator.results(emissions))
        return [r.transcript for r in results], [r.output for r in results]

    def as_spoken(lines: list[str]) -> list[str]:
        return [alphabet.text(alphabet.spell(line)) for line in lines]

    def score(metric: str, outputs: list[str], group: str | None = None) -> float:
        rows = zip(sources, references, outputs, groups, strict=True)
        inputs, wanted, given, _ = zip(*(r for r in rows if group in (None, r[3])), strict=True)
        return abs(task.scorer(metric, list(inputs), [list(wanted)])(list(given)))

    systems: dict[str, Callable[[], tuple[list[str], list[str]]]] = {
        "typed text": lambda: translated(sources),
        "integrated": lambda: searched(cascade=False),
        "fair cascade": lambda: searched(cascade=True),
        "greedy cascade": lambda: translated(list(map(alphabet.greedy_text, emissions))),
    }
    names, recognition = sorted(set(groups)), scorer("wer", sources, [as_spoken(sources)])
    counted = " | ".join(f"WER, {name} ({groups.count(name)})" for name in names)
    print(f"\n| {title} | Transcript WER | PER | WER | BLEU | {counted} |")
    for name, system in systems.items():
        transcripts, outputs = system()
        cells = [abs(recognition(as_spoken(transcripts)))]
        cells += [score(metric, outputs) for metric in ("per", "wer", "bleu")]
        cells += [score("wer", outputs, group) for group in names]
        print(f"| {name} | {' | '.join(f'{cell:.2f}' for cell in cells)} |", flush=True)


def read_pairs(data: Path, task: Task, split: str) -> list[tuple[str, str]]:
    sources, (references,) = task.read(data, split)
    return list(zip(sources, references, strict=True))


def synthetic(args: argparse.Namespace) -> None:
    pairs = read_pairs(args.data, EUTRANS, args.split)
    for unit in args.units:
        transducer = eutrans_transducer(args.data, args.cache, unit)
        for condition in args.conditions:
            files = sorted((args.voices / args.split / condition).glob("*.flac"))
            emissions = emissions_of(files, args.cache / f"{args.split}.{condition}.npz")
            voices = [file.name.split(".")[1] for file in files]
            report(f"{unit}, {condition}", EUTRANS, transducer, emissions, pairs, voices)


def prompts(args: argparse.Namespace) -> None:
    """The test recordings, with a transducer that never saw their pairs and with one that did."""
    sounds = {
        "_".join(path.relative_to(args.prompts).with_suffix("").parts): path
        for path in args.prompts.rglob("*.wav")
    }
    files = [sounds[name] for name in read_lines(args.data / "prompts" / "test.id")]
    emissions = emissions_of(files, args.cache / "prompts.npz")
    train, test = (read_pairs(args.data, PROMPTS, split) for split in ("train", "test"))
    for title, pairs in {
        "trained on train": train,
        "trained on train and test": train + test,
    }.items():
        sources, targets = zip(*pairs, strict=True)
        transducer = train_transducer(sources, targets, "13a", SfstSettings())
        seen = ["seen" if source in sources else "unseen" for source, _ in test]
        report(title, PROMPTS, transducer, emissions, test, seen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    speakers = parser.add_mutually_exclusive_group(required=True)
    speakers.add_argument("--voices", type=Path)
    speakers.add_argument("--prompts", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--units", nargs="+", default=["word", "phrase"])
    parser.add_argument("--conditions", nargs="+", default=["clean", "noisy"])
    args = parser.parse_args()
    devices.prepare()
    args.cache.mkdir(parents=True, exist_ok=True)
    (synthetic if args.voices else prompts)(args)


if __name__ == "__main__":
    main()
