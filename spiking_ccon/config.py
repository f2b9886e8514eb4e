"""The parameters of each kind of circuit, with their bounds and meanings."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from spiking_ccon.errors import UserError, unknown
from spiking_ccon.neurons import BUILT_IN, NeuronModel, ShownNeuron


def parameter(default: Any, meaning: str, *allowed: Any, constraint: bool = False, only: Any = None) -> Any:
    """`allowed` is (lowest, highest) for a number and the choices for a word.

    A `constraint` exists only in spikes. `only` is (key, values), or several such: when this parameter has any effect.
    """
    metadata = {"meaning": meaning, "allowed": allowed, "constraint": constraint, "only": only}
    return dataclasses.field(default=default, metadata=metadata)


def constraint(default: Any, meaning: str, *allowed: Any, only: Any = None) -> Any:
    return parameter(default, meaning, *allowed, constraint=True, only=only)


_DRAWN = ("proposer_model", ("gamma", "integrator"))


@dataclass(frozen=True)
class Circuit:
    """What every circuit has: pools of proposers and evaluators, and the constraints on them."""

    job: ClassVar[str]

    name: str = ""
    proposers: int = parameter(16, "Proposer neurons per circuit (sampler: pairs per direction).", 1, 4096)
    rate_hz: float = parameter(20.0, "A proposer's firing rate, dead time aside.", 0.01, 10_000, only=_DRAWN)
    shape: float = parameter(8.0, "Gamma shape of a proposer's intervals; 1 is Poisson.", 0.1, 1000, only=_DRAWN)
    dt_ms: float = parameter(0.0, "Time step; 0 picks one. Spike times are precise at any step.", 0, 1000)
    noise: str = parameter(
        "exponential",
        "The evaluator's noise. Exponential gives Metropolis's rule, logistic Barker's; Gaussian is biased.",
        *("exponential", "logistic", "gaussian"),
    )
    feedback: bool = constraint(True, "False cuts the feedback synapses, so that no chain can move.")
    refractory_ms: float = constraint(0.0, "Shortest interval of any neuron.", 0, 1000)
    delay_ms: float = constraint(0.0, "Delay of the forward and of the feedback synapses.", 0, 1000)
    jitter_ms: float = constraint(0.0, "Standard deviation of the error in each spike time as read.", 0, 1000)
    grid_ms: float = constraint(0.0, "Spike times are read on a grid of this spacing.", 0, 1000)
    forward_release: float = constraint(1.0, "Release probability, proposer to evaluator.", 0.01, 1)
    feedback_release: float = constraint(1.0, "Release probability of the feedback synapses.", 0.01, 1)
    release_sites: int = constraint(1, "Redundant release sites per connection.", 1, 64)
    mismatch: float = constraint(
        0.0,
        "Spread between neurons: of log rate, and of threshold in nats. "
        "In spikes-only, relative, of thresholds and time constants.",
        0,
        2,
    )
    dead_fraction: float = constraint(0.0, "Chance that a proposer or an evaluator never fires.", 0, 0.9)
    proposer_model: Any = constraint(  # noqa: RUF009
        "gamma",
        "Gamma intervals; a count of `shape` Poisson inputs; a noisy membrane; or in Python a NeuronModel.",
        *("gamma", "integrator", *BUILT_IN),
    )
    evaluator_model: str = constraint(
        "threshold", "A lif evaluator is a leaky membrane whose noise is background input.", "threshold", "lif"
    )
    membrane_ms: float = constraint(
        2.0, "Time constant of the evaluator's membrane.", 0.1, 1000, only=("evaluator_model", ("lif",))
    )

    def __post_init__(self) -> None:
        for key, field in self.parameters().items():
            object.__setattr__(self, key, _checked(field, getattr(self, key)))
        if self.proposer_model == "integrator" and self.shape != int(self.shape):
            raise UserError(f"An integrator counts whole inputs, so shape={self.shape:g} must be a whole number.")
        if self.evaluator_model == "lif" and self.noise != "exponential":
            raise UserError("A lif evaluator takes its noise from background input. Leave `noise` unset.")
        if 0 < self.dt_ms < 1e-3:
            raise UserError(f"dt_ms={self.dt_ms:g} is too fine: it must be at least 0.001, or 0 to pick one.")
        if 0 < self.delay_ms < 0.01:
            raise UserError(f"delay_ms={self.delay_ms:g} is too short: it must be at least 0.01, or 0 for none.")

    @classmethod
    @functools.cache
    def parameters(cls) -> dict[str, dataclasses.Field]:
        return {field.name: field for field in dataclasses.fields(cls) if field.metadata}

    def applies(self, key: str) -> bool:
        only = self.parameters()[key].metadata["only"]
        return only is None or all(getattr(self, switch) in values for switch, values in conditions(only))

    def settings(self) -> dict[str, Any]:
        """As plain data. A `NeuronModel` becomes its text."""
        found = {key: getattr(self, key) for key in self.parameters() if self.applies(key)}
        return found | ({"proposer_model": str(self.proposer_model)} if self.has_own_neuron else {})

    @property
    def has_own_neuron(self) -> bool:
        return isinstance(self.proposer_model, NeuronModel | ShownNeuron)

    def constraints(self) -> tuple[str, ...]:
        """The constraints that are switched on."""
        return tuple(
            key
            for key, field in self.parameters().items()
            if field.metadata["constraint"] and getattr(self, key) != field.default and self.applies(key)
        )

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes`, whose values may be text as typed on a command line."""
        for key in changes:
            if key not in self.parameters():
                owners = [kind.job for kind in KINDS.values() if key in kind.parameters()]
                if owners:
                    raise UserError(f"{key} is a parameter of `{owners[0]}` circuits, not of `{self.job}` ones.")
                raise unknown("parameter", key, self.parameters())
        circuit = dataclasses.replace(self, **changes)
        for key in changes:
            if not circuit.applies(key) and getattr(circuit, key) != getattr(self, key):
                only = conditions(self.parameters()[key].metadata["only"])
                switch, values = next(each for each in only if getattr(circuit, each[0]) not in each[1])
                raise UserError(f"{key} has no effect unless {switch} is {' or '.join(values)}.")
        return circuit


