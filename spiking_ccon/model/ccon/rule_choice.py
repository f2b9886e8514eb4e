"""The learning rules, by the name that a circuit gives."""

import functools

from spiking_ccon.config import CconCircuit
from spiking_ccon.model.ccon.paper import PaperRule
from spiking_ccon.model.ccon.rule import Rule
from spiking_ccon.model.ccon.tracking import TrackingRule

_RULES = {"tracking": TrackingRule.of, "paper": PaperRule.of}


@functools.lru_cache(maxsize=64)
def rule_of(circuit: CconCircuit) -> Rule:
    return _RULES[circuit.rule](circuit)
