"""Which columns or files hold the source and the references of a corpus."""

import logging
import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from stylejax.data.grid import name_key
from stylejax.data.lines import read_aligned
from stylejax.data.tables import is_table, read_table
from stylejax.errors import UserError

logger = logging.getLogger(__name__)

_NUMBERED = re.compile(r"(.+)\.(ref)?(\d+)")  # formal.0, and GYAFC's formal.ref0
_UNNAMED_STYLES = ("source", "target")
_SPLIT_NAMES = (("train",), ("dev", "tune", "valid"), ("test",))
_STEM = re.compile(r"([^.].*\.)train\..+")  # wiki.full. in wiki.full.train.src
_SOURCE_ROLE, _TARGET_ROLES = "src", ("dst", "tgt")
# WikiSmall and WikiLarge come as *.aner.*, with names anonymised, and as *.aner.ori.*, without.
_WIKI_MARK, _ORIGINAL_MARK, _WIKI_STYLES = ".aner.", ".ori.", ("complex", "simple")

Sides = tuple[str, str, list[list[str]]]  # both styles; then the sources, and each reference


def read_sides(path: Path, source: str | None, target: str | None, encoding: str) -> Sides:
    if source and target and name_key(source) == name_key(target):
        raise UserError(f"data.source and data.target are both {source!r}. Name two styles.")
    read = _read_columns if is_table(path) else _read_files
    return read(path, source, target, encoding)


def splits_in_folder(path: Path) -> tuple[Path, Path | None, Path | None]:
    """The train, dev and test of a folder with a whole corpus. Any other path is all train."""
    stem = _stem(path)
    train, dev, test = (
        next(filter(style_files, (path / (stem + name) for name in names)), None)
        for names in _SPLIT_NAMES
    )
    if not train and (other := dev or test):
        raise UserError(
            f"{path} has no train split. To train on another split, name it, as in "
            f"--config.data.train={other}"
        )
    return train or path, dev, test


def _stem(folder: Path) -> str:
    """What the names of a corpus's files have before the split."""
    stems = sorted({m[1] for file in folder.glob("*") if (m := _STEM.fullmatch(file.name))})
    if not stems or style_files(folder / "train"):
        return ""
    stems = [stem for stem in stems if stem.endswith(_ORIGINAL_MARK)] or stems
    if len(stems) > 1:
        raise UserError(
            f"{folder} holds several corpora. Name the training files of one: "
            + " or ".join(f"{folder / stem}train" for stem in stems)
        )
    return stems[0]


def style_files(path: Path) -> dict[str, Path]:
    """The files `<path>.<name>`, or those in the folder `path`, by name."""
    for folder, prefix in ((path.parent, path.name + "."), (path, "")):
        files = {
            file.name.removeprefix(prefix).removesuffix(".gz"): file
            # In this order a plain file wins over its zipped copy.
            for file in sorted(folder.glob("*"), reverse=True)
            if file.name.startswith(prefix) and file.is_file() and not file.name.startswith(".")
        }
        if files:
            return dict(sorted(files.items()))
    return {}


def _read_files(path: Path, source: str | None, target: str | None, encoding: str) -> Sides:
    files = style_files(path)
    if not files and path.is_file():
        raise UserError(
            f"{path} is a single file but not a table (.tsv, .csv, .jsonl or .xlsx). Save it in "
            "one of those formats; text with tabs only needs the name .tsv. For line-aligned "
            f"files, give their name without the style: {path.with_suffix('')}"
        )
    if not files:
        raise UserError(f"There is no table {path}, nor files {path}.<style>. Check the path.")
    styles = _styles(list(files))
    if any(set(styles) == {_SOURCE_ROLE, role} for role in _TARGET_ROLES):
        roles = sorted(styles, key=_TARGET_ROLES.__contains__)
        (source, target), sides = _styles_of_roles(path, roles, source, target)
    elif source or target:
        source, target = sides = _complete_styles(path, styles, source, target)
    else:
        raise _styles_needed(path, styles)
    paths = [files[name] for name in _side_names(path, list(files), *sides)]
    return source, target, read_aligned(paths, encoding)


