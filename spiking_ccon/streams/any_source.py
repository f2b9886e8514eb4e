"""Whatever `learn` accepts as a source: a built-in name, a file, a DataFrame, or (X, y)."""

import dataclasses
from collections.abc import Mapping, Sequence, Sized
from pathlib import Path
from typing import cast

import numpy as np

from spiking_ccon.aliases import Label
from spiking_ccon.errors import UserError
from spiking_ccon.streams.built_in import STREAMS
from spiking_ccon.streams.from_table import table_stream
from spiking_ccon.streams.labels import LabelSurvey
from spiking_ccon.streams.rows import Rows, Stream
from spiking_ccon.tables import naming, objects
from spiking_ccon.tables.cells import Cells
from spiking_ccon.tables.chunks import memory_source
from spiking_ccon.tables.limits import MAX_INPUTS, MAX_MAGNITUDE
from spiking_ccon.tables.opening import object_source, table_source
from spiking_ccon.tables.options import Known, Reading


def open_stream(
    source: object, reading: Reading, known: Known, labelled: bool = True, built_in: Mapping = STREAMS
) -> Stream:
    reading = _with_spelling_policy(reading, known, labelled, None)
    if isinstance(source, tuple) and len(source) == 2 and labelled:
        stream = array_stream(*source, known, reading)
    elif isinstance(source, str) and source.lower() in built_in and not Path(source).is_file():
        data = built_in[source.lower()]()
        table = memory_source(source.lower(), [*data.names, "label"], [*data.values.T, data.labels.tolist()])
        chosen = reading if labelled else dataclasses.replace(reading, target="label")
        stream = table_stream(table, chosen, known, labelled, all_inputs=True)
    elif (found := table_source(source, reading, known, built_in)) is not None:
        stream = table_stream(found, reading, known, labelled)
    elif labelled:
        raise UserError(f"A source is a name, a path, a DataFrame or a pair (X, y), not a {type(source).__name__}.")
    else:
        stream = array_stream(source, None, known, reading)
    stream.check_labels_repeat()
    return stream


def _with_spelling_policy(reading: Reading, known: Known, labelled: bool, otherwise: str | None) -> Reading:
    """A model that never met two spellings of a value takes a second one for the first, when it predicts."""
    predicting = not labelled and known.is_text
    policy = reading.label_case or known.choices.get("label_case") or ("merge" if predicting else otherwise)
    return reading if policy == reading.label_case else dataclasses.replace(reading, label_case=policy)


def array_stream(X: object, y: object, known: Known, reading: Reading | None = None) -> Stream:
    """Every column of X is an input. Without names of its own, X takes the model's, in order."""
    # Unless it says otherwise, a program means its spelling.
    reading = reading or _with_spelling_policy(Reading(), known, y is not None, "keep")
    columns = objects.named_columns(X)
    if columns is None:
        values = objects.as_array(X, "X")
        if values.ndim == 3:  # trials, units and bins
            values = values.reshape(len(values), -1)
        if values.ndim != 2 or values.dtype.kind == "c":
            raise UserError(
                f"X must be a table of real numbers or words, shape (rows, inputs) or (trials, units, bins); "
                f"it has shape {values.shape}."
            )
        names = list(known.is_text) or naming.names_by_place(values.shape[1])
        if len(names) != values.shape[1]:
            raise UserError(f"X has {values.shape[1]} columns, but the model has learned {len(names)}.")
    else:
        names = [name for name, _ in columns]
        if y is not None and known.is_text and not set(names) & set(known.is_text):
            naming.check_shared("X", names, known)
            raise UserError(f"X has none of the model's columns, such as {next(iter(known.is_text))!r}.")
    if not 0 < len(names) <= MAX_INPUTS:
        raise UserError(f"X has {len(names):,} columns; it must have from 1 to {MAX_INPUTS:,}.")
    labels = (
        None if y is None else objects.labels_of(y, X, len(values if columns is None else cast(Sized, columns[0][1])))
    )
    if columns is None:
        if values.dtype.kind in "biuf" and len(values) and not reading.drop and not any(known.is_text.values()):
            numbers = values.astype(float, copy=False)
            if not (np.abs(numbers) > MAX_MAGNITUDE).any():
                return _plain_stream(tuple(names), numbers, labels, known, reading)
        columns = list(zip(names, values.T, strict=True))
    label = "label" if "label" not in names else "(label)"
    table = object_source("X", columns, None if labels is None else (label, labels))
    reading = reading if labels is None else dataclasses.replace(reading, target=label)
    return table_stream(table, reading, known, labels is not None, all_inputs=True)


def _plain_stream(
    names: tuple[str, ...], values: np.ndarray, labels: Sequence[Label] | None, known: Known, reading: Reading
) -> Stream:
    """Numbers that need no survey."""
    survey = LabelSurvey("y", reading.label_case, known.classes)
    cells = cast(Cells, labels or [])
    survey.add(cells, lambda row: f"Row {row + 1}")
    survey.drop_not_available()
    survey.check_not_continuous()
    rows = Rows(names, values, survey.labels(cells) if labels else [None] * len(values))
    return Stream(
        "X",
        names,
        "y",
        len(rows),
        lambda: iter([rows]),
        labelled=survey.labelled,
        missing_values=int(np.count_nonzero(values != values)),
        classes=list(survey.classes),
        input_count=len(names),
        check_labels_repeat=survey.check_repeats,
    )