def conditions(only: Any) -> list[tuple[str, tuple[str, ...]]]:
    return [] if only is None else [only] if isinstance(only[0], str) else list(only)


def _checked(field: dataclasses.Field, value: Any) -> Any:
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


def _like(key: str, default: Any, only: Any = None) -> Any:
    """A shared parameter with another default."""
    return dataclasses.field(default=default, metadata={**Circuit.parameters()[key].metadata, "only": only})


_GUIDED = ("proposal", ("guided",))
_STEPPING = ("proposal", ("guided", "wave"))
_WAVE = ("proposal", ("wave",))


@dataclass(frozen=True)
class SamplerCircuit(Circuit):
    job: ClassVar[str] = "sample"

    proposers: int = _like("proposers", 1, only=_GUIDED)
    shape: float = _like("shape", 8.0, only=(_STEPPING, _DRAWN))
    proposal: str = parameter(
        "guided",
        "What an interval means: the size of a step, the proposed value itself, or how far a wave of spikes gets.",
        *("guided", "blog", "exponential", "wave"),
    )
    precision: float = parameter(
        10.0, "The blog's tau: intervals are Gamma(x tau, 1/tau).", 0.01, 10_000, only=("proposal", ("blog",))
    )
    hastings: bool = parameter(
        True,
        "False drops the Hastings ratio, which biases the samples.",
        only=("proposal", ("blog", "exponential")),
    )
    step: float = parameter(
        0.0, "The mean step of `track` and `decode`, and in your own network; 0 finds one.", 0, 1e300, only=_STEPPING
    )
    jumps: bool = parameter(True, "Whether pairs of neurons are added to jump between modes.", only=_GUIDED)
    warm_up: float = parameter(1.0, "Scales the length of the warm-up.", 0.1, 100)
    places: int = parameter(48, "The values that the variable can take.", 4, 512, only=_WAVE)
    restart: bool = parameter(True, "Whether a cell starts the chain again when its spike is lost.", only=_WAVE)
    release: float = constraint(1.0, "Release probability of every synapse.", 0.01, 1, only=_WAVE)
    weight_bits: int = constraint(0, "Bits per weight; 0 is full precision.", 0, 24, only=_WAVE)
    weight_mismatch: float = constraint(
        0.0, "Relative spread of the weights, from synapse to synapse.", 0, 2, only=_WAVE
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.proposal == "wave":
            modelled = ("feedback", "mismatch", "dead_fraction", "release", "weight_bits", "weight_mismatch")
            if refused := [key for key in self.constraints() if key not in modelled] + ["noise"] * (
                self.noise != "exponential"
            ):
                raise UserError(
                    f"The spikes-only circuit has no {refused[0]}. Its constraints are: {', '.join(modelled)}."
                )
            if self.rate_hz != 20:
                raise UserError("The spikes-only circuit's rates follow from its time step. Set dt_ms, not rate_hz.")
        if self.proposal != "guided" and self.proposer_model != "gamma":
            raise UserError(f"Only a gamma proposer can set its intervals by the state, as `{self.proposal}` needs.")


@dataclass(frozen=True)
class WeightCircuit(Circuit):
    """A circuit whose chains are weights."""

    evaluators: int = parameter(4, "Evaluator neurons per circuit; they take turns.", 1, 4096)
    weight_bits: int = constraint(0, "Bits per weight; 0 is full precision.", 0, 24)
    weight_range: float = constraint(1.55, "Weights with few bits lie within plus and minus this.", 0.01, 100)
    output_hz: float = parameter(50.0, "An output neuron's rate when it is certain.", 1, 1000)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weight_bits == 1:
            raise UserError("weight_bits must be at least 2, or 0 for full precision.")
        if self.output_hz * self.dt_ms > 1000:
            raise UserError(
                f"A neuron fires once per step at most, so dt_ms={self.dt_ms:g} needs an output_hz of at most "
                f"{1000 / self.dt_ms:g}."
            )
        if self.output_hz * self.refractory_ms > 1000:
            raise UserError(
                f"With refractory_ms={self.refractory_ms:g}, output_hz can be at most {1000 / self.refractory_ms:g}."
            )

    @property
    def weight_level(self) -> float:
        """The spacing of weights with few bits, which are symmetric about zero."""
        return self.weight_range / (2 ** (self.weight_bits - 1) - 1) if self.weight_bits else 0.0

    def on_levels(self, weights: Any) -> Any:
        """An array of weights, as the nearest that can be held."""
        level = self.weight_level
        return level * (weights.clip(-self.weight_range, self.weight_range) / level).round() if level else weights


_TRACKING = ("rule", ("tracking",))
_PAPER = ("rule", ("paper",))


@dataclass(frozen=True)
class CconCircuit(WeightCircuit):
    job: ClassVar[str] = "learn"

    rule: str = parameter("tracking", "The learning rule: ours, or the CCON paper's.", "tracking", "paper")
    hidden: int = parameter(16, "Hidden units per circuit.", 1, 512)
    squares: bool = parameter(
        True, "Whether each input's square also reaches the output, for round boundaries.", only=_TRACKING
    )
    slots: int = parameter(32, "Rows in the likelihood: the new row and replayed ones.", 1, 512, only=_TRACKING)
    class_slots: int = parameter(
        4, "Slots that replay each class in turn, however rare or old it is.", 0, 511, only=_TRACKING
    )
    memory: int = parameter(2048, "How far back replay reaches in a steady stream, in rows.", 16, 65536, only=_TRACKING)
    sweeps: float = parameter(1.0, "Proposals per weight and row.", 0.01, 100, only=_TRACKING)
    evidence: float = parameter(
        4500.0, "The power to which the slots' mean likelihood is raised.", 0.01, 1e6, only=_TRACKING
    )
    width: float = parameter(0.022, "The prior's standard deviation late in a stream.", 1e-4, 10, only=_TRACKING)
    shrink: float = parameter(
        0.005, "How far the prior's centre is drawn to zero, at 300 rows.", 0, 0.01, only=_TRACKING
    )
    averaging: float = parameter(
        0.06, "Rate of the running mean of the weights that predicts, at 300 rows.", 1e-4, 10, only=_TRACKING
    )
    calibration: float = parameter(0.02, "Learning rate of the readout's temperature.", 0, 1, only=_TRACKING)
    forgetting: float = parameter(0.09, "How fast a rise in errors shortens the memory.", 0, 1, only=_TRACKING)
    rows_per_class: int = parameter(7, "The latest rows of each class that are kept.", 1, 64, only=_PAPER)
    shortest_chain: int = parameter(5, "Sweeps per row at a fitness of 1.", 2, 200, only=_PAPER)
    longest_chain: int = parameter(50, "Sweeps per row at a fitness of 0.", 2, 200, only=_PAPER)
    bandwidth_floor: float = parameter(
        0.2, "Our repair: the prior's least bandwidth. 0 is as printed.", 0, 10, only=_PAPER
    )
    step_cap: float = parameter(
        0.0, "The largest standard deviation of a step; 0 is none, as printed.", 0, 100, only=_PAPER
    )
    inhibition: bool = constraint(True, "False cuts the inhibitory synapses between the circuits.")
    inhibitory_release: float = constraint(1.0, "Release probability of the inhibitory synapses.", 0.01, 1)
    population: int = constraint(
        0, "Spiking neurons per unit of the net that predicts; 0 uses rate units.", 0, 1024, only=_TRACKING
    )
    presentation_ms: float = parameter(200.0, "How long those populations see a row.", 1, 10_000, only=_TRACKING)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rule == "tracking" and self.class_slots >= self.slots:
            raise UserError(f"class_slots={self.class_slots} must be below slots={self.slots}: the new row needs one.")
        if self.shortest_chain > self.longest_chain:
            raise UserError(f"shortest_chain={self.shortest_chain} is above longest_chain={self.longest_chain}.")
        if self.rule == "paper" and self.weight_bits:
            raise UserError("The paper's rule draws each start from a smooth prior, so weight_bits must stay 0.")
        if self.population and self.inhibitory_release < 1:
            raise UserError("inhibitory_release acts on the rate units' inhibition, so population must stay 0.")


@dataclass(frozen=True)
class ColumnsCircuit(WeightCircuit):
    job: ClassVar[str] = "columns"

    sweeps: int = parameter(300, "Proposals per weight, over the whole training.", 10, 100_000)
    threshold: str = parameter("own", "Each column has its own firing threshold, or all share one.", "own", "shared")


KINDS: dict[str, Any] = {kind.job: kind for kind in (CconCircuit, SamplerCircuit, ColumnsCircuit)}
