"""Builds the Brian2 group of a `NeuronModel`.

Brian2 integrates the equations. Around that go three things of ours: the noise is keyed, like all random numbers
here; the neuron stands still while its circuit does; and the time at which it crosses its threshold is interpolated.
"""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping

import brian2
from brian2.core.base import BrianObjectException
from brian2.equations.equations import SingleEquation
from brian2.stateupdaters.base import StateUpdateMethod
from brian2.units.fundamentalunits import get_or_create_dimension

from spiking_ccon.errors import UserError, unknown
from spiking_ccon.neurons import Constant, NeuronModel
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.membrane import PROBED_NEURONS, ProbeBlueprint
from spiking_ccon.spiking.loop.shorthand import every_step, link

_TIMING = """
key : 1
spikes : 1
steps_taken : 1
free_at : second   # the end of the refractory period
crossed : 1        # 1 in the step of a spike
due : second       # the last spike, between two steps
interval : second  # from the spike before it
spike_time = due + lag : second
own_time = steps_taken*dt : second
"""
_FUNCTIONS = ("subkey", "uniform", "normal", "arrivals", "choose")
_OURS = {*re.findall(r"^\w+", _TIMING, re.MULTILINE), *_FUNCTIONS, "deadline", "lag", "circuit", "past_threshold"}
_DRAWS = {
    "rand": "uniform({key}, {index}",
    "randn": "normal({key}, {index}",
    "poisson": "arrivals(subkey({key}, {index}), ",
}


def add_membranes(assembly: Assembly, model: NeuronModel, refractory_ms: float, circuits: int, size: int) -> None:
    try:
        group = _group(assembly, model, refractory_ms, circuits, size)
        # Brian2 checks units and names only when a run starts. Its message is clearer here, about this group alone.
        group.equations.check_units(group, run_namespace={})
        for part in (group.state_updater, group.resetter["spike"]):
            part.update_abstract_code({})
        _check_statements(group, model)
    except UserError:
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error, BrianObjectException) and error.__cause__ else error
        raise UserError(f"Brian2 cannot use this NeuronModel: {cause}") from None


def _group(
    assembly: Assembly, model: NeuronModel, refractory_ms: float, circuits: int, size: int
) -> brian2.NeuronGroup:
    draws = itertools.count()
    own = brian2.Equations(_keyed(model.equations, draws))
    namespace = {name: _quantity(each) for name, each in model.namespace}
    if clash := sorted(_OURS & {*own.names, *namespace}):
        raise UserError(f"The name {clash[0]!r} is taken by the circuit. Rename it in the NeuronModel.")
    if not own.diff_eq_names:
        raise UserError("A NeuronModel needs a differential equation.")
    held = {name for name, each in own.items() if "unless refractory" in each.flags}
    plain = [SingleEquation(each.type, name, each.dim, each.var_type, each.expr) for name, each in own.items()]
    threshold = _keyed(model.threshold, draws)
    first = []
    for name, value in model.initial:
        if name not in own.parameter_names | own.diff_eq_names:
            raise unknown("variable in `initial`", name, own.names)
        if isinstance(value, Constant):
            namespace[f"first_{name}_"] = _quantity(value)
        first.append(f"{name} = {f'first_{name}_' if isinstance(value, Constant) else _keyed(value, draws)}")
    first_draw = next(draws)

    def integration(equations: brian2.Equations, variables: Mapping[str, object], method_options: object = None) -> str:
        method = model.method or ("exact", "euler", "heun")
        steps = StateUpdateMethod.apply_stateupdater(equations, variables, method, method_options)
        return _step(
            _keyed(steps, itertools.count(first_draw)), own.diff_eq_names, held, threshold, first, refractory_ms
        )

    equations = brian2.Equations(plain) + f"{_TIMING}past_threshold = {threshold} : boolean"
    group = assembly.population(
        "proposer",
        "proposers",
        circuits,
        size,
        equations,
        settings=False,
        threshold="crossed > 0",
        reset=f"{_keyed(model.reset, itertools.count(first_draw + 1000))}\nspikes += 1",
        method=integration,
        namespace={name: assembly.functions[name] for name in _FUNCTIONS} | namespace,
    )
    assembly.models["proposers"] = f"{model.equations}{_TIMING}past_threshold = {model.threshold} : boolean"
    assembly.keep("proposers", None, size)
    link(group, assembly["chains"], "deadline lag", index="circuit")
    return group


