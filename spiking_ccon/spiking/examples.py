"""A small network of each kind of circuit, to read."""

import brian2
import numpy as np

from spiking_ccon.config import CconCircuit, Circuit, ColumnsCircuit, SamplerCircuit
from spiking_ccon.model.columns_rule import first_level
from spiking_ccon.sampling.registry import circuit_of
from spiking_ccon.spiking.ccon_network import ccon_network
from spiking_ccon.spiking.columns.engine import SpikingColumns
from spiking_ccon.spiking.columns.network import ColumnsNetwork
from spiking_ccon.spiking.loop.listing import listing
from spiking_ccon.spiking.two_neuron import two_neuron_circuit


def equations_of(circuit: Circuit) -> str:
    """This is for the command line, since it changes Brian2's preferences."""
    brian2.prefs.codegen.target = "numpy"  # Cython would take minutes to compile the wiring.
    if isinstance(circuit, CconCircuit):
        return "# For two classes and two inputs.\n\n" + listing(ccon_network(np.eye(2), [0, 1], circuit))
    if isinstance(circuit, ColumnsCircuit):
        blueprint = SpikingColumns(circuit, 0).blueprint(first_level(circuit, 0, 2, 4), 4)
        return "# For two columns.\n\n" + listing(ColumnsNetwork(blueprint))
    assert isinstance(circuit, SamplerCircuit)
    target = circuit_of(circuit).example_target
    return f"# For one chain on the target {target}.\n\n" + listing(two_neuron_circuit(target, circuit))
