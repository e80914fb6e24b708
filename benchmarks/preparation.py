"""Times the way from a file of raw text to an epoch of batches, and takes its peak memory."""

import argparse
import random
import resource
import tempfile
import time
from pathlib import Path

from stylejax.data.batches import Batches, bucket_lengths, pair_lengths
from stylejax.data.lines import read_lines
from stylejax.pipeline.config import load_config
from stylejax.pipeline.examples import synthetic_examples, tokenized
from stylejax.pipeline.initial import initial_network
from stylejax.pipeline.objectives import synthetic_stages
from stylejax.pipeline.run import Run
from stylejax.runtime.devices import prepare
from stylejax.runtime.files import work_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", help="whose half sentences are joined at random into new ones")
    parser.add_argument("sentences", type=int)
    args = parser.parse_args()
    prepare()
    halves = [" ".join(line.split()[:10]) for line in read_lines(args.text)]
    with tempfile.TemporaryDirectory() as scratch:
        raw, draw = Path(scratch, "raw.txt"), random.Random(0)
        with raw.open("w", encoding="utf-8") as file:
            file.writelines(
                " ".join(draw.choices(halves, k=2)) + "\n" for _ in range(args.sentences)
            )

        began = time.perf_counter()
        overrides = {"data.raw": raw, "data.max_raw": 3_003_000, "vocabulary.size": 32_000}
        run = Run(load_config("small", overrides), work_path(scratch), work_path(scratch))
        synthetic = synthetic_stages(run, ["autoencode"])
        vocabulary = initial_network(run, synthetic, None).engine.vocabulary
        corpora = [tokenized(synthetic_examples(run, synthetic), vocabulary, 100)]
        batches = Batches(corpora, 4096, 0, bucket_lengths(pair_lengths(corpora), 4))
        pairs = sum(
            int(batches[step].source[:, 0].astype(bool).sum()) for step in range(len(batches))
        )
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{pairs} pairs in {time.perf_counter() - began:.0f} s, with at most {memory:.2f} GB")


if __name__ == "__main__":
    main()
