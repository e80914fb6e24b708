"""The network that training starts from: a new one with its own vocabulary, or that of `init`."""

import logging
from dataclasses import replace
from itertools import chain
from pathlib import Path

import jax
import numpy as np

from stylejax.data.streams import sample
from stylejax.data.tokens import Example, encode
from stylejax.data.vocabulary import OwnVocabulary, Vocabulary
from stylejax.errors import UserError
from stylejax.hub.vocabulary import HubVocabulary
from stylejax.models.families import make_model
from stylejax.models.interface import Architecture, Params, Seq2Seq, initial_params
from stylejax.pipeline.config import settings_from
from stylejax.pipeline.examples import real_examples, synthetic_examples
from stylejax.pipeline.network import Network
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage, digest
from stylejax.rewriting.model import Model
from stylejax.rewriting.neural import SPARE_TOKENS, NeuralEngine, SearchSettings, plain_rules
from stylejax.runtime.devices import LARGE_WIDTH
from stylejax.runtime.mesh import state_shardings

logger = logging.getLogger(__name__)
_VOCABULARY_LINES = 500_000
COPYING = ("copy_head", "copy_prior")  # the only keys of `model` that can change an `init`
Start = tuple[Seq2Seq, Params, Vocabulary, str]  # and a digest of the three


def initial_network(run: Run, synthetic: list[Stage], init: Model | None) -> Network:
    config = run.config
    model, params, vocabulary, key = _inherited(init) if init else _new(run, synthetic)
    examples = sample(real_examples(run), 20_000, seed=0)
    ratio = _length_ratio(vocabulary, examples, config.data.max_length)
    settings = settings_from(SearchSettings, config.search, length_ratio=ratio)
    if not config.data.control:
        settings = replace(settings, length=None, change=None)
    rules = plain_rules(vocabulary)
    engine = NeuralEngine(
        (model,), (params,), vocabulary, settings, rules, config.precision, run.mesh
    )
    return Network(run, engine, key, {})


def load_init(run: Run) -> Model | None:
    """Readies `init` for the pairs, or refuses it before any work is done for it."""
    config = run.config
    if not config.init:
        return None
    logger.info("The vocabulary, architecture and weights come from %s.", config.init)
    init = Model.load(config.init, prefix=config.data.prefix, mesh=run.mesh)
    if init.network is None:
        raise UserError(f"init is {config.init}, a transducer. Give a neural model.")
    if not isinstance(init.network.vocabulary, HubVocabulary):
        return init
    _check_hub_model(run, init.network.models[0], init.network.vocabulary)
    return _with_copying(run, init)


def _check_hub_model(run: Run, model: Seq2Seq, vocabulary: HubVocabulary) -> None:
    name, settings = run.config.init, run.config.finetune
    is_rough = settings.optimizer == "muon" and settings.learning_rate >= 1e-3
    if is_rough and model.architecture.width >= LARGE_WIDTH:
        raise UserError(
            f"Steps that suit a small model would wreck {name}. Use the config pretrained:{name}."
        )
    for each in run.directions:
        if lines := vocabulary.misspelled(each.sources, each.targets):
            raise UserError(
                f"The tokenizer of {name} cannot spell {len(lines)} of the training sentences, "
                f"such as {min(lines, key=len)!r}. Start from a model that can spell any text, "
                "such as facebook/bart-base."
            )


def _with_copying(run: Run, init: Model) -> Model:
    """Adds the copy head and prior that the config asks for to a checkpoint's layers."""
    assert init.network
    if not (asked := {name: on for name in COPYING if (on := run.config.model[name])}):
        return init
    model = make_model(replace(init.network.models[0].architecture, **asked))
    params = {"params": _random_params(run, model)["params"] | init.network.params[0]["params"]}
    network = replace(init.network, models=(model,), params=(params,))
    return replace(init, identity=digest(init.identity, asked, run.config.seed), network=network)


def _inherited(init: Model) -> Start:
    assert init.network
    return init.network.models[0], init.network.params[0], init.network.vocabulary, init.identity


def _new(run: Run, synthetic: list[Stage]) -> Start:
    config, seed = run.config, run.config.data.seed

    def build(folder: Path) -> None:
        examples = chain(real_examples(run), synthetic_examples(run, synthetic))
        lines = sample((text for each in examples for text in each[:2]), _VOCABULARY_LINES, seed)
        learned = OwnVocabulary.learn(lines, **config.vocabulary)
        (folder / "vocabulary.model").write_bytes(learned.serialized)

    stage = run.stage("vocabulary", [run.pairs_key, synthetic, config.vocabulary, seed], build)
    serialized = (stage.folder / "vocabulary.model").read_bytes()
    vocabulary = OwnVocabulary(serialized, config.vocabulary.moses)
    model = make_model(settings_from(Architecture, config.model, vocabulary_size=len(vocabulary)))
    key = digest(stage, model.architecture, config.seed)
    return model, _random_params(run, model), vocabulary, key


def _random_params(run: Run, model: Seq2Seq) -> Params:
    """Each device makes only its own part."""

    def create(random: jax.Array) -> Params:
        return initial_params(model, random)

    random = jax.random.key(run.config.seed, impl="rbg")
    shardings = state_shardings(jax.eval_shape(create, random), run.mesh)
    return jax.jit(create, out_shardings=shardings)(random)


def _length_ratio(vocabulary: Vocabulary, examples: list[Example], longest: int) -> float:
    """How long an output may be for its source, in quarters: enough for nearly all the pairs."""
    ratios = [1.25]
    if examples:
        sources, targets = (np.array(list(map(len, side))) for side in encode(examples, vocabulary))
        each = np.where(targets > longest, 0, (targets - SPARE_TOKENS) / sources)
        ratios.append(np.quantile(each, 0.995, method="lower"))  # never the one worst pair
    return float(np.ceil(4 * max(ratios)) / 4)
