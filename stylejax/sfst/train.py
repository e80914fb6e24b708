"""GIATI from end to end: align the pairs, label them, and smooth an n-gram over the labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stylejax.errors import UserError
from stylejax.sfst import unknown
from stylejax.sfst.align import align, read_pharaoh, same_language
from stylejax.sfst.corpus import Corpus, first_occurrences
from stylejax.sfst.features import default_weights, symbol_features
from stylejax.sfst.label import Segments, in_phrases, label, word_fallbacks
from stylejax.sfst.model import Symbols, Transducer
from stylejax.sfst.parse import parses_of
from stylejax.sfst.phrases import find_phrases, inventory
from stylejax.sfst.reorder import learn_reordering, new_order
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.smooth import smooth
from stylejax.sfst.tokens import COPY, RESPELLED, Tokenizer


def train_transducer(
    sources: Sequence[str], targets: Sequence[str], tokenize: str, settings: SfstSettings
) -> Transducer:
    if not sources or len(sources) != len(targets):
        raise UserError(
            f"A transducer needs pairs, but got {len(sources)} sources and {len(targets)} targets."
        )
    if not all(map(str.strip, [*sources, *targets])):
        raise UserError("A training pair has an empty side. Leave such pairs out.")
    sources, targets = ([line.strip() for line in side] for side in (sources, targets))
    monolingual = same_language(sources, targets, tokenize)
    if monolingual:
        tokenizers = [Tokenizer.learn([*sources, *targets], tokenize)] * 2
    else:
        tokenizers = [Tokenizer.learn(side, tokenize) for side in (sources, targets)]
    source = Corpus.of(map(tokenizers[0].split, sources))
    # The target's vocabulary extends the source's, so a copied word has the same id on both sides.
    reserved = [*source.vocabulary, *unknown.CLASSES, COPY, RESPELLED]
    target = Corpus.of(map(tokenizers[1].split, targets), reserved)
    vocabulary = target.vocabulary

    if settings.alignments:
        pairs = list(zip(sources, targets, strict=True))
        links = read_pharaoh(Path(settings.alignments), pairs, source, target)
    else:
        links = align(source, target, settings.aligner, monolingual)

    reordering, gain = np.zeros(0, np.float32), 0.0
    if settings.reorder and not monolingual:
        reordering, gain = learn_reordering(source, links)
    order = new_order(source, reordering)
    links = np.stack([np.argsort(order)[links[0]], links[1]])

    segments = label(source.permuted(order), target, links, settings.longest_segment)
    phrases: list[list[list[str]]] = [[], []]
    if settings.unit == "phrase":
        source_parses = parses_of(sources, tokenize, settings.source_conllu, settings.source_parser)
        target_parses = parses_of(targets, tokenize, settings.target_conllu, settings.target_parser)
        source_opens = find_phrases(source, source_parses, settings.phrase_threshold)
        target_opens = find_phrases(target, target_parses, settings.phrase_threshold)
        phrases = [inventory(source, source_opens), inventory(target, target_opens)]
        reordered_opens = np.diff(np.cumsum(source_opens)[order], prepend=0) != 0
        segments = in_phrases(segments, reordered_opens, target_opens)
    endings = unknown.learn_endings(unknown.word_pairs(segments, vocabulary)) if monolingual else {}
    segments = unknown.with_classes(segments, vocabulary, endings)
    segments += word_fallbacks(segments, links)
    segments += unknown.copy_fallbacks(segments, vocabulary, monolingual)
    automaton = smooth(segments, settings.order, by_last_output=not monolingual)

    words, outputs, symbols = _alphabets(segments, vocabulary)
    statistics = {
        "states": len(automaton.backoff_state),
        "arcs": len(automaton.arc_state),
        "input_words": len(words),
        "extended_symbols": len(outputs),
        "monolingual": monolingual,
        "reordering": gain,
    }
    return Transducer(
        settings=settings,
        tokenize=tokenize,
        common_words=sorted(tokenizers[0].common_words),
        endings=endings,
        words=words,
        outputs=outputs,
        symbols=symbols,
        automaton=automaton,
        phrases=phrases,
        reordering=reordering,
        weights=default_weights(monolingual),
        statistics=statistics,
    )


def _alphabets(
    segments: Segments, vocabulary: list[str]
) -> tuple[list[str], list[list[str]], Symbols]:
    """The input words, and what each extended symbol writes, reads and costs."""
    example = first_occurrences(segments.symbols)
    word_ids, word = np.unique(segments.source[example], return_inverse=True)
    closes, segment = segments.closes[example], segments.segment[example]
    starts = segments.output_bounds[segment]
    stops = np.where(closes, segments.output_bounds[segment + 1], starts)
    text = np.array(vocabulary, object)
    target = text[segments.target].tolist()
    outputs = [target[start:stop] for start, stop in zip(starts, stops, strict=True)]
    features = symbol_features(segments, vocabulary.index(COPY))
    return text[word_ids].tolist(), outputs, Symbols(word.astype(np.int32), closes, features)
