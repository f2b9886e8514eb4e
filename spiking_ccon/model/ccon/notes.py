"""What a model keeps beside its weights: how its tables were read, and how far it got."""

from typing import TypedDict

from spiking_ccon.aliases import Label
from spiking_ccon.config import Setting
from spiking_ccon.tables.options import Choices


class LearnedTable(TypedDict):
    rows: int
    interrupted: bool
    digest: str  # It is of all those rows.
    head: str  # It is the digest of the first few.


class Unfinished(TypedDict, total=False):
    rows: int
    fingerprint: str  # Only format 1 has it.


class Notes(TypedDict, total=False):
    engine: str
    columns: list[str]
    label_column: str
    left_out: list[str]
    marks: dict[str, str]
    choices: Choices
    tables: list[LearnedTable]
    unfinished: Unfinished | None


class Description(TypedDict):
    """The JSON in a model's file."""

    format_version: int
    circuit: str
    parameters: dict[str, Setting]
    seed: int
    inputs: list[tuple[str, str | None]]
    classes: list[Label]
    ranges: dict[str, tuple[float, float]]
    screen: list[int]
    memory: str | None  # The digest of its memory file.
    notes: Notes
