"""Turns a surveyed column's cells into numbers."""

from collections.abc import Mapping

import numpy as np

from spiking_ccon.aliases import Label
from spiking_ccon.errors import UserError
from spiking_ccon.tables import cells
from spiking_ccon.tables.cells import Cells
from spiking_ccon.tables.options import Known, Reading
from spiking_ccon.tables.survey import ColumnSurvey
from spiking_ccon.tables.vocabulary import Vocabulary

Read = tuple[np.ndarray | list[float], list[str] | None]  # the values, and the categories that they count


class Numbers:
    def __init__(self, mark: str | None) -> None:
        self.mark = mark

    def __call__(self, column: Cells) -> Read:
        return cells.numbers(column, self.mark or cells.POINT), None


class Days:
    def __init__(self, name: str) -> None:
        self._name = name

    def __call__(self, column: Cells) -> Read:
        try:
            return [cells.days(str(cell)) for cell in column], None
        except ValueError as error:
            raise UserError(
                f"To be an input, the dates in column {self._name!r} must be written as 2024-01-31 ({error})."
            ) from None


class Categories:
    def __init__(self, survey: ColumnSurvey, known: Known, policy: str | None) -> None:
        self._found = lambda: f"Column {survey.name!r} has the category"
        codes = survey.declared and not survey.words  # 01 and 1 are two codes if a format says that they are text
        self._vocabulary = Vocabulary(known.categories.get(survey.name, ()), "keep" if codes else policy)
        for word in survey.distinct:  # so that a clash is reported before anything runs
            if isinstance(word, str):
                self._vocabulary.name(word, self._found)

    def __call__(self, column: Cells) -> Read:
        column = list(map(cells.typed_cell, column.tolist())) if isinstance(column, np.ndarray) else column
        words = {cell: self._vocabulary.name(cell, self._found) for cell in dict.fromkeys(column)}
        categories = sorted({str(word) for word in words.values() if word is not None})
        codes: dict[Label, int] = {word: code for code, word in enumerate(categories)}
        return [codes.get(words[cell], np.nan) for cell in column], categories


Reader = Numbers | Days | Categories


def column_readers(
    surveys: Mapping[int, ColumnSurvey], reading: Reading, known: Known, kept: set[int], separator: str
) -> dict[int, Reader]:
    def is_text(survey: ColumnSurvey) -> bool:
        learned = known.is_text.get(survey.name)
        return survey.is_text and not survey.is_date if learned is None else learned

    marks = {mark for survey in surveys.values() if not is_text(survey) for mark in survey.marks}
    readers: dict[int, Reader] = {}
    for n, survey in surveys.items():
        if is_text(survey):
            survey.check_as_text(chosen=n in kept)
            readers[n] = Categories(survey, known, reading.label_case)
        elif survey.is_date:
            readers[n] = Days(survey.name)
        else:
            readers[n] = Numbers(survey.decimal_mark(marks, reading.decimal, known.marks.get(survey.name), separator))
    return readers
