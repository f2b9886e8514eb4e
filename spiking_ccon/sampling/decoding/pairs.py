"""A decoding job, and how the two-neuron circuit runs it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from spiking_ccon._system.progress import Progress
from spiking_ccon.config import SamplerCircuit
from spiking_ccon.jobs.sample import check_size
from spiking_ccon.jobs.track import run_trials
from spiking_ccon.model import random
from spiking_ccon.records.activity import READING_S, Recording
from spiking_ccon.sampling.decoding.fitting import Fit
from spiking_ccon.sampling.lesions import Lesion
from spiking_ccon.spiking.pairs.evidence import EvidenceChains, Traces
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.targets.target import Target


@dataclass(frozen=True)
class Decoding:
    fitted: Fit
    unit: np.ndarray  # of each spike, as the fit numbers them
    spike_times: np.ndarray  # counted from the first of `times`
    times: np.ndarray  # at which the state is read
    circuit: SamplerCircuit
    trials: int
    seed: int
    lesions: list[Lesion]
    recording: Recording
    progress: Progress


def decode_with_pairs(job: Decoding) -> tuple[np.ndarray, dict[str, Any]]:
    """The states, shape (variables, trials, times), and the record's fields that say what the neurons did."""
    fitted, circuit = job.fitted, job.circuit
    tuning = fitted.tuning
    lower, upper = (tuple(float(line[end]) for line in tuning.grid) for end in (0, -1))
    circular = frozenset(name for name, each in zip(tuning.variables, tuning.circular, strict=True) if each)
    # A unit sends one spike per step, so the step must be short beside the intervals of the fastest.
    steps_per_reading = min(math.ceil(2 * fitted.fastest_hz * READING_S), 50)
    setup = SamplerSetup(
        Target("spikes", tuning.variables, tuning, lower, upper, circular=circular),
        circuit,
        job.seed,
        job.trials,
        longest_step=READING_S / steps_per_reading,
        adapts=False,
        own_density=Traces(len(fitted.units), tuning.shape),
        watched=job.recording.watched,
    )
    check_size(setup, len(job.times))
    # The trials start evenly over the grid, whatever the variables' units.
    keys = random.subkey(random.root_key(job.seed, random.Purpose.STARTS), np.arange(job.trials))
    starts = np.add(lower, random.uniform(keys[:, None], np.arange(setup.size)) * np.subtract(upper, lower))
    job.progress("Building the network", 0, None)
    chains = EvidenceChains(setup, starts, job.unit, job.spike_times)
    chains.axes = np.diag(np.full(setup.size, circuit.step) if circuit.step else fitted.steps)
    return run_trials(chains, len(job.times) - 1, job.lesions, job.recording, job.progress, origin=job.times[0])
