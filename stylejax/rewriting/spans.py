"""Text as tokens that know whether they are a URL, a number or the like."""

import re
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
