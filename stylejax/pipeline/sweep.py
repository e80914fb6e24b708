"""A grid of runs that share their common stages, and its table."""

import glob
import itertools
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from etils import epath
from ml_collections import ConfigDict

from stylejax.errors import UserError
from stylejax.pipeline.config import (
    MODEL_KEYS,
    call_config,
    checked,
    config_members,
    listed,
    load_config,
)
from stylejax.pipeline.corpora import lacks_pairs
from stylejax.pipeline.grid import Cell, Grid
from stylejax.pipeline.initial import COPYING
from stylejax.pipeline.judges import config_judges
from stylejax.pipeline.pretraining import check_objective
from stylejax.pipeline.report import sweep_report
from stylejax.pipeline.stages import Stage, exclusive
from stylejax.pipeline.sweep_table import Finished, markdown, tabulate
from stylejax.pipeline.train import train
from stylejax.rewriting.model import load
from stylejax.runtime.files import read_json, work_path, write_json, write_text
from stylejax.runtime.logs import show_logs
from stylejax.runtime.saved import open_model
from stylejax.sfst.settings import FILE_SETTINGS

logger = logging.getLogger(__name__)
_PATH_KEYS = (
    *("data.train", "data.dev", "data.test", "data.raw", "data.bitext"),
    *MODEL_KEYS,
    *(f"sfst.{name}" for name in FILE_SETTINGS),
)


@dataclass(frozen=True)
class Job:
    cell: Cell
    config: ConfigDict
    workdir: epath.Path

    def is_finished(self) -> bool:
        """With this config, and since the last change to any file that it names."""
        results = self.workdir / "results.json"
        if not results.exists() or read_json(self.workdir / "config.json") != self.config.to_dict():
            return False
        return all(int(file.stat().st_mtime) <= results.stat().mtime for file in self._inputs())

    def _inputs(self) -> Iterator[Path]:
        names = [self.config[key] for key in _PATH_KEYS] + listed(self.config.data.extra_train)
        names += re.findall(r"pairs:([^+]+)", self.config.pretrain.objective)
        sweep = Path(self.workdir.parents[1]).resolve()
        for path in (Path(name).expanduser().resolve() for name in names if name):
            yield from path.parent.glob(glob.escape(path.name) + ".*")  # it may be a prefix
            for file in path.rglob("*") if path.is_dir() else filter(Path.exists, [path]):
                if not (path in sweep.parents and file.is_relative_to(sweep)):  # its own output
                    yield file


