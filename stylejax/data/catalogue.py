"""The open corpora that `stylejax data` knows, and how each is fetched."""

import csv
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from stylejax.data.bible import verse_splits
from stylejax.data.lines import read_lines
from stylejax.errors import UserError

HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60

Fetch = Callable[[str], list[str]]  # a path in the corpus's repository to the lines of that file
Files = Iterator[tuple[str, str, list[str]]]  # split, side and lines


@dataclass(frozen=True)
class OpenCorpus:
    sides: tuple[str, str]
    sizes: dict[str, int]  # the lines of each split
    makers: str
    terms: str
    origin: str  # owner/repository/commit
    files: Callable[[Fetch], Files]
    options: tuple[str, ...] = ()  # for `stylejax train`


def _line_files(
    pattern: str, splits: dict[str, str], sides: dict[str, str]
) -> Callable[[Fetch], Files]:
    """A file for each split and side. Both mappings go from our names to the origin's."""

    def files(fetch: Fetch) -> Files:
        for split, their_split in splits.items():
            for side, their_side in sides.items():
                yield split, side, fetch(pattern.format(split=their_split, side=their_side))

    return files


def _simplifications(references: int) -> dict[str, str]:
    return {"complex": "orig"} | {f"simple.{k}": f"simp.{k}" for k in range(references)}


def _bible_files(fetch: Fetch) -> Files:
    for split, pairs in zip(("train", "dev", "test"), verse_splits(), strict=True):
        yield split, "kjv", pairs.sources
        yield split, "web", pairs.references[0]


def _gug_files(fetch: Fetch) -> Files:
    rows = list(csv.DictReader(fetch("gug_annotations.tsv"), delimiter="\t", restval=""))
    for split in ("train", "dev", "test"):  # a fourth, "none", holds unfinished sentences
        for side, column in (("text", "Sentence"), ("score", "Average")):
            yield split, side, [row.get(column, "") for row in rows if row.get("Dataset") == split]


_MULTI30K_NAMES = (
    {"train": "train", "dev": "val", "test": "test_2016_flickr"},
    {"en": "en", "de": "de"},
)
_MULTI30K = OpenCorpus(
    sides=("en", "de"),
    sizes={"train": 29_000, "dev": 1014, "test": 1000},
    makers="Elliott et al. 2016",
    terms="Cite the makers",
    origin="multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a",
    files=_line_files("data/task1/raw/{split}.{side}.gz", *_MULTI30K_NAMES),
    options=("--config=translator",),
)

