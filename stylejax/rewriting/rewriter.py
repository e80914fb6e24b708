"""Any text in, the same number of lines out, through any engine."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

from stylejax.data.forms import LINE_BREAK, in_form_of, regular
from stylejax.data.lines import check_line_length
from stylejax.errors import UserError
from stylejax.rewriting.engine import Engine, SearchOptions
from stylejax.rewriting.profile import TextProfile
from stylejax.rewriting.protection import protect
from stylejax.rewriting.spacing import single_spaced, spaced_like
from stylejax.rewriting.splitting import split

_LIMITS: dict[str, tuple[Any, int, int]] = {
    "beam": (Integral, 1, 512),
    "nbest": (Integral, 1, 100),
    "strength": (Real, 0, 10),
    "temperature": (Real, 0, 10),
    "seed": (Integral, 0, 2**32 - 1),
}
_BROKEN_CHARACTER = "\ufffd"  # what byte tokens decode to when they spell none


@dataclass(frozen=True)
class Rewrite:
    source: str
    output: str
    score: float  # the length-normalised log-probability; 0 where the model was not asked
    flags: list[str]  # "unchanged", or what differs: "number_changed", "name_changed", ...


class _Hypothesis(NamedTuple):
    text: str
    score: float
    flags: set[str]


class Rewriter:
    """Splits lines for an engine, protects names and numbers from it, and rejoins its outputs."""

    def __init__(self, engine: Engine, profile: TextProfile) -> None:
        self.engine = engine
        self.profile = profile

    def rewrite(
        self,
        lines: Iterable[str],
        *,
        beam: int | None = None,
        nbest: int = 1,
        strength: float = 1.0,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        """The best rewrite of each line."""
        options = SearchOptions(beam, nbest, strength, temperature, seed)
        return [rewrites[0].output for rewrites in self._search(lines, options, flagged=False)]

    def candidates(
        self,
        lines: Iterable[str],
        *,
        beam: int | None = None,
        nbest: int = 1,
        strength: float = 1.0,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[list[Rewrite]]:
        """For each line, 1 to `nbest` different rewrites with scores and flags, best first."""
        return self._search(lines, SearchOptions(beam, nbest, strength, temperature, seed))

    def _search(
        self, lines: Iterable[str], options: SearchOptions, flagged: bool = True
    ) -> list[list[Rewrite]]:
        check_options(options)
        limits = self.profile.max_characters, self.profile.max_sentences
        pieces = [split(line, *limits) for line in _checked(lines)]
        stripped = dict.fromkeys(piece.strip() for line in pieces for piece in line)
        sentences = list(filter(self._is_for_the_model, stripped)) if options.strength else []
        shown = list(map(self._as_shown, sentences))
        results = self.engine.translate(shown, options) if shown else []
        hypotheses = {
            sentences[i]: [self._finish(sentences[i], shown[i], *each, flagged) for each in ranked]
            for i, ranked in results
        }
        return [_rejoin(line, hypotheses)[: options.nbest] for line in pieces]

    def _is_for_the_model(self, text: str) -> bool:
        """Blanks, words that are too long, and a date or a sum on its own stay as they are."""
        profile = self.profile
        keeps_numbers = profile.same_language and not profile.teaches("number", "changed")
        is_figure = not any(map(str.isalpha, text)) and any(map(str.isdigit, text))
        return 0 < len(text) <= profile.max_characters and not (is_figure and keeps_numbers)

    def _as_shown(self, text: str) -> str:
        return regular(text) if self.profile.knows_wide_gaps else single_spaced(regular(text))

    def _finish(
        self, original: str, sentence: str, output: str, score: float, flagged: bool
    ) -> _Hypothesis:
        """`sentence` is the `original` as the model was shown it."""
        output = LINE_BREAK.sub(" ", output).strip()
        if _BROKEN_CHARACTER not in sentence:
            output = output.replace(_BROKEN_CHARACTER, "")
        # A model that says nothing does not get to delete a sentence.
        text, flags = output or sentence, set[str]()
        if flagged or self.profile.same_language:  # a translation is only flagged, never repaired
            text, flags = protect(sentence, text, self.profile)
        if self.profile.same_language and not self.profile.knows_wide_gaps:
            text = spaced_like(regular(original), text)
        return _Hypothesis(in_form_of(original, text), float(score), flags)


def check_options(options: SearchOptions) -> None:
    for name, (kind, least, most) in _LIMITS.items():
        value = getattr(options, name)
        is_default = name == "beam" and value is None
        if not is_default and not (isinstance(value, kind) and least <= value <= most):
            number = "a whole number" if kind is Integral else "a number"
            raise UserError(f"{name} is {value!r}. Give {number} from {least} to {most}.")


def _checked(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str | bytes):
        raise UserError('Give a list of strings, such as ["one line"], not a single string.')
    lines = list(lines)
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str):
            raise UserError(f'Line {number} is {line!r}, not a string. For no text, give "".')
        check_line_length(line, f"Line {number}")
    return lines


def _rejoin(pieces: list[str], hypotheses: dict[str, list[_Hypothesis]]) -> list[Rewrite]:
    """Rewrite k of a line takes hypothesis k of every piece, or the last of one that has fewer."""
    source = "".join(pieces)
    asked = [(text, hypotheses[text]) for piece in pieces if (text := piece.strip()) in hypotheses]
    length = sum(len(text) for text, _ in asked)
    rewrites: dict[str, Rewrite] = {}
    for rank in range(max((len(ranked) for _, ranked in asked), default=1)):
        chosen = {text: ranked[min(rank, len(ranked) - 1)] for text, ranked in asked}
        output = _fill_in(pieces, chosen)
        score = sum((chosen[text].score * (len(text) / length) for text, _ in asked), 0.0)
        flags = sorted({flag for hypothesis in chosen.values() for flag in hypothesis.flags})
        if output == source and source.strip():
            flags = ["unchanged"]
        rewrites.setdefault(output, Rewrite(source, output, score, flags))
    return list(rewrites.values())


def _fill_in(pieces: list[str], chosen: dict[str, _Hypothesis]) -> str:
    """Each piece's hypothesis, inside the white space that the piece had."""
    parts: list[str] = []
    for i, piece in enumerate(pieces):
        text = piece.strip()
        part = piece.replace(text, chosen[text].text, 1) if text in chosen else piece
        # Japanese needs no space between sentences, but their translations into English do.
        if i and _touch(parts[-1], part) and not _touch(pieces[i - 1], piece):
            parts.append(" ")
        parts.append(part)
    return "".join(parts)


def _touch(left: str, right: str) -> bool:
    """Whether joining the two would run ASCII text together."""
    seam = left[-1:] + right[:1]
    return seam.isascii() and len("".join(seam.split())) == 2
