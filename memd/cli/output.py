"""All that commands print. Nothing given to these functions is read as markup or as terminal escapes."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from pydantic import BaseModel
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from memd.cli.escaping import printable

_Shown = TypeVar("_Shown", bound=BaseModel)
_GAP = "  "
_NARROWEST_COLUMN = 24

stdout = Console(soft_wrap=True, markup=False, emoji=False, highlight=False)
stderr = Console(soft_wrap=True, markup=False, emoji=False, highlight=False, stderr=True)


def report(result: _Shown, as_json: bool, show: Callable[[_Shown], None]) -> None:
    if as_json:
        verbatim(result.model_dump_json(indent=2))
    else:
        show(result)


def report_value(value: object, as_json: bool, text: str) -> None:
    """For a result that is no model."""
    verbatim(json.dumps(value, ensure_ascii=False, indent=2) if as_json else text)


def verbatim(text: str) -> None:
    """Tabs and trailing spaces are kept, which Rich would not do."""
    print(printable(text), flush=True)


def say(text: str = "", style: str = "") -> None:
    stdout.print(Text(printable(text), style))


def note(text: str) -> None:
    """A remark that is no part of the result, and so stays out of pipes."""
    stderr.print(Text(printable(text), "dim"))


def table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Only the last column wraps, and only on a terminal, so an id can always be copied whole.

    Rich's own table crops the columns that may not wrap when room is short.
    """
    lines = [[_one_line(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)][:-1]
    indent = sum(widths) + len(_GAP) * len(widths)
    for number, (*cells, last) in enumerate(lines):
        start = "".join(cell + " " * (width - cell_len(cell)) + _GAP for cell, width in zip(cells, widths, strict=True))
        if not stdout.is_terminal or indent + max(cell_len(last), _NARROWEST_COLUMN) <= stdout.width:
            line = start + last
        elif indent + _NARROWEST_COLUMN <= stdout.width:
            line = start + _wrapped(last, indent)
        else:
            line = (start if indent <= stdout.width else _GAP.join(cells)).rstrip()
            if number or not header:
                line += "\n    " + _wrapped(last, 4)
        say(line.rstrip(), "bold" if header and number == 0 else "")


def _one_line(cell: object) -> str:
    return printable(str(cell)).replace("\n", " ").replace("\t", " ")


def _wrapped(text: str, indent: int) -> str:
    lines = Text(text).wrap(stdout, max(stdout.width - indent, 1), overflow="fold")
    return ("\n" + " " * indent).join(line.plain.rstrip() for line in lines)
