"""Finding a config, overriding its keys, and refusing a wrong one before any work."""

import copy
import difflib
import inspect
import math
import pkgutil
import re
import runpy
import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ml_collections import ConfigDict

from stylejax.data.batches import MAX_LENGTH
from stylejax.data.ratings import CRITERIA
from stylejax.data.words import TOKENIZERS
from stylejax.errors import UserError
from stylejax.models.families import FAMILIES
from stylejax.runtime.devices import PRECISIONS
from stylejax.sfst.settings import SfstSettings
from stylejax.training.optimizer import OPTIMIZERS
from stylejax.training.schedule import SCHEDULES

T = TypeVar("T")
_CONFIGS = "stylejax.configs"
_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}

MODEL_KEYS = (
    *("init", "pretrain.forward", "pretrain.backward"),
    *(f"evaluators.{criterion}" for criterion in CRITERIA),
)
TUNING_GRID = {
    "change": (0.05, 0.12, 0.18, 0.25, 0.35, 0.45, 0.6),  # the last asks for the highest tag
    "length": (0.75, 0.85, 0.93, 1.0, 1.1),
    "copy_bonus": (-0.5, 0.0, 0.5, 1.0, 2.0),
    "length_penalty": (0.6, 1.0, 1.5),
}

# By the last part of a key. Other numbers may be anything from 0 up.
_CHOICES = {
    "stage": ("all", "pretrain", "finetune"),
    "metric": ("bleu", "sari", "chrf", "wer", "perplexity"),
    "criterion": ("", *CRITERIA),
    "precision": PRECISIONS,
    "tokenize": ("auto", *TOKENIZERS),
    "family": (*FAMILIES, "sfst"),
    "optimizer": OPTIMIZERS,
    "schedule": SCHEDULES,
}
_COUNTS = (
    *("size", "width", "heads", "hidden", "state", "encoder_layers", "decoder_layers", "max_dev"),
    *("batch_tokens", "accumulate", "shapes", "evaluate_every", "plateau_patience", "average"),
)
_SHARES = ("dropout", "inner_dropout", "label_smoothing", "generator_share")
_RANGES = {
    **dict.fromkeys(_COUNTS, (1, math.inf)),
    **dict.fromkeys(_SHARES, (0, 0.9)),
    **dict.fromkeys(("plateau_factor", "min_similarity", "scramble"), (0, 1)),
    **dict.fromkeys(("data", "fsdp", "tensor"), (-1, math.inf)),
    **dict.fromkeys(("temperature", "transfer_temperature"), (0, 10)),
    "adam_b2": (0, 0.9999),
    "beam": (1, 512),
    "test_beam": (0, 512),
    "copy_bonus": (-20, 20),
    "max_length": (8, MAX_LENGTH),
    "seed": (0, 2**31 - 1),
}


def load_config(name: str = "small", overrides: Mapping[str, Any] | None = None) -> ConfigDict:
    """The config `NAME[:VARIANT]` or `FILE.py[:VARIANT]`, with values for dotted keys."""
    members, variant = config_members(str(name))
    if "get_config" not in members:
        fix = "Run it with `stylejax sweep`." if "get_sweep" in members else "Define one."
        raise UserError(f"{name} has no get_config(). {fix}")
    config = call_config(name, members["get_config"], variant)
    if not isinstance(config, ConfigDict):
        raise UserError(f"get_config() of {name} must end with `return config`, a ConfigDict.")
    defaults = dict(_flattened(config.lock()))
    for key, value in (overrides or {}).items():
        check_choice("config key", key, defaults)
        config.update_from_flattened_dict({key: _converted(key, value, type(defaults[key]))})
    return config


