"""CCON with no table: a user's neurons are its inputs and its teacher.

A trial has two frames. In the first, the inputs add up, while the trial before it is learned. In the second, the
output neurons fire at the prediction. The teacher's spikes count throughout. Between frames, ordinary code does what
it does for a table: it scales the row and stores it.
"""

import copy
import dataclasses
import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import cast

import brian2
import numpy as np

from spiking_ccon.aliases import Label
from spiking_ccon.config import CconCircuit
from spiking_ccon.errors import UserError, whole_number
from spiking_ccon.jobs.classifier import CCON
from spiking_ccon.jobs.learn.log import LearnLog
from spiking_ccon.model.ccon.engine import BlockRecord
from spiking_ccon.model.ccon.learner import Learner
from spiking_ccon.model.ccon.rule_choice import rule_of
from spiking_ccon.records.activity import where
from spiking_ccon.runs import LearnRun
from spiking_ccon.spiking.ccon.engine import TAPES, with_sweeps_from_0
from spiking_ccon.spiking.ccon.network import CconNetwork
from spiking_ccon.spiking.ccon.setup import CconSetup
from spiking_ccon.spiking.ccon_network.on_table import LONGEST_STEP_S
from spiking_ccon.spiking.loop.guard import LoopGuard, device_compiles, neuron_ports
from spiking_ccon.streams.inputs import new_inputs
from spiking_ccon.streams.rows import MAX_CLASSES, Rows
from spiking_ccon.tables.limits import MAX_INPUTS
from spiking_ccon.tables.naming import names_by_place

_PROPOSERS_TO_SPARE = 1.7  # some spikes are dropped, since they share a step with another


@dataclasses.dataclass
class _Progress:
    learner: Learner
    frames: int = 0
    row: np.ndarray | None = None  # of the trial under way
    trials: list[tuple[Rows, int, BlockRecord]] = dataclasses.field(default_factory=list)  # with each one's class


