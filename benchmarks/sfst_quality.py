"""Test scores of the transducer with default settings, tuned on dev.

python benchmarks/sfst_quality.py DATA [--corpora eutrans ...] [--split dev]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stylejax.data.lines import read_lines
from stylejax.evaluation.metrics import scorer
from stylejax.rewriting.profile import TextProfile
from stylejax.sfst.model import Transducer
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.train import train_transducer
from stylejax.sfst.tune import tune

Split = tuple[list[str], list[list[str]]]  # sources, and one or more streams of references


@dataclass(frozen=True)
class Task:
    corpus: str
    source: str
    target: str
    metric: str = "bleu"
    tokenize: str = "13a"  # for scoring; "none" where the corpus comes tokenised
    lowercase: bool = False

    def read(self, data: Path, split: str) -> Split:
        folder, part = data / self.corpus, slice(None)
        if split != "test" and not (folder / f"train.{self.source}").exists():
            split, part = "dev", slice(1000) if split == "train" else slice(-300, None)
        references = sorted(folder.glob(f"{split}.{self.target}*"))
        sources = read_lines(folder / f"{split}.{self.source}")
        return sources[part], [read_lines(path)[part] for path in references]

    def scorer(
        self, metric: str, sources: list[str], references: list[list[str]]
    ) -> Callable[[list[str]], float]:
        return scorer(metric, sources, references, self.lowercase, self.tokenize)


TASKS = {
    "eutrans": Task("eutrans", "es", "en", "wer", "none"),
    "multi30k-tok": Task("multi30k-tok", "en", "de", tokenize="none"),
    "libreoffice-help": Task("libreoffice-help", "es", "eu"),
    "bible-1k": Task("bible-1k", "kjv", "web"),
    "bible-1k-reversed": Task("bible-1k", "web", "kjv"),
    "shakespeare": Task("shakespeare", "modern", "original", tokenize="none", lowercase=True),
    "asset": Task("asset", "complex", "simple", "sari"),  # train and dev both come from its dev
}


def train_and_tune(data: Path, task: Task, settings: SfstSettings) -> Transducer:
    sources, references = task.read(data, "train")
    rewrites = TextProfile.of(sources, references[0], "13a").same_language
    transducer = train_transducer(sources, references[0], "13a", settings, monolingual=rewrites)
    dev = task.read(data, "dev")
    return tune(transducer, dev[0], task.scorer(task.metric, *dev))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpora", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--split", default="test")
    args = parser.parse_args()
    print("| Corpus | Metric | Unchanged input | Transducer | States | Train and tune, s |")
    for task in map(TASKS.__getitem__, args.corpora):
        start = time.perf_counter()
        transducer = train_and_tune(args.data, task, SfstSettings())
        seconds = time.perf_counter() - start
        sources, references = task.read(args.data, args.split)
        score = task.scorer(task.metric, sources, references)
        outputs = [best[0][0] for best in transducer.translate(sources)]
        print(
            f"| {task.corpus} {task.source}→{task.target} | {task.metric.upper()} "
            f"| {abs(score(sources)):.2f} | {abs(score(outputs)):.2f} "
            f"| {transducer.statistics['states']:,} | {seconds:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
