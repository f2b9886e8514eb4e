"""The base of every circuit: a set of named Brian2 groups and synapses."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import brian2
import numpy as np
from brian2.core.variables import ArrayVariable, DynamicArrayVariable

from spiking_ccon.errors import unknown
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.primitives import FUNCTIONS
from spiking_ccon.spiking.loop.regularities import Regularities
from spiking_ccon.spiking.loop.shorthand import Stage, bare, every_step, label, link, schedule, tidy
from spiking_ccon.spiking.standalone.blueprint import ElectrodeLayout, Layout, Values, Watched

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.guard import Guard

_NETWORK_OBJECTS = (brian2.NeuronGroup, brian2.Synapses, brian2.EventMonitor)


class Assembly(brian2.BrianObject):
    """One Brian2 object that contains a whole circuit. `assembly["proposers"]` is one of its groups.

    `settings` declares the parameters that all its equations share. They are state variables, not
    constants, so that one binary serves any value.
    """

    add_to_magic_network = True
    guard: "Guard"  # Only a circuit in a user's network has one, which checks it before each run.

    def __init__(self, settings: str, name: str) -> None:
        super().__init__(name=f"{name}*", when="before_start", order=-100, dt=brian2.ms)
        self.functions = dict(FUNCTIONS)
        self.members: dict[str, brian2.BrianObject] = {}
        self.models: dict[str, str] = {}  # the equations as they were written
        # Each population has its group, its size per circuit, and the stage at which it fires.
        self.populations: dict[str, tuple[str, int, Stage]] = {}
        self.lasting: dict[str, int] = {}  # the variables that outlast a block, and their size per circuit
        self.shared: list[str] = []  # those of them that belong to no one circuit
        self.decided: dict[str, str] = {}  # by column of the record of proposals, the chain's variable
        self.regular = Regularities()
        self._clock = self.add_clock("clock")
        self._settings: list[str] = []
        if settings:
            self._settings = list(self.group("settings", 1, settings).equations.parameter_names)

    def __getitem__(self, role: str) -> brian2.BrianObject:
        if role not in self.members:
            raise KeyError(str(unknown("part", role, self.members)))
        return self.members[role]

    def __contains__(self, role: object) -> bool:
        return role in self.members

    def __iter__(self) -> Iterator[brian2.BrianObject]:
        return iter(self.contained_objects)

    def add(self, role: str, member: brian2.BrianObject) -> brian2.BrianObject:
        self.members[role] = member
        if isinstance(member, _NETWORK_OBJECTS):
            self.contained_objects.append(member)
        return member

    def add_clock(self, role: str, steps: int = 1) -> brian2.Clock:
        return self.add(role, brian2.Clock(steps * brian2.ms, name=f"{self.name}_{role}"))

    def group(
        self, role: str, size: int, model: str | brian2.Equations, settings: bool = True, **options: object
    ) -> brian2.NeuronGroup:
        self.models[role] = tidy(str(model))
        options |= {"reset": tidy(str(options["reset"]))} if "reset" in options else {}
        group = brian2.NeuronGroup(size, model, **self._options(role, options))
        for setting in self._settings if settings else ():
            group.variables.add_reference(setting, self["settings"])
        return self.add(role, group)

    def population(
        self,
        name: str,
        role: str,
        circuits: int | None,
        size: int,
        model: str | brian2.Equations,
        fires: Stage = timing.FIRE,
        settings: bool = True,
        **options: object,
    ) -> brian2.NeuronGroup:
        """A group that spikes, with `size` neurons per circuit. It has `spikes`, a count, and `spike_time`.

        With None for `circuits`, all circuits share it.
        """
        shared, circuits = circuits is None, circuits or 1
        group = self.group(role, circuits * size, model, settings, **options)
        label(group, "circuit", np.arange(circuits * size) // size)
        self.regular.in_runs(role, size if size > 1 else circuits, circuit=int(size == 1))
        schedule(group.thresholder["spike"], fires)
        self.populations[name] = role, size, fires
        self.keep(role, "spikes", size, shared)
        return group

    def keep(self, role: str, names: str | None, size: int = 1, shared: bool = False) -> None:
        """Carries these variables of a group from block to block; with None, all of them."""
        equations = self[role].user_equations
        chosen = sorted(equations.parameter_names | equations.diff_eq_names) if names is None else names.split()
        self.lasting |= {f"{role}.{name}": size for name in chosen}
        self.shared += [f"{role}.{name}" for name in chosen if shared]

    def synapses(
        self, role: str, source: brian2.Group, target: brian2.Group, model: str = "", **options: object
    ) -> brian2.Synapses:
        self.models[role] = tidy(model)
        if on_pre := str(options.get("on_pre", "")):
            self.models[role] += f"\non_pre:\n{textwrap.indent(tidy(on_pre), '    ')}"
            options["on_pre"] = bare(on_pre)
        return self.add(role, brian2.Synapses(source, target, model, **self._options(role, options)))

    def _options(self, role: str, options: dict[str, object]) -> dict[str, object]:
        return {"name": f"{self.name}_{role}", "clock": self.clock, "namespace": self.functions} | options

    def add_monitors(self, watched: Watched = ()) -> list[brian2.BrianObject]:
        """Records spikes, decisions and the `watched` variables. Returns the objects that run only while recording."""
        found = [
            self._monitor(f"{name}_spikes", self[role], "spike", ["spike_time"], fires)
            for name, (role, _, fires) in self.populations.items()
        ]
        if self.decided:
            thresholder = self["chains"].thresholder["decided"]
            thresholder.active = True
            names = list(dict.fromkeys(self.decided.values()))
            found += [
                thresholder,
                self._monitor("decisions", self["chains"], "decided", names, timing.RECORD_DECISIONS),
            ]
        for name, variables in watched:
            found += self._add_electrodes(name, variables)
        return found

    def _monitor(
        self, role: str, group: brian2.NeuronGroup, event: str, variables: list[str], after: Stage
    ) -> brian2.EventMonitor:
        when, order = timing.after(after)
        return self.add(
            role, brian2.EventMonitor(group, event, variables, when=when, order=order, name=f"{self.name}_{role}")
        )

    def watchable(self) -> dict[str, tuple[str, int]]:
        found = {name: (role, size) for name, (role, size, _) in self.populations.items()}
        return found | ({"chain": ("chains", 1)} if "chains" in self else {})

    def _add_electrodes(self, name: str, variables: tuple[str, ...]) -> list[brian2.BrianObject]:
        """They read a population's variables in every step, in the circuits that are `chosen`."""
        if name not in self.watchable():
            raise unknown("population", name, self.watchable())
        role, size = self.watchable()[name]
        own = self[role].user_equations
        for variable in variables:
            if variable not in (state := own.parameter_names | own.diff_eq_names):
                raise unknown(f"variable of the {name}", variable, sorted(state))
        time, running = ("deadline - dt + lag", " and deadline > 0*second") if "chains" in self else ("t", "")
        model, events = f"chosen : 1\nread_at = {time} : second", {"reading": f"chosen > 0{running}"}
        electrodes = self.group(f"{name}_electrodes", len(self[role]), model, settings=False, events=events)
        self.regular.local.add(f"{name}_electrodes")
        label(electrodes, "circuit", np.arange(len(electrodes)) // size)
        if "chains" in self:
            label(electrodes, "chain", np.minimum(np.arange(len(electrodes)) // size, len(self["chains"]) - 1))
            link(electrodes, self["chains"], "deadline lag", index="chain")
        readings = {f"reading{n}": variable for n, variable in enumerate(variables)}
        link(electrodes, self[role], readings, index="_idx")
        electrodes.set_event_schedule("reading", *timing.RECORD_VARIABLES)
        monitor = self._monitor(
            f"{name}_readings", electrodes, "reading", ["read_at", *readings], timing.RECORD_VARIABLES
        )
        return [electrodes.thresholder["reading"], monitor]

    def add_stop(self) -> None:
        """Ends the run once the block is done. Only a network that runs alone gets this."""
        raise NotImplementedError

    def stop_when(self, role: str, condition: str) -> None:
        every_step(self[role], f"stopped = stop_when({condition})", timing.STOP)

    def layout(self, watched: Watched = ()) -> Layout:
        """What the code that reads a run has to know, as plain data."""
        axons = {
            name: [key for key, each in self.members.items() if _is_axon_of(each, self[role])]
            for name, (role, _, _) in self.populations.items()
        }
        electrodes: dict[str, ElectrodeLayout] = {}
        for name, variables in watched:
            role, size = self.watchable()[name]
            units = {each: str(brian2.get_unit(self[role].variables[each].dim)) for each in variables}
            electrodes[name] = {
                "size": size,
                "units": {key: "" if unit == "rad" else unit for key, unit in units.items()},
            }
        return {
            "populations": {
                name: {"role": role, "size": size, "axons": axons[name]}
                for name, (role, size, _) in self.populations.items()
            },
            "lasting": self.lasting,
            "shared": self.shared,
            "decided": self.decided,
            "electrodes": electrodes,
        }

    def ports(self) -> dict[str, ArrayVariable]:
        """Every variable that can be set before a run or read after it."""
        ports = {}
        for role, member in self.members.items():
            for name, variable in sorted(member.variables.items()):
                own = isinstance(variable, ArrayVariable) and (variable.owner.name == member.name or name == "delay")
                if own and not name.startswith("_") and (not variable.read_only or _is_readable(member, name)):
                    ports[f"{role}.{name}"] = variable
        return ports

    def assign(self, values: Values) -> None:
        ports = self.ports()
        for name, value in values.items():
            flat = np.reshape(value, -1)
            variable = ports[name]
            if name.endswith(".dt"):
                self[name.removesuffix(".dt")].dt = flat[0] * brian2.second
            elif isinstance(variable, DynamicArrayVariable) or flat.size == variable.size:
                variable.set_value(flat[0] if flat.size == 1 else flat)
            else:
                variable.set_value(np.pad(flat, (0, variable.size - flat.size)))

    def wiring_ports(self) -> list[str]:
        """The values that `connect` reads."""
        return []

    def before_run(self, run_namespace: object) -> None:
        if hasattr(device := brian2.get_device(), "synapses"):  # the standalone device looks only at the top level
            device.synapses |= {each for each in self if isinstance(each, brian2.Synapses)}
        if hasattr(self, "guard"):
            self.guard.before_run()

    # Brian2 calls these two from `store` and `restore`.
    def _full_state(self) -> dict[str, object]:
        return self.guard.stored() if hasattr(self, "guard") else {}

    def _restore_from_full_state(self, state: dict[str, object]) -> None:
        if hasattr(self, "guard"):
            self.guard.restored(state)


def _is_axon_of(member: brian2.BrianObject, group: brian2.NeuronGroup) -> bool:
    return isinstance(member, brian2.Synapses) and member.source.name == group.name and bool(member._pathways)


def _is_readable(member: brian2.BrianObject, name: str) -> bool:
    if isinstance(member, brian2.EventMonitor):
        return name in member.record_variables
    if isinstance(member, brian2.Synapses):
        return name == "N_outgoing" and bool(member._pathways)
    return isinstance(member, brian2.Clock) and name in ("dt", "timestep")
