"""A circuit inside a user's own Brian2 network: what would go wrong in silence is refused before each run."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import brian2
import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.records.activity import Activity, Recorder, Recording, Table
from spiking_ccon.spiking.loop import running
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.standalone.blueprint import Arrays, Values

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_CAN_BE_CUT = ("forward", "feedback")


def _not_about_order(record: logging.LogRecord) -> bool:
    """Brian2 warns that the order of one step's spikes matters to our synapses. They choose by time, so it does not.

    It also warns where a user's Python variable has the name of one of ours, which is never used in its place.
    """
    return not re.search(r"(two_neuron|ccon)(_\d+)?_\w+|busy_post", record.getMessage())


for _name in (
    "codegen.generators.base",
    "codegen.generators.numpy_generator",
    "groups.group.Group.resolve.resolution_conflict",
):
    logging.getLogger(f"brian2.{_name}").addFilter(_not_about_order)


class Guard:
    """Loads `values` into `assembly`, records it, and guards its clocks. `maker` is the function that users call."""

    def __init__(self, assembly: Assembly, values: Values, maker: str) -> None:
        self._assembly, self._maker = assembly, maker
        self._new_noise = False
        assembly.add_monitors()
        assembly.assign(values)
        assembly.guard = self
        self.clock_steps = {role: each.dt_ for role, each in assembly.members.items() if isinstance(each, brian2.Clock)}

    def stored(self) -> dict[str, object]:
        self._new_noise = True
        return {}

    def restored(self, state: dict[str, object]) -> None:
        self._new_noise = True

    def before_run(self) -> None:
        self._check_timing()
        if self._new_noise:  # so that trials from one stored state differ, as `brian2.seed` says
            for name, port in self._assembly.ports().items():
                if name.endswith((".key", ".site_key")):
                    port.set_value(np.floor(np.random.random(port.size) * 2**52))  # noqa: NPY002 (Brian2 seeds this one)
            self._new_noise = False

    def _check_timing(self) -> None:
        for role, dt in self.clock_steps.items():
            if not np.isclose(self._assembly[role].dt_, dt, rtol=1e-9, atol=0):
                raise UserError(
                    f"The circuit's rates and delays were worked out for its step of {1000 * dt:g} ms. "
                    f"To change the step, build it with {self._maker}(..., dt_ms=...)."
                )

    def read(self, names: Iterable[str]) -> Arrays:
        ports = self._assembly.ports()
        return {name: np.array(ports[name].get_value()) for name in names}

    def state(self, circuits: int) -> Arrays:
        """What outlasts a block, a row per circuit."""
        sizes = self._assembly.lasting
        return {name: each.reshape(-1, sizes[name])[:circuits] for name, each in self.read(sizes).items()}

    def tables(self) -> dict[str, Table]:
        layout = self._assembly.layout()
        return running.recorded_tables(layout, self.read(running.monitor_ports(layout)))

    def activity(
        self, tables: dict[str, Table], circuits: int, length: int, lifetimes: "Mapping[str, ArrayLike]"
    ) -> Activity:
        layout = self._assembly.layout()
        fan_outs = running.fan_outs(layout, self.read(running.axon_ports(layout)))
        recorder = Recorder(Recording(), [(0, length)], range(circuits))
        recorder.add(tables, 0)
        neurons = running.neuron_counts(layout, fan_outs, {}, self.state(circuits), lifetimes)
        return recorder.activity(neurons, self.clock_steps["clock"], float(np.asarray(lifetimes[""]).mean()))


class LoopGuard(Guard):
    """In a loop the equations rely on each other, so its delays, its parts and its inputs are guarded too."""

    def __init__(self, assembly: Assembly, values: Values, maker: str, open_ports: Mapping[str, set[str]]) -> None:
        # Every step computes a proposal, also before the first spike. This keeps those numbers finite.
        reading: Values = {"chains.reading": np.full(len(assembly["chains"]), values["settings.mean_reading"])}
        super().__init__(assembly, reading | values, maker)
        self._open_ports = open_ports
        self._queued = len(getattr(brian2.get_device(), "main_queue", ()))
        self._delay = np.multiply(values["settings.delay_steps"], values["clock.dt"])

    def before_run(self) -> None:
        super().before_run()
        self._check_delays()
        self._check_parts()
        self._check_inputs()

    def _check_delays(self) -> None:
        for role in filter(self._assembly.__contains__, _CAN_BE_CUT):
            if self._delay_was_changed(self._assembly[role]):
                raise UserError(
                    f"A chain must know the delay of its {role} synapses, to hold each proposal for that long. "
                    f"Build it with {self._maker}(..., delay_ms=...)."
                )

    def _delay_was_changed(self, synapses: brian2.Synapses) -> bool:
        if not device_compiles():
            return not np.allclose(synapses.pre.variables["delay"].get_value(), self._delay, rtol=1e-9, atol=0)
        # A standalone device has no values yet, only a list of what is to be done.
        later = [
            getattr(first[0], "name", first[0]) for _, first in brian2.get_device().main_queue[self._queued :] if first
        ]
        return any(re.search(rf"{synapses.name}_(delay|pre_group_variable_set)", str(each)) for each in later)

    def _check_parts(self) -> None:
        for role, member in self._assembly.members.items():
            needed = isinstance(member, brian2.NeuronGroup | brian2.Synapses) and role not in _CAN_BE_CUT
            if needed and not member.active:
                way = "inhibition=False" if role == "inhibition" else "feedback=False or dead_fraction=..."
                raise UserError(
                    f"Switching {role!r} off would freeze its last values, not remove it. "
                    f"Build the circuit with {self._maker}(..., {way})."
                )

    def _check_inputs(self) -> None:
        assembly = self._assembly
        roles = {each.name: role for role, each in assembly.members.items()}
        for synapses in (each() for each in brian2.Synapses.__instances__()):
            if synapses is None or synapses.name in roles or not synapses.active:
                continue
            target = getattr(synapses.target, "source", synapses.target)  # of a subgroup
            if (role := roles.get(target.name)) is None:
                continue
            code = "\n".join(path.code for path in synapses._pathways)
            written = {*re.findall(r"(\w+)\s*[-+*/]?=(?!=)", code), *synapses.summed_updaters}
            ours = {
                name.removesuffix("_post") for name in written if name.endswith("_post") or name in target.variables
            }
            ours |= {"v"} & written - set(synapses.equations.names)
            if closed := sorted(ours - self._open_ports.get(role, set())):
                ports = [f"{group}.{name}" for group, names in self._open_ports.items() for name in sorted(names)]
                way = ' With evaluator_model="lif", evaluators have a membrane v.' if role == "evaluators" else ""
                raise UserError(
                    f"Synapses onto {role}.{closed[0]} would have no sound effect. "
                    f"This circuit takes input at: {', '.join(ports) or 'nothing'}.{way}"
                )


def device_compiles() -> bool:
    return hasattr(brian2.get_device(), "array_cache")


def neuron_ports(assembly: Assembly) -> dict[str, set[str]]:
    """Membranes take input: a leaky evaluator's, and any differential equation of a `NeuronModel`."""
    evaluators = {"v"} & set(assembly["evaluators"].user_equations.names)
    return {"evaluators": evaluators, "proposers": set(assembly["proposers"].user_equations.diff_eq_names)}
