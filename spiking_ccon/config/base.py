"""What a parameter is, and how a circuit's are checked and changed."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self, TypeVar

from spiking_ccon.errors import UserError, unknown
from spiking_ccon.neurons import NeuronModel, ShownNeuron

Setting = bool | int | float | str
Condition = tuple[str, tuple[str, ...]]  # A parameter, and the values of it under which another has an effect.
Value = TypeVar("Value")


def parameter(
    default: Value, meaning: str, *allowed: float | str, constraint: bool = False, only: Condition | None = None
) -> Value:
    """`allowed` is (lowest, highest) for a number and the choices for a word. A `constraint` exists only in spikes."""
    metadata = {"meaning": meaning, "allowed": allowed, "constraint": constraint, "only": only}
    return dataclasses.field(default=default, metadata=metadata)


def constraint(default: Value, meaning: str, *allowed: float | str, only: Condition | None = None) -> Value:
    return parameter(default, meaning, *allowed, constraint=True, only=only)


def fixed(value: Value) -> Value:
    """Takes an inherited parameter away from a circuit that has no use for it."""
    return dataclasses.field(default=value, init=False)


@dataclass(frozen=True)
class Circuit:
    job: ClassVar[str]

    name: str = ""

    def __post_init__(self) -> None:
        for key, field in self.parameters().items():
            object.__setattr__(self, key, checked(field, getattr(self, key)))

    @classmethod
    @functools.cache
    def parameters(cls) -> dict[str, dataclasses.Field]:
        return {field.name: field for field in dataclasses.fields(cls) if field.metadata}

    @classmethod
    def family(cls) -> list[type[Self]]:
        """Lists this class and all that derive from it."""
        return [cls, *(each for kind in cls.__subclasses__() for each in kind.family())]

    def applies(self, key: str) -> bool:
        only = self.parameters()[key].metadata["only"]
        return only is None or getattr(self, only[0]) in only[1]

    def settings(self) -> dict[str, Setting]:
        """Gives the parameters that have an effect, as plain data. A `NeuronModel` becomes its text."""
        found = {key: getattr(self, key) for key in self.parameters() if self.applies(key)}
        return {key: each if isinstance(each, Setting) else str(each) for key, each in found.items()}

    @property
    def has_own_neuron(self) -> bool:
        return any(isinstance(each, NeuronModel | ShownNeuron) for each in vars(self).values())

    def constraints(self) -> tuple[str, ...]:
        """Lists the constraints that are switched on."""
        return tuple(
            key
            for key, field in self.parameters().items()
            if field.metadata["constraint"] and getattr(self, key) != field.default and self.applies(key)
        )

    def changed(self, changes: Mapping[str, object]) -> Self:
        """Makes a copy with `changes`, whose values may be text as typed on a command line."""
        for key in changes.keys() - self.parameters().keys():
            if jobs := [kind.job for kind in Circuit.family() if hasattr(kind, "job") and key in kind.parameters()]:
                raise UserError(f"{key} is a parameter of `{jobs[0]}` circuits, not of `{self.job}` ones.")
            raise unknown("parameter", key, self.parameters(), likeness=0.75)
        circuit = dataclasses.replace(self, **changes)  # type: ignore[arg-type]
        for key in changes:
            if not circuit.applies(key) and getattr(circuit, key) != getattr(self, key):
                switch, values = self.parameters()[key].metadata["only"]
                raise UserError(f"{key} has no effect unless {switch} is {' or '.join(values)}.")
        return circuit


def checked(field: dataclasses.Field, value: object) -> Setting | NeuronModel | ShownNeuron:
    kind: type = type(field.default)
    allowed = field.metadata["allowed"]
    if kind is bool:
        if str(value).lower() not in ("true", "false"):
            raise UserError(f"{field.name} must be true or false, not {value!r}.")
        return str(value).lower() == "true"
    if field.name == "proposer_model" and isinstance(value, NeuronModel | ShownNeuron):
        return value
    if kind is str:
        if str(value).lower() not in allowed:
            raise unknown(field.name, value, allowed)
        return str(value).lower()
    try:
        number = float(value) if isinstance(value, str | numbers.Real) and not isinstance(value, bool) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if math.isnan(number) or (kind is int and number % 1):
        raise UserError(f"{field.name} must be a {'whole ' if kind is int else ''}number, not {value!r}.")
    if not allowed[0] <= number <= allowed[1]:
        raise UserError(f"{field.name}={value} is out of range: it must be from {allowed[0]:g} to {allowed[1]:g}.")
    return kind(number)
