"""What is wrong with a target, as far as the chains have shown it."""

import numpy as np

from spiking_ccon.errors import UserError
from spiking_ccon.spiking.pairs.engine import Chains
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.targets.functions import describe

_PROBED, _MOST_ROUNDED = 200, 3  # samples
_ROUNDING_NATS = 0.02
_SMALLEST = 1e-290


def check_defined(chains: Chains) -> None:
    if chains.fault is None:
        return
    target, (sound, faulty) = chains.setup.target, chains.fault
    value = target.log_density(faulty[None])[0]
    # The variable at fault is the one that mends the density when it alone is put back, or else breaks it alone.
    alone = np.eye(len(sound), dtype=bool)
    mends = target.log_density(np.where(alone, sound, faulty), strict=False) < np.inf
    breaks = ~(target.log_density(np.where(alone, faulty, sound), strict=False) < np.inf)
    place = int(np.argmax(1 * mends + breaks))
    if faulty[place] <= 0 < sound[place]:
        limits = "0:inf"
    elif sound[place] < 0 <= faulty[place]:
        limits = "-inf:0"
    else:
        limits = "0:1" if 0 < sound[place] < 1 <= faulty[place] else "LO:HI"
    raise UserError(
        f"The log density is {'undefined' if value < np.inf else value} at {describe(target.variables, faulty)}. "
        f"If the target does not reach that far, give bounds (such as --bounds {target.variables[place]}={limits}), "
        "or make it -inf there."
    )


def rounding_doubts(setup: SamplerSetup, samples: np.ndarray) -> list[str]:
    """Where a target does not fall off, the chains go on until rounding stops them, and then agree with each other.

    There, the last digit of a value changes the density. `samples` has the shape (variables, chains, sweeps).
    """
    target, total = setup.target, samples[0].size
    chain, sweep = np.divmod(np.linspace(0, total - 1, min(total, _PROBED)).astype(int), samples.shape[2])
    states = samples[:, chain, sweep].T
    is_free = np.array([name not in target.integers for name in target.variables])
    nudged = np.where(is_free, np.nextafter(states, np.inf), states)
    with np.errstate(invalid="ignore"):
        changes = np.abs(target.log_density(nudged, strict=False) - target.log_density(states, strict=False))
    is_tiny = is_free & (np.abs(states) < _SMALLEST) & (states != 0)
    if (rounded := ~(changes < _ROUNDING_NATS) | is_tiny.any(axis=1)).sum() <= _MOST_ROUNDED:
        return []
    return [
        f"The chains went where rounding decides the density, as at {describe(target.variables, states[rounded][0])}, "
        "so do not use these samples. The target probably has no finite integral: give each variable a prior or "
        "bounds, or leave out one that the data cannot tell from another."
    ]