CORPORA = {
    "bible": OpenCorpus(
        sides=("kjv", "web"),
        sizes={"train": 27_591, "dev": 1636, "test": 1834},
        makers="The King James and World English Bibles; split after Carlson et al. 2018",
        terms="Public domain",
        origin="",  # the pythonbible packages
        files=_bible_files,
    ),
    "shakespeare": OpenCorpus(
        sides=("modern", "original"),
        sizes={"train": 18_395, "dev": 1218, "test": 1462},
        makers="Xu et al. 2012; split by Jhamtani et al. 2017",
        terms="Research use only",
        origin="harsh19/Shakespearizing-Modern-English/e2669eadf12b59573847ac725ce6ce685eff528d",
        files=_line_files(
            "data/{split}.{side}.nltktok",
            {"train": "train", "dev": "valid", "test": "test"},
            {"modern": "modern", "original": "original"},
        ),
    ),
    "turkcorpus": OpenCorpus(
        sides=("complex", "simple"),
        sizes={"dev": 2000, "test": 359},
        makers="Xu et al. 2016, with crowd workers",
        terms="GPL-3.0",
        origin="feralvam/easse/6a4352ec299ed03fda8ee45445ca43d9c7673e89",
        files=_line_files(
            "easse/resources/data/test_sets/turkcorpus/{split}.truecase.detok.{side}",
            {"dev": "tune", "test": "test"},
            _simplifications(8),
        ),
        options=("--config.metric=sari",),
    ),
    "asset": OpenCorpus(
        sides=("complex", "simple"),
        sizes={"dev": 2000, "test": 359},
        makers="Alva-Manchego et al. 2020, with crowd workers",
        terms="CC BY-NC 4.0",
        origin="facebookresearch/asset/9d659040d0d8942dbc4cd65cf357563b43fd9ab4",
        files=_line_files(
            "dataset/asset.{split}.{side}", {"dev": "valid", "test": "test"}, _simplifications(10)
        ),
        options=("--config.metric=sari",),
    ),
    "eutrans": OpenCorpus(
        sides=("es", "en"),
        sizes={"train": 9900, "dev": 100, "test": 2996},
        makers="The EuTrans project",
        terms="Not known; credit the makers",
        origin="lvapeab/nmt-keras/865613dd5d23eb87674b602e690f1df9d61cfee8",
        files=_line_files(
            "examples/EuTrans/{split}.{side}",
            {"train": "training", "dev": "dev", "test": "test"},
            {"es": "es", "en": "en"},
        ),
        options=("--config=sfst",),
    ),
    "multi30k": _MULTI30K,
    "multi30k-tok": replace(
        _MULTI30K, files=_line_files("data/task1/tok/{split}.lc.norm.tok.{side}", *_MULTI30K_NAMES)
    ),
    "gug": OpenCorpus(
        sides=("text", "score"),
        sizes={"train": 1518, "dev": 747, "test": 754},
        makers="Heilman et al. 2014, with an expert and crowd workers",
        terms="CC BY-NC-SA 4.0",
        origin="EducationalTestingService/gug-data/5f2c5c023a20fdc18ecc3e2630bb0d71898e4277",
        files=_gug_files,
        options=("--config=evaluator:grammar",),
    ),
}


def download(corpus: OpenCorpus, folder: Path, host: str = HOST) -> None:
    """Writes `<split>.<side>` into `folder` once all have arrived whole. Replaces no file."""
    if not host.startswith(("http://", "https://")):
        raise UserError(f"--mirror is {host!r}. Give a URL that starts with http:// or https://.")
    base = f"{host.rstrip('/')}/{corpus.origin}"
    contents = {}
    for split, side, lines in corpus.files(lambda path: _fetch(f"{base}/{path}")):
        text = "\n".join(" ".join(line.split()) for line in lines).rstrip("\n")
        if (count := len(text.splitlines())) != corpus.sizes[split]:
            raise UserError(
                f"{split}.{side} came with {count} lines instead of {corpus.sizes[split]}, so "
                "nothing was written. Try again, or name another host with --mirror."
            )
        contents[f"{split}.{side}"] = f"{text}\n".encode()
    _add_files(folder, contents)


def _fetch(url: str) -> list[str]:
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read()
        # As a file of the same name, it is unzipped and decoded like any other.
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, url.rpartition("/")[2])
            file.write_bytes(content)
            return read_lines(file)
    except UserError:
        cause = "what came is not the text that was expected"
    except (OSError, HTTPException, ValueError) as error:
        cause = str(error)
    raise UserError(
        f"Cannot download {url}: {cause}. Check the connection, or name another host with --mirror."
    )


def _add_files(folder: Path, contents: dict[str, bytes]) -> None:
    for name, content in contents.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise UserError(
                f"{folder / name} exists and differs from the download, so nothing was written. "
                "Move it away, or choose another --out."
            )
    folder.parent.mkdir(parents=True, exist_ok=True)
    # On the same disk, so that whole files are renamed into place.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        staged = Path(scratch, "corpus")
        staged.mkdir()
        for name, content in contents.items():
            (staged / name).write_bytes(content)
        if not folder.exists():
            staged.rename(folder)
            return
        for name in contents:
            if not (folder / name).exists():
                (staged / name).rename(folder / name)
