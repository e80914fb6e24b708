"""The style paper's Table 4: three architectures by pre-training objective."""

from stylejax.configs._experiments import FAMILIES, Overrides, Variant, cell, tasks

from stylejax.pipeline.grid import Grid

_PUBLISHED = {
    "RNN-Base": (57.76, 66.45, 27.68, 33.86),
    "RNN-AE": (64.58, 67.38, 32.19, 32.99),
    "RNN-RT": (69.03, 74.28, 38.36, 39.00),
    "CNN-Base": (48.06, 60.58, 24.85, 30.93),
    "CNN-AE": (57.18, 51.41, 28.12, 31.67),
    "CNN-RT": (64.99, 69.36, 34.17, 36.12),
    "SAN-Base": (60.57, 67.52, 30.09, 34.64),
    "SAN-AE": (65.57, 70.34, 33.45, 34.95),
    "SAN-RT": (69.58, 74.19, 38.84, 38.56),
}


def get_sweep(variant: Variant = "paper", *, overrides: Overrides) -> Grid:
    objectives = ["Base", "AE", "RT", *(["Mix"] if variant == "small" else [])]
    cells = [
        cell(variant, system, task, _PUBLISHED[system][column] if system in _PUBLISHED else None)
        for column, task in enumerate(tasks(variant, overrides))
        for system in (f"{family}-{objective}" for family in FAMILIES for objective in objectives)
    ]
    return Grid("Architectures and pre-training objectives", cells)
