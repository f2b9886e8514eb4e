"""Animates the two neurons as they build up a histogram, into two-neurons.gif."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter

import spiking_ccon as sccon
from spiking_ccon.output.figures.panel import BLUE, VERMILION

SHOWN_S = 3

run = sccon.sample("bimodal", chains=1, proposals=4000, recording=sccon.Recording([(0, None)]))
times, samples = run.activity.proposals["time_s"], run.samples["x"][0]
figure, (raster, histogram) = plt.subplots(1, 2, figsize=(8, 2.4), dpi=90, layout="constrained", width_ratios=[3, 2])
trains = [run.activity.train(role, 0, 0) for role in ("evaluator", "proposer")]
raster.eventplot(trains, colors=[VERMILION, BLUE], linelengths=0.7)
raster.set(xlabel="Time (s)", yticks=[0, 1], yticklabels=["evaluator\naccepts", "proposer"])
edges = np.linspace(-5.5, 5.5, 34)
bars = histogram.stairs(np.zeros(33), edges, fill=True, color=BLUE, alpha=0.7)
histogram.plot(*run.curve.T, color=VERMILION)
histogram.set(xlabel="x", ylabel="Density", xlim=(-5.5, 5.5), ylim=(0, 0.4))


def show(count):
    raster.set_xlim(times[count - 1] - SHOWN_S, times[count - 1])
    bars.set_data(np.histogram(samples[:count], edges, density=True)[0])
    histogram.set_title(f"{count:,} samples", fontsize=10)


counts = np.unique(np.geomspace(10, len(samples), 45).astype(int))
show(len(samples))
figure.draw_without_rendering()
figure.set_layout_engine("none")  # the panels keep their places from here on
FuncAnimation(figure, show, [*counts, *[len(samples)] * 6]).save("two-neurons.gif", PillowWriter(fps=6))
