"""Evaluator neurons: a spike is the acceptance of a proposal. `duty` names the one that decides in this step."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from spiking_ccon.config import PoolCircuit
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.shorthand import every_step, link, summing

if TYPE_CHECKING:
    import brian2

    from spiking_ccon.spiking.loop.assembly import Assembly

THRESHOLD_NATS = 20  # of a membrane: background input alone all but never gets there

SETTINGS = """
refractory_time : second (shared)
leak : 1 (shared)                # share of a membrane's potential that is left after one step
settling_time : second (shared)  # that a membrane needs between two proposals
"""

# Drawn once per proposal. With exponential noise, P(log_ratio + noise > 0) = min(1, ratio).
_NOISE = {
    "exponential": "exponential(key, proposals)",
    "logistic": "log(1/uniform(key, proposals) - 1)",
    "gaussian": "1.702*normal(key, proposals)",  # the spread that is closest to the logistic's
}


@dataclass(frozen=True)
class Evaluator:
    """Fires if the log ratio plus the noise is above its threshold."""

    noise: str
    refractory: bool

    equations: ClassVar[str] = """
        spikes : 1
        bias : 1  # mismatch: this neuron's threshold, in nats
        spike_time = proposed_at + lag + delay_steps*step_time : second
        """
    # A product, since `and` would branch. It is false for a NaN ratio.
    threshold: ClassVar[str] = "int(duty == i)*int(log_ratio + noise > bias) > 0"
    reset: ClassVar[str] = """
        spikes += 1
        """
    inputs: ClassVar[str] = "duty log_ratio noise proposed_at lag"

    def longest_step(self, circuit: PoolCircuit) -> float:
        return np.inf

    def settling_time(self, circuit: PoolCircuit) -> float:
        return 0

    def ready(self) -> str:
        """A condition, on the forward synapse, for taking a proposal."""
        return ""

    def on_proposal(self) -> str:
        """Code for the chain."""
        return f"noise = {_NOISE[self.noise]}"

    def add_to(self, assembly: "Assembly", circuits: int, size: int) -> "brian2.NeuronGroup":
        model, threshold, reset = self.equations, self.threshold, self.reset
        if self.refractory:
            model += "free_at : second  # the end of the refractory period\n"
            threshold += " and spike_time >= free_at"
            reset += "free_at = spike_time + refractory_time\n"
        group = assembly.population(
            "evaluator", "evaluators", circuits, size, model, timing.EVALUATE, threshold=threshold, reset=reset
        )
        assembly.keep("evaluators", None, size)
        link(group, assembly["chains"], self.inputs, index="circuit")
        return group

    def first_state(self, keys: np.ndarray) -> dict[str, np.ndarray]:
        return {}


@dataclass(frozen=True)
class LeakyEvaluator(Evaluator):
    """A leaky membrane under shot noise: one input per time constant, with exponential amplitudes of mean 1.

    Its potential is then exactly exponential, which is the noise that Metropolis's rule needs.
    """

    equations: ClassVar[str] = """
        key : 1
        spikes : 1
        bias : 1   # mismatch: added to this neuron's threshold
        v : 1      # membrane potential, in nats
        pulse : 1  # the part of v that is the proposal's pulse, which lasts one step
        spike_time = lag + int(duty == i)*(proposed_at + delay_steps*step_time)
                     + int(duty != i)*(deadline - dt) : second
        """
    each_step: ClassVar[str] = f"""
        # What is left of one step's inputs: nothing with the chance `leak`, and else exponential. Exact at any step.
        shots = larger(exponential(key, ticks) + log(1 - leak), 0)
        background = choose(awake > 0, leak*(v - pulse) + shots, v - pulse)
        pulse = choose(duty == i and log_ratio > -inf, {THRESHOLD_NATS} + clip(log_ratio, -40, 20), 0)
        v = background + pulse
        """
    threshold: ClassVar[str] = f"v > {THRESHOLD_NATS} + bias"
    reset: ClassVar[str] = """
        spikes += 1
        v = 0
        pulse = 0
        """
    inputs: ClassVar[str] = "duty log_ratio proposed_at lag ticks awake deadline"

    def longest_step(self, circuit: PoolCircuit) -> float:
        return circuit.membrane_ms / 1000 / 4

    def settling_time(self, circuit: PoolCircuit) -> float:
        """A spike resets the noise, and a rejection shows it to have been small. Both must have faded."""
        return 5 * circuit.membrane_ms / 1000

    def ready(self) -> str:
        return "due_pre >= tested_at_post + settling_time_post"

    def on_proposal(self) -> str:
        return "tested_at = choose(arrived, proposed_at, tested_at)"

    def add_to(self, assembly: "Assembly", circuits: int, size: int) -> "brian2.NeuronGroup":
        group = super().add_to(assembly, circuits, size)
        every_step(group, self.each_step, timing.PULSE)
        # Only for the record of the proposal.
        noise = {"noise": "(v_pre - pulse_pre)*int(duty_post == i)"}
        readout = summing(assembly, "membrane", group, assembly["chains"], noise, timing.after(timing.PULSE))
        readout.connect(i=np.arange(circuits * size), j=np.arange(circuits * size) // size)
        assembly.regular.local.add("membrane")
        return group

    def first_state(self, keys: np.ndarray) -> dict[str, np.ndarray]:
        return {"key": keys}
