"""Decodes with the spikes-only circuit, which then has an evaluator for each move."""

import numpy as np

from spiking_ccon.config.samplers import ClockedCircuit
from spiking_ccon.errors import UserError
from spiking_ccon.model import random
from spiking_ccon.recordings.behaviour import Behaviour
from spiking_ccon.recordings.spikes import Spikes
from spiking_ccon.records.activity import READING_S, WINDOW_READINGS, Activity, Table, joined
from spiking_ccon.sampling.decoding import fitting
from spiking_ccon.sampling.decoding.decoder import Decoder
from spiking_ccon.sampling.decoding.fitted import Fitted
from spiking_ccon.sampling.requests import DecodeRequest
from spiking_ccon.sampling.results import Trajectories
from spiking_ccon.sampling.wired.clocked_table import decoding_table
from spiking_ccon.sampling.wired.copies import Copies
from spiking_ccon.sampling.wired.readout import recorded_activity, trouble, verdict
from spiking_ccon.spiking.wired.engine import WiredEngine

_MOST_SYNAPSES = 5_000_000


class ClockedDecoder(Decoder):
    def __init__(self, circuit: ClockedCircuit) -> None:
        self._circuit = circuit

    def fit(self, spikes: Spikes, behaviour: Behaviour, min_speed: float) -> Fitted:
        if len(behaviour.series) > 1:
            raise UserError("The spikes-only circuit decodes one variable. Choose it with --variable.")
        return fitting.fit(spikes, behaviour, min_speed, self._circuit.places)

    def decode(self, fitted: Fitted, request: DecodeRequest) -> Trajectories:
        circuit, tuning, times, trials = self._circuit, fitted.tuning, request.times, request.chains
        count = len(tuning.grid[0]) - tuning.circular[0]
        if (synapses := len(tuning.rates) * count**2) > _MOST_SYNAPSES:
            raise UserError(
                f"An evaluator per move needs {synapses:,} synapses; the limit is {_MOST_SYNAPSES:,}. Use fewer places."
            )
        values, spacing = tuning.grid[0][:count], tuning.grid[0][1] - tuning.grid[0][0]
        distance = float(np.clip((circuit.step or fitted.steps[0]) / spacing, 1.5, count / 2))
        evidence = np.log(tuning.rates[:, :count]), tuning.baseline[:count], tuning.circular[0], 1000 * tuning.fading_s
        wiring = decoding_table(values, *evidence, distance, circuit)
        dt, keys = wiring.dt_ms / 1000, Copies.keys_for(request.seed, trials)
        copies = Copies(wiring, circuit, keys, (random.uniform(keys, -1) * 2 * count).astype(int))

        request.progress("Building the network", 0, None)
        engine = WiredEngine(copies[0], request.recording.watched, *_on_steps(request.unit, request.spike_times / dt))
        readings = np.floor(np.arange(len(times)) * READING_S / dt + 1e-6)
        states, troubles, found = np.empty((1, trials, len(times))), [], []
        for number, each in enumerate(
            engine.each(lambda n: engine.run(copies[n], keys[n], readings[-1]), range(trials))
        ):
            cells = np.append(copies.first_cells[number], each.state_cells)
            states[0, number] = values[cells[np.searchsorted(each.state_steps, readings, "right")] % count]
            troubles.append(trouble(each, number, copies))
            found.append(each._replace(state_cells=cells[:0], state_steps=cells[:0]))
            request.progress("Simulating", number + 1, trials)

        span = len(times) - 1, WINDOW_READINGS, READING_S / dt
        activity = recorded_activity(
            engine, copies, found, request.recording, span, lambda _, reading: int(readings[reading]), times[0]
        )
        if "input" in request.recording.populations and (heard := _input_spikes(request, activity)):
            activity.spikes = {"input": heard} | activity.spikes
        tested, moves = (int(activity.neurons[name]["spikes"].sum()) for name in ("proposer", "move"))
        notices, doubts = verdict(troubles, found, tested)
        return Trajectories(
            states=states,
            proposals=tested,
            accepted=moves,
            activity=activity,
            axes=np.array([[distance * spacing]]),
            places=values,
            notices=notices,
            doubts=doubts,
        )


def _on_steps(unit: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Puts each spike in the step after it, or later if its unit fires there already."""
    order = np.lexsort((steps, unit))
    unit, rank = unit[order], np.arange(len(unit))
    apart = unit.astype(np.int64) * 2**33  # One running maximum then serves all units.
    moved = np.maximum.accumulate(np.ceil(steps[order]).astype(np.int64) + apart - rank) + rank - apart
    order = np.argsort(moved, kind="stable")
    return unit[order], moved[order]


def _input_spikes(request: DecodeRequest, activity: Activity) -> Table:
    tables = []
    for window, (first, last) in enumerate(zip(*activity.windows.values(), strict=True)):
        shown = (request.spike_times >= first * READING_S) & (request.spike_times < last * READING_S)
        unit, time_s = request.unit[shown], request.times[0] + request.spike_times[shown]
        tables.append({"circuit": 0 * unit, "neuron": unit, "time_s": time_s, "window": np.full(len(unit), window)})
    return joined(tables)
