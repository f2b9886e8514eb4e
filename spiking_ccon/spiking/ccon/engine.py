"""CCON in spikes: each block of rows is one run of the compiled network."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from spiking_ccon._system.cores import usable_cores
from spiking_ccon.config import CconCircuit
from spiking_ccon.model.ccon.engine import Block, BlockRecord
from spiking_ccon.model.ccon.layout import TRACE_NAMES
from spiking_ccon.model.ccon.state import State
from spiking_ccon.records.activity import Activity, Recorder, Table
from spiking_ccon.spiking.ccon.halves import run_in_halves
from spiking_ccon.spiking.ccon.setup import CconSetup
from spiking_ccon.spiking.loop.running import Runner, gained
from spiking_ccon.spiking.standalone.blueprint import Arrays, Watched
from spiking_ccon.spiking.standalone.standby import StandbyBinary

TAPES = tuple(f"tape.{name}" for name in ("prediction", *(f"trace{n}" for n in range(len(TRACE_NAMES)))))
# In proposals times slots. Below these, the swaps between two processes, or starting them, cost more than they save.
_HALVED_SWEEP, _HALVED_BLOCK = 100_000, 4_000_000


class SpikingEngine:
    def __init__(self, circuit: CconCircuit, seed: int) -> None:
        self._circuit, self._seed = circuit, seed
        self._room = (0, 0)
        self._watched: Watched = ()
        self._recorded: Sequence[int] = ()
        self._networks: dict[bool, tuple[CconSetup, Runner]] = {}

    def reserve(self, classes: int, inputs: int) -> None:
        """When the spare circuits or inputs run out, the state moves to a larger network."""
        if classes > self._room[0] or inputs > self._room[1]:
            setup = CconSetup.holding(
                self._circuit, self._seed, max(classes, self._room[0]), max(inputs, self._room[1])
            )
            self._room, self._networks = (setup.classes, setup.inputs), {}

    def record(self, circuits: Sequence[int], watched: Watched) -> None:
        """Says what the recorded blocks are to keep."""
        self._networks = self._networks if watched == self._watched else {}
        self._recorded, self._watched = circuits, watched

    def setup(self, learning: bool = True) -> CconSetup:
        """Predicting takes no proposals, so it does without a user's neuron."""
        circuit = self._circuit if learning else dataclasses.replace(self._circuit, proposer_model="gamma")
        return CconSetup(circuit, self._seed, *self._room, self._watched)

    def _network(self, learning: bool) -> tuple[CconSetup, Runner]:
        learning = learning or not self._circuit.has_own_neuron
        if learning not in self._networks:
            setup = self.setup(learning)
            self._networks[learning] = setup, Runner(setup.blueprint, StandbyBinary)
        return self._networks[learning]

    def learn(self, state: State, block: Block, record: bool = False) -> tuple[State, BlockRecord]:
        rows, circuits = len(block.labels), len(state.place)
        if not circuits:
            return state, BlockRecord(np.zeros((rows, 0)), np.zeros((rows, 0, len(TRACE_NAMES))), 0, 0)
        self.reserve(circuits, block.values.shape[1])
        learning = bool((block.labels >= 0).any())
        setup, runner = self._network(learning)
        before, after = self._carried(state, setup, runner), state.copy()
        plastic = setup.plastic(after)
        read: dict[str, int | None] = dict.fromkeys(TAPES, rows * setup.classes)
        recorded = [each for each in self._recorded if record and each < circuits]
        values, read = setup.values(state, block), read | {"stream.began": rows + 1}
        if learning and not recorded and _gains_from_halves(setup, state, rows):
            outcome = run_in_halves(runner, setup, values, before | plastic, read)
        else:
            values |= setup.confined(range(circuits), circuits, block.values.shape[1])
            outcome = runner.run(values, before | plastic, read, recorded)

        for name, each in plastic.items():
            each[...] = outcome.state[name]
        neurons = {name: outcome.state[name] for name in before}
        after.neurons = neurons if learning else state.neurons
        found = block_record(setup, outcome.read, rows, circuits, before, neurons)
        if record:
            found.tables, found.row_times = (
                with_sweeps_from_0(outcome.tables),
                outcome.read["stream.began"] * setup.loop.dt,
            )
        return after, found

    def _carried(self, state: State, setup: CconSetup, runner: Runner) -> Arrays:
        """Gives the neurons' own state. A model has learned none of it, so where it does not fit they start afresh."""
        sizes, held = runner.layout["lasting"], state.neurons
        shared = runner.layout["shared"]
        fits = {name: each.shape[1:] for name, each in held.items()} == {name: (size,) for name, size in sizes.items()}
        counts = {len(each) for name, each in held.items() if name not in shared}
        known = max(counts) if fits and len(counts) == 1 and max(counts) <= len(state.place) else 0
        if known == len(state.place):
            return held
        fresh = runner.filled(setup.loop.first_state(self._seed, np.arange(known, len(state.place))))
        if not known:
            return fresh
        return {name: held[name] if name in shared else np.concatenate([held[name], fresh[name]]) for name in fresh}

    def activity(self, recorder: Recorder, before: State, after: State) -> Activity:
        """Gives the activity, with each neuron's spikes between two states."""
        setup, runner = self._network(True)
        earlier, dt = self._carried(before, setup, runner) if len(before.place) else {}, setup.loop.dt
        duration, awake = (gained(earlier, after.neurons, f"{each}.ticks") * dt for each in ("context", "chains"))
        neurons = runner.counts(earlier, after.neurons, {"": duration, "proposer": awake, "evaluator": awake})
        return recorder.activity(neurons, dt, duration.item(), units=runner.units)


def _gains_from_halves(setup: CconSetup, state: State, rows: int) -> bool:
    _, circuits, weights = state.synapses.shape
    work = circuits * setup.rule.proposals_per_sweep(weights) * setup.slots
    long_enough = work >= _HALVED_SWEEP and work * rows * setup.rule.sweeps_per_row >= _HALVED_BLOCK
    return long_enough and circuits >= 4 and setup.blueprint.divisible and usable_cores() > 1


def block_record(
    setup: CconSetup, read: Arrays, rows: int, circuits: int, before: Arrays, after: Arrays
) -> BlockRecord:
    rates, *traces = (read[name][: rows * setup.classes].reshape(rows, -1)[:, :circuits] for name in TAPES)
    if setup.population:
        rates = rates / np.maximum(rates.sum(axis=1, keepdims=True), 1e-300)
    proposals, accepted = (int(gained(before, after, name).sum()) for name in ("chains.proposals", "chains.moves"))
    return BlockRecord(rates, np.stack(traces, axis=2), proposals, accepted)


def with_sweeps_from_0(tables: dict[str, Table]) -> dict[str, Table]:
    return tables and tables | {"proposals": tables["proposals"] | {"sweep": tables["proposals"]["sweep"] - 1}}
