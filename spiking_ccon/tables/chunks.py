"""A table from anywhere, as columns of cells in chunks."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from spiking_ccon.errors import UserError
from spiking_ccon.tables.cells import Cell, Cells
from spiking_ccon.tables.header import Header, find_header, is_comment
from spiking_ccon.tables.options import Known, Reading
from spiking_ccon.tables.table_file import TableFile
from spiking_ccon.tables.typed_formats import Line

Place = Callable[[int], str]  # names the row at a position in the chunk
Chunk = tuple[list[Cells], Place]  # columns
_FILE_CHUNK_CELLS = 100_000
_MEMORY_CHUNK_CELLS = 1_000_000


@dataclass(frozen=True)
class Source:
    name: str
    headings: list[str] | None  # None if it has no header
    width: int
    chunks: Callable[[], Iterator[Chunk]]
    notices: Callable[[], list[str]] = list  # complete once the chunks have been read
    declared: Mapping[int, str] = field(default_factory=dict)  # what the format says of a column
    is_file: bool = False
    separator: str = ""


def _row_from(start: int, row: int) -> str:
    return f"Row {start + row + 1}"


def memory_source(name: str, headings: list[str], columns: list[Cells], declared: Mapping[int, str] = {}) -> Source:
    rows = len(columns[0]) if columns else 0
    step = max(_MEMORY_CHUNK_CELLS // max(len(headings), 1), 64)

    def chunks() -> Iterator[Chunk]:
        for start in range(0, rows, step):
            yield [each[start : start + step] for each in columns], functools.partial(_row_from, start)

    return Source(name, headings, len(headings), chunks, declared=declared)


def file_source(name: str, reading: Reading, known: Known) -> Source:
    file = TableFile(name, reading.encoding, reading.separator, known.choices)
    expected = {each.lower() for each in [reading.target, *reading.drop, *known.is_text] if each}
    header = find_header(file, known.choices.get("header") if reading.header is None else reading.header, expected)
    width, passed_over = len(header.names), Counter[str]()
    has_lines = not file.typed or file.typed.names is None

    def chunks() -> Iterator[Chunk]:
        lines = _data_lines(file, header, passed_over) if has_lines else file.lines()
        while chunk := list(itertools.islice(lines, max(_FILE_CHUNK_CELLS // width, 64))):
            columns = list(zip(*(row for _, row in chunk), strict=True))
            yield columns, lambda row, chunk=chunk: f"{'Line' if has_lines else 'Row'} {chunk[row][0]}"  # type: ignore[misc]

    def notices() -> list[str]:
        found = list(file.typed.notices) if file.typed else []
        if header.titles:
            found.append(f"Skipped {header.titles} title line(s) above the table.")
        if not header.present:
            found.append("Found no header, so the first line is data. --header says otherwise.")
        return found + [f"Passed over {count:,} {kind}." for kind, count in passed_over.items() if count]

    headings = header.names if header.present else None
    if file.typed:
        return Source(file.name, headings, width, chunks, notices, file.typed.declared, True)
    return Source(file.name, headings, width, chunks, notices, {}, True, file.dialect[0])


def _data_lines(file: TableFile, header: Header, passed_over: Counter[str]) -> Iterator[Line]:
    width, empty = len(header.names), 0
    passed_over.clear()
    for number, row in file.lines():
        if number < header.first_line:
            continue
        first = str(row[0]).strip() if row else ""
        if not first and not any(str(cell).strip() for cell in row):
            empty += len(row) > 1
        elif first.startswith("#") and is_comment(row, width):
            passed_over["comment line(s)"] += 1
        else:
            if empty:
                passed_over["row(s) of empty cells"], empty = passed_over["row(s) of empty cells"] + empty, 0
            if len(row) != width:
                row = _fitted(row, header, f"{file.name}, line {number},")
            if row == header.names:
                raise UserError(f"{file.name}, line {number}, repeats the header. Delete that line.")
            yield number, row


def _fitted(cells: Sequence[Cell], header: Header, where: str) -> list[str]:
    """Forgives a separator more or less at the end of a line."""
    row, width = list(map(str, cells)), len(header.names)
    if "".join(row[width:]).strip() or (len(row) < width and (not header.present or any(header.names[len(row) :]))):
        raise UserError(f"{where} has {len(row)} cell(s) where the table has {width}: {', '.join(row)[:60]!r}.")
    return (row + [""] * width)[:width]
