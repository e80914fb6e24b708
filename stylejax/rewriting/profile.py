"""What the training pairs looked like: all that the text layer needs to know about a model."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from stylejax.rewriting.losses import Comparison
from stylejax.rewriting.spacing import has_wide_gaps
from stylejax.rewriting.spans import LITERAL_KINDS, Token, to_tokens
from stylejax.rewriting.splitting import split_sentences

_MOST_PAIRS = 50_000  # a sample is enough for everything but the length
_MOST_KNOWN_WORDS = 50_000
_MIN_SEGMENT_CHARACTERS = 80  # however short the examples, an ordinary sentence stays whole
_MOST_TOKENS_TO_ALIGN = 500
_MIN_SHARED_WORDING = 0.35  # styles of a language share over half; two languages, under a quarter

# A style makes an edit on purpose if it does so to this share of the spans. The more harm a wrong
# repair would do to the sentence, the less evidence it takes to stop it.
_TAUGHT_SHARES = {"changed": 0.4, "dropped": 0.1, "reworded": 0.02}
_MIN_EXAMPLES = 3
_TAUGHT_SHARE_OF_WORD = 0.3


@dataclass(frozen=True)
class TextProfile:
    tokenize: str
    max_characters: int  # longer lines are split
    max_sentences: int  # and so are lines with more sentences
    same_language: bool
    known_words: frozenset[str] = frozenset()
    edited_words: frozenset[str] = frozenset()  # spans that the pairs change: "LORD", "2"
    taught_edits: frozenset[str] = frozenset()  # the same for whole kinds: "emoji dropped"
    knows_wide_gaps: bool = False  # tabs and runs of spaces

    @classmethod
    def of(
        cls,
        sources: Sequence[str],
        targets: Sequence[str],
        tokenize: str,
        max_characters: int | None = None,
    ) -> "TextProfile":
        longest = _highest([len(source) for source in sources], outliers=0.001)
        longest = max(longest, _MIN_SEGMENT_CHARACTERS)
        sample = random.Random(0).sample(range(len(sources)), min(len(sources), _MOST_PAIRS))
        pairs = [(to_tokens(sources[i]), to_tokens(targets[i])) for i in sample]
        source_words, target_words = (
            Counter(token.text for pair in pairs for token in pair[side] if token.kind == "word")
            for side in (0, 1)
        )
        words = source_words + target_words
        known_words = frozenset(word for word, _ in words.most_common(_MOST_KNOWN_WORDS))
        edited_words, taught_edits = _learn_edits(pairs, known_words)
        return cls(
            tokenize=tokenize,
            max_characters=min(longest, max_characters or longest),
            # The splitter errs now and then, so more of these are taken for outliers.
            max_sentences=_highest([len(split_sentences(sources[i])) for i in sample], 0.01),
            same_language=_shared_wording(source_words, target_words) >= _MIN_SHARED_WORDING,
            known_words=known_words,
            edited_words=edited_words,
            taught_edits=taught_edits,
            knows_wide_gaps=has_wide_gaps([sources[i] for i in sample]),
        )

    def teaches(self, kind: str, edit: str) -> bool:
        """Whether the pairs show that spans of this kind get "changed", "dropped" or "reworded"."""
        return f"{kind} {edit}" in self.taught_edits

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self).items()
        return {name: sorted(v) if isinstance(v, frozenset) else v for name, v in fields}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "TextProfile":
        sets = {name: frozenset(value) for name, value in saved.items() if isinstance(value, list)}
        fields: dict[str, Any] = saved | sets
        return cls(**fields)


def _highest(values: list[int], outliers: float) -> int:
    """The largest value once the top share of them, and at least one, is set aside."""
    ordered = sorted(values, reverse=True) or [1]
    set_aside = min(max(1, int(outliers * len(ordered))), len(ordered) - 1)
    # One that is close to the rest is no outlier.
    usual = ordered[set_aside]
    return max(1, next(value for value in ordered if value <= 1.25 * usual))


def _shared_wording(source_words: Counter[str], target_words: Counter[str]) -> float:
    """The overlap, from 0 to 1, of the two sides' word distributions."""

    def folded(words: Counter[str]) -> Counter[str]:
        return Counter(map(str.casefold, words.elements()))

    overlap = (folded(source_words) & folded(target_words)).total()
    return overlap / max(min(source_words.total(), target_words.total()), 1)


def _learn_edits(
    pairs: list[tuple[list[Token], list[Token]]],
    known_words: frozenset[str],
) -> tuple[frozenset[str], frozenset[str]]:
    """The single spans, and the kinds of span, that the pairs edit."""
    seen: Counter[tuple[str, str]] = Counter()
    edits: Counter[tuple[str, str, str]] = Counter()
    sentences_with: defaultdict[str, set[int]] = defaultdict(set)
    for source, target in pairs:
        if max(len(source), len(target)) > _MOST_TOKENS_TO_ALIGN:
            continue
        comparison = Comparison(source, target, known_words)
        spans = comparison.source
        for span, kind in comparison.kinds.items():
            seen[spans[span].text, kind] += 1
            sentences_with[spans[span].text].add(hash(tuple(source)))
        for span in comparison.lost:
            edits[spans[span].text, comparison.kinds[span], comparison.edit(span)] += 1

    # Each different span has one vote, so that "LORD" does not speak for all names. Only names
    # that are as rare as unseen ones vote at all.
    def votes(text: str, kind: str) -> bool:
        return kind in LITERAL_KINDS or len(sentences_with[text]) <= 2

    voters = Counter(kind for text, kind in seen if votes(text, kind))
    in_favour: defaultdict[tuple[str, str], float] = defaultdict(float)
    edited_words = set()
    for (text, kind, edit), count in edits.items():
        share = count / seen[text, kind]
        if share >= _TAUGHT_SHARE_OF_WORD:
            edited_words.add(text)
        if votes(text, kind):
            in_favour[kind, edit] += share
            if edit == "dropped":  # a style that drops a span alone drops it in company too
                in_favour[kind, "reworded"] += share
    taught = {
        f"{kind} {edit}"
        for (kind, edit), count in in_favour.items()
        if count >= max(_MIN_EXAMPLES, _TAUGHT_SHARES[edit] * voters[kind])
    }
    return frozenset(edited_words), frozenset(taught)
