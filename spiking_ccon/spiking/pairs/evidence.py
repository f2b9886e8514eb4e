"""Recorded spikes as the target: they cross synapses onto fading traces, which are the log density.

The density is the sum over units of trace*log(tuning). That is linear in the spikes, so each place keeps the whole sum
in one trace, and a unit's synapse onto it has the weight log(tuning). Between places it is interpolated.
"""

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from spiking_ccon.records.activity import READING_S
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.shorthand import every_step, link, schedule
from spiking_ccon.spiking.pairs.densities import Density, Stages
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.spiking.pairs.timed import TimedChains
from spiking_ccon.spiking.standalone.blueprint import Values
from spiking_ccon.targets.target import Target
from spiking_ccon.targets.tuning import Tuning

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.assembly import Assembly

SPIKE_ROOM = 2**18  # per block

_UNIT = """
spikes : 1
place : integer  # of its next spike in the recording
faded : 1        # what is left of that spike by the start of this step
spike_time : second
"""
_PLACE = """
trace : 1     # each spike's log(tuning) here, fading
baseline : 1  # minus the fading time, times the summed rate that the units would have here
"""


@dataclass(frozen=True)
class Traces(Density):
    units: int
    shape: tuple[int, ...]  # places along each variable; on a circle, the last is the first again

    def settings(self) -> list[str]:
        return ["fading_seconds"]

    def _corners(self) -> list[tuple[int, ...]]:
        return list(itertools.product((0, 1), repeat=len(self.shape)))

    def chain_variables(self, at: str) -> str:
        corners = "".join(f"{at}_corner{k} : integer  # a place next to it\n" for k in range(len(self._corners())))
        return corners + "".join(
            f"{at}_past{n} : 1  # how far it is towards the next\n" for n in range(len(self.shape))
        )

    def add_groups(self, assembly: "Assembly") -> None:
        recording = assembly.group("recording", SPIKE_ROOM, "time : second", settings=False)
        # Only what lies before the step's start, so that nothing later than a moment affects it.
        units = assembly.population(
            "input",
            "inputs",
            None,
            self.units,
            _UNIT,
            threshold="recorded < deadline - dt",
            reset="spikes += 1\nplace += 1",
        )
        link(units, recording, {"recorded": "time"}, index="place")
        places = assembly.group("places", math.prod(self.shape), _PLACE)
        assembly.keep("places", "trace", len(places), shared=True)
        for group in (units, places):
            link(group, assembly["chains"], "deadline")
        every_step(places, "trace *= choose(deadline > 0*second, exp(-dt/(fading_seconds*second)), 1)", timing.INPUT)
        fading = "faded = exp_of(smaller((recorded - deadline + dt)/(fading_seconds*second), 0))"
        every_step(units, f"spike_time = recorded\n{fading}", timing.INPUT)
        synapses = assembly.synapses(
            "evidence", units, places, "log_tuning : 1", on_pre="trace_post += log_tuning*faded_pre"
        )
        synapses.connect()
        schedule(synapses.pre, timing.FORWARD)

    def add_to(self, assembly: "Assembly", at: str) -> Stages:
        before, terms = [], []
        for n, size in enumerate(self.shape):
            before += [
                f"{at}_along{n} = clip(({at}{n} - lower{n})/(upper{n} - lower{n}), 0, 1)*{size - 1}",
                f"{at}_below{n} = smaller(floor({at}_along{n}), {size - 2})",
                f"{at}_past{n} = {at}_along{n} - {at}_below{n}",
            ]
        for k, corner in enumerate(self._corners()):
            index = " + ".join(
                f"({at}_below{n} + {up})*{math.prod(self.shape[n + 1 :])}" for n, up in enumerate(corner)
            )
            before.append(f"{at}_corner{k} = int({index})")
            names = {f"{at}_{name}{k}": name for name in ("trace", "baseline")}
            link(assembly["chains"], assembly["places"], names, index=f"{at}_corner{k}")
            weight = "*".join(f"{at}_past{n}" if up else f"(1 - {at}_past{n})" for n, up in enumerate(corner))
            terms.append(f"{weight}*({' + '.join(names)})")
        return Stages("\n".join(before), f"{at}_density = {' + '.join(terms)}")

    def values(self, target: Target, chains: int) -> Values:
        tuning = cast(Tuning, target.density)
        return {
            "settings.fading_seconds": tuning.fading_s,
            "evidence.log_tuning": np.log(tuning.rates),
            "places.baseline": tuning.baseline,
        }


class EvidenceChains(TimedChains):
    """`times` are the spikes in seconds from the start of the run, and `unit` has the unit of each."""

    def __init__(self, setup: SamplerSetup, positions: np.ndarray, unit: np.ndarray, times: np.ndarray) -> None:
        super().__init__(setup, positions)
        units = self.state["inputs.spikes"].size
        order = np.argsort(unit, kind="stable")
        self._trains = np.split(times[order], np.searchsorted(unit[order], np.arange(1, units)))
        # The shortest time in which half of the room fills.
        half = (SPIKE_ROOM - units) // 2
        if len(times) > half:
            self.block = max(min(self.block, int((times[half:] - times[:-half]).min() / READING_S)), 1)

    def _for_block(self, samples: int, warming: bool) -> Values:
        values = super()._for_block(samples, warming)
        sent = self.state["inputs.spikes"][0].astype(int)
        end = self._readings * READING_S
        waiting = [
            np.append(each[done : np.searchsorted(each, end)], np.inf)
            for each, done in zip(self._trains, sent, strict=True)
        ]
        lengths = np.array(list(map(len, waiting)))
        return values | {"recording.time": np.concatenate(waiting), "inputs.place": np.cumsum(lengths) - lengths}
