"""Which column is which: by name, or by place in a table without a header."""

import re

from spiking_ccon.errors import UserError, unknown
from spiking_ccon.tables.chunks import Source
from spiking_ccon.tables.options import Known

_BY_PLACE = re.compile(r"x[1-9][0-9]*")


def names_by_place(count: int) -> list[str]:
    return [f"x{n + 1}" for n in range(count)]


def column_names(source: Source, known: Known) -> list[str]:
    if source.headings is None:
        return _places_of(known, source) if known.is_text else names_by_place(source.width)
    names = [heading or f"column {n + 1}" for n, heading in enumerate(source.headings)]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise UserError(
            f"{source.name} has two columns named {repeated!r}. Rename one, or say --no-header if that line is data."
        )
    check_shared(source.name, names, known)
    return names


def _has_no_names(known: Known) -> bool:
    return all(map(_BY_PLACE.fullmatch, known.is_text))


def check_shared(table: str, names: list[str], known: Known) -> None:
    """Checks that a table with these names goes with the model."""
    if known.is_text and _has_no_names(known) and not set(known.is_text) & set(names):
        raise UserError(
            f"{table} names its columns, but the model learned columns without names, so they cannot be matched. "
            f"Give them without names and in the same order, or name them {', '.join(list(known.is_text)[:2])}, ..."
        )


def _places_of(known: Known, source: Source) -> list[str]:
    """A table without a header must be laid out as the model's first table was. It may lack the label."""
    if not _has_no_names(known):
        raise UserError(
            f"{source.name} has no header, but the model knows its columns by name. "
            f"Add a line of names, such as {next(iter(known.is_text))!r}."
        )
    label = known.label_column or "label"
    places = {*known.is_text, *(name for name in [*known.left_out, label] if _BY_PLACE.fullmatch(name))}
    names = sorted(places, key=lambda name: int(name[1:]))
    if label not in places:
        names.append(label)
    if source.width == len(names) - 1 and not known.left_out:
        return [name for name in names if name != label]
    if source.width != len(names):
        raise UserError(
            f"{source.name} has {source.width} columns without names, where the model's first table had {len(names)} "
            "with its label, so they cannot be matched. Give the same columns in the same order."
        )
    return names


def find(name: str, names: list[str]) -> int:
    """Finds a column by name, then by name in any letter case, then by number from 1."""
    wanted = str(name).strip()
    for spelled in (names, [each.casefold() for each in names], [str(n + 1) for n in range(len(names))]):
        for form in (wanted, wanted.casefold()):
            if spelled.count(form) == 1:
                return spelled.index(form)
    raise unknown("column", name, names)
