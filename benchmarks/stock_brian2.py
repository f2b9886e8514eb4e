"""The same CCON network under Brian2's own devices. Run as a script, it times one of them on wine."""

import sys
import tempfile
import time
from pathlib import Path

import spiking_ccon as sccon
from spiking_ccon.streams.built_in import STREAMS

_LIF = "dv/dt = (1.05 - v)/(20*ms) + 0.1*xi/sqrt(20*ms) : 1"


def run_stock(mode):
    import brian2

    from spiking_ccon.spiking.ccon_network import ccon_network

    wine = STREAMS["wine"]()
    with tempfile.TemporaryDirectory() as folder:
        if mode == "standalone":
            brian2.set_device("cpp_standalone", directory=folder)
        else:
            brian2.prefs.codegen.target = mode
        circuit = ccon_network(wine.values, wine.labels, dt_ms=3.125)  # the step that `learn` takes
        network = brian2.Network(circuit)
        if mode != "standalone":
            network.run(0 * brian2.second, namespace={})  # compiles
        start = time.perf_counter()
        network.run(len(wine.labels) * circuit["frame_clock"].dt, namespace={})
        print(circuit["chains"].proposals[:].sum() / (time.perf_counter() - start))


def stock(data):
    import subprocess

    from common import COMMAND, header, process, row, seconds

    with tempfile.TemporaryDirectory() as cache:
        cold = process([*COMMAND, "learn", "wine", "--json"], 1, SPIKING_CCON_CACHE=cache)
    stock_cold = process([sys.executable, Path(__file__), "standalone"], 1)
    warm = sccon.learn("wine").proposals / seconds(lambda: sccon.learn("wine"))
    cython = float(subprocess.run([sys.executable, __file__, "cython"], check=True, capture_output=True).stdout)
    header("CCON on wine", "Ours", "Stock Brian2", "Ratio")
    row("Cold start against standalone (s)", cold, stock_cold, stock_cold / cold)
    row("Proposals/s against the Cython runtime", warm, cython, warm / cython)


def embedded(data):
    """Both take steps of 1 ms, in Brian2's NumPy runtime and under its Cython."""
    import brian2
    from common import header, row, seconds

    from spiking_ccon.spiking.ccon_network import ccon_network
    from spiking_ccon.spiking.two_neuron import two_neuron_circuit

    def stock_network(pairs):
        cells = [brian2.NeuronGroup(pairs, _LIF, threshold="v > 1", reset="v = 0", method="euler") for _ in range(2)]
        synapses = [brian2.Synapses(*each, on_pre="v += 0.2") for each in (cells, cells[::-1])]
        for each in synapses:
            each.connect(j="i")
        return brian2.Network(*cells, *synapses, *map(brian2.SpikeMonitor, cells))

    brian2.defaultclock.dt = brian2.ms
    wine = STREAMS["wine"]()
    header("Seconds for 5 s", "Ours", "As many noisy LIF neurons", "Ratio")
    for brian2.prefs.codegen.target in ("numpy", "cython"):
        circuits = {f"{pairs:,} pairs": (two_neuron_circuit("normal", chains=pairs), pairs) for pairs in (10, 10_000)}
        ccon = ccon_network(wine.values, wine.labels)
        units = sum(len(ccon[role]) for role in ("senses", "hidden", "slots", "proposers", "evaluators", "outputs"))
        circuits[f"CCON on wine, {units:,} neurons and rate units"] = ccon, units // 2
        for name, (circuit, pairs) in circuits.items():
            networks = brian2.Network(circuit), stock_network(pairs)
            ours, theirs = (seconds(lambda n=each: n.run(5 * brian2.second, namespace={}), 2) for each in networks)
            row(f"{name}, {brian2.prefs.codegen.target}", ours, theirs, ours / theirs)


if __name__ == "__main__":
    run_stock(sys.argv[1])
