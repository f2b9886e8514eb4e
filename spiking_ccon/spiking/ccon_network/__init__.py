"""CCON for a Brian2 network of the user's own."""

from collections.abc import Sequence
from typing import Any


def ccon_network(
    X: Any = None,
    y: Any = None,
    circuit: Any = "default",
    seed: int = 0,
    *,
    inputs: int | Sequence[str] | None = None,
    classes: int | Sequence[Any] | None = None,
    trial_ms: float = 500,
    **parameters: Any,
) -> Any:
    """CCON for a Brian2 network of your own. Other keywords set parameters of the circuit.

    With `X` and `y` it presents up to 1,024 rows, and then rests. With `inputs` and `classes` instead, each a number
    or a list of names, it is live: your neurons drive its ports `inputs` and `teacher`, in trials of `trial_ms`.
    """
    from spiking_ccon.errors import UserError, checked_seed
    from spiking_ccon.presets import ccon_circuit

    chosen, seed = ccon_circuit(circuit, **parameters), checked_seed(seed)
    if X is not None and y is not None and inputs is None and classes is None:
        from spiking_ccon.spiking.ccon_network.on_table import TableNetwork

        return TableNetwork(X, y, chosen, seed)
    if X is None and y is None and inputs is not None and classes is not None:
        from spiking_ccon.spiking.ccon_network.live import LiveNetwork

        return LiveNetwork(inputs, classes, trial_ms, chosen, seed)
    raise UserError("ccon_network takes either a table, as X and y, or the `inputs` and `classes` of a live network.")
