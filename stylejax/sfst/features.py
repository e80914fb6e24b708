"""What the search adds to the n-gram's cost: weighted features of each extended symbol."""

import numpy as np
from jaxtyping import Float, Int

from stylejax.sfst.corpus import pair_counts
from stylejax.sfst.label import Segments

# Costs in nats, before tuning: (between languages, within one).
_DEFAULT_WEIGHTS = {
    "output_words": (-0.9, -0.7),  # negative: the word bonus
    "changed_words": (0.0, 0.3),  # the identity prior
    "deletions": (-0.3, 0.3),
    "target_given_source": (0.2, 0.25),
    "source_given_target": (0.3, 0.3),
    "segments": (-0.4, 0.0),
    "seen_once": (0.8, 1.8),
}
FEATURES = tuple(_DEFAULT_WEIGHTS)


def default_weights(monolingual: bool) -> dict[str, float]:
    return {name: weights[monolingual] for name, weights in _DEFAULT_WEIGHTS.items()}


def symbol_features(segments: Segments, copy: int) -> Float[np.ndarray, "symbols features"]:
    """Means over a symbol's occurrences. A pending symbol has none: its segment pays on closing."""
    count = len(segments.isolated)
    left, right = segments.links
    source, target = segments.source, segments.target
    kept = np.unique(left[(source[left] == target[right]) | (target[right] == copy)])
    copied = np.bincount(segments.segment[kept], minlength=count)
    read, written = np.bincount(segments.segment), np.diff(segments.output_bounds)
    # Bounded, or a bonus would pay for any long insertion that one loose pair taught.
    written = np.minimum(written, 2 * read + 1)
    symbols = segments.symbols[segments.closes]
    occurrences = np.bincount(symbols, minlength=segments.symbols.max() + 1)
    changed = np.maximum(read, written) - copied
    features = {
        "output_words": written,
        "changed_words": changed,
        "deletions": written == 0,
        "target_given_source": np.bincount(
            segments.owner, _lexical_costs(target, right, source[left]), count
        ),
        "source_given_target": np.bincount(
            segments.segment, _lexical_costs(source, left, target[right])
        ),
        "segments": np.ones(count),
        "seen_once": (occurrences[symbols] == 1) & (changed > 0),
    }
    sums = [np.bincount(symbols, features[name], len(occurrences)) for name in FEATURES]
    return (np.stack(sums, axis=1) / np.maximum(occurrences, 1)[:, None]).astype(np.float32)


def _lexical_costs(
    words: Int[np.ndarray, " tokens"],
    linked: Int[np.ndarray, " links"],
    given: Int[np.ndarray, " links"],
) -> Float[np.ndarray, " tokens"]:
    """-log p(word | the words linked to it), from link counts. No link is a link to nothing."""
    unlinked = np.flatnonzero(np.bincount(linked, minlength=len(words)) == 0)
    linked, given = np.append(linked, unlinked), np.append(given + 1, np.zeros_like(unlinked))
    probability = pair_counts(given, words[linked]) / np.bincount(given)[given]
    return -np.log(np.bincount(linked, probability) / np.bincount(linked))
