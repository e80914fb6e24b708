"""The style paper's Table 9: simplification, by SARI."""

from stylejax.configs._experiments import Overrides, Task, Variant, cell, corpus_folder

from stylejax.pipeline.grid import Grid

_CORPORA = ["wikismall", "wikilarge"]
_PUBLISHED = {"SAN-Base": (34.19, 34.58), "SAN-RT": (35.46, 35.99)}


def get_sweep(variant: Variant = "paper", *, overrides: Overrides) -> Grid:
    if variant == "paper":
        root = corpus_folder(overrides, _CORPORA)
        columns = [Task(name, overrides | {"data.train": root / name}) for name in _CORPORA]
    else:
        columns = [Task("", {"metric": "sari", "data.control": True} | overrides)]
    cells = [
        cell(variant, system, task, figures[column])
        for column, task in enumerate(columns)
        for system, figures in _PUBLISHED.items()
    ]
    return Grid("Simplification", cells, metric="sari")
