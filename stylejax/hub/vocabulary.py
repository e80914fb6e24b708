"""A checkpoint's tokenizer as a vocabulary of stylejax."""

import copy
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stylejax.data.controls import spelled
from stylejax.data.symbols import EOS, PAD
from stylejax.errors import UserError
from stylejax.hub.files import SMALL_FILES, read_config
from stylejax.hub.tokenizers import read_tokens

_NOT_TEXT = re.compile(r"▁?<(pad|/?s|unk|mask|extra_id_\d+)>")


class HubVocabulary:
    """A few ids swap places, so that PAD and EOS are the same as for every other model.

    Tags are spelled out before the source, where any other tool can write them too.
    """

    prefix = ""  # T5's task, or Marian's language code

    def __init__(self, folder: Path) -> None:
        self._folder, self._tokens = folder, read_tokens(folder)
        config, ids = read_config(folder), self._tokens.ids
        if not {"<pad>", "</s>", "<unk>"} <= ids.keys():
            raise UserError(f"The tokenizer in {folder} lacks <pad>, </s> or <unk>.")
        self.order = np.arange(config["vocab_size"])  # the checkpoint's id for each of ours
        for ours, piece in ((PAD, "<pad>"), (EOS, "</s>")):
            place = self.order.tolist().index(ids[piece])
            self.order[[ours, place]] = self.order[[place, ours]]
        self._theirs: list[int] = self.order.tolist()
        self.ours: list[int] = np.argsort(self.order).tolist()
        self.opening = [self.ours[ids["<s>"]]] if config["model_type"] == "bart" else []
        self._unknown = self.ours[ids["<unk>"]]
        self._not_text = {
            self.ours[token]
            for piece, token in ids.items()
            if _NOT_TEXT.fullmatch(piece) and token < len(self)  # some models lack the last
        }

    def with_prefix(self, prefix: str) -> "HubVocabulary":
        changed = copy.copy(self)
        changed.prefix = prefix.strip()
        return changed

    def __len__(self) -> int:
        return len(self.order)

    def pieces(self) -> list[str]:
        return [self.prefix, *sorted(self._tokens.ids, key=self._tokens.ids.__getitem__)]

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        return self._closed(self._tokens.encode(lines, is_source=False))

    def encode_sources(
        self, lines: Sequence[str], tags: Sequence[Sequence[int]]
    ) -> list[list[int]]:
        prefixed = [self.lead(own) + line for line, own in zip(lines, tags, strict=True)]
        return self._closed(self._tokens.encode(prefixed, is_source=True))

    def lead(self, tags: Sequence[int]) -> str:
        """All that stands before a source."""
        return "".join(f"{part} " for part in (self.prefix, spelled(tags)) if part)

    def decode(self, lines: Sequence[Sequence[int]]) -> list[str]:
        theirs = [[self._theirs[t] for t in line if t not in self._not_text] for line in lines]
        return self._tokens.decode(theirs)

    def unwritable(self) -> tuple[int, ...]:
        return PAD, self._unknown

    def misspelled(self, sources: Sequence[str], targets: Sequence[str]) -> list[str]:
        """Sources with an unknown token, and targets that do not come back as they are."""
        read = zip(sources, self.encode_sources(sources, [()] * len(sources)), strict=True)
        written = zip(targets, self.decode(self.encode(targets)), strict=True)
        return [line for line, tokens in read if self._unknown in tokens] + [
            line for line, spelled in written if line.split() != spelled.split()
        ]

    def save(self, folder: Path) -> None:
        """The checkpoint's config and tokenizer, without the index of its weights."""
        folder.mkdir(parents=True, exist_ok=True)
        for file in (file for pattern in SMALL_FILES for file in self._folder.glob(pattern)):
            if not file.name.endswith(".index.json"):
                (folder / file.name).write_bytes(file.read_bytes())

    def _closed(self, lines: list[list[int]]) -> list[list[int]]:
        """A sentence that spells `</s>` does not get to end there."""
        ours = ([self.ours[token] for token in line] for line in lines)
        return [
            [*self.opening, *(self._unknown if t in (PAD, EOS) else t for t in line), EOS]
            for line in ours
        ]
