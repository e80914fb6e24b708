"""A run's results in words, for the terminal and the report."""

import shlex
from pathlib import Path
from typing import Any

from stylejax.evaluation.table import HEADINGS, aligned, score_rows

_ROWS = {"copy": "unchanged input", "pretrain": "before fine-tuning", "test": "model"}


def summary(results: dict[str, Any], workdir: str | Path) -> str:
    quoted = shlex.quote(str(workdir))
    if "criterion" in results:
        return (
            f"\n{evaluator_verdict(results)}\n\nUse it with:\n  stylejax evaluate "
            f"--{results['criterion']}={quoted} --source=FILE --output=FILE"
        )
    if "test" not in results:
        command = f"stylejax train --config.init={quoted} --config.data.train=... --workdir=..."
        return f"Fine-tune it with:\n  {command}"
    examples = (f"  {each['source']}\n  → {each['output']}" for each in results["examples"])
    paragraphs = [
        *examples,
        aligned(test_rows(results)),
        "\n".join(verdicts(results)),
        f"The report is {str(workdir).rstrip('/')}/report.html. Use the model with:\n"
        f"  stylejax rewrite --model={quoted} FILE",
    ]
    return "\n" + "\n\n".join(paragraphs)


def evaluator_verdict(results: dict[str, Any]) -> str:
    return (
        "Test Pearson r is {pearson:.3f} (95% interval {low:.3f} to {high:.3f}). On the scale of "
        "0 to 1, the mean absolute error is {absolute_error:.3f}."
    ).format_map(results["test"])


def test_rows(results: dict[str, Any]) -> list[list[str]]:
    rows = [(name, results[key]) for key, name in _ROWS.items() if key in results]
    for target, scores in results["other_targets"].items():
        rows += [(f"{_ROWS[key]}, to {target}", scores[key]) for key in ("copy", "test")]
    return score_rows(rows)


def verdicts(results: dict[str, Any]) -> list[str]:
    metric, dev, (low, high) = results["metric"], results["dev"], results["gain_interval"]
    gain = results["test"][metric] - results["copy"][metric]
    sentences = [
        f"Test {HEADINGS[metric]} is {gain:+.2f} against the unchanged input "
        f"(95% interval {low:+.2f} to {high:+.2f})."
    ]
    if results.get("raw_helps") is False:
        sentences.append(
            "The raw text is unlike the targets, and the network did better on dev without "
            f"pre-training ({dev['without_raw']:.2f} against {dev['with_raw']:.2f})."
        )
    if fell_back(results):
        sentences.append(
            f"The model is a transducer, which beat the network on dev ({dev['transducer']:.2f} "
            f"against {dev['network']:.2f})."
        )
    if not results["beats_copy_on_dev"]:
        sentences.append(
            f"This model does not beat the unchanged input on dev ({dev['model']:.2f} against "
            f"{dev['copy']:.2f}). More pairs, or raw text in the target style, may help."
        )
    return sentences


def fell_back(results: dict[str, Any]) -> bool:
    """Whether a transducer took the place of the network that was asked for."""
    return "network" in results.get("dev", {}) and results["family"] == "sfst"
