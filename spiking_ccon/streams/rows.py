"""Rows on their way to a model, and a stream of them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from spiking_ccon.aliases import Label
from spiking_ccon.errors import UserError, unknown

MAX_CLASSES = 500


@dataclass(slots=True)
class Rows:
    """NaN is a missing value. A text column holds indices into its entry in `categories`."""

    columns: tuple[str, ...]
    values: np.ndarray
    labels: Sequence[Label]  # None where a row has no label
    categories: dict[str, list[str]] = field(default_factory=dict)
    absent: float = math.nan  # the value of an input whose column is not there

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.columns, self.values[rows], self.labels[rows], self.categories, self.absent)


@dataclass
class Stream:
    """It is a checked source, which can be read more than once."""

    name: str
    columns: tuple[str, ...]
    label_column: str
    length: int
    chunks: Callable[[], Iterator[Rows]]
    notices: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    labelled: int = 0
    missing_values: int = 0
    # Only for choosing a network large enough, so that it is compiled once.
    classes: list[Label] = field(default_factory=list)
    input_count: int = 0
    marks: dict[str, str] = field(default_factory=dict)  # the decimal mark of each column that showed one
    absent_is_zero: bool = False
    check_labels_repeat: Callable[[], None] = lambda: None

    def require(self, columns: Iterable[str]) -> None:
        for column in columns:
            if column not in self.columns and not self.absent_is_zero:
                hint = str(unknown("column", column, [*self.left_out, *self.columns])).rpartition(f"{column!r}. ")[2]
                raise UserError(
                    f"{self.name} lacks the model's column {column!r}; if its values are missing, add it empty. "
                    + hint.replace("Choose from", "It has")
                )