def _step(
    integration: str, states: set[str], held: set[str], threshold: str, first: list[str], refractory_ms: float
) -> str:
    """The statements of one time step."""

    def only_if(condition: str, statement: str) -> str:
        name, _, value = statement.partition(" = ")
        return f"{name} = choose({condition}, {value}, {name})"

    guarded = [
        only_if("_free > 0" if name in held else "_running > 0", line)
        if (name := line.partition(" = ")[0]) in states
        else line
        for line in map(str.strip, integration.splitlines())
    ]
    margin = _margin(threshold)
    return "\n".join(
        [
            *(only_if("steps_taken == 0", statement) for statement in first),
            # Products of 0 and 1, since `and` would branch and keep the loop from being vectorised.
            "_running = choose(deadline > 0*second, 1, 0)",
            "_free = _running*int(deadline - dt/2 > free_at)",
            f"_before = {margin}",
            *guarded,
            f"_share = _before/(_before - ({margin}))",
            # Where no straight line between the two steps crosses, any moment of the step is as good as another.
            "_share = choose(int(_share > 0)*int(_share <= 1) > 0, _share, uniform(key, -10 - steps_taken))",
            "crossed = choose(past_threshold, _free, 0)",
            "_crossing = deadline - (1 - _share)*dt",
            "interval = choose(crossed > 0, _crossing - due, interval)",
            "due = choose(crossed > 0, _crossing, due)",
            f"free_at = choose(crossed > 0, deadline + {refractory_ms!r}*ms, free_at)",
            "steps_taken += _running",
        ]
    )


def _margin(threshold: str) -> str:
    """An expression that passes through zero where the threshold's first comparison becomes true."""
    for node in ast.walk(ast.parse(threshold, mode="eval")):
        if isinstance(node, ast.Compare):
            return f"({ast.unparse(node.left)}) - ({ast.unparse(node.comparators[0])})"
    return "0.0"


def _keyed(code: str, draws: Iterator[int]) -> str:
    """With Brian2's random numbers and its time, which both start again in every block, replaced by the circuit's."""
    code = re.sub(r"\bt\b", "own_time", re.sub(r"#.*", "", code))
    return re.sub(
        r"\b(randn?|poisson)\s*\(",
        lambda call: _DRAWS[call[1]].format(key="subkey(key, steps_taken)", index=next(draws)),
        code,
    )


def _check_statements(group: brian2.NeuronGroup, model: NeuronModel) -> None:
    from brian2.equations.unitcheck import check_units_statements
    from brian2.utils.stringtools import get_identifiers

    first = [f"{name} = {f'first_{name}_' if isinstance(each, Constant) else each}" for name, each in model.initial]
    code = "\n".join([model.reset, *first])
    known = get_identifiers(code) - set(re.findall(r"(\w+)\s*=(?!=)", code))
    check_units_statements(code, dict(group.variables) | group.resolve_all(known, run_namespace={}))


def _quantity(constant: Constant) -> brian2.Quantity:
    return brian2.Quantity(constant.value, dim=get_or_create_dimension(constant.dimensions))


class Probe(Assembly):
    """A few of the neurons alone, to measure their intervals."""

    def __init__(self, blueprint: ProbeBlueprint) -> None:
        super().__init__("seconds : second (shared)", "probe")
        time = self.group("chains", 1, "deadline : second\nlag : second\nstopped : 1")
        every_step(time, "deadline = t + dt", timing.WAKE)
        blueprint.proposer.add_to(self, 1, PROBED_NEURONS, delayed=False)

    def add_stop(self) -> None:
        self.stop_when("chains", "deadline >= seconds")
