"""A model's named inputs: one per numeric column, and one per category of a text column."""

import functools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.streams.rows import Rows

Input = tuple[str, str | None]  # a column, and a category if it holds text


def input_name(named: Input) -> str:
    return named[0] if named[1] is None else f"{named[0]}={named[1]}"


def categories_of(inputs: Sequence[Input]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for column, category in inputs:
        if category is not None:
            found.setdefault(column, []).append(category)
    return found


def unseen_categories(inputs: Sequence[Input], rows: Rows) -> Counter[Input]:
    """Counts how many cells hold each category that a known text column never had."""
    known = categories_of(inputs) if rows.categories else {}
    found: Counter[Input] = Counter()
    for column in known.keys() & rows.categories.keys():
        codes, seen = rows.values[:, rows.columns.index(column)], set(known[column])
        counts = np.bincount(codes[codes == codes].astype(int)).tolist()
        found.update(
            {(column, word): n for word, n in zip(rows.categories[column], counts, strict=False) if word not in seen}
        )
    return found


@functools.lru_cache(maxsize=8)
def _as_numeric(columns: tuple[str, ...]) -> tuple[Input, ...]:
    return tuple((column, None) for column in columns)


def input_values(inputs: Sequence[Input], rows: Rows) -> np.ndarray:
    """Gives an array of shape (rows, inputs), with NaN where a cell is empty."""
    if not rows.categories and inputs == _as_numeric(rows.columns):
        return rows.values
    places = {column: place for place, column in enumerate(rows.columns)}
    codes = {column: {word: code for code, word in enumerate(words)} for column, words in rows.categories.items()}
    values = np.full((len(rows), len(inputs)), rows.absent)
    for index, (column, category) in enumerate(inputs):
        if column not in places:
            continue
        cells = rows.values[:, places[column]]
        if (category is None) == (column in codes) and not np.isnan(cells).all():
            was, now = ("numbers", "text") if category is None else ("text", "numbers")
            raise UserError(f"Column {column!r} held {was} when the model learned it, and now holds {now}.")
        if category is None:
            values[:, index] = cells
        else:
            values[:, index] = np.where(np.isnan(cells), np.nan, cells == codes.get(column, {}).get(category, -1))
    return values


def new_inputs(known: Sequence[Input], rows: Rows, labelled_only: bool = True) -> dict[int, list[Input]]:
    """Inputs by the row in which each first has a value."""
    if known == _as_numeric(rows.columns):
        return {}
    seen = set(known)
    places = [place for place, column in enumerate(rows.columns) if (column, None) not in seen]
    if not places:
        return {}
    if not rows.categories and len(rows) and rows.labels[0] is not None and not np.isnan(rows.values[0, places]).any():
        return {0: [(rows.columns[place], None) for place in places]}
    labelled = np.array([label is not None or not labelled_only for label in rows.labels], dtype=bool)
    found: dict[int, list[Input]] = {}
    for place in places:
        column = rows.columns[place]
        present = np.flatnonzero(labelled & ~np.isnan(rows.values[:, place]))
        if column in rows.categories:
            codes, firsts = np.unique(rows.values[present, place], return_index=True)
            for code, first in zip(codes, present[firsts].tolist(), strict=True):
                if (named := (column, rows.categories[column][int(code)])) not in seen:
                    found.setdefault(first, []).append(named)
        elif present.size:
            found.setdefault(int(present[0]), []).append((column, None))
    return found
