"""Raw text to tokens and back, without loss.

Spacing and capitals become marks, so that "He" and "he" share their statistics while the
transducer still learns when to write which: `"He ran.` is `"GLUE CAPITAL he ran GLUE.`
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from stylejax.data.words import spaced_words, words
from stylejax.errors import UserError

# Lone surrogates: no decoded text contains one, so nothing needs an escape.
GLUE = "\ud800"  # no space on this side of the token
CAPITAL = "\ud801"  # the next word starts with a capital
END = "\ud802"  # of a sentence
UNKNOWN = "\ud803"  # starts the name of a class of unknown words
COPY = "\ud804"  # in an output: the unknown word that was just read
RESPELLED = "\ud805"  # the same with the ending that the pairs suggest

_MARK = re.compile(f"[{GLUE}-{RESPELLED}]")
_AFTER_CAPITAL = re.compile(rf"{CAPITAL} ([^\w{END}]*)(\w?)")


class Tokenizer:
    def __init__(self, tokenize: str, common_words: Iterable[str] = ()) -> None:
        """`common_words` are usually in lower case, so a capital on one of them is a mark."""
        self.tokenize = tokenize
        self.common_words = frozenset(common_words)
        self._split_chunk = lru_cache(1 << 17)(self._chunk_tokens)

    @classmethod
    def learn(cls, lines: Iterable[str], tokenize: str) -> "Tokenizer":
        counts = Counter(word for line in lines for word in words(line, tokenize)[1:])
        common = (w for w, n in counts.items() if w[0].islower() and n >= counts[_capitalize(w)])
        return cls(tokenize, common)

    def split_all(self, lines: Sequence[str]) -> Iterable[list[str]]:
        if _MARK.search("".join(lines)):
            raise UserError(
                "The text holds a lone surrogate, which is not valid Unicode. Remove it."
            )
        return map(self.split, lines)

    def split(self, line: str) -> list[str]:
        if self.tokenize == "char":
            return self._pieces(line)
        tokens = list(chain.from_iterable(map(self._split_chunk, line.split(" "))))
        if line[:1].isupper() and tokens[0] != CAPITAL:
            tokens.insert(0, CAPITAL)  # also before a name, in case the output starts otherwise
        return tokens

    def spell(self, tokens: Iterable[str]) -> str:
        """The form in which tokens can be concatenated and handed to `restore`."""
        return "".join(tokens if self.tokenize == "char" else (token + " " for token in tokens))

    def restore(self, spelled: str) -> str:
        """Applies the marks. The text may hold many sentences, separated by END."""
        text = _AFTER_CAPITAL.sub(lambda match: match[1] + match[2].upper(), spelled)
        text = text.replace(CAPITAL + " ", "").replace(GLUE + " ", GLUE).replace(" " + GLUE, "")
        return text.replace(GLUE, "")

    def _pieces(self, text: str) -> list[str]:
        """Words, and the white space between them as pieces of its own."""
        pieces = []
        for spaced in spaced_words(text, self.tokenize):
            word = spaced.lstrip()
            pieces += [spaced.removesuffix(word), word]
        pieces.append(text[len(text.rstrip()) :])
        return list(filter(None, pieces))

    def _chunk_tokens(self, chunk: str) -> tuple[str, ...]:
        """Glue goes on punctuation, so that a word is the same token wherever it stands."""
        tokens: list[str] = []
        for piece in self._pieces(chunk) or [""]:
            if tokens and piece[0].isalnum():
                tokens[-1] += GLUE
            elif tokens:
                piece = GLUE + piece
            lowered = piece[:1].lower() + piece[1:]
            marked = lowered != piece == _capitalize(lowered) and lowered in self.common_words
            tokens += [CAPITAL, lowered] if marked else [piece]
        return tuple(tokens)


def _capitalize(word: str) -> str:
    return word[:1].upper() + word[1:]


def bare(token: str) -> str:
    """The token's own characters: none for a capital mark or white space."""
    return token.replace(GLUE, "").replace(CAPITAL, "").strip()


def covering_words(tokens: Sequence[str], other_words: Sequence[str]) -> list[int]:
    """For each token, the word of another tokenisation of the same text in which it starts."""
    owners = [index for index, word in enumerate(other_words) for _ in "".join(word.split())]
    covering, offset = [], 0
    for token in tokens:
        covering.append(owners[min(offset, len(owners) - 1)])
        offset += len(bare(token))
    return covering
