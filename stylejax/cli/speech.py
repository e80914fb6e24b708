"""Translate speech with a transducer."""

import argparse
import json
from typing import Any

import stylejax
from stylejax.data.forms import one_line
from stylejax.data.lines import read_lines, read_text
from stylejax.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("audio", nargs="+", metavar="AUDIO", help="WAV, FLAC, OGG or MP3; each gives one line")
    add("--model", required=True, metavar="SFST", help="a work directory with a transducer")
    add("--acoustic", metavar="HUB_ID", help="default: facebook/wav2vec2-base-960h; or a folder")
    add("--json", action="store_true", help="print audio, transcript, output and score")
    add("--cascade", action="store_true", help="recognise with a source n-gram, then translate")
    add("--beam", type=int, help="hypotheses kept in each frame (default: 128)")
    add("--tune", metavar="FILE", help="reference translations of AUDIO: print the best weights")
    add("--weights", metavar="FILE", help="what --tune printed")
    add("--pronunciations", metavar="FILE", help="a word, then its labels or words to say instead")
    add("--alphabet", metavar="FILE", help="a label a line; AUDIO is CTC log-probabilities (.npy)")
    add("--encoding", default="utf-8", metavar="NAME", help="of the text files (default: utf-8)")
    add("--blank", type=int, default=0, metavar="N", help="the blank's place in the alphabet")


def run(args: argparse.Namespace) -> None:
    from stylejax.data.audio import check_audio
    from stylejax.evaluation.metrics import scorer

    for path in args.audio:  # before any model is loaded
        if not (args.alphabet or path.endswith(".npy")):
            check_audio(path)
    references = _references(args.tune, args.encoding, len(args.audio)) if args.tune else None
    said = _pronunciations(args.pronunciations, args.encoding) if args.pronunciations else None
    translator = stylejax.load_speech(
        args.model,
        args.acoustic,
        alphabet=read_lines(args.alphabet, args.encoding) if args.alphabet else None,
        blank=args.blank,
        pronunciations=said,
        cascade=args.cascade,
        beam=args.beam,
        weights=_weights(args.weights) if args.weights else None,
    )
    if references is not None:
        score = scorer("wer", references, [references])
        print(json.dumps(translator.tuned(args.audio, score).weights._asdict()))
        return
    for path, result in zip(args.audio, translator.results(args.audio), strict=True):
        record = json.dumps({"audio": path} | vars(result), ensure_ascii=False)
        print(record if args.json else result.output, flush=True)


def _references(path: str, encoding: str, count: int) -> list[str]:
    lines = read_lines(path, encoding)
    if len(lines) < count or "".join(lines[count:]).strip():
        raise UserError(
            f"{path} has {len(lines)} lines for {count} recordings. "
            "Give one translation for each, in the same order."
        )
    return list(map(one_line, lines[:count]))


def _pronunciations(path: str, encoding: str) -> dict[str, str]:
    entries = [one_line(line).split() for line in read_lines(path, encoding) if line.strip()]
    if lone := [word for word, *said in entries if not said]:
        raise UserError(f"{path} has nothing after {lone[0]!r}. Write a word, then how it is said.")
    return {word: " ".join(said) for word, *said in entries}


def _weights(path: str) -> Any:
    try:
        return json.loads(read_text(path))
    except ValueError as error:
        raise UserError(f"{path} is not JSON ({error}). Write it with --tune.") from None
