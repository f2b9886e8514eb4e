"""The two-neuron circuit in a user's own network."""

import math

import numpy as np

from spiking_ccon.config.samplers import PairCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.model.starts import chosen_steps
from spiking_ccon.runs import SampleRun
from spiking_ccon.sampling.requests import EmbedRequest
from spiking_ccon.sampling.results import Draws
from spiking_ccon.spiking.loop.guard import LoopGuard, neuron_ports
from spiking_ccon.spiking.pairs.inputs import Ports
from spiking_ccon.spiking.pairs.network import TwoNeuronCircuit
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.targets.exact import exact_curves


class EmbeddedPair(TwoNeuronCircuit):
    def __init__(self, circuit: PairCircuit, request: EmbedRequest, usual_step: float, longest_step: float) -> None:
        target, chains = request.target, request.chains
        setup = self._setup = SamplerSetup(
            target, circuit, request.seed, chains, longest_step=longest_step, adapts=False
        )
        names = target.input_names
        super().__init__(setup.blueprint(chains, None, Ports(names) if names else None))
        self._axes = np.diag(chosen_steps(target, usual_step if request.step is None else request.step))
        values = setup.values(chains) | setup.axis_values(self._axes) | setup.first_state(setup.starts(request.start))
        values |= setup.awakened(np.zeros(chains))
        values |= {f"inputs.{name}": np.full(chains, value) for name, value in zip(names, target.inputs, strict=True)}
        ports = neuron_ports(self) | ({"inputs": set(names)} if names else {})
        LoopGuard(self, values, "two_neuron_circuit", ports)

    def to_run(self, warm_up: int = 0) -> SampleRun:
        """Gives what has been simulated so far, as `sample` would return it: a sample per proposal, or per sweep.

        The first `warm_up` samples of each chain are left out, and all chains are cut to the shortest.
        """
        setup, tables = self._setup, self.guard.tables()
        proposals, target = tables["proposals"], setup.target
        order = np.argsort(proposals["circuit"], kind="stable")
        counts = np.bincount(proposals["circuit"], minlength=setup.chains)
        sweeps = np.arange(warm_up, counts.min() // setup.size)
        if not sweeps.size:
            raise UserError("A chain has no sample yet. Run the network for longer.")
        ends = order[(np.cumsum(counts) - counts)[:, None] + (sweeps + 1) * setup.size - 1]
        samples = {name: proposals[f"state{n or ''}"][ends] for n, name in enumerate(target.variables)}
        state = self.guard.read(["chains.ticks", "chains.undefined"])
        lifetimes = state["chains.ticks"] * setup.loop.dt
        notices = ["It ran in your own network, with no warm-up."]
        if target.inputs:
            notices.append("Its inputs may have changed, so these are not samples of one distribution.")
        if undefined := int(state["chains.undefined"].sum()):
            notices.append(f"The log density was NaN or +inf at {undefined:,} proposals, which were rejected.")
        unchanged = not target.inputs and all(
            np.allclose(self.guard.read([name])[name], value, rtol=0, atol=0)
            for name, value in setup.values(setup.chains).items()
            if name.startswith(("settings.constant", "settings.lower", "settings.upper"))
        )
        draws = Draws(
            proposals=len(order),
            accepted=int(proposals["accepted"].sum()),
            activity=self.guard.activity(tables, setup.chains, math.ceil(counts.max() / setup.size), {"": lifetimes}),
            axes=self._axes,
            notices=notices,
            samples=samples,
            warm_up=warm_up,
            exact=exact_curves(target if unchanged else None, samples),
        )
        return draws.as_run(target, setup.circuit, setup.seed)
