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
Start = tuple[Seq2Seq, Params, Vocabulary, str]  # and a digest of the three


def initial_network(run: Run, synthetic: list[Stage], init: Model | None) -> Network:
    config = run.config
    model, params, vocabulary, key = _inherited(run, init) if init else _new(run, synthetic)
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
    """Refuses a model that cannot learn the pairs, before any work is done for it."""
    config = run.config
    if not config.init:
        if config.data.prefix:
            raise UserError("data.prefix is for hub models. Use it with --config=pretrained.")
        return None
    logger.info("The vocabulary, architecture and weights come from %s.", config.init)
    init = Model.load(config.init, prefix=config.data.prefix, mesh=run.mesh)
    if init.network is None:
        raise UserError(f"init is {config.init}, a transducer. Give a neural model.")
    if isinstance(vocabulary := init.network.vocabulary, HubVocabulary):
        is_rough = config.finetune.optimizer == "muon" and config.finetune.learning_rate >= 1e-3
        if is_rough and init.network.models[0].architecture.width >= LARGE_WIDTH:
            raise UserError(
                f"Steps that suit a small model would wreck {config.init}. Use the config "
                f"pretrained:{config.init}."
            )
        for each in run.directions:
            if lines := vocabulary.misspelled(each.sources, each.targets):
                raise UserError(
                    f"The tokenizer of {config.init} cannot spell {len(lines)} of the training "
                    f"sentences, such as {min(lines, key=len)!r}. Start from a model that can "
                    "spell any text, such as facebook/bart-base."
                )
    return init


def _inherited(run: Run, init: Model) -> Start:
    assert init.network
    (model,), (params,) = init.network.models, init.network.params
    key, vocabulary = init.identity, init.network.vocabulary
    asked = {name: on for name in ("copy_head", "copy_prior") if (on := run.config.model[name])}
    if asked and isinstance(vocabulary, HubVocabulary):
        model = make_model(replace(model.architecture, **asked))
        params = {"params": _random_params(run, model)["params"] | params["params"]}
        key = digest(key, asked, run.config.seed)
    return model, params, vocabulary, key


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
