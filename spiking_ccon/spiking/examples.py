"""A small network of each kind of circuit, to read."""

import brian2
import numpy as np

from spiking_ccon.config import CconCircuit, Circuit, ColumnsCircuit, SamplerCircuit
from spiking_ccon.model.columns_rule import first_level
from spiking_ccon.sampling.wired.clocked_table import sampling_table
from spiking_ccon.spiking.ccon_network import ccon_network
from spiking_ccon.spiking.columns.engine import SpikingColumns
from spiking_ccon.spiking.columns.network import ColumnsNetwork
from spiking_ccon.spiking.loop.listing import listing
from spiking_ccon.spiking.two_neuron import two_neuron_circuit
from spiking_ccon.spiking.wired.engine import blueprint_of
from spiking_ccon.spiking.wired.network import SpikesOnlyNetwork


def equations_of(circuit: Circuit) -> str:
    """For the command line: it changes Brian2's preferences."""
    brian2.prefs.codegen.target = "numpy"  # Cython would take minutes to compile the wiring
    if isinstance(circuit, CconCircuit):
        return "# For two classes and two inputs.\n\n" + listing(ccon_network(np.eye(2), [0, 1], circuit))
    if isinstance(circuit, ColumnsCircuit):
        blueprint = SpikingColumns(circuit, 0).blueprint(first_level(circuit, 0, 2, 4), 4)
        return "# For two columns.\n\n" + listing(ColumnsNetwork(blueprint))
    assert isinstance(circuit, SamplerCircuit)
    if circuit.proposal == "wave":
        places = np.linspace(-3, 3, circuit.places)
        wiring = sampling_table(places, -(places**2) / 2, circuit.places / 4, 0, circuit)
        return "# For a normal target.\n\n" + listing(SpikesOnlyNetwork(blueprint_of(wiring)))
    target = "normal" if circuit.proposal == "guided" else "am207"
    return f"# For one chain on the target {target}.\n\n" + listing(two_neuron_circuit(target, circuit))
