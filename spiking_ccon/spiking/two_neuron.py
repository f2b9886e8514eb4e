"""A sampling circuit for a Brian2 network of the user's own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spiking_ccon.spiking.pairs.embedded import EmbeddedPair


def two_neuron_circuit(
    target: Any,
    circuit: Any = "guided",
    chains: int = 1,
    step: float | Mapping[str, float] | None = None,
    seed: int = 0,
    *,
    inputs: Iterable[str] | Mapping[str, float] = (),
    start: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    variables: Sequence[str] | None = None,
    data: Any = None,
    integers: Iterable[str] | None = None,
    **parameters: Any,
) -> "EmbeddedPair":
    """The circuit for a Brian2 network of your own. Other keywords set parameters of the circuit.

    It has no warm-up: `step` is the guided walk's mean step, 1.4 by default, or one for each variable. `inputs` are
    names in the target that your synapses may change, in `pair["inputs"]`; a mapping also gives their first values.
    """
    from spiking_ccon.errors import UserError, checked_seed, whole_number
    from spiking_ccon.presets import sampler_circuit
    from spiking_ccon.spiking.pairs.embedded import EmbeddedPair
    from spiking_ccon.targets.resolve import resolve_target

    first = (
        dict(inputs)
        if isinstance(inputs, Mapping)
        else dict.fromkeys([inputs] if isinstance(inputs, str) else inputs, 0.0)
    )
    resolved = resolve_target(target, bounds, variables, data, integers, first)
    if unused := [name for name in first if name not in resolved.density.inputs]:
        raise UserError(f"The input {unused[0]!r} is not in the target.")
    chosen = sampler_circuit(circuit, **parameters)
    return EmbeddedPair(
        resolved, chosen, whole_number("chains", chains, 1, 100_000), checked_seed(seed), step, start or {}
    )