class Sweep:
    """`name` is a sweep config, or an ordinary one to repeat for each seed.

    `axes` maps config keys to several values each, and adds a row for each combination. Sweeps
    that are given one `stages` folder share their common stages.
    """

    def __init__(
        self,
        name: str,
        workdir: str | Path,
        overrides: Mapping[str, Any] | None = None,
        seeds: Sequence[int] = (),
        axes: Mapping[str, Sequence[Any]] | None = None,
        stages: str | Path | None = None,
    ) -> None:
        self.workdir = work_path(workdir)
        self._stages = work_path(stages or self.workdir / "stages")
        overrides = dict(overrides or {})
        self.grid = _crossed(_grid(name, overrides), axes or {})
        seeds = seeds or ([overrides["seed"]] if "seed" in overrides else self.grid.seeds)
        self.jobs = [
            self._job(cell, seed) for cell in self.grid.cells for seed in dict.fromkeys(seeds)
        ]
        if len({job.workdir for job in self.jobs}) < len(self.jobs):
            raise UserError("Two cells of the sweep have the same row and column. Rename one.")
        _check_inits([job.config for job in self.jobs])

    def run(self, index: int | None = None) -> str | None:
        """Runs every job, or one. Returns the table in Markdown once all are finished."""
        show_logs()
        if index is not None and not 0 <= index < len(self.jobs):
            raise UserError(f"The index is {index}. Give one from 0 to {len(self.jobs) - 1}.")
        for job in self.jobs if index is None else ():  # rather now than hours in
            for objective in job.config.pretrain.objective.split("+"):
                check_objective(objective, job.config, builtin=not job.config.data.train)
        for number, job in enumerate(self.jobs):
            if index in (None, number):
                logger.info("Job %d of 0-%d: %s", number, len(self.jobs) - 1, job.workdir.name)
                train(job.config, job.workdir, self._stages)
        if index is not None and (waiting := sum(not job.is_finished() for job in self.jobs)):
            logger.info("The table will be written by the last of %d more jobs.", waiting)
            return None
        with exclusive(self.workdir, wait=True):
            table = tabulate(self.grid, [self._finished(cell) for cell in self.grid.cells])
            write_json(self.workdir / "table.json", table)
            write_text(self.workdir / "table.md", markdown(table))
            write_text(self.workdir / "report.html", sweep_report(table))
        return markdown(table)

    def _job(self, cell: Cell, seed: int) -> Job:
        config = checked(load_config(cell.config, cell.overrides | {"seed": seed}))
        if config.criterion:
            raise UserError("A sweep compares rewriters. Train an evaluator with `stylejax train`.")
        if lacks_pairs(config):
            raise UserError("A sweep compares scores, so it needs --config.data.train.")
        name = re.sub(r"[^\w.=]+", "-", f"{cell.column} {cell.row} seed={seed}").strip("-.")
        return Job(cell, config, self.workdir / "runs" / name)

    def _finished(self, cell: Cell) -> Finished:
        jobs = [job for job in self.jobs if job.cell is cell]
        folders, judges = [job.workdir for job in jobs], config_judges(jobs[0].config, self._stages)
        tests = [read_json(folder / "test.json") for folder in folders]
        together = None
        if self.grid.ensemble and len(folders) > 1:
            sources = tests[0]["sources"]
            inputs = [sources, [open_model(folder)[0]["identity"] for folder in folders]]
            together = Stage(
                self._stages, "test", inputs, lambda _: load(*folders).rewrite(sources)
            ).result
        results = [read_json(folder / "results.json") for folder in folders]
        if self.grid.curve and cell.overrides.get("data.max_pairs", 0) > results[0]["pairs"]:
            cell = replace(cell, row=str(results[0]["pairs"]))  # the corpus has no more
        return Finished(
            cell, results, tests, together, f"runs/{folders[0].name}/report.html", judges
        )


def _check_inits(configs: list[ConfigDict]) -> None:
    """Rows that differ in what `init` overrules would be one model under several names."""
    keys = [f"{part}.{name}" for part in ("model", "vocabulary") for name in configs[0][part]]
    for init in {config.init for config in configs} - {""}:
        for key in (key for key in keys if not key.endswith(COPYING)):
            if len({config[key] for config in configs if config.init == init}) > 1:
                raise UserError(
                    f"The sweep varies {key}, but init keeps the architecture and vocabulary of "
                    f"{init}. Leave init out, or vary init instead."
                )


def _grid(name: str, overrides: dict[str, Any]) -> Grid:
    members, variant = config_members(name)
    if "get_sweep" not in members:
        return Grid(name, [Cell(name, "", name, overrides)])
    return call_config(name, members["get_sweep"], variant, overrides=overrides)


def _crossed(grid: Grid, axes: Mapping[str, Sequence[Any]]) -> Grid:
    if not axes:
        return grid
    if "seed" in axes:
        raise UserError("Seeds are repeats of a row, not rows. Give them as --seeds=1,2,3.")
    cells = []
    for cell, values in itertools.product(grid.cells, itertools.product(*axes.values())):
        chosen = dict(zip(axes, values, strict=True))
        label = "".join(f" {key}={value}" for key, value in chosen.items())
        baseline = cell.baseline and cell.baseline + label
        cells.append(
            Cell(cell.row + label, cell.column, cell.config, cell.overrides | chosen, baseline)
        )
    return replace(grid, cells=cells, curve="", published_ensemble={})
