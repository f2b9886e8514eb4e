"""A one-variable target as a few places, each with the probability of the values nearest to it."""

from typing import NamedTuple

import numpy as np

from spiking_ccon.errors import UserError

_TAIL = 1e-4
_LARGEST_SHARE = 0.25
_STEP_PER_SD = 1.5


class Places(NamedTuple):
    values: np.ndarray
    shares: np.ndarray
    mean_distance: float  # of a step, in places
    distance: float  # Kolmogorov and Smirnov's, of the distribution over the places from the target
    notice: str


def places_for(cumulative: np.ndarray, count: int, whole: bool) -> Places:
    """`cumulative` has rows (value, the probability up to it). `whole` says that the values are whole numbers."""
    values, below = cumulative.T
    if whole:
        first, last = np.searchsorted(below, [_TAIL, 1 - _TAIL])
        if values[last] - values[first] >= count:
            raise UserError(
                f"The target spreads over {values[last] - values[first] + 1:,.0f} whole numbers. "
                "Set `places` to at least that."
            )
        chosen = values[first] + np.arange(max(values[last] - values[first] + 1, 2))
        shares = np.diff(np.interp(np.append(chosen[0] - 1, chosen), values, below, left=0))
        return _with_step(chosen, shares, None, "a place per whole number")
    low, high = np.interp([_TAIL, 1 - _TAIL], below, values)
    # A bound that is near serves as the end itself.
    low, high = (
        end if abs(end - own) < (high - low) / count else own for end, own in ((values[0], low), (values[-1], high))
    )
    edges = np.linspace(low, high, count + 1)
    shares = np.diff(np.interp(edges, values, below))
    likely = np.flatnonzero(shares > 0.1 / count)
    if shares.max() < max(_LARGEST_SHARE, 4 / count) and np.diff(likely, prepend=likely[0]).max() < count / 6:
        return _with_step((edges[1:] + edges[:-1]) / 2, shares, cumulative, "evenly spaced")
    # A long tail or a wide gap would waste even places, so these lie as a normal variable's quantiles would.
    from scipy.special import ndtr

    levels = ndtr(np.linspace(-3.7, 3.7, count + 1))
    chosen = np.interp((levels[1:] + levels[:-1]) / 2, below, values)
    edges = np.concatenate(
        [np.interp(levels[:1], below, values), (chosen[1:] + chosen[:-1]) / 2, np.interp(levels[-1:], below, values)]
    )
    shares = np.diff(np.interp(edges, values, below))
    return _with_step(chosen, shares, cumulative, "closer together where the target is dense")


def _with_step(values: np.ndarray, shares: np.ndarray, cumulative: np.ndarray | None, spacing: str) -> Places:
    """`cumulative` is None for whole numbers, which the places hold exactly."""
    shares, numbers = shares / shares.sum(), np.arange(len(values))
    spread = np.sqrt(shares @ (numbers - shares @ numbers) ** 2)
    notice, distance = (
        f"The variable has {len(values)} places from {values[0]:.4g} to {values[-1]:.4g}, {spacing}.",
        0.0,
    )
    if cumulative is not None:
        excess = np.cumsum(shares) - np.interp(values, *cumulative.T)
        distance = float(np.maximum(excess, shares - excess).max())
        notice += f" The places themselves lie {distance:.2g} from the target's distribution; more `places` lower that."
    return Places(values, shares, max(float(_STEP_PER_SD * spread), 1.0), distance, notice)
