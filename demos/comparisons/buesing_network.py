"""Binary units z with p(z) proportional to exp(z.W.z/2 + b.z). A unit is 1 for a fixed time after its neuron spikes."""

import numpy as np

from comparisons.buesing import ACTIVE_ROUNDS, BuesingBlueprint
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.shorthand import every_step, summing

_UNIT = """
key : 1
z : 1
bias : 1
field : 1     # from the other units
counter : 1   # rounds for which z stays 1
spikes : 1
potential = bias + field : 1
spike_time = t : second
"""


class BuesingNetwork(Assembly):
    def __init__(self, blueprint: BuesingBlueprint) -> None:
        super().__init__("seconds : second (shared)", "buesing")
        size = blueprint.units
        # One neuron per step: with strong weights, simultaneous updates would sample another distribution.
        turn = f"t_in_timesteps % {size} == i % {size}"
        chance = f"1/(1 + {ACTIVE_ROUNDS}*exp(-potential))"
        units = self.population(
            "unit",
            "units",
            blueprint.networks,
            size,
            _UNIT,
            threshold=f"{turn} and counter <= 1 and uniform(key, t_in_timesteps) < {chance}",
            reset=f"counter = {ACTIVE_ROUNDS + 1}\nspikes += 1",
        )
        every_step(units, f"counter = larger(counter - int({turn}), 0)\nz = int(counter >= 1)", timing.CLOSE)
        coupling = summing(
            self, "coupling", units, units, {"field": "strength*z_pre"}, timing.TURN, model="strength : 1"
        )
        senders = np.arange(len(units)).repeat(size)
        coupling.connect(i=senders, j=senders // size * size + np.arange(len(senders)) % size)
        self.group("control", 1, "stopped : 1")

    def add_stop(self) -> None:
        self.stop_when("control", "t + 1.5*dt > seconds")
