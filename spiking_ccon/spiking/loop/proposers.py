"""Proposer neurons: each interval between two spikes is a proposal.

Every model has `due`, the precise time of its spike, and `interval`, which ends there. Neither is rounded to the
time step. `deadline` is the end of the present step, and `key` names a neuron's random numbers.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from spiking_ccon.config import PoolCircuit
from spiking_ccon.model import random
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.shorthand import every_step, link, on_event
from spiking_ccon.spiking.standalone.blueprint import Values

if TYPE_CHECKING:
    import brian2

    from spiking_ccon.spiking.loop.assembly import Assembly

# A neuron fires once per step at most, so it can work off a burst only if it is idle in some steps.
BUSIEST = 0.8

SETTINGS = """
mean_interval : second (shared)  # of the random part of an interval
gamma_shape : 1 (shared)
dead_time : second (shared)      # the refractory period, or the wait for feedback if that is longer
"""


@dataclass(frozen=True)
class Proposer:
    """Draws each interval from a Gamma distribution. The other models start from this one."""

    equations: ClassVar[str] = """
        key : 1
        spikes : 1         # fired so far
        slowness : 1       # mismatch: scales this neuron's intervals
        due : second       # the next spike
        interval : second  # from the last spike to that one
        spike_time = due + lag : second
        """
    threshold: ClassVar[str] = "due < deadline"
    reset: ClassVar[str] = """
        spikes += 1
        interval = dead_time + slowness*mean_interval*gamma(subkey(key, spikes), gamma_shape)/gamma_shape
        due += interval
        """
    next_event: ClassVar[str] = "due"  # while this is infinite, the neuron is silent
    waits: ClassVar[bool] = True  # for its feedback, before it starts the next interval
    follows_state: ClassVar[bool] = False

    def mean_interval(self, circuit: PoolCircuit) -> float:
        return 1 / circuit.rate_hz

    def longest_step(self, circuit: PoolCircuit) -> float:
        """The longest step that the model can be simulated with at all."""
        return np.inf

    def events_per_spike(self, circuit: PoolCircuit) -> float:
        return 1

    def add_to(self, assembly: "Assembly", circuits: int, size: int, delayed: bool) -> None:
        """With `delayed` synapses, the reset waits until the feedback has had time to come back."""
        model, threshold, reset, events = self.equations, self.threshold, self.reset, self.events()
        if delayed:
            model += "waiting : 1        # steps until the last proposal is settled\n"
            events = {name: f"{condition} and waiting == 0" for name, condition in events.items()}
            threshold, reset = f"{threshold} and waiting == 0", "waiting = 1 + 2*delay_steps"
            events["settled"] = "waiting == 1 and deadline > 0*second"
        group = assembly.population(
            "proposer", "proposers", circuits, size, model, threshold=threshold, reset=reset, events=events
        )
        assembly.keep("proposers", None, size)
        link(group, assembly["chains"], "deadline lag", index="circuit")
        if delayed:
            on_event(group, "settled", self.reset, timing.REDRAW)
            every_step(group, "waiting = larger(waiting - int(deadline > 0*second), 0)", timing.after(timing.REDRAW, 2))
        self.complete(assembly, group)

    def events(self) -> dict[str, str]:
        return {}

    def complete(self, assembly: "Assembly", group: "brian2.NeuronGroup") -> None:
        """Adds what the model needs beyond its equations, threshold and reset."""

    def catch_up(self) -> str:
        """Code for the start of a frame: a spike that is overdue comes now, not in the past."""
        return "due = choose(deadline > 0*second and due < deadline - step_time, deadline - step_time, due)"

    def values(self) -> Values:
        return {}

    def first_state(self, keys: np.ndarray, circuit: PoolCircuit, dead_time: float) -> dict[str, np.ndarray]:
        """What does not start at zero."""
        slowness = np.exp(circuit.mismatch * random.normal(keys, -4))
        drawn = random.gamma(random.subkey(keys, 0), circuit.shape) / circuit.shape
        interval = dead_time + slowness * self.mean_interval(circuit) * drawn
        return {"key": keys, "slowness": slowness, "interval": interval, "due": interval * random.uniform(keys, -6)}


@dataclass(frozen=True)
class GammaAhead(Proposer):
    """The same neuron for many lone proposers: all draw their next interval in every step, which is vector code."""

    stages: int  # the Gamma shape, a whole number

    equations: ClassVar[str] = Proposer.equations + "drawn : second     # the interval after the next spike\n        "
    reset: ClassVar[str] = """
        spikes += 1
        interval = dead_time + slowness*drawn
        due += interval
        """

    def complete(self, assembly: "Assembly", group: "brian2.NeuronGroup") -> None:
        ahead = f"drawn = mean_interval*erlang(subkey(key, spikes + 1), {self.stages})/{self.stages}"
        every_step(group, ahead, timing.INPUT)


@dataclass(frozen=True)
class Integrator(Proposer):
    """Counts Poisson inputs up to its threshold. The time to `gamma_shape` of them is Gamma."""

    equations: ClassVar[str] = """
        key : 1
        spikes : 1
        slowness : 1
        v : 1                # inputs since the last spike
        inputs : 1           # inputs so far
        next_input : second
        due : second         # the last input, and so the spike once v reaches the threshold
        interval : second    # from the last spike to that input
        spike_time = due + lag : second
        """
    threshold: ClassVar[str] = "v >= gamma_shape"
    reset: ClassVar[str] = """
        spikes += 1
        v = 0
        interval = 0*second
        next_input += dead_time
        """
    on_input: ClassVar[str] = """
        v += 1
        inputs += 1
        interval += next_input - due
        due = next_input
        next_input += slowness*mean_interval/gamma_shape*exponential(key, inputs)
        """
    next_event: ClassVar[str] = "next_input"

    def events_per_spike(self, circuit: PoolCircuit) -> float:
        return circuit.shape

    def events(self) -> dict[str, str]:
        return {"input": "next_input < deadline"}

    def complete(self, assembly: "Assembly", group: "brian2.NeuronGroup") -> None:
        on_event(group, "input", self.on_input, timing.INPUT)

    def catch_up(self) -> str:
        return """
            now = deadline - step_time
            late = choose(deadline > 0*second and next_input < now, now - next_input, 0*second)
            next_input += late
            due += late
            """

    def first_state(self, keys: np.ndarray, circuit: PoolCircuit, dead_time: float) -> dict[str, np.ndarray]:
        state = super().first_state(keys, circuit, dead_time)
        return {"key": keys, "slowness": state["slowness"], "next_input": state["due"]}


@dataclass(frozen=True)
class Blog(Proposer):
    """The interval is the proposed value: Gamma around the chain's state `x0`. One mean interval stands for 1."""

    reset: ClassVar[str] = """
        spikes += 1
        interval = dead_time + slowness*mean_interval*gamma(subkey(key, spikes), x0*precision)/precision
        due += interval
        """
    follows_state: ClassVar[bool] = True

    def complete(self, assembly: "Assembly", group: "brian2.NeuronGroup") -> None:
        link(group, assembly["chains"], "x0", index="circuit")


