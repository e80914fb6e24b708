"""Scores a pair of hub translators on a sample of a bitext, and prints roundtrips of other text."""

import argparse
import random

import stylejax
from stylejax.data.lines import read_aligned, read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("english", "german", "raw"):
        parser.add_argument(name)
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--sentences", type=int, default=100)
    args = parser.parse_args()
    pairs = list(zip(*read_aligned([args.english, args.german]), strict=True))
    english, german = zip(*random.Random(0).sample(pairs, args.sentences), strict=True)
    there, back = (
        stylejax.load(args.model, prefix=f"translate {way}:")
        for way in ("English to German", "German to English")
    )
    for name, model, sides in (
        ("en-de", there, (english, german)),
        ("de-en", back, (german, english)),
    ):
        scores = stylejax.evaluate(sides[0], model.rewrite(sides[0], beam=1), sides[1])
        print(f"{name}: BLEU {scores['bleu']:.2f}", flush=True)
    raw = random.Random(0).sample(read_lines(args.raw), 8)
    for pair in zip(raw, stylejax.roundtrip(there, back, raw, beam=1), strict=True):
        print("{}\n→ {}".format(*pair))


if __name__ == "__main__":
    main()
