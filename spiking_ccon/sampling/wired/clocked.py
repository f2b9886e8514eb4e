"""The spikes-only circuit as an object. All its cells keep to one clock."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np

from spiking_ccon.config import GuidedCircuit
from spiking_ccon.config.samplers import ClockedCircuit
from spiking_ccon.errors import UserError, whole_number
from spiking_ccon.model.starts import chosen_steps
from spiking_ccon.records.activity import Recording
from spiking_ccon.sampling.circuit import SamplingCircuit
from spiking_ccon.sampling.decoding.decoder import Decoder
from spiking_ccon.sampling.pairs.circuits import GuidedPairs
from spiking_ccon.sampling.requests import EmbedRequest, SampleRequest, TrackRequest
from spiking_ccon.sampling.results import Draws, Trajectories
from spiking_ccon.sampling.wired.clocked_decoder import ClockedDecoder
from spiking_ccon.sampling.wired.clocked_table import LOOP_STEPS, sampling_table
from spiking_ccon.sampling.wired.copies import Copies
from spiking_ccon.sampling.wired.places import Places, places_for
from spiking_ccon.sampling.wired.readout import recorded_activity, trouble, verdict
from spiking_ccon.spiking.wired.engine import Outcome, WiredEngine

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.assembly import Assembly

_MAX_PROPOSALS = 20_000_000  # This is per chain.
_SURVEY_PROPOSALS, _WINDOW_PROPOSALS = 2000, 1000
_TAKES_NO_INPUTS = "The spikes-only circuit holds its target in fixed weights, so it takes no inputs. `decode` works."


class Clocked(SamplingCircuit):
    def __init__(self, parameters: ClockedCircuit) -> None:
        self.parameters = parameters

    def _surveyed(self, request: SampleRequest) -> tuple[Draws, Places]:
        """A short run of the guided circuit finds the target's range, and a start for each chain."""
        if len(request.target.variables) > 1 or request.recorded_intervals is not None:
            raise UserError(
                "The spikes-only circuit samples one variable, with its own proposer. Use the guided circuit."
            )
        short = dataclasses.replace(request, proposals=_SURVEY_PROPOSALS, recording=Recording([]))
        survey = GuidedPairs(GuidedCircuit(warm_up=self.parameters.warm_up)).draw(short)
        return survey, places_for(survey.exact.cumulative, self.parameters.places, bool(request.target.integers))

    def _copies(self, places: Places, starts: np.ndarray, seed: int) -> Copies:
        with np.errstate(divide="ignore"):
            wiring = sampling_table(places.values, np.log(places.shares), places.mean_distance, self.parameters)
        first_cells = np.abs(places.values - starts[:, None]).argmin(axis=1)
        return Copies(wiring, self.parameters, Copies.keys_for(seed, len(starts)), first_cells)

    def draw(self, request: SampleRequest) -> Draws:
        if self.parameters.step:
            raise UserError("`sample` finds its own step in the warm-up. Leave `step` at 0.")
        proposals = whole_number("proposals", request.proposals, 1, _MAX_PROPOSALS)
        survey, places = self._surveyed(request)
        ((name, surveyed),) = survey.samples.items()
        copies, cycle = self._copies(places, surveyed[:, -1], request.seed), LOOP_STEPS + places.mean_distance
        engine = WiredEngine(copies[0], request.recording.watched)

        def run(number: int) -> Outcome:
            return engine.run(copies[number], copies.keys[number], 3 * cycle * proposals + 100, proposals)

        samples, troubles, found, moves = np.empty((request.chains, proposals)), [], [], 0
        for number, outcome in enumerate(engine.each(run, range(request.chains))):
            # Two cells fire in one step only where a spike was lost. The first spike is the start, and no sample.
            steps, once = np.unique(outcome.state_steps, return_index=True)
            visited = np.append(copies.first_cells[number], outcome.state_cells[once][steps > 0] % len(places.values))
            chosen = np.linspace(min(1, len(visited) - 1), len(visited) - 1, proposals).round().astype(int)
            samples[number] = places.values[visited[chosen]]
            troubles.append(trouble(outcome, number, copies))
            moves += int(np.count_nonzero(np.diff(visited)))
            found.append(outcome)
            request.progress("Sampling", number + 1, request.chains)

        def steps_of(number: int, sample: int) -> int:
            steps = found[number].state_steps
            return (
                int(steps[sample]) if sample < len(steps) else min(found[number].steps, int(3 * cycle * sample) + 100)
            )

        span = proposals, _WINDOW_PROPOSALS, cycle
        activity = recorded_activity(engine, copies, found, request.recording, span, steps_of)
        tested = min(int(activity.neurons["proposer"]["spikes"].sum()), samples.size)
        notices, doubts = verdict(troubles, found, tested)
        over_places = _over_places(survey, places, copies)
        return dataclasses.replace(
            over_places,
            proposals=tested,
            accepted=moves,
            activity=activity,
            notices=over_places.notices + notices,
            doubts=survey.doubts + doubts,
            samples={name: samples},
        )

    def follow(self, request: TrackRequest) -> Trajectories:
        raise UserError(_TAKES_NO_INPUTS)

    def decoder(self) -> Decoder:
        return ClockedDecoder(self.parameters)

    def embed(self, request: EmbedRequest) -> "Assembly":
        from spiking_ccon.sampling.wired.embedded import EmbeddedClocked

        target = request.target
        if target.inputs:
            raise UserError(_TAKES_NO_INPUTS)
        if request.chains > 1:
            raise UserError("In your own network a spikes-only circuit is one chain. Make several, each with its seed.")
        surveying = SampleRequest(target=target, chains=4, proposals=1, seed=request.seed, start=request.start)
        survey, places = self._surveyed(surveying)
        if step := self.parameters.step if request.step is None else chosen_steps(target, request.step)[0]:
            places = places._replace(mean_distance=max(float(step / np.diff(places.values).mean()), 1.0))
        ((name, surveyed),) = survey.samples.items()
        start = np.asarray(request.start.get(name, surveyed[0, -1]), dtype=float).reshape(-1)[:1]
        copies = self._copies(places, start, request.seed)
        return EmbeddedClocked(copies, _over_places(survey, places, copies), request)


def _over_places(survey: Draws, places: Places, copies: Copies) -> Draws:
    """Gives all of a result that is known before the circuit runs. What its neurons did is still the survey's."""
    cumulative = np.column_stack([places.values, np.cumsum(places.shares)])
    return dataclasses.replace(
        survey,
        axes=np.array([[places.mean_distance * np.diff(places.values).mean()]]),
        places=places.values,
        notices=[places.notice],
        exact=survey.exact._replace(cumulative=cumulative),
        places_distance=places.distance,
        wiring=copies[0].as_dict(),
    )
