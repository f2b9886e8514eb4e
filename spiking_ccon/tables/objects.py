"""Python's containers as columns. What a container says about its values is honoured or refused, never dropped."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

import numpy as np

from spiking_ccon.aliases import Label
from spiking_ccon.errors import UserError
from spiking_ccon.tables.cells import Cells, typed_cell
from spiking_ccon.tables.typed_formats import CATEGORIES, TEXT

if TYPE_CHECKING:
    import xarray


def named_columns(table: object) -> list[tuple[str, object]] | None:
    """Reads a DataFrame, an Arrow table, a mapping, or an array that names its columns. Anything else gives None."""
    if hasattr(table, "dims") and getattr(table, "ndim", 0) == 2:
        array = cast("xarray.DataArray", table)
        table = array.to_pandas() if array.dims[1] in array.coords else table
    by_name = cast(Mapping[object, object], table)
    is_pandas = hasattr(table, "iloc") and hasattr(table, "columns")
    if is_pandas or (isinstance(table, Mapping) and not hasattr(table, "toarray")):
        pairs = list(by_name.items())
    else:
        fields = getattr(getattr(table, "dtype", None), "names", None)
        names = fields or getattr(table, "column_names", None) or getattr(table, "columns", None)
        if names is None:
            return None
        pairs = [(name, by_name[name]) for name in names]
    return [(str(name).strip(), column) for name, column in pairs]


def _first_part(values: object) -> object:
    return values[0] if isinstance(values, list | tuple) and values else values


def refuse_units(values: object, name: str) -> None:
    """Brian2's arrays pass, since they are always in SI units."""
    first = _first_part(values)
    for sign, unit in (("magnitude", "units"), ("to_value", "unit")):
        if hasattr(type(first), sign):
            raise UserError(
                f"{name} has a unit ({getattr(first, unit, '')}), which would be lost. Give plain numbers in one unit."
            )


def check_aligned(X: object, y: object) -> None:
    if not (hasattr(X, "iloc") and hasattr(X, "index") and hasattr(y, "iloc") and hasattr(y, "index")):
        return
    if not y.index.equals(X.index) and set(y.index) == set(X.index):
        raise UserError("X and y have the same index in different orders. Align them first, as in y.loc[X.index].")


def _type_name(column: object) -> str:
    return str(column.dtype if hasattr(column, "dtype") else getattr(column, "type", "")).lower()


def holds_categories(column: object) -> bool:
    return _type_name(column).startswith(("categor", "enum", "dictionary"))


def as_array(values: object, name: str) -> np.ndarray:
    """Gives an array with NaN or None where it is masked. Lists keep the types of their items."""
    refuse_units(values, name)
    try:
        if np.ma.isMaskedArray(_first_part(values)):
            masked = np.ma.array(values)
            return np.where(np.ma.getmaskarray(masked), np.nan if masked.dtype.kind == "f" else None, masked.data)  # type: ignore[arg-type]
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    except ValueError:
        raise UserError(f"The rows of {name} must all have the same length.") from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" and isinstance(values, list | tuple) else array


def column_cells(column: object, name: str) -> tuple[Cells, str | None]:
    """Gives the cells, and what the container declares the column to be."""
    array = as_array(column, name)
    if array.ndim != 1:
        raise UserError(f"{name} must be one column of values; it has shape {array.shape}.")
    kind, declared = _type_name(column), CATEGORIES if holds_categories(column) else None
    if array.dtype.kind in "biuf":
        return array, declared
    is_text = kind.startswith(("str", "large_str")) or (kind == "object" and all(map(_is_text_or_missing, array)))
    return list(map(typed_cell, array)), declared or (TEXT if is_text else None)


def _is_text_or_missing(value: object) -> bool:
    return isinstance(value, str) or typed_cell(value) == ""


def labels_of(y: object, X: object, rows: int) -> list[Label]:
    check_aligned(X, y)
    labels = as_array(y, "y") if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
    if labels.shape not in ((rows,), (rows, 1)):
        raise UserError(f"X has {rows} rows, so y must be {rows} labels; it has shape {labels.shape}.")
    if labels.dtype.kind in "mM":
        raise UserError("y holds times. A label is a word or a finite number.")
    return labels.ravel().tolist()
