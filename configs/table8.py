"""The style paper's Table 8: back-translation against roundtrip translation."""

from stylejax.configs._experiments import Overrides, Variant, cell, tasks

from stylejax.pipeline.grid import Grid

_PUBLISHED = {
    "SAN-Base": (60.57, 67.52),
    "SAN-AE": (65.57, 70.34),
    "SAN-BT": (69.06, 73.39),
    "SAN-RT": (69.58, 74.19),
}


def get_sweep(variant: Variant = "paper", *, overrides: Overrides) -> Grid:
    cells = [
        cell(variant, system, task, figures[column])
        for column, task in enumerate(tasks(variant, overrides)[:2])
        for system, figures in _PUBLISHED.items()
    ]
    return Grid("Back-translation and roundtrip translation", cells)
