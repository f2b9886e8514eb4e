"""What an experiment could use to tell this circuit from Langevin sampling and from Buesing's."""

import numpy as np
import scipy.signal
from comparisons.buesing import active, buesing_spikes

import spiking_ccon as sccon


def describe(name, path):
    """`path` is the state at regular times."""
    moves, centred = np.diff(path)[np.diff(path) != 0], path - path.mean()
    lowest = min(centred[:-lag] @ centred[lag:] for lag in range(1, 150)) / (centred @ centred)
    onward = (np.sign(moves[1:]) == np.sign(moves[:-1])).mean()
    print(f"{name}: {onward:.0%} of the moves go on in the same direction; the least autocorrelation is {lowest:.2f}")


# All three sample a bell curve of unit width.
everything = sccon.Recording([(0, None)], circuits=[0])
run = sccon.track(
    "-(x - s)**2/(2*1**2)", inputs={"s": ([0], [0])}, duration=2000, trials=1, step=0.5, recording=everything
)
describe("Proposer and evaluator", run.states["x"][0])

kicks = np.random.default_rng(0).normal(0, np.sqrt(1 - 0.95**2), 200_000)
describe("Langevin, in ordinary code", scipy.signal.lfilter([1], [1, -0.95], kicks))

spikes = buesing_spikes(np.zeros((1, 16, 16)), np.zeros((1, 16)), 500, 0)
times = np.arange(0.0005, 500, 0.002)
describe(
    "Buesing, the count of 16 units", sum(active(spikes["time_s"][spikes["neuron"] == k], times) / 2 for k in range(16))
)

steps, accepted, intervals = (run.activity.proposals[name] for name in ("step", "accepted", "interval_s"))
turned = np.sign(steps[1:]) != np.sign(steps[:-1])
print(f"The next step turns back after {turned[~accepted[:-1]].mean():.0%} of the rejections")
print(f"and after {turned[accepted[:-1]].mean():.0%} of the acceptances.")
print(
    f"A step's size has a correlation of {np.corrcoef(np.abs(steps), intervals)[0, 1]:.2f} with the interval before it."
)
