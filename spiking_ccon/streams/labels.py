"""The label column: its classes, and whether it is a label column at all."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from spiking_ccon.aliases import Label
from spiking_ccon.errors import UserError
from spiking_ccon.streams.rows import MAX_CLASSES
from spiking_ccon.tables import cells
from spiking_ccon.tables.cells import Cell, Cells
from spiking_ccon.tables.chunks import Place
from spiking_ccon.tables.vocabulary import Vocabulary

TARGET_HINT = "Name the label column with --target."
_FEWEST_TO_JUDGE = 10
_MEASUREMENT_ROWS, _MEASUREMENT_SHARE = 50, 0.6


class LabelSurvey:
    """The classes of a file are named by their spelling. A program's labels stay the values that it gave."""

    def __init__(self, name: str, policy: str | None, known: Sequence[Label], from_file: bool = False) -> None:
        self.name = name
        self.counts: Counter[Label] = Counter()
        self.classes: dict[Label, str] = {}  # and where each first appears
        self._vocabulary = Vocabulary(known, policy)
        self._from_file = from_file
        self._meaning: dict[Cell, Label] = {}

    @property
    def labelled(self) -> int:
        return sum(self.counts[label] for label in self.classes)

    def labels(self, column: Cells) -> list[Label]:
        """Gives the labels of cells that have been added."""
        return list(map(self._meaning.get, column.tolist() if isinstance(column, np.ndarray) else column))

    def add(self, column: Cells, place: Place) -> None:
        column = column.tolist() if isinstance(column, np.ndarray) else column
        try:
            counts = Counter(column)
        except TypeError:
            raise UserError("Each label must be one word or number.") from None
        for cell, count in counts.items():
            if cell not in self._meaning and (label := self._label(cell, column, place)) is not None:
                self._meaning[cell] = label
            self.counts[self._meaning.get(cell)] += count

    def _label(self, cell: Cell, column: Sequence[Cell], place: Place) -> Label:
        value = cell.item() if isinstance(cell, np.generic) else cell
        if cells.typed_cell(value) == "":
            return None
        where = place(column.index(cell))
        if not isinstance(value, str | int | float) or isinstance(value, cells.Unreadable) or _is_infinite(value):
            raise UserError(
                f"{where}, column {self.name!r}, has the label {value!r}. A label is a word or a finite number."
            )
        given = None if self._from_file else cells.tidied(value) if isinstance(value, str) else value
        label = self._vocabulary.name(value, lambda: f"{where} has the label", given)
        if label is not None and label not in self.classes:
            self.classes[label] = where
            if len(self.classes) > MAX_CLASSES:
                self.check_not_continuous(final=False)
                raise UserError(
                    f"Column {self.name!r} has more than {MAX_CLASSES} classes, which is the limit. "
                    f"Is it a measurement? {TARGET_HINT}"
                )
        return label

    def drop_not_available(self) -> None:
        """Among labels that are numbers or truth values, NA is no class."""
        known = self._vocabulary.known
        absent = [each for each in self.classes if str(each).lower() in cells.NOT_AVAILABLE and each not in known]
        others = [each for each in [*self.classes, *known] if each not in absent]
        if absent and len(set(others)) > 1 and not any(isinstance(cells.meaning(str(each)), str) for each in others):
            self._meaning = {cell: label for cell, label in self._meaning.items() if label not in absent}
            self.classes = {label: where for label, where in self.classes.items() if label not in absent}

    def check_not_continuous(self, final: bool = True) -> None:
        count = len(self.classes)
        mostly_distinct = final and count >= _FEWEST_TO_JUDGE and 2 * count > self.labelled
        if count <= 20 and not mostly_distinct:
            return
        values = {label: cells.number(str(label).replace(",", "."), cells.POINT) for label in self.classes}
        if fractions := [label for label, value in values.items() if value is not None and value % 1 > 0]:
            raise UserError(
                f"Column {self.name!r} looks continuous, not like classes: {self.classes[fractions[0]].lower()} has "
                f"{fractions[0]!r}, one of {count}{'' if final else ' or more'} different values. {TARGET_HINT}"
            )

    def check_repeats(self) -> None:
        """Classes recur. Ids and measurements hardly do."""
        count = len(set(self.classes) - set(self._vocabulary.known))
        numeric = not any(map(cells.is_word, map(str, self.classes)))
        measured = numeric and self.labelled >= _MEASUREMENT_ROWS and count > _MEASUREMENT_SHARE * self.labelled
        if measured or (not numeric and count >= 20 and count > 0.9 * self.labelled):
            raise UserError(
                f"Column {self.name!r} has {count} different values in {self.labelled} rows, like "
                f"{'a measurement or ' if numeric else ''}an id, not like classes. {TARGET_HINT}"
            )


def _is_infinite(value: object) -> bool:
    return isinstance(value, float) and math.isinf(value)
