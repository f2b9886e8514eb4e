"""Incremental Metropolis-Hastings for a likelihood of your own. It runs in NumPy, without spikes."""

import math
from collections.abc import Callable
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from spiking_ccon.errors import UserError, checked_seed
from spiking_ccon.model.ccon.constants import STEP_PER_WIDTH

_FEWEST_SAMPLES = 10
_STEP_SHAPE = 4
Row = TypeVar("Row")


class IMH(Generic[Row]):
    """A posterior that is updated row by row, and keeps no row.

    Each update runs a short chain whose prior is a kernel density estimate of the last one, with the
    parameters taken as independent. Kernels add their own variance, which makes the paper's IMH forget.

    Args:
        log_likelihood: It is called with a vector of parameters and a row.
        prior: Draws, of shape (samples,) or (samples, parameters). Their number is the length of every chain.
        forgetting: The share by which the variance grows per row, about one over the rows remembered. 0 suits a
            steady stream, and None is the paper's.
        seed: It decides all random numbers.

    Attributes:
        samples: Draws from the present posterior, with their `mean` and `sd`.
    """

    def __init__(
        self,
        log_likelihood: Callable[[np.ndarray, Row], float],
        prior: ArrayLike,
        forgetting: float | None = 0.0,
        seed: int = 0,
    ) -> None:
        draws = np.array(prior, dtype=float)
        self.samples = draws[:, None] if draws.ndim == 1 else draws
        if self.samples.ndim != 2 or len(draws) < _FEWEST_SAMPLES or not (np.isfinite(draws).all() and self.sd.all()):
            raise UserError(f"prior must be at least {_FEWEST_SAMPLES} finite draws that differ, one per row.")
        if forgetting is not None and not 0 <= forgetting <= 100:
            raise UserError(f"forgetting={forgetting} is out of range: it must be from 0 to 100, or None.")
        self.log_likelihood = log_likelihood
        self.forgetting = forgetting
        self._generator = np.random.default_rng(checked_seed(seed))

    @property
    def mean(self) -> np.ndarray:
        return self.samples.mean(axis=0)

    @property
    def sd(self) -> np.ndarray:
        return self.samples.std(axis=0)

    def update(self, row: Row) -> Self:
        """Takes one row into the posterior. After an error, the posterior is as it was.

        Args:
            row: Whatever `log_likelihood` takes.

        Returns:
            The posterior itself.
        """
        length, size = self.samples.shape
        centres, bandwidth = self._kernels()

        def log_prior(parameter: int, value: float) -> float:
            exponents = -0.5 * ((centres[parameter] - value) / bandwidth[parameter]) ** 2
            largest = exponents.max()
            return largest + math.log(np.exp(exponents - largest).sum())

        theta, likelihood = self._start(row)
        prior = [log_prior(parameter, value) for parameter, value in enumerate(theta)]
        # The steps are tuned first, since one row may narrow the posterior a great deal.
        tuning = max(length // 5, 100)
        steps = STEP_PER_WIDTH * self.sd
        chain = np.empty((tuning + length, size))
        sizes = np.asarray(self._generator.standard_gamma(_STEP_SHAPE, chain.shape)) / _STEP_SHAPE
        noise = np.asarray(self._generator.standard_exponential(chain.shape))
        for sweep in range(len(chain)):
            for parameter in range(size):
                trial = theta.copy()
                trial[parameter] += steps[parameter] * sizes[sweep, parameter]
                trial_prior, trial_likelihood = (
                    log_prior(parameter, trial[parameter]),
                    self._likelihood(trial, row),
                )
                accepted = trial_prior - prior[parameter] + trial_likelihood - likelihood + noise[sweep, parameter] > 0
                if accepted:
                    theta, likelihood, prior[parameter] = trial, trial_likelihood, trial_prior
                else:
                    steps[parameter] *= -1
                if sweep < tuning:
                    steps[parameter] *= math.exp((accepted - 0.5) * (1 - sweep / tuning) ** 2)
            chain[sweep] = theta
        if not np.ptp(chain[tuning:], axis=0).all():
            raise UserError(f"The chain did not move on the row {row!r}. Is the likelihood right for it?")
        self.samples = chain[tuning:]
        return self

    def _kernels(self) -> tuple[np.ndarray, np.ndarray]:
        """Gives the centres by parameter, and the paper's bandwidth."""
        factor = (4 / (3 * len(self.samples))) ** 0.2
        stretch = 1 if self.forgetting is None else math.sqrt((1 + self.forgetting) / (1 + factor**2))
        return np.ascontiguousarray((self.mean + stretch * (self.samples - self.mean)).T), stretch * factor * self.sd

    def _start(self, row: Row) -> tuple[np.ndarray, float]:
        for theta in self._generator.permutation(self.samples):
            if (likelihood := self._likelihood(theta, row)) > -math.inf:
                return theta, likelihood
        raise UserError(f"The row {row!r} has zero or NaN likelihood under every sample of the posterior.")

    def _likelihood(self, theta: np.ndarray, row: Row) -> float:
        with np.errstate(all="ignore"):
            value = float(np.asarray(self.log_likelihood(theta.copy(), row)).item())
        return value if value < math.inf else -math.inf
