"""Text as tokens that know whether they are a URL, a number or the like."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from stylejax.data.words import UNSPACED

# Kinds that their form gives away. Names are not among them: those depend on the training words.
LITERAL_KINDS = frozenset({"url", "email", "handle", "number", "emoji"})

_ALPHANUMERIC = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--{UNSPACED}]"
_IN_URL = rf"(?:{_ALPHANUMERIC}|[!-~--[<>\"()]]|\([!-~--[()]]*\))"
_DOMAIN = r"(?:[a-z0-9-]{1,63}\.){1,8}(?:com|org|net|edu|gov|io|dev|info|uk|de|fr|jp)(?![a-z0-9])"
_TOKEN = regex.compile(
    rf"""
      (?P<email>  {_ALPHANUMERIC}(?:{_ALPHANUMERIC}|[.+-]){{0,63}}
                  @[a-zA-Z0-9-]+(?:\.[a-zA-Z0-9-]+)+ )
    | (?P<url>    (?:(?i:https?://|ftp://|www\.){_IN_URL}+ | {_DOMAIN}(?:/{_IN_URL}*)?)
                  (?<![.,;:!?'\]]) )
    | (?P<handle> (?<![[a-zA-Z0-9]@\#])[@\#](?=\p{{L}}){_ALPHANUMERIC}+ )
    | (?P<emoji>  (?=\p{{Extended_Pictographic}}|\p{{Regional_Indicator}}|.\uFE0F?\u20E3)\X )
    | (?P<word>   {_ALPHANUMERIC}+
                  (?:(?:(?<=\p{{L}})-(?=\p{{L}}) | (?<=\d)[.,:](?=\d)){_ALPHANUMERIC}+)*
                  | (?=\p{{L}})\X )
    | (?P<mark>   \X )
    """,
    regex.VERBOSE | regex.VERSION1,
)
_SPACED_CHUNK = re.compile(r"\s*\S+")
_DIGIT_GROUP = re.compile(r"\d+")
_THOUSANDS_SEPARATOR = re.compile(r"[.,](?=\d{3}(?!\d))")
_LONGEST_CACHED = 32
_INSIDE_A_NUMBER = frozenset("-–/:()")
_MOST_NUMBER_TOKENS = 8


class Token(NamedTuple):
    space: str  # the white space before it
    text: str
    kind: str  # one of LITERAL_KINDS, "word" or "mark"
    key: str  # equal for tokens that say the same: 1,000 and 1000, Anne-Marie and ANNEMARIE


def to_tokens(text: str) -> list[Token]:
    """`join` gives the text back, without any white space at its end."""
    tokens: list[Token] = []
    for chunk in _SPACED_CHUNK.findall(text.rstrip()):
        tokens += _cached_tokens(chunk) if len(chunk) <= _LONGEST_CACHED else _chunk_tokens(chunk)
    return tokens


def join(tokens: list[Token]) -> str:
    return "".join(token.space + token.text for token in tokens)


def digit_groups(text: str) -> Counter[str]:
    return Counter(_DIGIT_GROUP.findall(_THOUSANDS_SEPARATOR.sub("", text)))


def unify_numbers(source: list[Token], output: list[Token]) -> tuple[list[Token], list[Token]]:
    """A number that was only reformatted, 7 30 as 7:30, becomes the same token on both sides."""
    ours, theirs = (Counter(t.key for t in side if t.kind == "number") for side in (source, output))
    missing, added = ours - theirs, theirs - ours
    if not missing or not added:
        return source, output
    written: dict[str, list[range]] = {}
    for run in _number_runs(output, added):
        for reading in _readings(output[run.start : run.stop]):
            written.setdefault(reading, []).append(run)

    in_source: dict[range, str] = {}
    in_output: dict[range, str] = {}
    taken: set[int] = set()
    done = 0
    for run in _number_runs(source, missing):
        places = (
            (reading, place)
            for reading in _readings(source[run.start : run.stop])
            for place in written.get(reading, ())
            if taken.isdisjoint(place)
        )
        if run.start >= done and (match := next(places, None)):
            reading, place = match
            in_source[run] = in_output[place] = reading
            taken.update(place)
            done = run.stop
    return _merged(source, in_source), _merged(output, in_output)


def _number_runs(tokens: list[Token], keys: Counter[str]) -> Iterator[range]:
    """Runs that may be one number and have one of `keys`, from left to right and longest first."""
    for start in (i for i, token in enumerate(tokens) if token.kind == "number"):
        stops = []
        for i, token in enumerate(tokens[start : start + _MOST_NUMBER_TOKENS], start):
            if token.kind == "number":
                stops.append(i + 1)
            elif token.text not in _INSIDE_A_NUMBER:
                break
        for stop in reversed(stops):
            if any(token.key in keys for token in tokens[start:stop]):
                yield range(start, stop)


def _readings(run: list[Token]) -> list[str]:
    """The keys that a run might have if it were written another way."""
    keys = [token.key for token in run if token.kind == "number"]
    if any("." in token.key and ":" not in token.text for token in run if token.kind == "number"):
        # 4.5 is neither 45 nor 4 5, but 4.00 is 4.
        return [keys[0].removesuffix(".00")] if len(keys) == 1 else []
    parts = ".".join(keys).split(".")
    readings = [":".join(parts), ":".join(parts).removesuffix(":00")]
    is_time = len(keys) == 1 and len(parts) == 2 and len(parts[1]) == 2
    if is_time or all(len(part) >= 3 for part in parts[1:]):  # 730, 1 000, 555-0199
        readings.append("".join(parts))
    return readings


def _merged(tokens: list[Token], keys: dict[range, str]) -> list[Token]:
    merged = list(tokens)
    for run in sorted(keys, key=lambda run: -run.start):
        first, *rest = tokens[run.start : run.stop]
        whole = first._replace(text=first.text + join(rest), key=keys[run])
        merged[run.start : run.stop] = [whole]
    return merged


def _chunk_tokens(chunk: str) -> tuple[Token, ...]:
    body = chunk.lstrip()
    space = chunk.removesuffix(body)
    return tuple(
        _token("" if match.start() else space, match[0], match.lastgroup or "mark")
        for match in _TOKEN.finditer(body)
    )


_cached_tokens = lru_cache(maxsize=2**16)(_chunk_tokens)


def _token(space: str, text: str, kind: str) -> Token:
    if kind == "emoji":
        return Token(space, text, kind, text.replace("\ufe0f", ""))  # only asks for colour
    if kind != "word":
        return Token(space, text, kind, text)
    if digits := _DIGIT_GROUP.findall(_THOUSANDS_SEPARATOR.sub("", text)):
        return Token(space, text, "number", ".".join(digits))
    return Token(space, text, kind, text.replace("-", "").casefold())