class LiveNetwork(CconNetwork):
    """`inputs` and `teacher` each have a variable `drive`. Neuron k of `teacher` and of `outputs` is class k."""

    output_gate = "answering"
    input_names: tuple[str, ...]
    classes: list[Label]
    _frame_s: float
    _frame_steps: int
    _setup: CconSetup
    _progress: _Progress

    def __init__(
        self,
        inputs: int | Sequence[str],
        classes: int | Sequence[Label],
        trial_ms: float,
        circuit: CconCircuit,
        seed: int,
    ) -> None:
        if device_compiles():
            raise UserError(
                "A live network runs Python between trials, which a standalone device cannot. Use the runtime."
            )
        if rule_of(circuit).scales_by_range or circuit.population:
            raise UserError("A live network cannot have the paper's rule, which looks ahead, nor `population`.")
        if not isinstance(trial_ms, numbers.Real) or not 20 <= float(trial_ms) <= 1e6:
            raise UserError(f"trial_ms must be a plain number of milliseconds, at least 20: {trial_ms!r}.")
        self.input_names = tuple(map(str, _listed("inputs", inputs, 1, MAX_INPUTS, names_by_place)))
        self.classes = _listed("classes", classes, 2, MAX_CLASSES, range)
        self._frame_s = trial_ms / 2000
        setup = self._setup = self._fitting_a_frame(circuit, seed)
        self._frame_steps = round(self._frame_s / setup.loop.dt)
        self._progress = _Progress(Learner(circuit, seed))
        values = setup.fixed_values(len(self.classes), len(self.input_names)) | setup.loop.first_state(
            seed, np.arange(len(self.classes))
        )
        wanted = setup.loop.steps_for(math.ceil(setup.blueprint.weights * circuit.sweeps))
        values |= {"settings.sweeps_per_row": 1, "settings.sweep_steps": min(wanted, self._frame_steps)}
        values |= {"settings.frame_steps": self._frame_steps, "frame_clock.dt": self._frame_s}
        super().__init__(setup.blueprint, values)
        self.group(
            "inputs", len(self.input_names), "drive : 1  # summed over the first half of a trial", settings=False
        )
        self.group(
            "teacher", len(self.classes), "drive : 1  # summed over a trial; the largest is its label", settings=False
        )
        between = brian2.NetworkOperation(
            self._turn, clock=self["frame_clock"], when="before_start", name=f"{self.name}_turn"
        )
        self.contained_objects.append(between)
        values |= {"stream.label": [-1, -1], "settings.rows": 1}
        LoopGuard(self, values, "ccon_network", neuron_ports(self) | {"inputs": {"drive"}, "teacher": {"drive"}})

    def _fitting_a_frame(self, circuit: CconCircuit, seed: int) -> CconSetup:
        """Chooses the proposers and the step so that every weight gets its proposal within half a trial."""
        sizes = len(self.classes), len(self.input_names)
        CconSetup.holding(circuit, seed, *sizes)  # refuses what is too large
        needed = len(rule_of(circuit).layout(sizes[1]).source) * circuit.sweeps / self._frame_s
        mean_interval = CconSetup(circuit, seed, *sizes).loop.mean_interval
        proposers = min(max(circuit.proposers, math.ceil(_PROPOSERS_TO_SPARE * needed * mean_interval)), 4096)
        step = self._frame_s / math.ceil(self._frame_s / min(LONGEST_STEP_S, mean_interval / proposers) - 1e-6)
        setup = CconSetup(dataclasses.replace(circuit, proposers=proposers, dt_ms=0), seed, *sizes, longest_step=step)
        if not np.isclose(steps := self._frame_s / setup.loop.dt, round(steps), rtol=1e-9):
            raise UserError(
                f"With this circuit, half of trial_ms must be a multiple of its step of {1000 * setup.loop.dt:g} ms."
            )
        return setup

    def _turn(self) -> None:
        progress = self._progress
        listening = progress.frames % 2 == 0
        if listening:
            rows = self._finished_trial()
            self["inputs"].drive[:] = self["teacher"].drive[:] = 0
        else:
            progress.row = np.array(self["inputs"].drive[:])[None]
            rows = Rows(self.input_names, progress.row, [None])
        # The frame's own code adds a learning frame's steps to the count, and opens row 0.
        loaded = {"context.row": -1, "context.labelled": 0, "context.ticks": progress.frames * self._frame_steps}
        self.assign(loaded | {"stream.label": [-1, -1], "stream.known": [0]})
        if rows is not None and (rows.labels[0] is not None or progress.learner.classes):
            self._present(rows)
        self["outputs"].answering = not listening
        progress.frames += 1

    def _finished_trial(self) -> Rows | None:
        progress = self._progress
        if progress.row is None:
            return None
        trial = self._trial()
        progress.trials.append(trial)
        progress.row = None
        return trial[0]

    def _trial(self) -> tuple[Rows, int, BlockRecord]:
        """Gives the trial under way, as far as it has got."""
        assert self._progress.row is not None
        taught = np.array(self["teacher"].drive[:])
        label = int(taught.argmax()) if taught.max() > 0 and (taught == taught.max()).sum() == 1 else -1
        rates, *traces = (each[None, : len(self.classes)] for each in self.guard.read(TAPES).values())
        rows = Rows(self.input_names, self._progress.row, [None if label < 0 else self.classes[label]])
        return rows, label, BlockRecord(rates, np.stack(traces, axis=2), 0, 0)

    def _present(self, rows: Rows) -> None:
        before = self._progress.learner
        learner, block = before.prepared(rows, new_inputs(before.inputs, rows).get(0, ()))
        self._progress.learner = learner
        self.assign(self._setup.block_values(block))
        for circuit in range(len(before.classes), len(learner.classes)):  # a new class takes up the next circuit
            own = slice(circuit * self.blueprint.weights, (circuit + 1) * self.blueprint.weights)
            for name, plane in zip(self.blueprint.rule.planes, learner.state.synapses, strict=False):
                getattr(self["weights"], name)[own] = plane[circuit]
            self["outputs"].readout = (self._circuits() + 1) * self.blueprint.slots - 1

    def _circuits(self) -> np.ndarray:
        """Gives each class its circuit. Classes that have not appeared yet have the idle ones."""
        learned = list(self._progress.learner.classes)
        order = learned + [each for each in self.classes if each not in learned]
        return np.array([order.index(each) for each in self.classes])

    def _full_state(self) -> dict[str, object]:
        progress = self._progress
        kept = dataclasses.replace(progress, learner=progress.learner.detached(), trials=list(progress.trials))
        return super()._full_state() | {"progress": kept}

    def _restore_from_full_state(self, state: dict[str, object]) -> None:
        super()._restore_from_full_state(state)
        self._progress = copy.deepcopy(cast(_Progress, state["progress"]))

    @property
    def predictions(self) -> np.ndarray:
        """Gives the output rates of each whole trial so far, from 0 to 1, with shape (trials, classes)."""
        return np.array([record.rates[0] for _, _, record in self._whole_trials()]).reshape(-1, len(self.classes))

    def _whole_trials(self) -> list[tuple[Rows, int, BlockRecord]]:
        progress = self._progress
        ended = progress.row is not None and self.clock.t_ > progress.frames * self._frame_s - self.clock.dt_ / 2
        return [*progress.trials, self._trial()] if ended else progress.trials

    def to_run(self) -> LearnRun:
        """Gives the trials so far, as `learn` would return them. `run.model` can predict, learn and be saved."""
        trials, learner = self._whole_trials(), self._progress.learner.detached()
        if not learner.classes:
            raise UserError(
                "No trial has been learned yet. A trial is learned during the next, if it had a teacher's spike."
            )
        count, circuits = len(learner.classes), self._circuits()
        learner.state = learner.state.copy()
        plastic = self._setup.plastic(learner.state)
        for name, values in self.guard.read(plastic).items():
            plastic[name][...] = values[: plastic[name].size].reshape(plastic[name].shape)
        model = CCON(learner.circuit, "spiking", learner.seed)
        model.learner, model.notes = learner, {"columns": list(self.input_names)}
        log, by_circuit = LearnLog(len(trials), count), np.argsort(circuits)[:count]
        for number, (rows, label, record) in enumerate(trials):
            in_order = BlockRecord(record.rates[:, by_circuit], record.traces[:, :count], 0, 0)
            in_order.row_times = 2 * self._frame_s * np.array([number, number + 1])
            log.add(rows, np.array([circuits[label] if label >= 0 and circuits[label] < count else -1]), in_order)
        tables, state = with_sweeps_from_0(self.guard.tables()), self.guard.state(count)
        tables["output"]["circuit"] = circuits[tables["output"]["circuit"]]
        tables = {name: where(each, each["circuit"] < count) for name, each in tables.items()}
        awake = state["chains.ticks"] * self._setup.loop.dt
        activity = self.guard.activity(
            tables, count, len(trials), {"": self.clock.t_, "proposer": awake, "evaluator": awake}
        )
        activity.neurons["output"]["spikes"] = self.guard.read(["outputs.spikes"]).popitem()[1].astype(int)[by_circuit]
        notice = "Each trial is learned in the first half of the next, so its proposals lie under that one."
        run = log.as_run(model, "a live network", "teacher", activity, [notice])
        run.parameters = self._setup.circuit.settings()
        run.proposals, run.accepted = int(state["chains.proposals"].sum()), int(state["chains.moves"].sum())
        return run


def _listed(
    name: str, given: object, fewest: int, most: int, numbered: Callable[[int], Iterable[Label]]
) -> list[Label]:
    if isinstance(given, str) or not isinstance(given, Sequence | np.ndarray):
        return list(numbered(whole_number(name, given, fewest, most)))
    names = [each.item() if isinstance(each, np.generic) else each for each in given]
    whole_number(f"The number of distinct {name}", len(set(names)) * (len(set(names)) == len(names)), fewest, most)
    return names
