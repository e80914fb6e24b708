"""Which names, numbers, addresses and emoji of a source its rewrite lacks, and what became of them.

The same comparison is made of training pairs, to learn what a style changes on purpose, and of a
model's outputs, to put back what it changed by accident.
"""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import Indel, Levenshtein

from stylejax.rewriting.spans import LITERAL_KINDS, Token, unify_numbers

_BEFORE_A_SENTENCE = frozenset(".!?…:\"'“‘«([—-")
_BRACKETS = frozenset("()[]")
_MIN_SIMILARITY = 0.6  # of a mangled span to its original
_MOST_FRAGMENTS = 24  # the tokens that one mangled address may have fallen into


@dataclass(frozen=True)
class Gap:
    """Tokens of the source and of the output that lie between the same two matching words."""

    source: range
    output: range


class Comparison:
    """A source beside its rewrite. A span is a position in `source`.

    Its kind is one of LITERAL_KINDS, "name", or "capitalized": a word that opens a sentence or is
    all in capitals, and so may not be a name at all.
    """

    def __init__(self, source: list[Token], output: list[Token], known_words: Container[str]):
        source, output = unify_numbers(source, output)
        self.source, self.output = source, output
        self._known_words = known_words
        self.kinds = {
            i: kind
            for i, token in enumerate(source)
            # The first test is only a shortcut past ordinary words.
            if (token.kind != "word" or token.text != token.key) and (kind := self._kind(source, i))
        }
        # A name may be mentioned less often or in another case. The others are counted.
        self._surplus = Counter(token.key for token in output if token.kind in LITERAL_KINDS)
        self._surplus.subtract(token.key for token in source if token.kind in LITERAL_KINDS)

    @cached_property
    def lost(self) -> list[int]:
        """The spans that the output lacks."""
        written = {token.key for token in self.output}
        missing = -self._surplus
        lost = []
        for i, kind in self.kinds.items():
            token = self.source[i]
            if kind not in LITERAL_KINDS:
                if token.key not in written:
                    lost.append(i)
            elif missing[token.key] > 0 and i in self._gaps:
                missing[token.key] -= 1
                if not _is_shorthand(token) or "number" in self.added_kinds:
                    lost.append(i)
        return lost

    @cached_property
    def added_kinds(self) -> set[str]:
        """The kinds of which the output has a span that the source lacks."""
        return {token.kind for token in self.output if self._is_added(token)}

    def gap(self, span: int) -> Gap:
        return self._gaps[span]

    @cached_property
    def stand_ins(self) -> dict[int, range]:
        """For lost spans that were changed and not dropped, the output tokens in their place."""
        found: dict[int, range] = {}
        taken: set[int] = set()
        for find in (self._look_alike, self._one_of_its_kind):
            for span in self.lost:
                if span not in found and (tokens := find(span, taken)):
                    found[span] = tokens
                    taken.update(tokens)
        return found

    def edit(self, span: int) -> str:
        """How a span was lost: "changed" into another, cleanly "dropped", or "reworded"."""
        if span in self.stand_ins:
            return "changed"
        gap = self.gap(span)
        is_aside = any(self.source[i].text in _BRACKETS for i in gap.source)
        is_replaced_name = self.kinds[span] == "name" and self.has_words_for(span)
        if self.words_in(gap) or is_aside or is_replaced_name or self.kinds[span] == "capitalized":
            return "reworded"
        return "dropped"

    def has_words_for(self, span: int) -> bool:
        """Whether the output has words in the place of a span."""
        return any(self.output[i].kind == "word" for i in self.gap(span).output)

    def words_in(self, gap: Gap) -> list[int]:
        """The source's ordinary words in a gap."""
        return [i for i in gap.source if self.source[i].kind == "word" and i not in self.kinds]

    def is_new(self, position: int) -> bool:
        """Whether an output token is the rewriter's own, and not moved here from elsewhere."""
        return self.output[position].key not in self._source_keys

    @cached_property
    def _source_keys(self) -> set[str]:
        return {token.key for token in self.source}

    @cached_property
    def _gaps(self) -> dict[int, Gap]:
        """The gap of each source token that word alignment leaves unmatched."""
        keys = ([token.key for token in side] for side in (self.source, self.output))
        gaps = {}
        source_start = output_start = 0
        for match in Levenshtein.editops(*keys).as_matching_blocks():
            gap = Gap(range(source_start, match.a), range(output_start, match.b))
            gaps.update(dict.fromkeys(gap.source, gap))
            source_start, output_start = match.a + match.size, match.b + match.size
        return gaps

    def _kind(self, tokens: list[Token], position: int) -> str | None:
        token = tokens[position]
        if token.kind != "word":
            return token.kind if token.kind in LITERAL_KINDS else None
        word = token.text
        if len(word) < 2 or not word[0].isupper() or word.lower() in self._known_words:
            return None
        neighbours = tokens[max(position - 1, 0) : position + 2]
        if word.isupper() and sum(other.text.isupper() for other in neighbours) > 1:
            return None  # shouting
        opens = position == 0 or tokens[position - 1].text in _BEFORE_A_SENTENCE
        return "capitalized" if opens or word.isupper() else "name"

    def _is_added(self, token: Token) -> bool:
        return token.kind in LITERAL_KINDS and self._surplus[token.key] > 0

    def _look_alike(self, span: int, taken: set[int]) -> range | None:
        """The run of tokens near the span's place that is spelled most like it."""
        original = self.source[span]

        def similarity(run: range) -> float:
            text = "".join(self.output[i].text for i in run)
            return Indel.normalized_similarity(original.text.casefold(), text.casefold())

        best = max(self._runs(span, taken), key=similarity, default=None)
        if best is None or similarity(best) < _MIN_SIMILARITY:
            return None
        # "Knowest" into "know" is an edit. Mangling does not make words of the language.
        words = [self.output[i].text.lower() for i in best if self.output[i].kind == "word"]
        is_edit = original.kind == "word" and all(word in self._known_words for word in words)
        return None if is_edit else best

    def _runs(self, span: int, taken: set[int]) -> Iterator[range]:
        is_address = self.kinds[span] in ("url", "email", "handle")
        # Pieces of a broken address can match by chance, so it is looked for everywhere.
        within = range(len(self.output)) if is_address else self.gap(span).output
        longest = _MOST_FRAGMENTS if is_address else 3
        for start in within:
            for end in range(start, min(start + longest, within.stop)):
                token = self.output[end]
                if end in taken or (token.kind in LITERAL_KINDS and not self._is_added(token)):
                    break
                if self.is_new(start) and self.is_new(end):
                    yield range(start, end + 1)

    def _one_of_its_kind(self, span: int, taken: set[int]) -> range | None:
        """Another number for a number, and so on. Only a name has to be in the same place."""
        kind, near = self.kinds[span], self.gap(span).output
        if kind in LITERAL_KINDS:
            places = [i for i, t in enumerate(self.output) if t.kind == kind and self._is_added(t)]
            places.sort(key=lambda i: i not in near)
        elif kind == "name" or len(near) == len(self.gap(span).source) == 1:
            places = [i for i in near if self.is_new(i) and self._kind(self.output, i) == kind]
        else:
            return None
        return next((range(i, i + 1) for i in places if i not in taken), None)


def _is_shorthand(token: Token) -> bool:
    """gr8, 2nite and 1st may be spelled out."""
    return token.kind == "number" and len(token.key) == 1 and len(token.text) > 1
