"""Opens a file or a Python object as a table."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from spiking_ccon.errors import UserError, unknown
from spiking_ccon.tables import objects
from spiking_ccon.tables.chunks import Source, file_source, memory_source
from spiking_ccon.tables.options import Known, Reading


def table_source(source: object, reading: Reading, known: Known, built_in: Collection[str] = ()) -> Source | None:
    """Gives None unless it is a file, or an object that names its columns."""
    if not isinstance(source, str | os.PathLike):
        columns = objects.named_columns(source)
        return None if columns is None else object_source("a DataFrame", columns)
    name = os.fspath(source)
    path = Path(name).expanduser()
    if name != "-" and not (path.is_file() or path.is_fifo() or path.is_char_device()):
        if built_in and name.replace("-", "_").isidentifier() and not path.is_dir():
            raise unknown("stream or file", name, built_in)
        raise UserError(f"{name} is a folder; name a table in it." if path.is_dir() else f"There is no file {name}.")
    return file_source(name, reading, known)


def object_source(name: str, columns: Sequence[tuple[str, object]], labels: tuple[str, list] | None = None) -> Source:
    found = [objects.column_cells(column, f"Column {heading!r}") for heading, column in columns]
    if len({len(cells) for cells, _ in found}) > 1:
        raise UserError(f"The columns of {name} must all have the same length.")
    headings, cells = [heading for heading, _ in columns], [each for each, _ in found]
    if labels:
        headings, cells = [*headings, labels[0]], [*cells, labels[1]]
    return memory_source(name, headings, cells, {n: declared for n, (_, declared) in enumerate(found) if declared})
