"""An assembled circuit as text: its groups, its synapses, and the order of one time step."""

import textwrap

import brian2

from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.shorthand import tidy


def listing(assembly: Assembly) -> str:
    roles = {member.name: role for role, member in assembly.members.items()}
    groups = [(role, each) for role, each in assembly.members.items() if isinstance(each, brian2.NeuronGroup)]
    synapses = [(role, each) for role, each in assembly.members.items() if isinstance(each, brian2.Synapses)]
    parts = ["GROUPS", *(_group(assembly, role, each, roles) for role, each in groups), "SYNAPSES"]
    for role, each in synapses:
        heading = f"{role}: {len(each):,} from {roles[each.source.name]} to {roles[each.target.name]}"
        parts.append(_section(heading, [assembly.models[role]]))
    order = brian2.Network(assembly).sorted_objects
    owners = {part.name: role for role, each in groups + synapses for part in each.contained_objects}
    steps = [_step(each, owners[each.name], roles) for each in order if each.active and each.name in owners]
    clocks = [f"{role} = {each.dt}" for role, each in assembly.members.items() if isinstance(each, brian2.Clock)]
    return "\n\n".join([*parts, f"SCHEDULE ({', '.join(clocks)})", *filter(None, steps)])


def _group(assembly: Assembly, role: str, group: brian2.NeuronGroup, roles: dict[str, str]) -> str:
    lines = [assembly.models[role]]
    for event, condition in group.events.items():
        lines.append(f"{'threshold' if event == 'spike' else f'event {event}'}: {condition}")
        if event in group.event_codes:
            lines.append(f"{'reset' if event == 'spike' else 'then'}:\n{_indented(group.event_codes[event])}")
    linked: dict[str, list[str]] = {}
    for name, variable in group.variables.items():
        owner = roles.get(getattr(variable.owner, "name", ""))
        if owner not in (None, role, "settings") and not owner.endswith("clock") and not name.startswith("_"):
            linked.setdefault(owner, []).append(name)
    lines += [f"reads from {owner}: {', '.join(names)}" for owner, names in linked.items()]
    return _section(f"{role}: {len(group):,}", lines)


def _step(part: brian2.BrianObject, owner: str, roles: dict[str, str]) -> str:
    kind = type(part).__name__
    if kind == "StateUpdater" and not part.group.equations.diff_eq_names:
        return ""
    doing = {
        "StateUpdater": "integrates its equations",
        "Thresholder": f"looks for the event {getattr(part, 'event', '')}",
        "Resetter": f"acts on the event {getattr(part, 'event', '')}",
        "SynapticPathway": "delivers spikes",
        "SummedVariableUpdater": f"sums {getattr(part, 'target_varname', '')}",
    }
    heading = f"{part.when} {part.order}, each tick of {roles[part.clock.name]}: {owner} {doing.get(kind, 'runs')}"
    return heading if kind in doing else _section(heading, [part.written])


def _indented(code: str) -> str:
    return textwrap.indent(tidy(code), "    ")


def _section(heading: str, lines: list[str]) -> str:
    return "\n".join([heading, *(_indented(each) for each in lines if each.strip())])
