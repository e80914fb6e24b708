"""GIATI from end to end: align the pairs, label them, and smooth an n-gram over the labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Bool

from stylejax.errors import UserError
from stylejax.sfst import unknown
from stylejax.sfst.align import align, read_pharaoh
from stylejax.sfst.closing import learn_closing_marks
from stylejax.sfst.corpus import AlignedPairs, Corpus, first_occurrences
from stylejax.sfst.features import default_weights, symbol_features
from stylejax.sfst.label import Segments, in_phrases, label, word_fallbacks
from stylejax.sfst.model import Symbols, Transducer
from stylejax.sfst.parse import parses_of
from stylejax.sfst.phrases import find_phrases, inventory
from stylejax.sfst.reorder import NO_REORDERING, Weights, learn_reordering, new_order
from stylejax.sfst.settings import SfstSettings
from stylejax.sfst.smooth import smooth
from stylejax.sfst.tokens import COPY, END, RESPELLED, Tokenizer

# A rewrite's rare contexts predict little, so it pays to back off sooner than the estimates say.
_MONOLINGUAL_DISCOUNT_SCALE = 1.3


def train_transducer(
    sources: Sequence[str],
    targets: Sequence[str],
    tokenize: str,
    settings: SfstSettings,
    *,
    monolingual: bool = False,
    for_speech: bool = True,
) -> Transducer:
    """`monolingual` says that the pairs are rewrites, not translations."""
    sources, targets = _checked(sources, targets)
    if monolingual:
        reader = writer = Tokenizer.learn([*sources, *targets], tokenize)
    else:
        reader, writer = Tokenizer.learn(sources, tokenize), Tokenizer.learn(targets, tokenize)
    source = Corpus.of(reader.split_all(sources))
    # The target's vocabulary extends the source's, so a copied word has the same id on both sides.
    reserved = [*source.vocabulary, *unknown.CLASSES, COPY, RESPELLED]
    target = Corpus.of(writer.split_all(targets), reserved)

    phrase_opens = _phrase_openings((sources, targets), (source, target), tokenize, settings)
    if settings.alignments:
        lines = list(zip(sources, targets, strict=True))
        links = read_pharaoh(Path(settings.alignments), lines, source, target)
    else:
        links = align(source, target, settings.aligner, monolingual)

    reordering, crossings_undone = NO_REORDERING, 0.0
    if settings.reorder and not monolingual:
        reordering, crossings_undone = learn_reordering(source, links)
    pairs = AlignedPairs(target.vocabulary, source.ids, target.ids, links, *phrase_opens)
    machine = _infer(pairs, reordering, settings, monolingual)
    in_words = settings.unit == "word"
    phrases = [[], []] if in_words else list(map(inventory, (source, target), phrase_opens))
    transducer = Transducer(
        settings=settings,
        tokenize=tokenize,
        common_words=sorted(reader.common_words),
        phrases=phrases,
        weights=default_weights(monolingual),
        statistics={
            "states": len(machine["automaton"].backoff_state),
            "arcs": len(machine["automaton"].arc_state),
            "input_words": len(machine["words"]),
            "extended_symbols": len(machine["outputs"]),
            "source_phrases": len(phrases[0]),
            "target_phrases": len(phrases[1]),
            "monolingual": monolingual,
            "reorders": len(reordering) > 0,
            "crossings_undone": crossings_undone,
        },
        **machine,
    )
    return _with_speech(transducer, pairs, monolingual) if for_speech else transducer


def _with_speech(transducer: Transducer, pairs: AlignedPairs, monolingual: bool) -> Transducer:
    """Adds all that speech needs of the pairs, which a saved model must not hold."""
    transducer, spoken = replace(transducer, **_source_statistics(pairs)), None
    if len(transducer.reordering):  # which needs a whole sentence before it can read
        fields = _infer(pairs, NO_REORDERING, transducer.settings, monolingual)
        spoken = replace(transducer, **fields)
    ngram, marks = _source_ngram(spoken or transducer, pairs), learn_closing_marks(pairs.sides()[0])
    return replace(transducer, spoken=spoken, source_ngram=ngram, closing_marks=marks)


def _source_statistics(pairs: AlignedPairs) -> dict[str, Any]:
    ids, text, counts = np.unique(pairs.source, return_inverse=True, return_counts=True)
    tokens = [pairs.vocabulary[i] for i in ids]
    is_spoken = np.array([token == END or any(map(str.isalnum, token)) for token in tokens])
    text = text[is_spoken[text]]
    bigrams, repeats = np.unique(np.roll(text, 1) * len(ids) + text, return_counts=True)
    return {
        "source_counts": dict(zip(tokens, counts.tolist(), strict=True)),
        "source_bigrams": np.stack([*np.divmod(bigrams, len(ids)), repeats], 1).astype(np.int32),
    }


def _source_ngram(transducer: Transducer, pairs: AlignedPairs) -> Transducer:
    """An n-gram of the same order over the same input words, as a transducer that copies."""
    vocabulary, source, *_ = pairs
    index = {token: i for i, token in enumerate(vocabulary)}
    read_as = np.array([index[word] for word in transducer.words])[transducer.read(vocabulary)]
    text = Corpus(vocabulary, read_as[source])
    segments = label(text, text, np.tile(np.arange(len(source)), (2, 1)), longest=1)
    segments += unknown.copy_fallbacks(segments, vocabulary, monolingual=False)
    return replace(
        transducer,
        automaton=smooth(segments, transducer.settings.order),
        reordering=NO_REORDERING,
        weights=dict.fromkeys(transducer.weights, 0.0),
        **_alphabets(segments, vocabulary),
    )


def _infer(
    pairs: AlignedPairs, reordering: Weights, settings: SfstSettings, monolingual: bool
) -> dict[str, Any]:
    """The fields of a transducer that depend on the order in which it reads."""
    vocabulary, (source, target) = pairs.vocabulary, pairs.sides()
    order = new_order(source, reordering)
    links = np.stack([np.argsort(order)[pairs.links[0]], pairs.links[1]])

    segments = label(source.permuted(order), target, links, settings.longest_segment)
    if settings.unit == "phrase":
        reordered_opens = np.diff(np.cumsum(pairs.source_opens)[order], prepend=0) != 0
        segments = in_phrases(segments, reordered_opens, pairs.target_opens)
    endings = unknown.learn_endings(unknown.word_pairs(segments, vocabulary)) if monolingual else {}
    segments = unknown.with_classes(segments, vocabulary, endings)
    segments += word_fallbacks(segments, links)
    segments += unknown.copy_fallbacks(segments, vocabulary, monolingual)

    if monolingual:
        automaton = smooth(segments, settings.order, discount_scale=_MONOLINGUAL_DISCOUNT_SCALE)
    else:
        automaton = smooth(segments, settings.order, by_last_output=True)
    fields = {"endings": endings, "automaton": automaton, "reordering": reordering}
    return fields | _alphabets(segments, vocabulary)


def _checked(sources: Sequence[str], targets: Sequence[str]) -> tuple[list[str], list[str]]:
    if not sources or len(sources) != len(targets):
        raise UserError(
            f"A transducer needs pairs, but got {len(sources)} sources and {len(targets)} targets."
        )
    sources, targets = ([line.strip() for line in side] for side in (sources, targets))
    if not all(sources + targets):
        raise UserError("A training pair has an empty side. Leave such pairs out.")
    return sources, targets


def _phrase_openings(
    lines: Sequence[Sequence[str]], sides: Sequence[Corpus], tokenize: str, settings: SfstSettings
) -> list[Bool[np.ndarray, " tokens"]]:
    """For each language on its own, which tokens open a phrase. All, if the unit is the word."""
    if settings.unit == "word":
        return [np.ones(len(side.ids), bool) for side in sides]
    files = (
        (settings.source_conllu, settings.source_parser),
        (settings.target_conllu, settings.target_parser),
    )
    return [
        find_phrases(side, parses_of(text, tokenize, *paths), settings.phrase_threshold)
        for text, side, paths in zip(lines, sides, files, strict=True)
    ]


def _alphabets(segments: Segments, vocabulary: list[str]) -> dict[str, Any]:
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
    symbols = Symbols(word.astype(np.int32), closes, features)
    return {"words": text[word_ids].tolist(), "outputs": outputs, "symbols": symbols}
