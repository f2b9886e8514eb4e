"""Where the sampler's chains start."""

import math
from collections.abc import Mapping

import numpy as np

from spiking_ccon.aliases import StartLike, StepLike
from spiking_ccon.errors import UserError
from spiking_ccon.model import random
from spiking_ccon.targets.functions import describe
from spiking_ccon.targets.target import Target

_SCALES = (1, 1, 1, 1, 0.1, 10, 0.01, 100, 1e-3, 1e3, 1e-4, 1e4, 1e-6, 1e6)
_TRIES_PER_SCALE = 8


def starting_states(target: Target, chains: int, seed: int, chosen: StartLike) -> np.ndarray:
    """States of positive density, shape (chains, variables). Variables that are not `chosen` start apart."""
    fixed = _fixed(target, chains, chosen)
    root = random.root_key(seed, random.Purpose.STARTS)
    states = np.empty_like(fixed)
    missing, whole = np.arange(chains), np.array([name in target.integers for name in target.variables])
    for attempt, scale in enumerate(np.repeat(_SCALES, _TRIES_PER_SCALE)):
        spread = _spread(target, random.subkey(root, attempt), missing, scale)
        states[missing] = np.where(
            np.isnan(fixed[missing]), np.where(whole, np.floor(spread + 0.5), spread), fixed[missing]
        )
        missing = missing[~np.isfinite(target.log_density(states[missing]))]
        if not missing.size:
            return states
        if not np.isnan(fixed).any():
            break
    state = states[missing[0]]
    value = target.log_density(state[None])[0]
    raise UserError(
        f"The log density is {value} at the start {describe(target.variables, state)}"
        f"{'' if chosen else ', and at every other start that was tried'}. "
        "Give a start inside the bounds where the density is positive and finite."
    )


def _fixed(target: Target, chains: int, chosen: StartLike) -> np.ndarray:
    if not isinstance(chosen, Mapping):
        raise UserError(f"start must map names to values, as in {{'x': 1.0}}, not {chosen!r}.")
    fixed = np.full((chains, len(target.variables)), np.nan)
    for name, value in chosen.items():
        place = target.place_of(name)
        try:
            values = np.broadcast_to(np.asarray(value, dtype=float), chains)
        except (TypeError, ValueError):
            values = np.array([math.nan])
        if not np.isfinite(values).all():
            raise UserError(f"The start {name}={value!r} must be a finite number, or one for each chain.")
        if name in target.integers and (values % 1).any():
            raise UserError(f"The start {name}={value!r} must be a whole number.")
        fixed[:, place] = values
    return fixed


def chosen_steps(target: Target, step: StepLike) -> np.ndarray:
    """From one mean step for all variables, or a mapping with one for each."""
    try:
        steps = np.array([step[name] if isinstance(step, Mapping) else step for name in target.variables], dtype=float)
    except (KeyError, TypeError, ValueError):
        steps = np.zeros(1)
    if steps.ndim > 1 or not (np.isfinite(steps) & (steps > 0)).all():
        raise UserError(
            f"step must be a positive number, or map each of {', '.join(target.variables)} to one: {step!r}."
        )
    return steps


def _spread(target: Target, key: np.ndarray, chains: np.ndarray, scale: float) -> np.ndarray:
    """Neighbouring chains start on opposite sides, so that two modes are both found."""
    variables = np.arange(len(target.variables))
    flipped = random.uniform(random.subkey(key, -2 - chains // 2)[:, None], variables) < 0.5
    sign = np.where(flipped ^ (chains[:, None] % 2 == 1), 1, -1)
    unit = random.uniform(random.subkey(key, chains)[:, None], variables)
    lower, upper = np.array(target.lower), np.array(target.upper)
    centre, width = np.array(target.typical).T if target.typical else (0.0, 1.0)
    free = centre + width * scale * sign * 4 ** (2 * unit - 1)
    inward = scale * 3 ** (sign * unit)
    with np.errstate(invalid="ignore"):
        between = lower + (upper - lower) * (0.5 + 0.45 * sign * unit)
        inside = np.where(np.isinf(upper), lower + inward, np.where(np.isinf(lower), upper - inward, between))
    near_a_bound = (np.abs(lower - centre) < 4 * width * scale) | (np.abs(upper - centre) < 4 * width * scale)
    return np.where((free > lower) & (free < upper) & (bool(target.typical) | ~near_a_bound), free, inside)
