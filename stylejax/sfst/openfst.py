"""The transducer in OpenFst's text format."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

import numpy as np

from stylejax.sfst.model import Transducer
from stylejax.sfst.smooth import NO_STATE
from stylejax.sfst.tokens import CAPITAL, COPY, GLUE, RESPELLED, UNKNOWN

_EPSILON = "<eps>"
_MARKS = {
    GLUE: "<glue>",
    CAPITAL: "<capital>",
    COPY: "<copy>",
    RESPELLED: "<respelled>",
    UNKNOWN: "<unknown>",
}


def export_openfst(transducer: Transducer, folder: Path) -> None:
    """Writes transducer.txt, input.syms and output.syms, for `fstcompile --isymbols --osymbols`.

    Weights are tropical and include the tuned features. Back-off becomes an epsilon arc.
    """
    folder.mkdir(parents=True, exist_ok=True)
    inputs = [_EPSILON, *map(symbol_name, transducer.words[1:])]  # END is no symbol, but finality
    outputs = [list(map(symbol_name, output)) for output in transducer.outputs]
    output_names = [_EPSILON, *sorted(set().union(*outputs))]
    for file, names in (("input.syms", inputs), ("output.syms", output_names)):
        _write(folder / file, (f"{name}\t{index}" for index, name in enumerate(names)))
    _write(folder / "transducer.txt", _lines(transducer, inputs, outputs))


def symbol_name(token: str) -> str:
    """The token with its marks spelled out. White space and < are escaped as <U+0009>."""
    escaped = (f"<U+{ord(c):04X}>" if c.isspace() or c in "<\0" else c for c in token)
    return "".join(_MARKS.get(c, c) for c in escaped) or "<space>"


def _lines(transducer: Transducer, inputs: list[str], outputs: list[list[str]]) -> Iterator[str]:
    automaton = transducer.automaton
    costs = automaton.arc_cost + transducer.symbol_costs(transducer.weights)[automaton.arc_symbol]
    columns = (automaton.arc_state, automaton.arc_symbol, automaton.arc_next, costs)
    initial_first = np.argsort(automaton.arc_state != automaton.initial, kind="stable")
    words = transducer.symbols.word.tolist()
    new_states = count(len(automaton.backoff_state))
    tails: dict[tuple[str, int], int] = {}  # an OpenFst arc writes one token; a chain, the rest
    for state, symbol, successor, cost in zip(
        *(column[initial_first].tolist() for column in columns), strict=True
    ):
        if words[symbol] == 0:
            yield f"{state}\t{cost:.7g}"
            continue
        first, *rest = outputs[symbol] or [_EPSILON]
        for token in reversed(rest):
            if (token, successor) not in tails:
                tails[token, successor] = next(new_states)
            successor = tails[token, successor]
        yield f"{state}\t{successor}\t{inputs[words[symbol]]}\t{first}\t{cost:.7g}"
    for (token, successor), state in tails.items():
        yield f"{state}\t{successor}\t{_EPSILON}\t{token}"
    for state in np.flatnonzero(automaton.backoff_state != NO_STATE).tolist():
        lower, cost = automaton.backoff_state[state], automaton.backoff_cost[state]
        yield f"{state}\t{lower}\t{_EPSILON}\t{_EPSILON}\t{cost:.7g}"


def _write(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(line + "\n" for line in lines)
