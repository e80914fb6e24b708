"""Dependency parses of the training sentences, from CoNLL-U or from UDPipe."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from stylejax.data.forms import regular
from stylejax.data.lines import read_text
from stylejax.data.words import words
from stylejax.errors import UserError

# Small networks and few passes: minutes on one core, and good enough to find phrases.
_TAGGER_OPTIONS = "models=1;iterations=3;" + ";".join(
    f"use_{column}=0;provide_{column}=0" for column in ("lemma", "xpostag", "feats")
)
_PARSER_OPTIONS = "iterations=5;hidden_layer=100;embedding_feats=0;structured_interval=0"


class Parse(NamedTuple):
    forms: list[str]  # as written: a contraction such as Spanish "del" is one word
    heads: list[int]  # -1 for a root


def parses_of(lines: Sequence[str], tokenize: str, conllu: str, parser: str) -> list[Parse] | None:
    """One parse for each line, or None if neither a file nor a parser is named."""
    if not (conllu or parser):
        return None
    text = read_text(conllu) if conllu else run_udpipe(lines, tokenize, Path(parser).expanduser())
    name = conllu or f"The output of {parser}"
    parses = read_conllu(regular(text), name)
    by_text = {_letters(parse.forms): parse for parse in parses}
    for line in lines:
        if _letters([line]) not in by_text:
            raise UserError(
                f"{name} has no parse of the training sentence {line!r}. "
                "Parse each line as one sentence, without changing its characters."
            )
    return [by_text[_letters([line])] for line in lines]


def read_conllu(text: str, name: str) -> list[Parse]:
    parses = []
    rows: list[list[str]] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        if line.strip() and not line.startswith("#"):
            rows.append(line.split("\t"))
        elif rows and not line.strip():
            try:
                parses.append(_parse(rows))
            except (ValueError, IndexError, KeyError):
                raise UserError(
                    f"{name}: the sentence that ends on line {number - 1} is not CoNLL-U with "
                    "a head for each word."
                ) from None
            rows = []
    return parses


def _parse(rows: list[list[str]]) -> Parse:
    forms: list[str] = []
    place = {0: -1}  # of each syntactic word among the written ones
    heads = {}
    for identifier, form, *columns in rows:
        if "." in identifier:  # an empty node
            continue
        first, _, last = identifier.partition("-")
        if int(first) not in place:
            place |= dict.fromkeys(range(int(first), int(last or first) + 1), len(forms))
            forms.append(form)
        if not last:
            heads[int(first)] = int(columns[4])
    outward = {
        place[word]: place[head] for word, head in heads.items() if place[word] != place[head]
    }
    return Parse(forms, [outward.get(index, -1) for index in range(len(forms))])


def _letters(texts: Sequence[str]) -> str:
    return "".join("".join(texts).split())


def run_udpipe(lines: Sequence[str], tokenize: str, parser: Path) -> str:
    """CoNLL-U for the distinct lines. `parser` is a model, or a treebank to train one on."""
    try:
        from ufal import udpipe
    except ImportError:
        raise UserError("Parsing needs UDPipe: pip install 'stylejax[parser]'.") from None
    model = (
        _trained(udpipe, parser) if parser.suffix == ".conllu" else udpipe.Model.load(str(parser))
    )
    if not model:
        raise UserError(f"{parser} is neither a UDPipe 1 model nor a .conllu treebank.")
    text = "".join("\n".join(words(line, tokenize)) + "\n\n" for line in dict.fromkeys(lines))
    default, error = udpipe.Pipeline.DEFAULT, udpipe.ProcessingError()
    parsed = udpipe.Pipeline(model, "vertical", default, default, "conllu").process(text, error)
    if error.occurred():
        raise UserError(f"UDPipe could not parse with {parser}: {error.message}")
    return parsed


def _trained(udpipe: Any, treebank: Path) -> Any:
    reader, error = udpipe.InputFormat.newConlluInputFormat(), udpipe.ProcessingError()
    reader.setText(read_text(treebank))
    sentences = udpipe.Sentences()
    while reader.nextSentence(sentence := udpipe.Sentence(), error):
        sentences.append(sentence)
    if error.occurred() or not len(sentences):
        raise UserError(f"{treebank} is not a CoNLL-U treebank. {error.message}")
    options = (udpipe.Trainer.NONE, _TAGGER_OPTIONS, _PARSER_OPTIONS)
    model = udpipe.Trainer.train(
        "morphodita_parsito", sentences, udpipe.Sentences(), *options, error
    )
    if error.occurred():
        raise UserError(f"UDPipe could not learn from {treebank}: {error.message}")
    with TemporaryDirectory() as folder:
        path = Path(folder, "parser.udpipe")
        path.write_bytes(model)
        return udpipe.Model.load(str(path))
