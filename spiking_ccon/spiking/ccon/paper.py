"""The paper's prior and pace, in Brian2 equations. `reference/kde.py` is the twin without spikes.

Each weight keeps the last row's chain. Kernel units, one per sample, sum its density at the weight under test.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from spiking_ccon.model.ccon import constants
from spiking_ccon.model.ccon.state import State
from spiking_ccon.spiking.ccon.tracking import TrackingEquations
from spiking_ccon.spiking.loop import curves, timing
from spiking_ccon.spiking.loop.shorthand import every_step, label, link, summing
from spiking_ccon.spiking.standalone.blueprint import Arrays

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.assembly import Assembly

SETTINGS = """
start_key : 1 (shared)
step_cap : 1 (shared)
bandwidth_floor : 1 (shared)
shortest_chain : 1 (shared)
longest_chain : 1 (shared)
"""

_WEIGHT = """
bandwidth : 1
spread : 1          # summed squared deviations of this row's chain
start_at : integer
writing : 1         # the place in the chain of the sweep that just ended, or -1
closing : 1
"""

_CHAIN = """
chain_length : 1
step_sd : 1
current : 1         # the weight under test
sharpness : 1       # of its kernels
density : 1
trial_density : 1
"""

_ABSORB = """
done = larger(sweeps_done, 1)
spread = choose(awake > 0, int(done > 1)*spread + (weight - chain_mean)**2*(done - 1)/done, spread)
rule_of_thumb = (4/(3*done))**0.2*sqrt(spread/larger(done - 1, 1))
bandwidth = choose(last, larger(rule_of_thumb, bandwidth_floor), bandwidth)
writing = choose(awake > 0, done - 1, -1)
closing = int(last)
"""

# The fitness is exp(-loss). It sets the step and the length of the chain.
_PACE = """
starting = opening*awake > 0
step_sd = choose(starting, smaller(loss, step_cap), step_sd)
sweeps_left = choose(starting, larger(floor(longest_chain*(1 - exp(-loss)) + 0.5), shortest_chain), sweeps_left)
"""


@dataclass(frozen=True)
class PaperEquations(TrackingEquations):
    chain_length: int

    guided: ClassVar[bool] = False
    fewest_circuits: ClassVar[int] = 1
    inhibited: ClassVar[str] = "predicting"  # learning has no inhibition
    fewest_inputs: ClassVar[int] = 8
    planes: ClassVar[tuple[str, ...]] = (*TrackingEquations.planes, "bandwidth")
    weight: ClassVar[str] = _WEIGHT
    chain: ClassVar[str] = _CHAIN
    step_size: ClassVar[str] = f"{constants.MEAN_STEP_PER_SD!r}*step_sd"
    aim: ClassVar[str] = "current = weight\nsharpness = -0.5/(bandwidth*bandwidth + 1e-300)"
    prior_ratio: ClassVar[str] = "log(trial_density) - log(density)"
    absorb: ClassVar[str] = _ABSORB
    average: ClassVar[str] = "weight"

    def evidence(self, replay_slots: int) -> str:
        """Equation 6 is a softmax of the log outputs."""
        return curves.softplus("surprise", "-drive") + "evidence = choose(predicting, -surprise, drive)"

    def add_prior(self, assembly: "Assembly") -> None:
        _add_kernels(assembly, self.chain_length)

    def chain_values(self, state: State) -> Arrays:
        return {"samples.value": state.chain, "chains.chain_length": state.chain_length}


def _add_kernels(assembly: "Assembly", length: int) -> None:
    frame, chains, weights = assembly["frame_clock"], assembly["chains"], assembly["weights"]
    link(chains, weights, "bandwidth", index="cursor")
    samples = assembly.group("samples", len(weights) * length, "value : 1\nfresh : 1\nof_weight : integer", clock=frame)
    samples.of_weight = f"i // {length}"
    link(samples, weights, "weight writing closing", index="of_weight")
    keep = (
        f"fresh = choose(i - of_weight*{length} == writing, weight, fresh)\nvalue = choose(closing > 0, fresh, value)"
    )
    every_step(samples, keep, timing.after(timing.ABSORB, 1))
    ended = "chain_length = choose(awake > 0 and sweeps_left == 1, sweeps_done, chain_length)"
    every_step(chains, ended, timing.after(timing.ABSORB, 1), frame)

    # Each chain starts from one sample of the last.
    link(weights, chains, "chain_length", index="circuit")
    link(weights, assembly["context"], "learned")
    link(weights, samples, {"start": "value"}, index="start_at")
    drawn = "floor(uniform(subkey(subkey(start_key, learned), circuit), -1)*chain_length)"
    every_step(weights, f"start_at = int(i*{length} + {drawn})", timing.after(timing.WAKE, 1), frame)
    every_step(weights, "weight = choose(opening*awake > 0, start, weight)", timing.after(timing.WAKE, 2), frame)
    every_step(chains, _PACE, timing.after(timing.JUDGE, 1), frame)

    kernels = assembly.group("kernels", len(chains) * length, "sample_at : integer\nat_current : 1\nat_trial : 1")
    circuit, sample = np.divmod(np.arange(len(kernels)), length)
    label(kernels, "circuit", circuit)
    label(kernels, "sample", sample)
    link(kernels, chains, "cursor chain_length sharpness current trial", index="circuit")
    link(kernels, samples, "value", index="sample_at")
    every_step(kernels, f"sample_at = cursor*{length} + sample", timing.TRY)
    kernel = "int(sample < chain_length)*exp_of(larger(sharpness*(value - {})**2, -700))"
    every_step(
        kernels,
        f"at_current = {kernel.format('current')}\nat_trial = {kernel.format('trial')}",
        timing.after(timing.TRY, 1),
    )
    sums = {"density": "at_current_pre", "trial_density": "at_trial_pre"}
    summing(assembly, "estimate", kernels, chains, sums, timing.after(timing.TRY, 2)).connect(
        i=np.arange(len(kernels)), j=circuit
    )
    assembly.regular.in_runs("kernels", length, circuit=0, sample=1, sample_at=1)
    assembly.regular.in_runs("estimate", length, pre=1, post=0)
    assembly.regular.local |= {"estimate", "samples"}
