"""A sweep's results as a table: JSON for programs, and the same in Markdown."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from stylejax.evaluation.learned import Judge
from stylejax.evaluation.metrics import Evaluator
from stylejax.evaluation.significance import compare
from stylejax.evaluation.table import HEADINGS, LEARNED_HEADINGS, decimals
from stylejax.pipeline.grid import Cell, Grid
from stylejax.pipeline.summary import fell_back

SOURCE, REFERENCE = "Source", "Reference"
Row = dict[str, Any]


@dataclass(frozen=True)
class Finished:
    """A cell's `results.json` and `test.json` for each seed, and the outputs of their ensemble."""

    cell: Cell
    results: list[dict[str, Any]]
    tests: list[dict[str, Any]]
    ensemble: list[str] | None
    report: str
    judges: list[Judge]

    def evaluator(self) -> Evaluator:
        test = self.tests[0]
        settings = test["lowercase"], test["tokenize"], self.judges
        return Evaluator(test["sources"], test["references"], *settings)


def tabulate(grid: Grid, finished: list[Finished]) -> dict[str, Any]:
    metric = grid.metric or finished[0].results[0]["metric"]
    columns: dict[str, list[Finished]] = {}
    for each in finished:
        columns.setdefault(each.cell.column, []).append(each)
    return {
        "title": grid.title,
        "curve": grid.curve,
        "metric": metric,
        "columns": {
            name: _rows(cells, metric, grid.published_ensemble.get(name))
            for name, cells in columns.items()
        },
    }


def _rows(cells: list[Finished], metric: str, published_ensemble: float | None) -> list[Row]:
    tests = {each.cell.row: each.tests[0] for each in cells}
    first, evaluator = cells[0].tests[0], cells[0].evaluator()
    # As in the paper, a reference is not asked whether it means the same as itself.
    but_meaning = [name for name in evaluator.names if name != "meaning"]
    rows = [
        _row(SOURCE, [evaluator.evaluate(first["sources"])]),
        _row(REFERENCE, [evaluator.evaluate(first["references"][0], but_meaning)]),
    ]
    for each in cells:
        cell, test, evaluator = each.cell, each.tests[0], each.evaluator()
        row = _row(cell.row, [seed["test"] for seed in each.results])
        row |= {"published": cell.published, "report": each.report}
        row["fell_back"] = sum(map(fell_back, each.results))
        if "pretrain" in each.results[0]:
            row["pretrain"] = _summary([seed["pretrain"] for seed in each.results])
        baseline = tests[cell.baseline] if cell.baseline else test | {"outputs": test["sources"]}
        if baseline["sources"] == test["sources"]:  # or else no test can pair them
            versus = _compared(evaluator, metric, baseline["outputs"], test["outputs"])
            row["significance"] = {"baseline": cell.baseline or SOURCE, **versus}
        rows.append(row)
        if each.ensemble:
            row = _row(
                f"{cell.row}, ensemble of {len(each.results)}", [evaluator.evaluate(each.ensemble)]
            )
            versus = {
                "baseline": cell.row,
                **_compared(evaluator, metric, test["outputs"], each.ensemble),
            }
            rows.append(row | {"published": published_ensemble, "significance": versus})
    return rows


def _compared(evaluator: Evaluator, metric: str, *systems: list[str]) -> dict[str, Any]:
    """The test of `metric`, with those of the learned metrics under their names."""
    learned = [name for name in evaluator.names if name in LEARNED_HEADINGS]
    counts = evaluator.count(systems, [metric, *learned])
    tests = {
        name: vars(compare(evaluator.metric(name), *(each[name] for each in counts)))
        for name in counts[0]
    }
    return tests[metric] | {name: tests[name] for name in learned}


def _row(name: str, seeds: list[dict[str, Any]]) -> Row:
    return {"name": name, "seeds": len(seeds), "test": _summary(seeds)}


def _summary(seeds: list[dict[str, Any]]) -> dict[str, Any]:
    values = {name: [seed[name] for seed in seeds] for name in HEADINGS if name in seeds[0]}
    return {
        name: {"mean": fmean(each), "deviation": stdev(each) if len(each) > 1 else None}
        for name, each in values.items()
    }


def text_rows(rows: list[Row], metric: str) -> list[list[str]]:
    """A heading and the cells of each row, without the columns that would be empty."""
    heading = [
        "",
        "before fine-tuning",
        HEADINGS[metric],
        HEADINGS["bleu_io"],
        *LEARNED_HEADINGS.values(),
        "tested against",
        "paper",
        "dev chose the transducer in",
    ]
    cells = [
        [
            row["name"],
            _number(row.get("pretrain", {}), metric),
            _number(row["test"], metric) + _mark(row.get("significance")),
            _number(row["test"], "bleu_io"),
            *(
                _number(row["test"], name) + _mark(row.get("significance", {}).get(name))
                for name in LEARNED_HEADINGS
            ),
            row.get("significance", {}).get("baseline", ""),
            f"{row['published']:.2f}" if row.get("published") else "",
            f"{row['fell_back']} of {row['seeds']} runs" if row.get("fell_back") else "",
        ]
        for row in rows
    ]
    used = [any(column) for column in zip(*cells, strict=True)]
    return [[cell for cell, use in zip(row, used, strict=True) if use] for row in [heading, *cells]]


LEGEND = (
    "Test scores: the mean over seeds, ± their deviation. ↑ and ↓ mark a higher or lower score "
    "than the row tested against, at p < 0.05 by paired bootstrap on the first seed."
)


def markdown(table: dict[str, Any]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    parts = [f"# {table['title']}"]
    for name, rows in table["columns"].items():
        heading, *body = text_rows(rows, table["metric"])
        rule = "|---" + "|--:" * (len(heading) - 1) + "|"
        parts += [f"## {name}"] if name else []
        parts.append("\n".join([line(heading), rule, *map(line, body)]))
    return "\n\n".join([*parts, LEGEND]) + "\n"


def _number(scores: dict[str, Any], metric: str) -> str:
    """The mean, and the deviation if there is one. Empty if the metric was not asked for."""
    values = [scores.get(metric, {}).get(name) for name in ("mean", "deviation")]
    return " ± ".join(f"{value:.{decimals(metric)}f}" for value in values if value is not None)


def _mark(test: dict[str, Any] | None) -> str:
    if not test or test["p_value"] >= 0.05:
        return ""
    return " ↑" if test["gain"] > 0 else " ↓"
