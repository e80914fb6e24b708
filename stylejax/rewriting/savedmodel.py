"""A TensorFlow SavedModel with strings in and out: the vocabulary and the search in one graph."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import tensorflow as tf
import tensorflow_text
from jax.experimental import jax2tf

from stylejax.data.controls import tags
from stylejax.data.symbols import PAD
from stylejax.data.vocabulary import OwnVocabulary
from stylejax.errors import UserError
from stylejax.rewriting.engine import SearchOptions
from stylejax.rewriting.neural import SPARE_TOKENS, NeuralEngine
from stylejax.search.batch import Plan, search_batch

_ROWS = 8  # in a batch
_SHORTEST = 32  # of the padded lengths, each twice the one before
_SPACE = r"[\s\v\p{Z}\x1c-\x1f\x85]"  # as for str.strip
_AROUND = f"(?s)^({_SPACE}*)(.*?)({_SPACE}*)$"


def export_savedmodel(engine: NeuralEngine, longest: int, folder: Path) -> None:
    """The graph takes texts of `longest` tokens, rounded up, and refuses longer ones."""
    if not isinstance(engine.vocabulary, OwnVocabulary):
        raise UserError("A hub model's tokenizer cannot run in a graph. Use --format=huggingface.")
    if engine.vocabulary.moses:
        raise UserError("Moses cannot run in a graph. Train with --config.vocabulary.moses=''.")
    module = _Rewriter(engine, engine.vocabulary.serialized, longest)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(folder), {"serving_default": module.rewrite}, options)


class _Rewriter(tf.Module):
    def __init__(self, engine: NeuralEngine, vocabulary: bytes, longest: int) -> None:
        super().__init__()
        arrays, structure = jax.tree.flatten(jax.device_get(engine.params))
        self.weights = [tf.Variable(array, trainable=False) for array in arrays]
        self.tokenizer = tensorflow_text.SentencepieceTokenizer(vocabulary, add_eos=True)
        doublings = ((longest - 1) // _SHORTEST).bit_length()
        self._lengths = [_SHORTEST << count for count in range(doublings + 1)]
        self._search = partial(_converted_search, engine, structure)
        settings = engine.settings
        self._tags = tags(settings.style, settings.length, settings.change)
        self._ratio, self._steps = settings.length_ratio, engine.cap(self._lengths[-1])

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="text")], autograph=False)
    def rewrite(self, text: tf.Tensor) -> dict[str, tf.Tensor]:
        before, source, after = (tf.strings.regex_replace(text, _AROUND, rf"\{n}") for n in "123")
        steering = tf.tile(tf.constant([self._tags], tf.int32), [tf.size(text), 1])
        tokens = tf.concat([self.tokenizer.tokenize(" " + source), steering], axis=1)
        lengths = tf.cast(tokens.row_lengths(), tf.int32)
        limit = self._lengths[-1]
        tf.debugging.assert_less_equal(lengths, limit, f"Split texts of over {limit} tokens.")

        found = self._outputs(tokens.to_tensor(PAD, shape=(None, limit)), lengths)
        output = self.tokenizer.detokenize(tf.RaggedTensor.from_tensor(found, padding=PAD))
        # What byte tokens decode to when they spell no character.
        is_meant = tf.strings.regex_full_match(source, "(?s).*\ufffd.*")
        output = tf.where(is_meant, output, tf.strings.regex_replace(output, "\ufffd", ""))
        output = tf.strings.regex_replace(output, _AROUND, r"\2")
        return {
            "output": before + tf.where((source == "") | (output == ""), source, output) + after
        }

    def _outputs(self, tokens: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        """Searches batches of like length, each at the shortest padded length that holds it."""
        count, order = tf.size(lengths), tf.argsort(lengths, stable=True)
        caps = tf.cast(self._ratio * tf.cast(lengths, tf.float64), tf.int32) + SPARE_TOKENS

        def batched(x: tf.Tensor) -> tf.Tensor:
            rest = x.shape[1:].as_list()
            padded = tf.pad(tf.gather(x, order), [[0, -count % _ROWS]] + [[0, 0]] * len(rest))
            return tf.reshape(padded, [-1, _ROWS, *rest])

        def search(batch: tuple[tf.Tensor, ...]) -> tf.Tensor:
            source, own_lengths, own_caps = batch

            def at(length: int) -> tf.Tensor:
                found = self._search(length)(self.weights, source[:, :length], own_caps)
                return tf.pad(found, [[0, 0], [0, self._steps - found.shape[1]]])

            too_short = tf.cast(tf.constant(self._lengths) < tf.reduce_max(own_lengths), tf.int32)
            return tf.switch_case(tf.reduce_sum(too_short), [partial(at, n) for n in self._lengths])

        batches = tuple(map(batched, (tokens, lengths, caps)))
        found = tf.map_fn(search, batches, fn_output_signature=tf.int32)
        return tf.gather(tf.reshape(found, [-1, self._steps]), tf.math.invert_permutation(order))


def _converted_search(engine: NeuralEngine, structure: Any, length: int) -> Callable:
    plan = Plan(engine.models, engine.settings.beam, engine.cap(length), engine.rules)

    def best(weights: list[jax.Array], source: jax.Array, caps: jax.Array) -> jax.Array:
        params, seeds = jax.tree.unflatten(structure, weights), caps.astype("uint32")
        found = search_batch(params, source, caps, seeds, engine.dials(SearchOptions()), plan)
        return found.tokens[:, 0]

    platforms = ("cpu", "cuda")
    return jax2tf.convert(best, with_gradient=False, native_serialization_platforms=platforms)