@dataclass(frozen=True)
class Poisson(Blog):
    """The same with exponential intervals, whose mean is the state."""

    reset: ClassVar[str] = """
        spikes += 1
        interval = dead_time + slowness*mean_interval*x0*exponential(key, spikes)
        due += interval
        """


@dataclass(frozen=True)
class Replay(Proposer):
    """Plays a recorded train. The key sets where in it each neuron starts."""

    room: int  # for its intervals
    intervals: np.ndarray = field(repr=False, compare=False)

    equations: ClassVar[str] = Proposer.equations + "place : integer    # in the recorded train\n        "
    reset: ClassVar[str] = """
        spikes += 1
        interval = dead_time + slowness*recorded_interval
        due += interval
        """

    def mean_interval(self, circuit: PoolCircuit) -> float:
        return float(self.intervals.mean())

    def complete(self, assembly: "Assembly", group: "brian2.NeuronGroup") -> None:
        recording = assembly.group("recording", self.room, "interval : second\nlength : 1 (shared)")
        link(group, recording, {"recorded_interval": "interval"}, index="place")
        link(group, recording, "length")
        every_step(group, "place = int((key % length + spikes) % length)", timing.INPUT)

    def values(self) -> Values:
        return {"recording.interval": self.intervals, "recording.length": len(self.intervals)}
