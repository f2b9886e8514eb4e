"""The loop that every circuit shares: proposers, a chain that holds one proposal, evaluators, feedback.

A chain is the dendrite that its evaluators share. What it proposes and accepts is up to the circuit.
"""

import brian2
import numpy as np

from spiking_ccon.spiking.loop import evaluators, proposers, timing
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.pools import Pools
from spiking_ccon.spiking.loop.shorthand import Stage, every_step, schedule, tidy

SETTINGS = (
    proposers.SETTINGS
    + evaluators.SETTINGS
    + """
step_time : second (shared)     # dt, for code that runs on a slower clock
delay_steps : 1 (shared)
unread_time : second (shared)   # the part of each interval that is spent waiting for feedback
mean_reading : second (shared)
jitter : second (shared)
grid : second (shared)
forward_chance : 1 (shared)     # that at least one release site transmits
feedback_chance : 1 (shared)
"""
)

MODEL = """
key : 1
awake : 1                # while 0, this circuit's clock and its proposers stand still
listening : 1            # while 0, arriving spikes are dropped
ticks : 1                # steps spent awake. A float, so that it counts past 2**31
lag : second             # time spent asleep
deadline : second        # the end of this step, on the circuit's clock
busy : 1                 # steps until the proposal under test is settled
sender : integer         # the proposer that sent it
reading : second         # its interval, as the forward synapse read it
proposed_at : second
tested_at : second       # the same, of the last one that a membrane was given
proposals : 1            # tested so far
log_ratio : 1
noise : 1
duty : integer           # the evaluator that decides in this step, or -1
moved : 1                # 1 once feedback has committed the proposal
moves : 1                # committed so far
"""

_FORWARD = """
# Of the spikes that arrive in one step the earliest is tested. Dropping the rest is harmless, since their
# timing does not depend on the state.
first = busy_post == 0 or (busy_post == 1 + delay_steps_post and due_pre < proposed_at_post)
taken = {conditions}
sender_post = int(choose(taken, i, sender_post))
reading_post = choose(taken, {interval} - unread_time_post, reading_post)
proposed_at_post = choose(taken, due_pre, proposed_at_post)
busy_post = choose(taken, 1 + delay_steps_post, busy_post)
"""

WAKE = "deadline = choose(awake > 0, (ticks + 1)*step_time, -1*second)"
CLOSE = f"busy = larger(busy - 1, 0)\n{WAKE}"
_DECIDED = {"proposer": "sender", "time_s": "proposed_at", "lag": "lag", "interval_s": "reading", "accepted": "moved"}


def add_chains(assembly: Assembly, pools: Pools, model: str, **events: str) -> brian2.NeuronGroup:
    chains = assembly.group("chains", pools.circuits, MODEL + model, events={"decided": "busy == 1"} | events)
    assembly.keep("chains", "key ticks proposals moves tested_at")
    assembly.decided |= _DECIDED | {"log_ratio": "log_ratio", "noise": "noise"}
    chains.set_event_schedule("decided", *timing.RECORD_DECISIONS)
    chains.thresholder["decided"].active = False  # until something records it
    return chains


def close_loop(assembly: Assembly, pools: Pools, *, duty: str, aim: str, on_arrival: str = "") -> None:
    """Adds the proposers, the evaluators and the forward synapses.

    `aim` turns the interval into a proposal in the step where it has `arrived`. `duty` names its evaluator.
    """
    chains = assembly["chains"]
    pools.proposer.add_to(assembly, pools.circuits, pools.proposers, pools.delayed)
    pools.evaluator.add_to(assembly, pools.circuits, pools.evaluators)
    conditions = ["first", "listening_post > 0", pools.evaluator.ready(), pools.forward.released()]
    latch = _FORWARD.format(conditions=" and ".join(filter(None, conditions)), interval=pools.forward.interval())
    _add_axons(assembly, pools, "forward", "proposers", latch + on_arrival, timing.FORWARD)
    arrival = f"""
arrived = busy == 1 + delay_steps
proposals += int(arrived)
moved = 0
duty = int(choose(arrived, {duty}, -1))
{pools.evaluator.on_proposal()}
{tidy(aim)}"""
    every_step(chains, arrival, timing.AIM)


def add_feedback(assembly: Assembly, pools: Pools, commit: str) -> None:
    """Synapses from each evaluator back to its chain, unless they are cut. `commit` acts where a spike has `landed`."""
    if pools.feedback is None:
        return
    # A membrane that a user's neurons drive can fire with no proposal under test.
    conditions = ["busy_post == 1", "log_ratio_post > -inf", pools.feedback.released()]
    code = f"""
landed = {" and ".join(filter(None, conditions))}
moves_post += int(landed and moved_post == 0)
moved_post = larger(moved_post, int(landed))
{commit}"""
    _add_axons(assembly, pools, "feedback", "evaluators", code, timing.FEEDBACK)


def _add_axons(assembly: Assembly, pools: Pools, role: str, source: str, code: str, when: Stage) -> None:
    """One synapse from each neuron of `source` onto its chain."""
    synapses = assembly.synapses(role, assembly[source], assembly["chains"], on_pre=code, delay=0 * brian2.ms)
    senders = np.arange(len(assembly[source]))
    synapses.connect(i=senders, j=senders // (len(senders) // pools.circuits))
    # With one synapse per chain, Brian2's NumPy target can take a step's spikes at once, and not in a Python loop.
    synapses.variables["_postsynaptic_idx"].unique = len(senders) == pools.circuits
    schedule(synapses.pre, when)
    assembly.regular.local.add(role)
    if pools.delayed:
        assembly.members[f"{role}_axon"] = synapses.pre
    else:
        assembly.regular.direct.add(role)
