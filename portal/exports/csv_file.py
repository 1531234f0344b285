"""Writing a table as CSV."""

import csv
import io
import re
from collections.abc import Iterable

from portal.exports.tables import Cell

# A spreadsheet runs a cell that begins like this, unless it is just a signed number. LibreOffice drops NULs.
_FORMULA = re.compile(r"[\t\r]|[\s\0]*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-](\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)


def csv_line(cells: Iterable[Cell]) -> str:
    """No spreadsheet runs it."""
    return exact_line(map(_harmless, cells))


def exact_line(cells: Iterable[Cell]) -> str:
    line = io.StringIO()
    # All quoted: a spreadsheet that splits at semicolons would otherwise find a formula inside a cell.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue()


def _harmless(cell: Cell) -> Cell:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell
