"""A wiring table as a Brian2 network."""

import brian2
import numpy as np
from brian2.core.variables import ArrayVariable

from spiking_ccon.records.wiring import Population
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.shorthand import link, schedule
from spiking_ccon.spiking.wired.engine import WiredBlueprint, role_of

_COUNT = "spikes : 1\nspike_time = t : second\n"
# Input that arrives in a step counts before that step's threshold, as in NEST. So a delay here is one step less.
_ARRIVE = ("before_thresholds", 0)


class WiredNetwork(Assembly):
    def __init__(self, blueprint: WiredBlueprint) -> None:
        super().__init__("", "spikes_only")
        wiring = self.wiring = blueprint.wiring
        self.clock.dt = wiring.dt_ms * brian2.ms
        adders = {"lif": self._add_cells, "poisson": self._add_sources, "recorded": self._add_recorded}
        for cells in wiring.populations:
            adders[cells.kind](cells, blueprint)
        for number, each in enumerate(wiring.connections):
            model, arrival = "w : 1", f"{'current' if each.slow else 'v'}_post += w"
            if wiring.release < 1:
                model += "\nsite_key : 1"
                arrival += f"*int(uniform(site_key, t_in_timesteps) < {wiring.release!r})"
            delay = (each.delay_steps - 1) * self.clock.dt
            synapses = self.synapses(
                role_of(number, each), self[each.source], self[each.target], model, on_pre=arrival, delay=delay
            )
            sources, targets = wiring.synapses(each)[0]
            synapses.connect(i=sources, j=targets)
            schedule(synapses.pre, _ARRIVE)

    def _add_cells(self, cells: Population, blueprint: WiredBlueprint) -> None:
        step = f"{self.wiring.dt_ms!r}*ms"
        drive = "rest + current" if cells.current_steps else "0"
        model = f"# {cells.note}\ndv/dt = ({drive} - v)/({cells.shared_membrane_steps or 'membrane_steps'}*{step}) : 1"
        if cells.refractory_steps:
            model += " (unless refractory)"
        model += "\ntheta : 1 (constant)\n"
        if not cells.shared_membrane_steps:
            model += "membrane_steps : 1 (constant)\n"
        if cells.current_steps:
            model += f"dcurrent/dt = -current/({cells.current_steps!r}*{step}) : 1\nrest : 1 (constant)\n"
        refractory = (cells.refractory_steps + 1) * self.clock.dt if cells.refractory_steps else False
        threshold, reset = "v >= theta", "v = 0\nspikes += 1"
        self.population(
            cells.name,
            cells.name,
            1,
            cells.size,
            model + _COUNT,
            settings=False,
            method="exact",
            threshold=threshold,
            reset=reset,
            refractory=refractory,
        )

    def _add_sources(self, sources: Population, blueprint: WiredBlueprint) -> None:
        model = f"# {sources.note}\nkey : 1\nchance : 1  # of a spike in one step\n{_COUNT}"
        threshold, reset = "uniform(key, t_in_timesteps) < chance", "spikes += 1"
        self.population(
            sources.name, sources.name, 1, sources.size, model, settings=False, threshold=threshold, reset=reset
        )

    def _add_recorded(self, units: Population, blueprint: WiredBlueprint) -> None:
        """Adds the recorded units, with room for spikes, which are loaded at run time."""
        room = np.arange(blueprint.recorded_spikes)
        group = brian2.SpikeGeneratorGroup(
            units.size, 0 * room, room * self.clock.dt, clock=self.clock, name=f"{self.name}_input"
        )
        # Brian2 would work out the spikes' steps just before the run, over those that were loaded.
        group.variables["_timebins"].set_value(room)
        group._previous_dt, group._spikes_changed = self.clock.dt_, False
        self.contained_objects.append(self.add(units.name, group))
        self.models[units.name] = f"# {units.note}"

    def ports(self) -> dict[str, ArrayVariable]:
        recorded = {name: self["input"].variables[name] for name in ("_timebins", "neuron_index") if "input" in self}
        return super().ports() | {f"input.{name}": each for name, each in recorded.items()}

    def add_stop(self) -> None:
        """Also adds the monitor that the samples are read from."""
        self.add("samples", brian2.SpikeMonitor(self["state"], name=f"{self.name}_samples"))
        control = self.group("control", 1, "stopped : 1\nlast_step : 1\nlast_proposal : 1", settings=False)
        link(control, self["proposer"], {"proposals": "spikes"})
        self.stop_when("control", "t_in_timesteps >= last_step or proposals > last_proposal")
