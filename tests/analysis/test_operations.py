"""The counts behind the figures for energy."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from spiking_ccon.analysis.operations import event_counts, formula_costs


def test_each_spike_is_an_event_at_each_of_its_neurons_synapses():
    neurons = {
        "proposer": {"spikes": np.array([10, 20]), "fan_out": np.array([3, 1])},
        "evaluator": {"spikes": np.array([7]), "fan_out": np.array([0])},
    }
    found = event_counts(SimpleNamespace(activity=SimpleNamespace(neurons=neurons)))
    assert found == {"neurons": 3, "synapses": 4, "spikes": 37, "synaptic_events": 50}


def test_a_proposal_costs_its_formulas_operations_and_one_product_for_the_step():
    assert formula_costs("-x**2/2 + log(abs(y))") == (3, 1)
    assert formula_costs("sum(-(y - m)**2)") == pytest.approx((math.nan, math.nan), nan_ok=True)
