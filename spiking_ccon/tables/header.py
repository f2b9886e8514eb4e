"""Finds where a table starts, beneath any titles, and whether it has a header."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.tables import cells
from spiking_ccon.tables.cells import Cell
from spiking_ccon.tables.limits import MAX_INPUTS
from spiking_ccon.tables.table_file import TableFile

_LINES_LOOKED_AT = 300
_CELLS_LOOKED_AT = 100_000
_FEWEST_TO_JUDGE = 10
_LABEL_NAMES = {"label", "labels", "class", "target", "y", "category", "species", "outcome", "type"}


@dataclass(frozen=True)
class Header:
    names: list[str]  # empty for a column without a name
    present: bool
    first_line: int  # where the rows of data begin
    titles: int = 0


def is_comment(row: Sequence[Cell], width: int) -> bool:
    first = str(row[0]).strip()
    if not first.startswith("#") or first.lower() in cells.NOT_AVAILABLE:
        return False
    return first == "#" or not any(row[1:]) or (first.startswith("# ") and len(row) != width)


def find_header(file: TableFile, present: bool | None, expected: set[str]) -> Header:
    """`present` is the user's word on whether there is one. `expected` are names that it would hold."""
    if file.typed and file.typed.names is not None:
        _check_width(file, file.typed.names)
        return Header([name.strip() for name in file.typed.names], True, 0)
    numbers, top = _top_lines(file)
    body = [row for row in top if not row[0].startswith("#")] or top
    body = body[len(body) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    full = [row for row in body if len(row) == width]
    numeric = [
        column
        for column in range(width)
        if 2 * sum(cells.is_word(row[column]) for row in full[-9:]) < len(full[-9:])
        and any(row[column] for row in full)
    ]
    start = next((place for place, row in enumerate(top) if _is_data(row, width, numeric, full)), len(top))
    above = [_uncommented(row, width, expected) for row in top[:start]]

    def header_at(place: int, names: list[str]) -> Header:
        if place + 1 < len(top) and _is_units(top[place + 1 :], numeric):
            raise _second_header(file, numbers[place + 1])
        return Header(names + [""] * (width - len(names)), True, numbers[place] + 1, place)

    if start and present is not False:
        # Of the lines above the data, the header is the fullest.
        place = max(range(start), key=lambda each: (sum(map(bool, above[each])), each))
        names = above[place]
        if present or 2 * sum(map(bool, names)) > sum(map(bool, full[-1])):
            if place and numbers[place - 1] + 1 == numbers[place] and _could_be_header(top[place - 1], names):
                raise _second_header(file, numbers[place])
            unnamed_index = len(names) == width - 1 and any(row[-1] for row in full)  # as R writes it
            return header_at(place, ["", *names] if unnamed_index else names)
    if start < len(top) and present is None:
        present = _looks_like_names(top[start:], expected, f"{file.name}, line {numbers[start]},") or None
    if start < len(top) and present:
        return header_at(start, top[start])
    if present is False:
        return Header([""] * width, False, 0)
    return Header([""] * width, False, [*numbers, numbers[-1] + 1][start], start)


def _top_lines(file: TableFile) -> tuple[list[int], list[list[str]]]:
    numbers, top = [], []
    filled = (line for line in file.lines() if any(str(cell).strip() for cell in line[1]))
    for number, line in itertools.islice(filled, _LINES_LOOKED_AT):
        _check_width(file, line)
        numbers.append(number)
        top.append([cell.strip() if isinstance(cell, str) else cells.spelling(cell) or "" for cell in line])
        if len(top) > 20 and len(top) * len(line) > _CELLS_LOOKED_AT:
            break
    if not top:
        raise UserError(f"{file.name} is empty.")
    return numbers, top


def _check_width(file: TableFile, line: Sequence[Cell]) -> None:
    if len(line) > 2 * MAX_INPUTS:
        raise UserError(f"{file.name} has {len(line):,} columns; the limit is {MAX_INPUTS:,} inputs.")


def _uncommented(row: list[str], width: int, expected: set[str]) -> list[str]:
    """`numpy.savetxt` writes its header as a comment. Any other comment names no column."""
    if row[0] == "#" and len(row) != width:
        row = row[1:]
    elif row[0].startswith("# ") and row[0].lower() not in expected:
        row = [row[0][2:], *row[1:]]
    else:
        return row
    return row if len(row) == width else []


def _could_be_header(upper: list[str], lower: list[str]) -> bool:
    filled = sum(map(bool, upper[1:])) >= sum(map(bool, lower[1:]))
    return len(upper) == len(lower) > 1 and filled and not upper[0].startswith("#")


def _is_units(rows: list[list[str]], numeric: list[int]) -> bool:
    """Dashes where the numbers would be, and no word that the rows below have."""
    first, rest = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    if not rest or {first[column] for column in numeric if column < len(first)} - {""} != {"-"}:
        return False
    return not any(row[column] == cell for row in rest for column, cell in enumerate(first) if cells.is_word(cell))


def _second_header(file: TableFile, number: int) -> UserError:
    return UserError(
        f"{file.name}, line {number}, is no row of data, and the line above it could be the header. "
        "Keep one line of names: delete any line of units or groups."
    )


def _is_data(row: list[str], width: int, numeric: list[int], full: list[list[str]]) -> bool:
    if is_comment(row, width):
        return False
    words = [cells.is_word(cell) for cell in row if cell]
    if len(row) != width:  # a ragged row of numbers is data, to be reported as ragged
        return len(words) > 1 and 2 * sum(words) < len(words)
    if numeric:
        is_word = [cells.is_word(row[column]) for column in numeric if row[column]]
        return 2 * sum(is_word) < len(is_word) or (not is_word and any(row[-1] == other[-1] != "" for other in full))
    return 2 * len(words) > sum(map(bool, full[-1]))


def _looks_like_names(rows: list[list[str]], expected: set[str], where: str) -> bool:
    """Judges a first row that could be data: all words, like the rest, or names that are numbers."""
    first, rest = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    words = [column for column, cell in enumerate(first) if cells.is_word(cell)]
    new = [column for column in words if all(row[column].lower() != first[column].lower() for row in rest)]
    if any(first[column].lower() in _LABEL_NAMES | expected for column in new):
        return True
    if len(words) >= len(first) - (not first[0]):
        return 2 * len(new) > len(words)
    if len(new) == len(words) and _counts_up(first) and not any(map(_counts_up, rest)):
        return True
    for column in new if len(rest) >= _FEWEST_TO_JUDGE and len(new) == len(words) else ():
        below = Counter(row[column] for row in rest)
        if min(below.values()) > 1:
            raise UserError(
                f"{where} may be the header or a row: it has numbers, but {first[column][:40]!r} is not seen again. "
                "Say --header or --no-header."
            )
    return False


def _counts_up(row: list[str]) -> bool:
    """Says whether they count up, as the names 0, 1, 2 or 2019, 2020, 2021 do."""
    counted = [int(cell) for cell in row if cell.isascii() and cell.isdigit() and len(cell) < 10]
    numbers = sum(1 for cell in row if cell and not cells.is_word(cell))
    return 2 < len(counted) == numbers and bool((np.diff(counted) == 1).all())