def checked(config: ConfigDict | str) -> ConfigDict:
    """A copy with every key present and valid. None stands for "not given"."""
    given = load_config(config) if isinstance(config, str) else copy.deepcopy(config)
    config = load_config("base", dict(_flattened(given)))
    for key, value in _flattened(config):
        name = key.rpartition(".")[2]
        low, high = _RANGES.get(name, (0, math.inf))
        if name in _CHOICES:
            check_choice(key, value, _CHOICES[name])
        elif name == "frozen":
            _check_pattern(key, value)
        elif isinstance(value, int | float) and not (low <= value <= high and value < math.inf):
            limits = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise UserError(f"{key} is {value}. It must be {limits}.")
    for name in listed(config.search.tuned):
        check_choice("search.tuned", name, TUNING_GRID)
    settings_from(SfstSettings, config.sfst)
    _check_combinations(config)
    return config


def listed(names: str) -> list[str]:
    """The parts of a value such as `a, b`."""
    return [name.strip() for name in names.split(",") if name.strip()]


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value in choices:
        return
    endings = [choice for choice in choices if choice.endswith(f".{value}")]
    nearest, *_ = endings or difflib.get_close_matches(value.lower(), choices, cutoff=0.0)
    listed = f" The choices are {', '.join(choices)}." if len(choices) < 12 else ""
    raise UserError(f"There is no {what} {value!r}. Did you mean {nearest!r}?{listed}")


def settings_from(kind: Callable[..., T], section: ConfigDict, **values: Any) -> T:
    """Fills a dataclass from the keys of the same names: how config reaches the layers below."""
    names = (field.name for field in fields(kind))  # type: ignore[arg-type]
    return kind(**{name: section[name] for name in names if name in section} | values)


def config_members(name: str) -> tuple[dict[str, Any], str]:
    """What the config file `NAME[:VARIANT]` or `FILE.py[:VARIANT]` defines, and the variant."""
    if found := re.fullmatch(r"(.*\.py)(?::(.*))?", name):
        if not (file := Path(found[1]).expanduser()).is_file():
            raise UserError(f"There is no config file {file}.")
        return runpy.run_path(str(file)), found[2] or ""
    module, _, variant = name.partition(":")
    modules = pkgutil.iter_modules(import_module(_CONFIGS).__path__)
    check_choice("config", module, [each.name for each in modules if each.name[0] != "_"])
    return vars(import_module(f"{_CONFIGS}.{module}")), variant


def call_config(name: str, function: Callable[..., T], variant: str, **keywords: Any) -> T:
    """The variant is the function's first argument. If that is a `Literal`, it is checked."""
    parameters = [
        p for p in inspect.signature(function).parameters.values() if p.name not in keywords
    ]
    if not variant:
        if parameters and parameters[0].default is inspect.Parameter.empty:
            raise UserError(f"The config {name} needs a variant. Give it as {name}:VARIANT.")
        return function(**keywords)
    if not parameters:
        raise UserError(f"The config {name.removesuffix(f':{variant}')} has no variants.")
    if typing.get_origin(annotation := parameters[0].annotation) is typing.Literal:
        check_choice("variant", variant, typing.get_args(annotation))
    return function(variant, **keywords)


def _check_combinations(config: ConfigDict) -> None:
    if config.model.width % (2 * config.model.heads):
        raise UserError("model.width must be a multiple of twice model.heads.")
    if config.data.prefix and not config.init:
        raise UserError("data.prefix is for hub models. Use it with --config=pretrained.")
    if config.model.family != "sfst":
        return
    if config.metric == "perplexity" or config.stage == "pretrain" or config.init:
        raise UserError(
            "A transducer has no use for init, stage=pretrain or metric=perplexity. "
            "Leave them out, or choose a neural model.family."
        )
    if config.data.both_ways or listed(config.data.extra_targets):
        raise UserError("A transducer writes one style. Train one for each direction.")


def _check_pattern(key: str, pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise UserError(f"{key} is no regular expression ({error}). Try table|norm.") from None


def _flattened(section: ConfigDict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, ConfigDict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _converted(key: str, value: Any, kind: type) -> Any:
    if value is None:
        return kind()
    try:
        if kind is bool:
            return _BOOLEANS[str(value).lower()]
        if kind is int and float(value).is_integer():
            return int(float(value))
        return kind(str(value))
    except (KeyError, TypeError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise UserError(f"{key} is {value!r}. It must be {wanted}.") from None
