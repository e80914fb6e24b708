"""`report.html`: one self-contained page of scores, curves and marked-up rewrites."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2
from rapidfuzz.distance import Indel

from stylejax.data.corpus import Pairs, sample_indices
from stylejax.data.words import spaced_words
from stylejax.evaluation.table import HEADINGS
from stylejax.pipeline.summary import evaluator_verdict, test_rows, verdicts
from stylejax.pipeline.sweep_table import LEGEND, text_rows

_SHOWN = 100
Curve = tuple[Sequence[float], Sequence[float]]
_PAGES = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)


def run_report(results: dict[str, Any], test: Pairs, outputs: list[str], tokenize: str) -> str:
    rewrites = [
        [
            differences(test.sources[i], outputs[i], tokenize),
            differences(outputs[i], test.sources[i], tokenize),
            differences(test.references[0][i], test.sources[i], tokenize),
        ]
        for i in sample_indices(len(test), _SHOWN, seed=0)
    ]
    scored = "test" in results
    return _PAGES.get_template("report.html").render(
        title=f"{results['source']} → {results['target']}",
        tables={"Test scores": test_rows(results)} if scored else {},
        notes=[*verdicts(results), results["test"]["signature"]] if scored else [],
        charts=_training_charts(results),
        rewrites=rewrites,
    )


def evaluator_report(results: dict[str, Any]) -> str:
    return _PAGES.get_template("report.html").render(
        title=f"An evaluator of {results['criterion']}",
        tables={},
        notes=[evaluator_verdict(results)],
        charts=_training_charts(results),
    )


def sweep_report(table: dict[str, Any]) -> str:
    metric, columns, curves = table["metric"], table["columns"], {}
    for name, (source, _, *rows) in columns.items() if table["curve"] else ():
        rows = [row for row in rows if "report" in row]  # not ensembles
        sizes = [float(row["name"]) for row in rows]
        curves["unchanged input"] = (sizes, [source["test"][metric]["mean"]] * len(sizes))
        curves[name] = (sizes, [row["test"][metric]["mean"] for row in rows])
    return _PAGES.get_template("report.html").render(
        title=table["title"],
        tables={name or "Test scores": text_rows(rows, metric) for name, rows in columns.items()},
        notes=[LEGEND],
        charts=[chart(f"Test {HEADINGS[metric]}", table["curve"], curves)] if curves else [],
        links={
            f"{name} {row['name']}": row["report"]
            for name, rows in columns.items()
            for row in rows
            if "report" in row
        },
    )


def differences(text: str, other: str, tokenize: str) -> list[tuple[str, str, bool]]:
    """Runs of `text`: the space before each, its words, and whether `other` lacks them."""
    own, others = spaced_words(text, tokenize), spaced_words(other, tokenize)
    runs = []
    for edit in Indel.opcodes(list(map(str.strip, own)), list(map(str.strip, others))):
        if spaced := "".join(own[edit.src_start : edit.src_end]):
            words = spaced.lstrip()
            runs.append((spaced.removesuffix(words), words, edit.tag != "equal"))
    return runs


def chart(title: str, x_label: str, curves: Mapping[str, Curve]) -> dict[str, str]:
    from matplotlib.figure import Figure  # slow to import, and a transducer has no curves

    figure = Figure(figsize=(4.2, 2.7))
    figure.subplots_adjust(left=0.17, bottom=0.18, right=0.96)
    axes = figure.subplots()
    for name, (x, y) in curves.items():
        axes.plot(x, y, marker=".", label=name)
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.set_xlabel(x_label, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    if len(curves) > 1:
        axes.legend(fontsize=8, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="svg")
    encoded = base64.b64encode(image.getvalue()).decode()
    return {"title": title, "url": f"data:image/svg+xml;base64,{encoded}"}


def _training_charts(results: dict[str, Any]) -> list[dict[str, str]]:
    return [
        chart(f"{stage}: {title}", "step", {"": _curve(history, name)})
        for stage, history in results.get("history", {}).items()
        for name, title in (("loss", "training loss"), ("dev", "dev score (higher is better)"))
    ]


def _curve(history: list[dict[str, float]], name: str) -> Curve:
    points = [point for point in history if name in point]
    return [point["step"] for point in points], [point[name] for point in points]
