"""Words against phrases: the paper's Table 2 for text, and its Table 1 as JSON.

python benchmarks/sfst_phrases.py DATA PARSES [--corpora eutrans libreoffice-help]

PARSES is a folder for the CoNLL-U files, which are made from DATA/treebanks if they are missing.
"""

import argparse
import json
import time
from pathlib import Path

from sfst_quality import TASKS, Task, train_and_tune

from stylejax.data.lines import read_lines
from stylejax.sfst.parse import run_udpipe
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.statistics import corpus_statistics


def parsed(data: Path, parses: Path, corpus: str, language: str) -> str:
    path = parses / f"{corpus}.{language}.conllu"
    if not path.exists():
        (treebank,) = (data / "treebanks").glob(f"{language}_*-dev.conllu")
        lines = read_lines(data / corpus / f"train.{language}")
        parses.mkdir(parents=True, exist_ok=True)
        path.write_text(run_udpipe(lines, "13a", treebank), encoding="utf-8")
    return str(path)


def report(data: Path, task: Task, settings: SfstSettings) -> None:
    transducer = train_and_tune(data, task, settings)
    (train, (targets,)), (sources, (references,)) = (
        task.read(data, "train"),
        task.read(data, "test"),
    )
    transducer.translate(sources)  # compiles
    start = time.perf_counter()
    outputs = [best[0][0] for best in transducer.translate(sources)]
    seconds = time.perf_counter() - start

    seen = set(train)
    rows = list(zip(sources, references, outputs, strict=True))
    cells = []
    for subset in (rows, [row for row in rows if row[0] not in seen]):
        inputs, wanted, given = map(list, zip(*subset, strict=True))
        scores = (task.scorer(name, inputs, [wanted])(given) for name in ("per", "wer", "bleu"))
        cells.append(" / ".join(f"{abs(score):.2f}" for score in scores))
    print(
        f"| {task.corpus} | {settings.unit} | {' | '.join(cells)} "
        f"| {transducer.statistics['states']:,} | {seconds:.2f} |"
    )
    statistics = corpus_statistics(transducer, (train, targets), (sources, references))
    print(json.dumps(statistics), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parses", type=Path)
    parser.add_argument("--corpora", nargs="+", default=["eutrans", "libreoffice-help"])
    args = parser.parse_args()
    print("| Corpus | Unit | All: PER / WER / BLEU | Unseen in training | States | Test time, s |")
    for task in map(TASKS.__getitem__, args.corpora):
        source, target = (
            parsed(args.data, args.parses, task.corpus, side) for side in (task.source, task.target)
        )
        phrases = SfstSettings(unit="phrase", source_conllu=source, target_conllu=target)
        for settings in (SfstSettings(), phrases):
            report(args.data, task, settings)


if __name__ == "__main__":
    main()
