"""A first pass over a column, which learns what kind it is and finds its faults before anything runs."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import cast

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.tables import cells
from spiking_ccon.tables.cells import COMMA, POINT, Cell, Cells
from spiking_ccon.tables.chunks import Place
from spiking_ccon.tables.limits import MAX_INPUTS, MAX_MAGNITUDE
from spiking_ccon.tables.typed_formats import CATEGORIES, TEXT

_ID_NAME = re.compile(
    r"|id|idx|index|row|row[ _]?(id|no|number|names?)|unnamed: \d+|#|__index_level_\d+__", re.IGNORECASE
)
_ID_SUFFIX = re.compile(r".*([ _.-][iI][dD]|[a-z]I[dD])")
_DATE_NAME = re.compile(r"(.*[ _])?(date|datetime|timestamp)", re.IGNORECASE)
_WITH_UNIT = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+ ?(°?[^\W\d_][\w/°]{0,7}|°)")
_FEW_VALUES = 12  # a column with no more distinct numbers may mix them with words, as in 2, 3, 4, more
_FEWEST_TO_JUDGE = 10


class ColumnSurvey:
    def __init__(self, name: str, declared: str | None, wanted: bool) -> None:
        self.name, self.declared = name, declared
        self._way_out = "" if wanted else " You can also --drop the column."
        self.rows = self.empty = self.not_available = self.words = self.dates = self.truths = 0
        self.distinct: dict[Cell | None, None] = {}  # in order of appearance, up to a limit
        self.whole = self.counts_up = True
        self.marks: dict[str, str] = {}  # for each decimal mark that some cell needs: where
        self.unclear: dict[str, str] = {}  # for each mark: where a cell such as 1,234 has two readings
        self.unmarked = False  # whether some number is written with no mark
        self.first_word = self.too_large = ""
        self._last: float | None = None

    def add(self, column: Cells, place: Place) -> np.ndarray:
        """Returns the numbers, as far as they are known yet."""
        values = column.astype(float) if isinstance(column, np.ndarray) else cells.plain_numbers(column)
        if values is None or (not isinstance(column, np.ndarray) and not self._marks_are_clear(column, place)):
            values = self._add_text(column, place)  # type: ignore[arg-type]
        else:
            self.not_available += int(np.isnan(values).sum())
            if len(self.distinct) < 1000:
                self.distinct |= dict.fromkeys(values[~np.isnan(values)][:2000].tolist())
        self.rows += len(values)
        if not self.too_large and (large := np.flatnonzero(np.abs(values) > MAX_MAGNITUDE)).size:
            self.too_large = self._at(place, int(large[0]), column)
        with np.errstate(invalid="ignore"):
            self.whole = self.whole and not (values % 1 > 0).any()
            steps = np.diff(values, prepend=values[0] - 1 if self._last is None else self._last)
        self.counts_up = self.counts_up and self.whole and bool((steps == 1).all())
        self._last = values[-1]
        return values

    def _marks_are_clear(self, column: Sequence[Cell], place: Place) -> bool:
        """Checks the decimal marks of numbers as Python writes them."""
        if POINT not in self.marks and POINT in "".join(cast(Sequence[str], column)):
            found = next((row for row, cell in enumerate(column) if cells.number(cell, COMMA) is None), None)
            if found is None:
                return False
            self.marks[POINT] = self._at(place, found, column)
        self.unmarked = True
        return True

    def _add_text(self, column: Sequence[Cell], place: Place) -> np.ndarray:
        meaning = {}
        for cell, count in Counter(column).items():

            def here(cell: Cell = cell) -> str:
                return self._at(place, column.index(cell), column)

            if isinstance(cell, cells.Unreadable):
                raise UserError(f"{here()}: a cell must hold one real number, word or date.{self._way_out}")
            with_point, with_comma = cells.number(cell, POINT), cells.number(cell, COMMA)
            value = meaning[cell] = with_comma if with_point is None else with_point
            if value is None:
                is_truth = str(cell).strip().lower() in cells.TRUTHS
                self.words, self.truths = self.words + count, self.truths + count * is_truth
                self.dates += count * cells.is_date(str(cell))
                self.first_word = self.first_word or here()
            elif math.isnan(value):
                self.empty += count * (str(cell).strip() in cells.EMPTY)
                self.not_available += count * (str(cell).strip() not in cells.EMPTY)
                continue
            elif with_point is None or with_comma is None:
                if (mark := COMMA if with_point is None else POINT) not in self.marks:
                    self.marks[mark] = here()
            elif with_point == with_comma:
                self.unmarked = True
            elif (mark := COMMA if COMMA in str(cell) else POINT) not in self.unclear:
                self.unclear[mark] = here()
            if len(self.distinct) <= MAX_INPUTS:
                self.distinct[cells.spelling(cell) if value is None else value] = None
        return np.array([meaning[cell] for cell in column], dtype=float)

    def _at(self, place: Place, row: int, column: Cells) -> str:
        return f"{place(row)}, column {self.name!r}, has {str(column[row]).strip()[:40]!r}"

    @property
    def filled(self) -> int:
        return self.rows - self.empty - self.not_available

    @property
    def is_date(self) -> bool:
        return 2 * self.dates > self.filled

    @property
    def is_text(self) -> bool:
        """Gives False for a column of truth values, and for one of numbers with a stray word."""
        if self.truths == self.filled:
            return False
        codes = self.declared == TEXT and (self.words > 0 or (self.whole and 2 * len(self.distinct) <= self.filled))
        few_numbers = sum(isinstance(each, float) for each in self.distinct) <= _FEW_VALUES
        mixed = few_numbers and (codes or (self.words > 2 and 10 * self.words >= self.filled))
        return self.declared == CATEGORIES or 2 * self.words > self.filled or mixed or (codes and not self.words)

    def reason_to_leave_out(self, heading: str | None) -> str | None:
        """`heading` is None in a file without a header."""
        unique = self.rows >= _FEWEST_TO_JUDGE and len(self.distinct) >= 0.9 * min(self.filled, 1000) > 8
        if self.is_date or (heading and _DATE_NAME.fullmatch(heading)):
            return "a date"
        if self.counts_up and (self.rows >= _FEWEST_TO_JUDGE or heading == ""):
            return "a row index"
        if heading == "" and 0 < 2 * self.filled < self.rows:
            return "a remark"
        if heading is not None and _ID_NAME.fullmatch(heading) and (self.whole or self.is_text) and (unique or heading):
            return "an id"
        if unique and heading and _ID_SUFFIX.fullmatch(heading) and (self.whole or self.is_text):
            return "an id"
        return "an id" if unique and self.is_text and not self._has_units() else None

    def _has_units(self) -> bool:
        found = [_WITH_UNIT.fullmatch(each) for each in self.distinct if isinstance(each, str)]
        measured = [each for each in found if each]
        many = len(measured) > _FEW_VALUES or (len(measured) > 4 and 2 * len(measured) > self.filled)
        return many and 10 * len(measured) >= 9 * len(found) and len({each[1] for each in measured}) <= 3

    def check_as_text(self, chosen: bool) -> None:
        """Text is `chosen` by the user or by an earlier table."""
        if len(self.distinct) > MAX_INPUTS:
            raise UserError(
                f"Column {self.name!r} has over {MAX_INPUTS:,} categories, which is the limit.{self._way_out}"
            )
        if not chosen and self.declared != CATEGORIES and self._has_units():
            raise UserError(
                f"{self.first_word}, a number with a unit. Move the unit into the column's name, "
                f"or say --keep {self.name!r} if these are categories."
            )

    def decimal_mark(self, others: set[str], chosen: str | None, earlier: str | None, separator: str) -> str | None:
        """Gives None if nothing shows the mark, and raises an error if this is not a column of numbers.

        `others` are the marks that the file's columns need, and `earlier` is this column's in a model's first table.
        """
        if self.first_word and self.truths < self.filled:
            raise UserError(
                f"{self.first_word} among numbers. Correct it, or leave it empty if it is missing.{self._way_out}"
            )
        if self.too_large:
            raise UserError(
                f"{self.too_large}, which is not a number within ±{MAX_MAGNITUDE:g}. Correct it or leave it empty."
            )
        if chosen and set(self.marks) - {chosen}:
            raise UserError(
                f"{self.marks[COMMA if chosen == POINT else POINT]}, which does not fit --decimal {chosen!r}."
            )
        if len(self.marks) > 1:
            raise UserError(f"Two decimal marks in one column: {self.marks[POINT]}, and {self.marks[COMMA]}.")
        marks = {chosen} if chosen else set(self.marks) or others
        if len(marks) == 1 or earlier:
            return next(iter(marks)) if len(marks) == 1 else earlier
        # Three decimals throughout are common. Beside 436, or between semicolons, 1.731 may well be thousands.
        if COMMA in self.unclear or (self.unclear and (self.unmarked or marks or separator == ";")):
            mark = COMMA if COMMA in self.unclear else POINT
            raise UserError(
                f"{self.unclear[mark]}: its {'comma' if mark == COMMA else 'point'} may mark decimals or thousands. "
                "Name the decimal mark: --decimal ',' or --decimal '.'."
            )
        return POINT if self.unclear else None
