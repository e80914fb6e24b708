"""The stages that lead to a neural model: pre-training and fine-tuning."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ml_collections import ConfigDict

from stylejax.data.tokens import Example, TokenPairs
from stylejax.models.interface import Params
from stylejax.pipeline.examples import real_examples, synthetic_examples, tokenized
from stylejax.pipeline.fitting import Corpora, dev_likelihood, train_stage
from stylejax.pipeline.run import Run
from stylejax.pipeline.stages import Stage, digest
from stylejax.rewriting.model import Model
from stylejax.rewriting.neural import NeuralEngine
from stylejax.training.loop import DevScore


@dataclass(frozen=True)
class Network:
    """A model on its way through the stages, and a digest of all that went into its weights."""

    run: Run
    engine: NeuralEngine
    key: str
    histories: dict[str, list[dict[str, float]]]

    def model(self) -> Model:
        made_by = [self.key, self.engine.settings, self.engine.precision]
        return self.run.model(made_by, network=self.engine)

    def pretrained(self, synthetic: list[Stage]) -> "Network":
        """Selects by the likelihood of a few raw sentences, the same under every objective."""
        run, settings = self.run, self.run.config.pretrain
        dev_share = min(0.05, settings.dev_sentences / max(s.result["pairs"] for s in synthetic))
        repeats = settings.real_pairs if run.has_pairs else 0

        def without_dev(held_out: list[Example]) -> Iterator[Example]:
            for example in synthetic_examples(run, synthetic):
                if zlib.crc32(example.target.encode()) / 2**32 > 1 - dev_share:
                    held_out.append(example)
                else:
                    yield example

        def corpora() -> tuple[list[TokenPairs], DevScore]:
            held_out: list[Example] = []
            made = self._tokenized(without_dev(held_out))
            dev = TokenPairs.write(held_out, self.engine.vocabulary)
            real = [self._tokenized(real_examples(run))] if repeats else []
            score = dev_likelihood(run, self.engine, dev if len(dev) else made, settings)
            return [made, *real * repeats], score

        tagging = run.config.data.control, run.config.data.both_ways and len(run.directions)
        inputs = [synthetic, tagging, repeats and run.pairs_key]
        return self._trained("pretrain", settings, inputs, corpora)

    def finetuned(self) -> "Network":
        run, settings = self.run, ConfigDict(self.run.config.finetune.to_dict())
        if not self.histories and not run.config.init:
            settings.learning_rate *= settings.scratch_factor
        if self.histories and settings.epochs:
            passes = run.config.pretrain.epochs * run.config.pretrain.real_pairs
            settings.epochs = max(1, settings.epochs - passes)

        def greedy_score(params: Params) -> float:
            network = replace(self.engine, params=(params,))
            return run.score_on_dev(run.model(None, network=network), beam=1)

        def corpora() -> tuple[list[TokenPairs], DevScore]:
            tokens = [self._tokenized(real_examples(run))]
            if run.config.metric != "perplexity":
                return tokens, greedy_score
            dev = TokenPairs.write(real_examples(run, True), self.engine.vocabulary)
            return tokens, dev_likelihood(run, self.engine, dev, settings)

        inputs = [run.pairs_key, run.dev_key, replace(self.engine.settings, beam=1)]
        return self._trained("finetune", settings, inputs, corpora)

    def _trained(
        self, name: str, settings: ConfigDict, inputs: list, corpora: Corpora
    ) -> "Network":
        stage, params = train_stage(
            self.run, name, settings, self.engine, [self.key, *inputs], corpora
        )
        engine = replace(self.engine, params=(params,))
        return Network(self.run, engine, digest(stage), self.histories | {name: stage.result})

    def _tokenized(self, examples: Iterable[Example]) -> TokenPairs:
        return tokenized(examples, self.engine.vocabulary, self.run.config.data.max_length)
