"""Which objectives a run pre-trains with, and whether it has what they need."""

import logging

from ml_collections import ConfigDict

from stylejax.errors import UserError
from stylejax.pipeline.config import check_choice
from stylejax.pipeline.objectives import OBJECTIVES
from stylejax.pipeline.run import Run
from stylejax.pipeline.transducer import can_align
from stylejax.rewriting.model import check_model

logger = logging.getLogger(__name__)


def chosen_objectives(run: Run) -> list[str]:
    config = run.config
    chosen: list[str] = []
    for name in config.pretrain.objective.split("+"):
        chosen += _automatic(run) if name == "auto" else [] if name == "none" else [name]
    for objective in chosen:
        check_objective(objective, config, builtin=run.has_pairs and not config.data.train)
    if not (chosen and config.pretrain.steps) and config.stage == "pretrain":
        raise UserError("stage=pretrain has nothing to do. Give --config.data.raw and some steps.")
    return chosen if config.pretrain.steps else []


def check_objective(objective: str, config: ConfigDict, builtin: bool) -> None:
    """One that was asked for without its data is an error. The built-in corpus has raw text."""
    name, _, file = objective.partition(":")
    check_choice("pretrain.objective", name, ["auto", "none", *OBJECTIVES])
    needs = _needs(objective)
    supplied = ("data.raw", "data.train") if builtin else ()
    if missing := [f"--config.{k}" for k in needs if not config[k] and k not in supplied]:
        raise UserError(f"The objective {name} needs {' and '.join(missing)}.")
    if bool(file) != (name == "pairs"):
        raise UserError(f"{objective!r} is no objective. Only pairs takes a file: pairs:FILE.")
    for translator in (key for key in needs if key.startswith("pretrain.")):
        check_model(config[translator])


def reads_raw(objectives: list[str]) -> bool:
    return any("data.raw" in _needs(objective) for objective in objectives)


def _automatic(run: Run) -> list[str]:
    """All that the given files and translators allow."""
    chosen, pretrain = [], run.config.pretrain
    if run.has_raw:
        chosen.append("backtransfer" if run.has_pairs and can_align() else "denoise")
    if pretrain.forward:
        chosen.append("roundtrip")
    if run.config.data.bitext or (pretrain.backward and not pretrain.forward):
        chosen.append("backtranslate")
    if not chosen:
        logger.info("Skipping pre-training, as there is no raw text (--config.data.raw).")
    return chosen


def _needs(objective: str) -> tuple[str, ...]:
    name = objective.partition(":")[0]
    return OBJECTIVES[name].needs if name in OBJECTIVES else ()
