"""The style paper's Table 3: the LSTM on both domains, alone and as an ensemble of four seeds."""

from dataclasses import replace

from stylejax.configs._experiments import Overrides, Variant, cell, tasks

from stylejax.pipeline.grid import Grid

_SINGLE = (71.14, 75.73, 38.51, 39.79)
_ENSEMBLE = (72.41, 76.40, 39.22, 39.31)


def get_sweep(variant: Variant = "paper", *, overrides: Overrides) -> Grid:
    columns = tasks(variant, overrides, joined=True)
    cells = [
        replace(cell(variant, "RNN-RT", task, figure), baseline=None)
        for task, figure in zip(columns, _SINGLE, strict=False)
    ]
    figures = zip((task.name for task in columns), _ENSEMBLE, strict=False)
    published = dict(figures) if variant == "paper" else {}
    return Grid("One model and an ensemble", cells, (1, 2, 3, 4), True, published)
