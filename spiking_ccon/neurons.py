"""`NeuronModel`: a neuron of your own, as Brian2 equations. Nothing here imports Brian2."""

import math
import numbers
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from spiking_ccon.errors import UserError

if TYPE_CHECKING:
    import brian2


class Constant(NamedTuple):
    value: float  # in SI units
    dimensions: tuple[float, ...]  # Brian2's exponents of the seven base units
    text: str


def _constant(name: str, value: "float | brian2.Quantity") -> Constant:
    dimensions = tuple(map(float, getattr(getattr(value, "dim", None), "_dims", (0,) * 7)))
    if not (isinstance(value, numbers.Real) or (hasattr(value, "dim") and getattr(value, "shape", None) == ())):
        raise UserError(f"{name} must be one number or Brian2 quantity, not a {type(value).__name__}.")
    if not math.isfinite(float(value)):
        raise UserError(f"{name} must be finite, not {value}.")
    return Constant(float(value), dimensions, str(value))


@dataclass(frozen=True, init=False)
class NeuronModel:
    """Describes your own proposer neuron. It needs noise, such as `xi`.

    Args:
        equations: As in `brian2.NeuronGroup`.
        threshold: The condition for a spike.
        reset: The statements that follow a spike.
        refractory_ms: The time after a spike in which it cannot fire.
        namespace: The constants, by name.
        initial: Each variable's first value, as a quantity or an expression. The others start at zero.
        method: Brian2's name for the method of integration.
        dt_ms: The time step of the whole network.
    """

    equations: str
    threshold: str
    reset: str
    refractory_ms: float
    namespace: tuple[tuple[str, Constant], ...]
    initial: tuple[tuple[str, Constant | str], ...]
    method: str | None
    dt_ms: float

    def __init__(
        self,
        equations: "str | brian2.Equations",
        threshold: str,
        reset: str = "",
        refractory_ms: float = 0,
        *,
        namespace: Mapping[str, object] | None = None,
        initial: Mapping[str, object] | None = None,
        method: str | None = None,
        dt_ms: float = 0.1,
    ) -> None:
        if not isinstance(equations, str) and hasattr(equations, "diff_eq_names"):  # It is a brian2.Equations.
            equations = "\n".join(map(_as_written, equations.values()))
        for name, text in (
            ("equations", equations),
            ("threshold", threshold),
            ("reset", reset),
            ("method", method or ""),
        ):
            if not isinstance(text, str):
                raise UserError(f"{name} must be text, as Brian2 takes it, not {text!r}.")
        for name, value, lowest, highest in (("refractory_ms", refractory_ms, 0, 1000), ("dt_ms", dt_ms, 0.001, 10)):
            if not isinstance(value, numbers.Real) or not lowest <= float(value) <= highest:
                raise UserError(f"{name} must be a plain number of milliseconds from {lowest} to {highest}: {value!r}.")
        first = {
            name: each if isinstance(each, str) else _constant(name, each) for name, each in (initial or {}).items()
        }
        vars(self).update(
            equations=textwrap.dedent(equations).strip(),
            threshold=threshold.strip(),
            reset=textwrap.dedent(reset).strip(),
            refractory_ms=float(refractory_ms),
            namespace=tuple(sorted((name, _constant(name, each)) for name, each in (namespace or {}).items())),
            initial=tuple(first.items()),
            method=method,
            dt_ms=float(dt_ms),
        )

    def __str__(self) -> str:
        lines = [self.equations, f"threshold: {self.threshold}", f"reset: {self.reset}"]
        lines += [f"{name} = {each.text} ({each.value!r} in SI units)" for name, each in self.namespace]
        lines += [f"at first, {name} = {each if isinstance(each, str) else each.text}" for name, each in self.initial]
        timing = f"refractory: {self.refractory_ms:g} ms; step: {self.dt_ms:g} ms; method: {self.method or 'any'}"
        return "\n".join([*lines, timing])


def _as_written(equation: "brian2.equations.equations.SingleEquation") -> str:
    unit = (
        "1"
        if equation.dim.is_dimensionless
        else " * ".join(
            f"{name}**{power:g}"
            for name, power in zip(
                ("metre", "kilogram", "second", "amp", "kelvin", "mole", "candle"), equation.dim._dims, strict=True
            )
            if power
        )
    )
    left = f"d{equation.varname}/dt" if equation.type == "differential equation" else equation.varname
    right = "" if equation.expr is None else f" = {equation.expr.code}"
    flags = f" ({', '.join(equation.flags)})" if equation.flags else ""
    return f"{left}{right} : {unit if equation.var_type == 'float' else equation.var_type}{flags}"


class ShownNeuron(str):
    """A `NeuronModel` as a saved file has it: text to show, which is never compiled."""


BUILT_IN = {
    "lif": NeuronModel(
        """
        # A leaky membrane, held just below its threshold, that noise carries across.
        dv/dt = (-51.2*mV - v)/(20*ms) + 2*mV*sqrt(2/(20*ms))*xi : volt (unless refractory)
        """,
        threshold="v > -50*mV",
        reset="v = -60*mV",
        refractory_ms=2,
        initial={"v": "-60*mV + 8*mV*rand()"},
        method="euler",
    ),
    "adex": NeuronModel(
        """
        # Adaptive exponential integrate-and-fire, with the constants of a regular-spiking cell.
        dv/dt = (leak + upswing - w + 900*pA)/(281*pF) + 2*mV*sqrt(2/(9.4*ms))*xi : volt (unless refractory)
        dw/dt = (4*nS*(v + 70.6*mV) - w)/(144*ms) : amp  # adaptation
        leak = 30*nS*(-70.6*mV - v) : amp
        upswing = 30*nS*2*mV*exp((v + 50.4*mV)/(2*mV)) : amp
        """,
        threshold="v > -40.4*mV",
        reset="v = -70.6*mV\nw += 80.5*pA",
        refractory_ms=2,
        initial={"v": "-70.6*mV + 15*mV*rand()", "w": "300*pA"},
        method="euler",
    ),
    "bursting": NeuronModel(
        """
        # Izhikevich's chattering cell: the reset lies so high that spikes come in bursts, until u has built up.
        dv/dt = ((0.04*v/mV + 5)*v + 140*mV - u + 5*mV)/ms + 1*mV/sqrt(ms)*xi : volt
        du/dt = 0.02*(0.2*v - u)/ms : volt  # recovery
        """,
        threshold="v > 30*mV",
        reset="v = -50*mV\nu += 2*mV",
        initial={"v": "-70*mV + 10*mV*rand()", "u": "-12*mV + 6*mV*rand()"},
        method="euler",
    ),
}
