"""The spikes-only circuit in a user's own network."""

import dataclasses

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.runs import SampleRun
from spiking_ccon.sampling.requests import EmbedRequest
from spiking_ccon.sampling.results import Draws
from spiking_ccon.sampling.wired.copies import Copies
from spiking_ccon.sampling.wired.readout import proposals_in
from spiking_ccon.spiking.loop.guard import Guard
from spiking_ccon.spiking.wired.engine import blueprint_of, cell_values, nominal_weights, synapse_values
from spiking_ccon.spiking.wired.network import WiredNetwork


class EmbeddedClocked(WiredNetwork):
    """Cells k and len(places) + k of a population stand for `places[k]`, going up and going down."""

    places: np.ndarray

    def __init__(self, copies: Copies, known: Draws, request: EmbedRequest) -> None:
        wiring, key = copies[0], copies.keys[0]
        super().__init__(blueprint_of(wiring))
        self.places, self._known, self._circuit, self._request = known.places, known, copies.circuit, request
        values = cell_values(wiring, key) | synapse_values(wiring, key, nominal_weights(wiring))
        Guard(self, values, "two_neuron_circuit")

    def to_run(self, warm_up: int = 0) -> SampleRun:
        """Gives what has been simulated so far, as `sample` would return it, without the first `warm_up` samples."""
        tables, request = self.guard.tables(), self._request
        tables["proposals"] = proposals_in(tables, self.wiring)
        visited = self.places[tables["state"]["neuron"] % len(self.places)]  # The first spike is only the start.
        if len(visited) <= warm_up + 1:
            raise UserError("The chain has no sample yet. Run the network for longer.")
        draws = dataclasses.replace(
            self._known,
            proposals=len(tables["proposer"]["time_s"]),
            accepted=int(np.count_nonzero(np.diff(visited))),
            activity=self.guard.activity(tables, 1, len(visited) - 1, {"": self.clock.t_}),
            samples={request.target.variables[0]: visited[None, warm_up + 1 :]},
            warm_up=warm_up,
        )
        return draws.as_run(request.target, self._circuit, request.seed, ["It ran in your own network."])
