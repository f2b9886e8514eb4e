"""The paper's prior: a kernel density estimate of each weight's last chain.

`spiking/ccon_network/paper.py` is its twin.
"""

import math

import numpy as np

from spiking_ccon.model.ccon.state import AVERAGE, BANDWIDTH, LEARNED, WEIGHT
from spiking_ccon.reference import curves, random
from spiking_ccon.reference.jit import inner
from spiking_ccon.reference.lanes import LANES, load, total, zeros
from spiking_ccon.reference.workspace import Net, Work


@inner
def log_density(net: Net, circuit: int, weight: int, value: float) -> float:
    samples, length = net.chain[circuit, weight], net.chain_length[circuit]
    scale = -0.5 / net.synapses[BANDWIDTH, circuit, weight] ** 2
    whole = length // LANES * LANES
    kernels = zeros()
    for sample in range(0, whole, LANES):
        distance = load(samples, sample) - value
        kernels += curves.exp(scale * distance * distance)
    density = total(kernels)
    for sample in range(whole, length):
        density += math.exp(max(scale * (samples[sample] - value) ** 2, -700.0))
    return math.log(density)


@inner
def draw_start(given: np.record, net: Net, work: Work, circuit: int) -> None:
    circuit_key = random.subkey(random.subkey(given.start_key, net.context[LEARNED]), circuit)
    sample = int(random.uniform(circuit_key, -1) * net.chain_length[circuit])
    for weight in range(len(net.source)):
        value = net.chain[circuit, weight, sample]
        net.synapses[WEIGHT, circuit, weight] = value
        work.centre[circuit, weight] = log_density(net, circuit, weight, value)


@inner
def keep_chain(given: np.record, net: Net, work: Work, circuit: int, length: int) -> None:
    net.chain_length[circuit] = length
    factor = (4 / (3 * length)) ** 0.2
    for weight in range(len(net.source)):
        for sample in range(length):
            net.chain[circuit, weight, sample] = work.new_chain[circuit, weight, sample]
        sd = math.sqrt(max(work.spread[circuit, weight], 0.0) / (length - 1))
        net.synapses[BANDWIDTH, circuit, weight] = max(factor * sd, given.bandwidth_floor)
        net.synapses[AVERAGE, circuit, weight] = net.synapses[WEIGHT, circuit, weight]
