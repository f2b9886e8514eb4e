"""A table as a stream: chooses the label and the inputs, checks every cell, and then reads in chunks."""

from collections.abc import Iterator

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.streams.labels import TARGET_HINT, LabelSurvey
from spiking_ccon.streams.rows import Rows, Stream
from spiking_ccon.tables import naming
from spiking_ccon.tables.chunks import Source
from spiking_ccon.tables.conversion import Categories, Numbers, column_readers
from spiking_ccon.tables.options import Known, Reading
from spiking_ccon.tables.summaries import SummaryRows
from spiking_ccon.tables.survey import ColumnSurvey


def table_stream(source: Source, reading: Reading, known: Known, labelled: bool, all_inputs: bool = False) -> Stream:
    """If not `labelled`, a model's `known` columns alone are read. `all_inputs` keeps ids, dates and every row."""
    names = naming.column_names(source, known)
    predicting = not labelled and bool(known.is_text)
    dropped = {naming.find(name, names) for name in reading.drop}
    kept = {naming.find(name, names) for name in reading.keep}
    kept |= {n for n, name in enumerate(names) if name in known.is_text}
    target = _label_column(source, names, reading, known, dropped) if labelled or reading.target else None
    surveys = {
        n: ColumnSurvey(name, source.declared.get(n), n in kept)
        for n, name in enumerate(names)
        if n != target and n not in dropped and (n in kept or not (predicting or name in known.left_out))
    }
    label_name = "" if target is None else names[target]
    labels = LabelSurvey(label_name, reading.label_case, known.classes, source.is_file)
    label = target if labelled else None
    length = _survey(source, surveys, labels, label, check_rows=not all_inputs)

    notices = source.notices()
    if not all_inputs:
        _check_places(source, surveys, reading, known)
        notices += _leave_out(source, surveys, kept)
    labels.drop_not_available()
    labels.check_not_continuous()
    if not surveys and not predicting:
        raise UserError(f"{source.name} has no input column. {' '.join(notices)} Is the separator right (--separator)?")
    readers = column_readers(surveys, reading, known, kept, source.separator)
    input_names = tuple(names[n] for n in surveys)

    def chunks() -> Iterator[Rows]:
        for columns, _ in source.chunks():
            count = len(columns[0])
            categories: dict[str, list[str]] = {}
            values = np.empty((count, len(readers)))
            for column, (n, read) in enumerate(readers.items()):
                values[:, column], words = read(columns[n])
                categories |= {} if words is None else {names[n]: words}
            yield Rows(
                input_names, values, [None] * count if label is None else labels.labels(columns[label]), categories
            )

    text = [surveys[n] for n, read in readers.items() if isinstance(read, Categories)]
    return Stream(
        source.name,
        input_names,
        label_name,
        length,
        chunks,
        notices,
        left_out=[name for n, name in enumerate(names) if n not in surveys and n != target],
        labelled=labels.labelled,
        missing_values=sum(each.empty + each.not_available * (each not in text) for each in surveys.values()),
        classes=list(labels.classes),
        input_count=len(surveys) + sum(len(each.distinct) + bool(each.not_available) - 1 for each in text),
        marks={names[n]: read.mark for n, read in readers.items() if isinstance(read, Numbers) and read.mark},
        check_labels_repeat=labels.check_repeats,
    )


def _survey(
    source: Source, surveys: dict[int, ColumnSurvey], labels: LabelSurvey, label: int | None, check_rows: bool
) -> int:
    length, summaries = 0, SummaryRows(source.name)
    for columns, place in source.chunks():
        length += len(columns[0])
        numbers = {n: survey.add(columns[n], place) for n, survey in surveys.items()}
        if label is not None:
            labels.add(columns[label], place)
        if check_rows:
            summaries.add(columns, numbers, label, place)
    if not length:
        raise UserError(f"{source.name} has no rows.")
    summaries.check(lambda cell: 0 if (name := labels.labels([cell])[0]) is None else labels.counts[name])
    return length


def _check_places(source: Source, surveys: dict[int, ColumnSurvey], reading: Reading, known: Known) -> None:
    """An index in front of columns without names shifts them all, and may leave their number as it was."""
    first = surveys.get(0)
    indexed = first and first.name in known.is_text and first.reason_to_leave_out(None) == "a row index"
    if source.headings is None and indexed and not reading.keep:
        raise UserError(
            f"{source.name} has no header and starts with what looks like a row index. "
            "Delete that column, so that the others are in their places, or say --keep 1 if it is an input."
        )


def _leave_out(source: Source, surveys: dict[int, ColumnSurvey], kept: set[int]) -> list[str]:
    notices = []
    for n, survey in list(surveys.items()):
        heading = None if source.headings is None else source.headings[n]
        if n not in kept and (reason := survey.reason_to_leave_out(heading)):
            notices.append(
                f"Left out column {survey.name!r}, which looks like {reason}. --keep {survey.name!r} keeps it."
            )
            del surveys[n]
        elif not heading and not survey.filled and n not in kept:
            del surveys[n]
    return notices


def _label_column(source: Source, names: list[str], reading: Reading, known: Known, dropped: set[int]) -> int:
    if reading.target is not None:
        target = naming.find(reading.target, names)
        if target in dropped:
            raise UserError(f"Column {names[target]!r} cannot be both the label and dropped.")
        return target
    if known.label_column in names and known.label_column not in known.is_text:
        return names.index(known.label_column)
    first, _ = next(source.chunks(), ([[""]] * source.width, None))
    for n in reversed(range(source.width)):
        filled = sum(1 for cell in first[n] if str(cell).strip())
        # Remarks beside a table, and a separator at the end of each line, make columns with no name and little in them.
        if n in dropped or not ((source.headings and source.headings[n]) or 2 * filled > len(first[n])):
            if filled and source.headings is None and n not in dropped:
                return n
            continue
        if names[n] in known.is_text:
            raise UserError(f"The label column {known.label_column!r} is missing. Name the new one with --target.")
        if filled < 3 < len(first[n]) / 3 and len(first[n]) == sum(len(each[0]) for each, _ in source.chunks()):
            raise UserError(
                f"The last column, {names[n]!r}, has a label in {filled} row(s), and may be a remark. {TARGET_HINT} "
                "`predict` takes rows without labels."
            )
        return n
    raise UserError(f"{source.name} has no rows, or no column left for the label.")
