"""Word alignment: which source tokens translate which target tokens."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Bool
from rapidfuzz.distance import LCSseq

from stylejax.data.lines import read_lines
from stylejax.errors import UserError
from stylejax.sfst.corpus import Corpus, Links
from stylejax.sfst.tokens import CAPITAL, bare, covering_words

_STEM_LENGTH = 5  # aligning stems pools the forms of a word, which small corpora need
_PIECE_LENGTH = 150  # tokens; sil-thot skips long pairs, so they are cut in proportion
_IBM4_BUDGET = 1e8  # it aligns better but takes cubic time; this is about half a minute
_EFLOMAL_EPOCHS = (8, 8, 16)  # of its lexical, jump and fertility models

Examples = Sequence[tuple[list[str], list[str]]]
LocalLinks = Sequence[Sequence[int]]


def align(source: Corpus, target: Corpus, aligner: str, monolingual: bool) -> Links:
    """Both directions of a statistical aligner, merged by grow-diag-final-and."""
    stems: dict[str, str] = {}
    sources, targets = (_stemmed(side, stems) for side in (source, target))
    pairs, starts = [], []
    for s, t, s_start, t_start in zip(sources, targets, source.starts, target.starts, strict=True):
        pieces = min(1 + max(len(s), len(t)) // _PIECE_LENGTH, len(s), len(t))
        cuts = [(len(s) * k // pieces, len(t) * k // pieces) for k in range(pieces + 1)]
        for (a, b), (c, d) in pairwise(cuts):
            pairs.append((s[a:c][:_PIECE_LENGTH], t[b:d][:_PIECE_LENGTH]))
            starts.append((s_start + a, t_start + b))
    # One-word pairs tell the aligner that a word which both sides use may translate itself.
    shared = set().union(*sources) & set().union(*targets)
    examples = pairs + [([stem], [stem]) for stem in sorted(shared)]
    if aligner == "auto":
        work = sum(len(s) * len(t) * (len(s) + len(t)) for s, t in pairs)
        aligner = "eflomal" if monolingual or work > _IBM4_BUDGET else "ibm4"
    # In a rewrite most links come from identical words, so one sampler is enough.
    run = _ibm4 if aligner == "ibm4" else partial(_eflomal, samplers=1 if monolingual else 3)
    forward, backward = run(examples, len(pairs)), run([(t, s) for s, t in examples], len(pairs))
    local = []
    for matrix, inverse in zip(forward, backward, strict=True):
        inverse.transpose()
        matrix.grow_diag_final_and(inverse)
        local.append(np.argwhere(matrix.to_numpy()).tolist())
    links = _flatten(local, source, target, np.array(starts).T)
    return _anchor_identical(links, source, target) if monolingual else links


def read_pharaoh(
    path: Path, lines: Sequence[tuple[str, str]], source: Corpus, target: Corpus
) -> Links:
    """Links such as `0-0 1-2`, which count white-space-separated words from 0."""
    rows = read_lines(path)
    if len(rows) != len(lines):
        raise UserError(f"{path} has {len(rows)} lines for {len(lines)} training pairs.")
    local = []
    for number, (row, pair, *sides) in enumerate(
        zip(rows, lines, source.sentences(), target.sentences(), strict=True), 1
    ):
        left, right = map(_main_tokens, sides, pair)
        try:
            indices = (link.split("-") for link in row.split())
            local.append([(left[int(i)], right[int(j)]) for i, j in indices])
        except (ValueError, KeyError):
            raise UserError(
                f"{path}, line {number}: expected links such as 0-0 1-2 between the pair's "
                f"{len(pair[0].split())} and {len(pair[1].split())} words."
            ) from None
    return _anchor_identical(_flatten(local, source, target), source, target, free_only=True)


def _main_tokens(tokens: Sequence[str], line: str) -> dict[int, int]:
    """The longest token of each white-space-separated word."""
    covering = covering_words(tokens, line.split())
    by_length = sorted(range(len(tokens)), key=lambda i: len(bare(tokens[i])))
    return {covering[i]: i for i in by_length}


def _stemmed(side: Corpus, stems: dict[str, str]) -> list[list[str]]:
    """Stems are named by numbers, which sil-thot cannot mistake for its own special words."""
    keys = ((bare(token) or token).lower()[:_STEM_LENGTH] for token in side.vocabulary)
    return side.sentences([stems.setdefault(key, str(len(stems))) for key in keys])


def _eflomal(examples: Examples, count: int, samplers: int) -> list[Any]:
    """Alignment matrices of the first `count` examples."""
    model = _thot().EflomalAlignmentModel()
    model.deterministic, model.auto_iterations, model.num_samplers = True, False, samplers
    model.emit_training_alignments = True
    model.set_iterations(*_EFLOMAL_EPOCHS)
    _trained(model, sum(_EFLOMAL_EPOCHS), examples)
    return [model.get_training_alignment(index)[1] for index in range(count)]


def _ibm4(examples: Examples, count: int) -> list[Any]:
    thot = _thot()
    model = _trained(thot.Ibm1AlignmentModel(), 5, examples)
    model = _trained(thot.HmmAlignmentModel(model), 4)
    model = _trained(thot.Ibm3AlignmentModel(model), 2)
    model = _trained(thot.Ibm4AlignmentModel(model), 2)
    return [model.get_best_alignment(*pair)[1] for pair in examples[:count]]


def _thot() -> Any:
    try:
        from thot import alignment
    except ImportError:
        raise UserError(
            "Word alignment needs sil-thot, which has no wheels for some platforms. "
            "Install it, or give your own alignments in sfst.alignments."
        ) from None
    return alignment


def _trained(model: Any, epochs: int, examples: Examples = ()) -> Any:
    for pair in examples:
        model.add_sentence_pair(*pair)
    model.start_training()
    for _ in range(epochs):
        model.train()
    model.end_training()
    return model


def _flatten(
    local: Sequence[LocalLinks], source: Corpus, target: Corpus, origins: Links | None = None
) -> Links:
    """Rows count from `origins`, by default the sentence starts.

    Adds the links that need no model: between ENDs, and between opening capitals.
    """
    starts = np.stack([source.starts, target.starts])
    links = np.array([link for row in local for link in row], np.int64).reshape(-1, 2).T
    links += np.repeat(starts if origins is None else origins, [len(row) for row in local], axis=1)
    capitals = [
        np.array([token == CAPITAL for token in side.vocabulary]) for side in (source, target)
    ]
    opening = starts[:, capitals[0][source.ids[starts[0]]] & capitals[1][target.ids[starts[1]]]]
    ends = np.stack([source.ends, target.ends])
    return np.hstack([links[:, _apart(links, opening)], opening, ends])


def _apart(links: Links, others: Links) -> Bool[np.ndarray, " links"]:
    """Which links touch no token that `others` touch."""
    return ~np.isin(links[0], others[0]) & ~np.isin(links[1], others[1])


def _anchor_identical(
    links: Links, source: Corpus, target: Corpus, free_only: bool = False
) -> Links:
    """Links the longest common subsequence, overruling other links unless `free_only`."""
    local = [
        [
            (a + i, b + i)
            for a, b, size in LCSseq.editops(*pair).as_matching_blocks()
            for i in range(size)
        ]
        for pair in zip(source.sentences(), target.sentences(), strict=True)
    ]
    anchors = _flatten(local, source, target)
    kept, added = (links, anchors) if free_only else (anchors, links)
    return np.hstack([kept, added[:, _apart(added, kept)]])
