"""A sampling circuit for a Brian2 network of the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from spiking_ccon.aliases import BoundsLike, StartLike, StepLike, TableLike, TargetLike
from spiking_ccon.config import SamplerCircuit
from spiking_ccon.errors import UserError, checked_seed, whole_number
from spiking_ccon.jobs.keywords import check_keywords
from spiking_ccon.presets import CircuitLike, sampler_circuit
from spiking_ccon.sampling.registry import circuit_of
from spiking_ccon.sampling.requests import MAX_CHAINS, EmbedRequest
from spiking_ccon.targets.resolve import resolve_target

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.assembly import Assembly


def two_neuron_circuit(
    target: TargetLike,
    circuit: CircuitLike = "guided",
    chains: int = 1,
    step: StepLike | None = None,
    seed: int = 0,
    *,
    inputs: Iterable[str] | Mapping[str, float] = (),
    start: StartLike | None = None,
    bounds: BoundsLike | None = None,
    variables: Sequence[str] | None = None,
    data: "TableLike | None" = None,
    integers: Iterable[str] | None = None,
    **parameters: object,
) -> "Assembly":
    """Builds a sampling circuit for a Brian2 network of your own.

    Args:
        target: As in `sample`.
        circuit: The name of a ready circuit, or the path of a circuit file.
        chains: The number of independent chains. The spikes-only circuit has one.
        step: The mean step, or one for each variable. The guided circuit has no warm-up here, and takes 1.4 by default.
        seed: It decides all random numbers.
        inputs: Names in the target that your synapses may change, in `pair["inputs"]`. A mapping gives first values.
        start: By variable, its first value, or one for each chain.
        bounds: By variable, (lower, upper). Either may be None.
        variables: The variables' names, in order.
        data: The table over whose rows `sum(...)` runs.
        integers: The variables that take whole numbers.
        parameters: Parameters of the circuit.

    Returns:
        One Brian2 object. `pair[name]` is one of its groups or synapses, and `pair.to_run()` is what it has sampled.
    """
    check_keywords(two_neuron_circuit, parameters, SamplerCircuit, reads=False)
    names = [inputs] if isinstance(inputs, str) else list(inputs)
    first = dict(inputs) if isinstance(inputs, Mapping) else dict.fromkeys(names, 0.0)
    resolved = resolve_target(target, bounds, variables, data, integers, first)
    if unused := [name for name in first if name not in resolved.input_names]:
        raise UserError(f"The input {unused[0]!r} is not in the target.")
    chains, seed = whole_number("chains", chains, 1, MAX_CHAINS), checked_seed(seed)
    request = EmbedRequest(target=resolved, chains=chains, seed=seed, step=step, start=start or {})
    return circuit_of(sampler_circuit(circuit, **parameters)).embed(request)