def _styles_of_roles(
    path: Path, roles: Sequence[str], source: str | None, target: str | None
) -> tuple[tuple[str, str], tuple[str, str]]:
    """The two styles, and the roles of their files. `src` and `dst` stand for any styles."""
    styles = _WIKI_STYLES if _WIKI_MARK in path.name else roles
    is_backward = name_key(source or "") in (styles[1], *_TARGET_ROLES)
    is_backward |= name_key(target or "") in (styles[0], _SOURCE_ROLE)
    first, second = (1, 0) if is_backward else (0, 1)
    return (source or styles[first], target or styles[second]), (roles[first], roles[second])


def _read_columns(path: Path, source: str | None, target: str | None, encoding: str) -> Sides:
    table = read_table(path, [name for name in (source, target) if name], encoding)
    rows = table.data_rows()
    if not rows:
        raise UserError(f"{path} has a header but no rows below it. Add a row for each pair.")
    # Row numbers, dates and empty columns cannot be styles.
    texts = [i for i in range(table.width) if any(map(_has_letter, table.cells(i, rows)))]

    if not table.header:
        is_named = (source, target) not in ((None, None), _UNNAMED_STYLES)
        if is_named or len(texts) != 2:
            raise UserError(f"{path} has no header. Add a first row that names its columns.")
        rows = [row for row in rows if len(table.rows[row]) > 1]  # not its title
        return *_UNNAMED_STYLES, [table.cells(column, rows) for column in texts]

    if table.header_row:
        logger.info("%s: the header is row %d.", path, table.header_row + 1)
    names = [name for name in table.header if name]
    styles = _styles([name for i, name in enumerate(table.header) if name and i in texts])
    if len(styles) < 2:  # a column that was left empty is then named as the fault
        styles = _styles(names)
    source, target = _complete_styles(path, styles, source, target)
    columns = map(table.column_named, _side_names(path, names, source, target))
    sides = [table.cells(column, rows) for column in columns]
    # Totals and notes in other columns are not pairs.
    is_pair = [bool("".join(cells).strip()) for cells in zip(*sides, strict=True)]
    return source, target, [list(compress(side, is_pair)) for side in sides]


def _has_letter(text: str) -> bool:
    return any(map(str.isalpha, text))


def _styles(names: Sequence[str]) -> list[str]:
    """The names without the numbers of references, each once."""
    return list(dict.fromkeys(m[1] if (m := _NUMBERED.fullmatch(name)) else name for name in names))


def _styles_needed(path: Path, styles: Sequence[str]) -> UserError:
    return UserError(
        f"Cannot tell what to rewrite into what in {path}, which has: {', '.join(styles)}. "
        "Name two styles with --config.data.source and --config.data.target."
    )


def _complete_styles(
    path: Path, styles: Sequence[str], source: str | None, target: str | None
) -> tuple[str, str]:
    """Where there are just two styles, those that were not named follow from left to right."""
    if source and target:
        return source, target
    others = [style for style in styles if name_key(style) != name_key(source or target or "")]
    if len(styles) != 2 or len(others) != (1 if source or target else 2):
        raise _styles_needed(path, styles)
    return source or others[0], target or others[-1]


def _side_names(path: Path, names: Sequence[str], source: str, target: str) -> list[str]:
    """The name of the source, and then those of the references."""

    def exactly(style: str) -> list[str]:
        return [name for name in names if name_key(name) == name_key(style)][:1]

    def numbered(style: str) -> list[re.Match[str]]:
        matches = filter(None, map(_NUMBERED.fullmatch, names))
        ours = [match for match in matches if name_key(match[1]) == name_key(style)]
        return sorted(ours, key=lambda match: int(match[3]))

    # Beside GYAFC's formal.ref0, the file formal is the source of the other direction.
    is_gyafc = any(match[2] for match in numbered(target))
    references = ([] if is_gyafc else exactly(target)) + [match[0] for match in numbered(target)]
    for style, found in ((source, exactly(source)), (target, references)):
        if not found:
            raise UserError(
                f"{path} has no {'column' if is_table(path) else 'file for'} {style!r}. Set "
                f"--config.data.source and --config.data.target to two of: {', '.join(names)}."
            )
    return exactly(source) + references
