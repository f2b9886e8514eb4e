"""Finds the rows that people add to a table and that are no data: totals, means and remarks."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.tables.cells import Cell, Cells
from spiking_ccon.tables.chunks import Place

_SUMMARY_WORD = re.compile(
    r"(.*\W)?((sub)?totals?|sum|summe|gesamt|mean|average|avg|median|std|stdev|sd)\W*", re.IGNORECASE
)
_FEWEST_ROWS, _LAST_ROWS = 10, 4


class SummaryRows:
    def __init__(self, name: str) -> None:
        self._name = name
        self._rows = 0
        self._sums: np.ndarray | float = 0.0
        self._counts: np.ndarray | int = 0
        self._words: dict[str, tuple[str, int, int]] = {}  # Where a summary word first stands, that row, and its count.
        self._last_is_sum = ""
        self._bare: dict[Cell, str] = {}  # labels of rows that hold nothing else

    def add(self, columns: list[Cells], numbers: Mapping[int, np.ndarray], label: int | None, place: Place) -> None:
        """`numbers` are those of the input columns, NaN where there is none."""
        if not numbers:
            return
        values = np.column_stack(list(numbers.values()))
        absent = ~np.isfinite(values)
        with_words = [n for n, some in zip(numbers, absent.any(axis=0), strict=True) if some]
        for n in with_words + ([] if label is None else [label]):
            if isinstance(column := columns[n], np.ndarray):
                continue
            for word in set(column):
                if isinstance(word, str) and _SUMMARY_WORD.fullmatch(word.strip()):
                    row = column.index(word)
                    if word not in self._words and self._adds_up(values, row):
                        raise self._error(place(row))
                    where, first, count = self._words.get(word, (place(row), self._rows + row, 0))
                    self._words[word] = where, first, count + column.count(word)
        last = len(values) - 1
        self._last_is_sum = place(last) * (self._rows + last >= _FEWEST_ROWS and self._adds_up(values, last))
        for row in np.flatnonzero(absent.all(axis=1)) if label is not None and len(columns) > 2 else ():
            if not any(str(column[row]).strip() for n, column in enumerate(columns) if n != label):
                self._bare.setdefault(columns[label][row], place(row))  # type: ignore[index]
        self._rows += len(values)
        self._sums = self._sums + np.where(absent, 0, values).sum(axis=0)
        self._counts = self._counts + (~absent & (values != 0)).sum(axis=0)

    def _adds_up(self, values: np.ndarray, row: int) -> bool:
        above, filled = np.where(np.isfinite(values[:row]), values[:row], 0), np.isfinite(values[row])
        sums, counts = self._sums + above.sum(axis=0), self._counts + (above != 0).sum(axis=0)
        telling = filled & (counts > 2) & (np.abs(sums) > np.abs(above).max(axis=0, initial=0))
        return bool(telling.any() and np.isclose(values[row], sums, rtol=2e-3, atol=0)[filled].all())

    def check(self, rows_with_label: Callable[[Cell], int]) -> None:
        """`rows_with_label` counts the rows that have a label cell."""
        closing = [
            where
            for where, row, count in self._words.values()
            if count == 1 and row >= max(self._rows - _LAST_ROWS, _FEWEST_ROWS)
        ]
        if where := self._last_is_sum or "".join(closing[:1]):
            raise self._error(where)
        for cell, where in self._bare.items():
            if isinstance(cell, str) and self._rows > _FEWEST_ROWS and rows_with_label(cell) == 1:
                raise UserError(f"{where} of {self._name} holds only {cell[:40]!r}, like a remark. Delete that row.")

    def _error(self, where: str) -> UserError:
        return UserError(f"{where} of {self._name} is a total or another summary of the rows above. Delete that row.")
