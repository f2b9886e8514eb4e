"""Proposers and evaluators that take turns over a circuit's weights. CCON and the columns share them."""

import brian2

from spiking_ccon.spiking.loop import chain, timing
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.pools import Pools
from spiking_ccon.spiking.loop.shorthand import every_step, link

SETTINGS = (
    chain.SETTINGS
    + """
weight_count : 1 (shared)   # per circuit
level : 1 (shared)          # spacing of weights with few bits
weight_range : 1 (shared)
frame_steps : 1 (shared)    # a frame is the time for one sweep
sweep_steps : 1 (shared)    # the part of it in which proposals are taken
output_rate : Hz (shared)
"""
)

WEIGHT = """
weight : 1      # moves only when an evaluator's spike comes back
direction : 1   # of its next step
"""

CHAIN = """
place : 1         # the weight that gets the next proposal
cursor : integer  # the same, counted over all circuits
step : 1
trial : 1         # the proposed weight
phase : 1         # steps since the frame began
"""

_OUTPUT = """
rate : 1            # from 0 to 1
charge : 1          # spikes owed at the start of the frame
fired : 1           # in this frame
spikes : 1
frame_start : second
spike_time = frame_start + clip(fired + 1 - charge, 0, inf)/((rate + 1e-300)*output_rate) : second
"""


def add_weight_pools(assembly: Assembly, pools: Pools, *, size: str, guided: bool, bits: bool, aim: str) -> None:
    """The groups `weights` and `chains` must exist. `size` is the step that a mean interval stands for."""
    chains = assembly["chains"]
    link(chains, assembly["weights"], "weight direction", index="cursor")
    assembly.decided |= {"coordinate": "place", "step": "step", "value": "trial"}
    lines = [f"size = {size}*reading/mean_reading"]
    if bits:
        lines.append("size = level*larger(1, floor(size/level + 0.5))")
    if guided:  # each proposal reverses the weight's direction, and feedback turns it back
        lines += ["step = choose(arrived, direction*size, step)", "direction *= 1 - 2*int(arrived)"]
    else:
        lines.append("step = choose(uniform(subkey(key, -4), proposals) < 0.5, size, -size)")
    lines += ["trial = weight + step", aim]
    if bits:
        lines.append("prior_ratio = choose(abs(trial) < weight_range + level/2, prior_ratio, -inf)")
    duty = f"i*{pools.evaluators} + proposals % {pools.evaluators}"
    chain.close_loop(assembly, pools, duty=duty, aim="\n".join(lines))
    if catch_up := pools.proposer.catch_up():
        every_step(assembly["proposers"], catch_up, timing.CATCH_UP, assembly["frame_clock"])
    close = f"""
place += int(busy == 1)
place = choose(place < weight_count, place, 0)
ticks += awake
phase += 1
{chain.CLOSE}
{POINT}"""
    every_step(chains, close, timing.CLOSE)


# No spike may be under way when a frame ends, or the result would depend on where blocks are cut.
POINT = f"""
cursor = int(i*weight_count + place)
listening = awake*int(phase >= delay_steps and phase < sweep_steps - delay_steps)
{chain.WAKE}"""


def add_weight_feedback(assembly: Assembly, pools: Pools, guided: bool, commit: str) -> None:
    chain.add_feedback(assembly, pools, commit)
    move = "weight = choose(moved > 0, trial, weight)"
    if guided:
        move += "\ndirection *= 1 - 2*moved"
    every_step(assembly["chains"], move, timing.COMMIT)


def add_outputs(assembly: Assembly, size: int, model: str) -> brian2.NeuronGroup:
    """Integrate-and-fire neurons whose input holds still for a frame, so their spike times are exact."""
    threshold = "rate > 0 and charge + rate*output_rate*(phase + 1)*dt >= fired + 1"
    reset = "fired += 1\nspikes += 1"
    outputs = assembly.population("output", "outputs", size, 1, _OUTPUT + model, threshold=threshold, reset=reset)
    assembly.keep("outputs", "charge")
    link(outputs, assembly["chains"], "phase", index="_idx")
    return outputs


def next_output_frame(rate: str, start: str) -> str:
    return f"""
charge += rate*output_rate*frame_steps*step_time - fired
fired = 0
rate = {rate}
frame_start = {start}"""
