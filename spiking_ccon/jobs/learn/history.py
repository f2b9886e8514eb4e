"""Which rows a model has learned, as digests, so that a table which has grown is not learned twice."""

import hashlib
import zlib
from collections.abc import Container, Iterable

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.model.ccon.notes import LearnedTable, Notes
from spiking_ccon.model.random import GOLDEN, mix
from spiking_ccon.streams.rows import Rows, Stream
from spiking_ccon.tables.cells import spelling

_MOST_TABLES = 1000
_TELLING_ROWS = 10  # fewer may be alike by chance


def _codes(words: Iterable[object]) -> np.ndarray:
    return np.array([zlib.crc32(str(spelling(word)).encode(errors="replace")) + 1 for word in words], dtype=np.uint64)


def row_marks(rows: Rows, columns: Container[str] | None = None) -> np.ndarray:
    """A number per row that is the same from every format, in any order of the columns."""
    places = [n for n, name in enumerate(rows.columns) if columns is None or name in columns]
    values = rows.values[:, places]
    values = np.where(values == rows.absent, np.nan, values)  # a silent unit is the same as one that is not there
    bits = (values + 0.0).view(np.uint64)
    for column, n in enumerate(places):
        if words := rows.categories.get(rows.columns[n]):
            bits[:, column] = _codes(words)[np.nan_to_num(values[:, column]).astype(int)]
    cells = mix(bits + GOLDEN * _codes(rows.columns[n] for n in places))
    labels = dict.fromkeys(rows.labels)
    codes = dict(zip(labels, _codes(labels).tolist(), strict=True))
    return np.where(values == values, cells, 0).sum(axis=1) + np.array([codes[each] for each in rows.labels], np.uint64)


def _digest(marks: np.ndarray) -> str:
    return hashlib.sha256(marks.data).hexdigest()[:24]


class History:
    """`tables` has an entry for each table learned: its `rows`, their `digest`, and that of its `head`."""

    def __init__(self, notes: Notes, stream: Stream) -> None:
        self.tables = list(notes.get("tables", ()))
        self._rows, self._hash, self._head = 0, hashlib.sha256(), np.empty(0, np.uint64)
        self.skipped = _interrupted_in_format_1(notes, stream)
        if self.tables:
            columns = set(notes["columns"])
            self.skipped = self._learned(np.concatenate([row_marks(rows, columns) for rows in stream.chunks()]), stream)
        if self.skipped == stream.length:
            raise UserError(f"The model has learned all {self.skipped:,} rows of {stream.name} already; none is new.")
        for rows in stream.chunks() if self.skipped else ():
            if self._rows < self.skipped:
                self.add(rows[: self.skipped - self._rows])

    def _learned(self, marks: np.ndarray, stream: Stream) -> int:
        """The stream may begin with several tables that were learned one after another. They become one entry."""
        for first, table in enumerate(self.tables):
            done, last = 0, first
            for each in self.tables[first:]:
                if _digest(marks[done : done + each["rows"]]) != each["digest"]:
                    break
                done, last = done + each["rows"], last + 1
            if done >= _TELLING_ROWS or (done and table["interrupted"]):
                del self.tables[first:last]
                return done
        for table in self.tables:
            if table["head"] == _digest(marks[:_TELLING_ROWS]) and len(set(marks[:_TELLING_ROWS])) == _TELLING_ROWS:
                raise UserError(
                    f"{stream.name} begins like a table of {table['rows']:,} rows that the model has learned, but "
                    "differs within them, so some would be learned twice. Give the new rows alone, or learn afresh."
                )
        return 0

    def add(self, rows: Rows) -> None:
        marks = row_marks(rows)
        self._rows += len(marks)
        self._hash.update(marks.data)
        self._head = np.concatenate([self._head, marks[: _TELLING_ROWS - len(self._head)]])

    def entries(self, interrupted: bool) -> list[LearnedTable]:
        digest, head = self._hash.hexdigest()[:24], _digest(self._head)
        return [*self.tables, LearnedTable(rows=self._rows, interrupted=interrupted, digest=digest, head=head)][
            -_MOST_TABLES:
        ]


def _interrupted_in_format_1(notes: Notes, stream: Stream) -> int:
    unfinished = notes.get("unfinished") or {}
    digest = hashlib.sha256()
    for rows in stream.chunks() if "fingerprint" in unfinished else ():
        digest.update(rows.values.tobytes() + repr(rows.labels).encode())
    return unfinished["rows"] if unfinished.get("fingerprint") == digest.hexdigest() else 0
