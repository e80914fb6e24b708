"""What the word that is being spelled will cost at least, going by the word before it.

The transducer charges for a word only at its end. Without an estimate until then, unlikely words
fill the beam. The estimate decides what is pruned, and is no part of a path's cost.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from stylejax.sfst.arcs import cuckoo_table, look_up
from stylejax.sfst.corpus import first_occurrences, pair_ids

_DISCOUNT = 0.75
_STEPS_PER_NAT = 256  # the hash table holds integers


class LookAhead(NamedTuple):
    """A back-off bigram, minimised over the words below each node of the lexicon's tree."""

    bigrams: Int[Array, "slots 4"]  # a cuckoo hash table of (word before, node, cost, 1)
    backoff: Float[Array, " words"]
    unigram: Float[Array, " nodes"]

    def cost(self, before: Int[Array, "..."], node: Int[Array, "*shape"]) -> Float[Array, "*shape"]:
        bigram, seen = look_up(self.bigrams, jnp.broadcast_to(before, node.shape), node)
        unseen = self.backoff[before] + self.unigram[node]
        least = jnp.minimum(jnp.where(seen, bigram / _STEPS_PER_NAT, jnp.inf), unseen)
        return jnp.where(node == 0, 0, least)


def look_ahead(
    bigrams: Int[np.ndarray, "tokens 2"],
    parent: Int[np.ndarray, " nodes"],
    word: Int[np.ndarray, " nodes"],
    word_cost: Float[np.ndarray, " nodes"],
) -> LookAhead:
    """From the training text's spoken bigrams, and the word, if any, that ends at each node."""
    size = max(bigrams.max(initial=0), word.max()) + 1
    counts = np.bincount(bigrams[:, 0], minlength=size) + 1
    ends = np.flatnonzero(word >= 0)
    costs = np.log(counts.sum() / counts[word[ends]]) + word_cost[ends]
    _, nodes, least = _least_below(parent, np.zeros_like(ends), ends, costs)
    unigram = np.zeros(len(parent), np.float32)
    unigram[nodes] = least

    pairs = pair_ids(bigrams[:, 0], bigrams[:, 1])
    before, after = bigrams[first_occurrences(pairs)].T
    costs = np.log(counts[before] / (np.bincount(pairs) - _DISCOUNT))
    backoff = np.log(counts / (1 + _DISCOUNT * np.bincount(before, minlength=size)))
    end_of = np.zeros(size, int)
    end_of[word[ends]] = ends
    end_of[np.bincount(word[ends], minlength=size) > 1] = 0  # unknown words go by the unigram
    before, nodes, least = _least_below(parent, before, end_of[after], costs)
    rows = np.stack([before, nodes, least * _STEPS_PER_NAT, np.ones_like(nodes)], axis=1)
    return LookAhead(*map(jnp.asarray, (cuckoo_table(rows.astype(np.int32)), backoff, unigram)))


def _least_below(
    parent: Int[np.ndarray, " nodes"],
    context: Int[np.ndarray, " n"],
    node: Int[np.ndarray, " n"],
    cost: Float[np.ndarray, " n"],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hands each cost up to the root, and keeps the least for each context and node."""
    levels = [(context, node, cost)]
    while (below_root := node > 0).any():
        context, node, cost = context[below_root], parent[node[below_root]], cost[below_root]
        levels.append((context, node, cost))
    context, node, cost = map(np.concatenate, zip(*levels, strict=True))
    order = np.argsort(cost)
    least = order[first_occurrences(pair_ids(context, node)[order])]
    return context[least], node[least], cost[least]
