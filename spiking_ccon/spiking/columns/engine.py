"""Cortical columns in spikes."""

import math
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from spiking_ccon.config import ColumnsCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.model import columns_rule as rule
from spiking_ccon.model.columns_rule import Level, Training
from spiking_ccon.records.activity import Recorder, Recording, segments
from spiking_ccon.spiking.loop.pools import MAX_SYNAPSES, Loop, Pools, proposer_for, room_for
from spiking_ccon.spiking.loop.proposers import BUSIEST
from spiking_ccon.spiking.loop.running import Runner
from spiking_ccon.spiking.standalone.blueprint import Blueprint, Values

_SHORTEST_SWEEP_S = 0.2  # so that an output neuron has time for a few spikes
_RECORDED_PROPOSALS = 50_000


@dataclass(frozen=True)
class ColumnsBlueprint(Blueprint):
    network: ClassVar[str] = "spiking_ccon.spiking.columns.network:ColumnsNetwork"

    pools: Pools
    inputs: int
    slots: int
    sweeps: int
    bits: bool


class SpikingColumns:
    """For one level. Its first call sets how many rows the network holds at a time."""

    def __init__(self, circuit: ColumnsCircuit, seed: int, recording: Recording = Recording()) -> None:
        self._circuit, self._seed, self._recording = circuit, seed, recording
        sizes = circuit.proposers, circuit.evaluators, circuit.evaluators
        self._loop = Loop(circuit, proposer_for(circuit), *sizes, longest_step=BUSIEST / circuit.output_hz)
        self._slots = 0

    def blueprint(self, level: Level, rows: int) -> ColumnsBlueprint:
        circuit, (columns, inputs) = self._circuit, level.weights.shape
        self._slots = self._slots or room_for(rows, 4)
        if (synapses := columns * (inputs + 2 * columns) * self._slots) > MAX_SYNAPSES:
            raise UserError(
                f"These columns need {synapses:,} synapses; the limit is {MAX_SYNAPSES:,}. Use the reference engine."
            )
        return ColumnsBlueprint(
            self._loop.pools(columns),
            room_for(inputs, 64, 4),
            self._slots,
            room_for(circuit.sweeps + 1, 1024),
            circuit.weight_bits > 0,
            watched=self._recording.watched,
        )

    def values(self, level: Level, rows: np.ndarray) -> Values:
        circuit, pace, (columns, inputs) = self._circuit, self._loop, level.weights.shape
        sweep_steps = pace.steps_for(inputs)
        frame_steps = max(sweep_steps, math.ceil(_SHORTEST_SWEEP_S / pace.dt))
        schedule = rule.schedule(circuit.sweeps)
        return pace.settings | {
            "settings.weight_count": inputs,
            "settings.level": circuit.weight_level,
            "settings.weight_range": circuit.weight_range,
            "settings.output_rate": circuit.output_hz,
            "settings.sweep_steps": sweep_steps,
            "settings.frame_steps": frame_steps,
            "settings.row_count": len(rows),
            "settings.shown_count": 1,
            "frame_clock.dt": frame_steps * pace.dt,
            "schedule.gain": np.append(schedule.gain, rule.FINAL_GAIN),
            "schedule.mean_step": schedule.step,
            "schedule.lowest": schedule.lowest_predictor_weight,
            "senses.value": np.pad(rows.T, [(0, 0), (0, self._slots - len(rows))]),
            "weights.circuit": np.arange(columns).repeat(inputs),
            "weights.first_sense": np.tile(np.arange(inputs) * self._slots, columns),
            "weights.in_use": np.ones(columns * inputs),
            "weights.weight": level.weights,
            "chains.bias": level.thresholds,
        }

    def train(self, level: Level, rows: np.ndarray, shown: int) -> Training:
        circuit, loop, columns = self._circuit, self._loop, len(level.weights)
        runner = Runner(self.blueprint(level, len(rows)))
        values = self.values(level, rows) | {"settings.shown_count": shown}
        state = runner.filled(loop.first_state(self._seed, np.arange(columns)))
        state |= {"weights.direction": np.ones_like(level.weights), "weights.weight": level.weights}
        state["chains.bias"] = level.thresholds
        width = max(min(2 * shown, 8, _RECORDED_PROPOSALS // level.weights.size, circuit.sweeps // 2), 1)
        circuits = range(columns) if self._recording.circuits is None else self._recording.circuits
        steps = cast(int, values["settings.frame_steps"]) * circuit.proposers * len(circuits)
        recorder = Recorder(
            self._recording, self._recording.spans(circuit.sweeps, width, level.weights.size, steps), circuits
        )
        for first, last, window in segments(0, circuit.sweeps, recorder.spans):
            span = {"context.sweep": first - 1, "settings.last_sweep": last}
            state, _, tables = runner.run(values | span, state, recorded=() if window is None else circuits)
            recorder.add(tables, window or 0)

        neurons = runner.counts({}, state, {"": state["chains.ticks"] * loop.dt})
        proposals, accepted = (int(state[name].sum()) for name in ("chains.proposals", "chains.moves"))
        sweep_s = cast(float, values["frame_clock.dt"])
        activity = recorder.activity(neurons, loop.dt, circuit.sweeps * sweep_s, units=runner.units)
        return Training(Level(state["weights.weight"], state["chains.bias"]), proposals, accepted, activity, sweep_s)

    def rates(self, level: Level, rows: np.ndarray) -> np.ndarray:
        runner = Runner(self.blueprint(level, min(len(rows), 1024)))
        found = []
        for start in range(0, len(rows), self._slots):
            chunk = rows[start : start + self._slots]
            values = self.values(level, chunk) | {"context.sweep": self._circuit.sweeps - 1}
            rates = runner.run(values, {}, {"slots.rate": None}).read["slots.rate"]
            found.append(rates.reshape(-1, self._slots).T[: len(chunk)])
        return np.concatenate(found)
