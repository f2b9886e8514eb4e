"""The parameters of each kind of circuit, with their bounds and meanings."""

from spiking_ccon.config.base import Circuit, Setting
from spiking_ccon.config.learners import CconCircuit, ColumnsCircuit, WeightCircuit
from spiking_ccon.config.pools import PoolCircuit
from spiking_ccon.config.samplers import GuidedCircuit, SamplerCircuit

__all__ = [
    "KINDS",
    "CconCircuit",
    "Circuit",
    "ColumnsCircuit",
    "GuidedCircuit",
    "PoolCircuit",
    "SamplerCircuit",
    "Setting",
    "WeightCircuit",
]

# By job, the class that all its circuits belong to.
KINDS: dict[str, type[Circuit]] = {kind.job: kind for kind in (CconCircuit, SamplerCircuit, ColumnsCircuit)}
