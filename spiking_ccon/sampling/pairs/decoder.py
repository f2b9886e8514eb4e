"""Decodes with the guided circuit: the recorded spikes leave fading traces, which are its target."""

import math

import numpy as np

from spiking_ccon.config import GuidedCircuit
from spiking_ccon.model import random
from spiking_ccon.recordings.behaviour import Behaviour
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.records.activity import READING_S
from spiking_ccon.sampling.decoding import fitting
from spiking_ccon.sampling.decoding.decoder import Decoder
from spiking_ccon.sampling.decoding.fitted import Fitted
from spiking_ccon.sampling.pairs.trials import run_trials
from spiking_ccon.sampling.requests import DecodeRequest
from spiking_ccon.sampling.results import Trajectories
from spiking_ccon.spiking.pairs.evidence import EvidenceChains, Traces
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.targets.target import Target


class PairDecoder(Decoder):
    def __init__(self, circuit: GuidedCircuit) -> None:
        self._circuit = circuit

    def fit(self, spikes: Spikes, behaviour: Behaviour, min_speed: float) -> Fitted:
        return fitting.fit(spikes, behaviour, min_speed)

    def decode(self, fitted: Fitted, request: DecodeRequest) -> Trajectories:
        circuit, tuning = self._circuit, fitted.tuning
        lower, upper = (tuple(float(line[end]) for line in tuning.grid) for end in (0, -1))
        # A unit sends one spike per step, so the step must be short beside the intervals of the fastest.
        steps_per_reading = min(math.ceil(2 * tuning.rates.max() * READING_S), 50)
        setup = SamplerSetup(
            Target("spikes", tuning.variables, tuning, lower, upper, circular=frozenset(fitted.circles)),
            circuit,
            request.seed,
            request.chains,
            longest_step=READING_S / steps_per_reading,
            adapts=False,
            own_density=Traces(len(fitted.units), tuning.shape),
            watched=request.recording.watched,
        )
        # The trials start evenly over the grid, whatever the variables' units.
        keys = random.subkey(random.root_key(request.seed, random.Purpose.STARTS), np.arange(request.chains))
        starts = np.add(lower, random.uniform(keys[:, None], np.arange(setup.size)) * np.subtract(upper, lower))
        request.progress("Building the network", 0, None)
        chains = EvidenceChains(setup, starts, request.unit, request.spike_times)
        chains.axes = np.diag(np.full(setup.size, circuit.step) if circuit.step else fitted.steps)
        return run_trials(chains, len(request.times) - 1, request.lesions, request, origin=request.times[0])
