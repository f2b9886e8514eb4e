"""Buesing's neural sampling beside our pairs of neurons, on the same ten Boltzmann distributions."""

import matplotlib.pyplot as plt
from comparisons.boltzmann import compare_on_boltzmann

_, (by_time, by_spikes) = plt.subplots(1, 2, figsize=(8, 3.2), sharey=True, layout="constrained")
for name, (seconds, spikes, divergence) in compare_on_boltzmann(distributions=10, seconds=300).items():
    by_time.loglog(seconds, divergence, label=name)
    by_spikes.loglog(spikes, divergence)
    print(f"{name}: KL {divergence[-1]:.2g} after {seconds[-1]:.0f} s and {spikes[-1]:,.0f} spikes")
by_time.set(xlabel="Simulated time (s)", ylabel="KL divergence (nats)")
by_spikes.set(xlabel="Spikes")
by_time.legend()
plt.savefig("neural-sampling.png")
