"""What the sweeps of the style paper's tables and figures have in common.

Each has two variants. `paper` runs the paper's systems on its corpora. `small` runs the same
comparison with small models on any data: by default, the built-in corpus.
"""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from stylejax.errors import UserError
from stylejax.pipeline.grid import Cell, Grid

Variant = Literal["paper", "small"]
Overrides = dict[str, Any]

FAMILIES = {"RNN": "lstm", "CNN": "conv", "SAN": "transformer"}
OBJECTIVES = {
    "Base": "none",
    "AE": "autoencode",
    "BT": "backtranslate",
    "RT": "roundtrip",
    "Mix": "roundtrip+backtransfer",  # not in the paper
}
DOMAINS = {"E&M": "Entertainment_Music", "F&R": "Family_Relationships"}
# Leaves the objective as the only difference between cells.
_PLAIN_SMALL = {"pretrain.real_pairs": 0, "search.fallback": False, "data.raw_check": False}


class Task(NamedTuple):
    name: str
    overrides: Overrides


def tasks(variant: Variant, overrides: Overrides, joined: bool = False) -> list[Task]:
    """GYAFC's domains and directions, in the order of the paper's columns, or the user's data.

    `joined` trains on both domains. `{domain}` in an override stands for the domain's folder name.
    """
    if variant == "small":
        return [Task("", overrides)]
    root = corpus_folder(overrides, list(DOMAINS.values()))
    found = []
    for source, target in (("informal", "formal"), ("formal", "informal")):
        for name, domain in DOMAINS.items():
            own = {key: _filled_in(value, domain) for key, value in overrides.items()}
            own |= {"data.train": root / domain, "data.source": source, "data.target": target}
            if joined:
                (other,) = set(DOMAINS.values()) - {domain}
                own["data.extra_train"] = root / other
            found.append(Task(f"{name}, {source} → {target}", own))
    return found


def corpus_folder(overrides: Overrides, parts: list[str]) -> Path:
    root = Path(overrides.get("data.train", "")).expanduser()
    if not all((root / part).is_dir() for part in parts):
        raise UserError(
            f"Set --config.data.train to the folder that holds {' and '.join(parts)}, or run the "
            "sweep's :small variant on other data."
        )
    return root


def cell(variant: Variant, system: str, task: Task, published: float | None = None) -> Cell:
    """A system is named as in the paper, such as SAN-RT. It is tested against its Base."""
    family, objective = system.split("-")
    own = {"model.family": FAMILIES[family], "pretrain.objective": OBJECTIVES[objective]}
    baseline = None if objective == "Base" else f"{family}-Base"
    if variant == "small":
        return Cell(system, task.name, "small", _PLAIN_SMALL | task.overrides | own, baseline)
    config = f"paper:{FAMILIES[family]}"
    return Cell(system, task.name, config, task.overrides | own, baseline, published)


def learning_curve(title: str, variant: Variant, task: Task) -> Grid:
    cells = []
    for system in ("SAN-Base", "SAN-AE", "SAN-RT"):
        whole = cell(variant, system, task)
        for pairs in (1000, 5000, 10_000, *([50_000] if variant == "paper" else [])):
            overrides = whole.overrides | {"data.max_pairs": pairs}
            cells.append(Cell(str(pairs), system, whole.config, overrides))
    return Grid(title, cells, curve="training pairs")


def _filled_in(value: Any, domain: str) -> Any:
    return value.replace("{domain}", domain) if isinstance(value, str) else value
