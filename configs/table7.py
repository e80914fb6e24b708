"""The style paper's Table 7: its LSTM on both domains, judged on meaning, grammar and style."""

from stylejax.configs._experiments import Overrides, Variant, cell, tasks

from stylejax.data.ratings import CRITERIA
from stylejax.errors import UserError
from stylejax.pipeline.grid import Grid


def get_sweep(variant: Variant = "paper", *, overrides: Overrides) -> Grid:
    """The paper's figures are left out: scores from other evaluators do not compare."""
    keys = [f"evaluators.{criterion}" for criterion in CRITERIA]
    if not any(map(overrides.get, keys)):
        raise UserError(
            "Table 7 needs evaluators. Train them with --config=evaluator:meaning, :grammar and "
            f":style, and give their work directories as --config.{', --config.'.join(keys)}."
        )
    cells = [
        cell(variant, system, task)
        for task in tasks(variant, overrides, joined=True)
        for system in ("RNN-Base", "RNN-RT")
    ]
    return Grid("Meaning, grammar and style", cells)
