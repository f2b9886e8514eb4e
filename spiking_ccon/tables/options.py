"""How to read a table: what the user says, and what a model remembers of earlier tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TypedDict, cast

from spiking_ccon.aliases import Label
from spiking_ccon.errors import unknown
from spiking_ccon.tables import cells


class Choices(TypedDict, total=False):
    """A model keeps these choices as they were given, and the others column by column."""

    label_case: str
    header: bool
    separator: str
    encoding: str
    window: list[float]
    bins: int


@dataclass(frozen=True)
class Reading:
    """It says how to read a table. What is left at its default is worked out from the table."""

    target: str | None = None  # the label column: the last one by default
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()  # columns that look like an index, an id or a date
    label_case: str | None = None  # "merge" or "keep", for labels and categories with two spellings
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, choices in (("label_case", ("merge", "keep")), ("decimal", (cells.POINT, cells.COMMA))):
            if getattr(self, name) not in (None, *choices):
                raise unknown(name, getattr(self, name), choices)
        for name in ("drop", "keep"):
            names = getattr(self, name)
            object.__setattr__(self, name, [names] if isinstance(names, str) else [str(each) for each in names])

    @classmethod
    def taken_from(cls, options: dict[str, object]) -> "Reading":
        """Removes from `options` the keywords that say how to read."""
        return cls(**{each.name: options.pop(each.name) for each in fields(cls) if each.name in options})  # type: ignore[arg-type]

    def as_options(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value or value is False}

    def lasting(self) -> Choices:
        return cast(
            Choices, {name: each for name, each in self.as_options().items() if name in Choices.__annotations__}
        )


@dataclass(frozen=True)
class Known:
    """It holds what a model has learned from earlier tables, so that this one is read the same way."""

    is_text: Mapping[str, bool | None] = field(default_factory=dict)  # by input column; None until it has a value
    classes: Sequence[Label] = ()
    label_column: str | None = None
    left_out: Sequence[str] = ()
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    marks: Mapping[str, str] = field(default_factory=dict)  # the decimal mark, by column
    choices: Choices = field(default_factory=Choices)
