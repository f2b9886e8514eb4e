"""Short forms of the Brian2 calls that every circuit makes."""

import re
import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import brian2
    from numpy.typing import ArrayLike

    from spiking_ccon.spiking.loop.assembly import Assembly

Stage = tuple[str, int]


def link(
    group: "brian2.NeuronGroup", source: "brian2.Group", names: str | Mapping[str, str], index: str | None = None
) -> None:
    """Lets `group`'s equations use variables of `source`, from the neuron that the variable `index` names."""
    if index in group.variables and not hasattr(group, "connect"):
        # No two neurons write through the same entry. Told so, Brian2's NumPy target can use whole arrays.
        group.variables[index].unique = True
    renamed = {name: name for name in names.split()} if isinstance(names, str) else names
    for here, there in renamed.items():
        group.variables.add_reference(here, source, there, index=index or "0")


def label(group: "brian2.NeuronGroup", name: str, values: "ArrayLike") -> None:
    """Gives each neuron a fixed whole number, such as the circuit it belongs to."""
    group.variables.add_array(
        name, len(group), dtype=np.int32, values=np.asarray(values), constant=True, read_only=True
    )


def schedule(member: "brian2.BrianObject", when: Stage) -> None:
    member.when, member.order = when


def every_step(group: "brian2.NeuronGroup", code: str, when: Stage, clock: "brian2.Clock | None" = None) -> None:
    runner = group.run_regularly(bare(code), clock=clock or group.clock, when=when[0], order=when[1])
    runner.written = tidy(code)


def on_event(group: "brian2.NeuronGroup", event: str, code: str, when: Stage) -> None:
    group.set_event_schedule(event, *when)
    group.run_on_event(event, bare(code), when[0], when[1] + 1)


def tidy(code: str) -> str:
    return "\n".join(line for line in textwrap.dedent(code).splitlines() if line.strip())


def bare(code: str) -> str:
    """Brian2 takes no line that is only a comment."""
    return tidy(re.sub(r"#.*", "", code))


def summing(
    assembly: "Assembly",
    role: str,
    source: "brian2.Group",
    target: "brian2.Group",
    sums: Mapping[str, str],
    when: Stage,
    model: str = "",
    **options: object,
) -> "brian2.Synapses":
    """Synapses that set each variable of the target in `sums` to the sum of its expression."""
    lines = [f"{name}_post = {expression} : 1 (summed)" for name, expression in sums.items()]
    synapses = assembly.synapses(role, source, target, "\n".join([model, *lines]), **options)
    for updater in synapses.summed_updaters.values():
        schedule(updater, when)
        updater._clock = synapses.clock  # Brian2 would use the target's, which may be much faster
    return synapses
