"""CCON for a Brian2 network of the user's own."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from spiking_ccon.aliases import Label, RowsLike
from spiking_ccon.config import CconCircuit
from spiking_ccon.errors import UserError, checked_seed
from spiking_ccon.jobs.keywords import check_keywords
from spiking_ccon.presets import CircuitLike, ccon_circuit

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from spiking_ccon.spiking.loop.assembly import Assembly


def ccon_network(
    X: "RowsLike | None" = None,
    y: "ArrayLike | None" = None,
    circuit: CircuitLike = "default",
    seed: int = 0,
    *,
    inputs: int | Sequence[str] | None = None,
    classes: int | Sequence[Label] | None = None,
    trial_ms: float = 500,
    **parameters: object,
) -> "Assembly":
    """Builds CCON for a Brian2 network of your own: on a table, or live, with your neurons as its inputs and teacher.

    Args:
        X: Up to 1,024 rows, which it presents in order before it rests.
        y: Their labels.
        circuit: The name of a ready circuit, or the path of a circuit file.
        seed: It decides all random numbers.
        inputs: For a live network, their number or their names.
        classes: For a live network, their number or their names.
        trial_ms: The length of a live network's trials.
        parameters: Parameters of the circuit.

    Returns:
        One Brian2 object. `network[name]` is one of its groups or synapses. A live one has `to_run()`.
    """
    check_keywords(ccon_network, parameters, CconCircuit, reads=False)
    chosen, seed = ccon_circuit(circuit, **parameters), checked_seed(seed)
    if X is not None and y is not None and inputs is None and classes is None:
        from spiking_ccon.spiking.ccon_network.on_table import TableNetwork

        return TableNetwork(X, y, chosen, seed)
    if X is None and y is None and inputs is not None and classes is not None:
        from spiking_ccon.spiking.ccon_network.live import LiveNetwork

        return LiveNetwork(inputs, classes, trial_ms, chosen, seed)
    raise UserError("ccon_network takes either a table, as X and y, or the `inputs` and `classes` of a live network.")
