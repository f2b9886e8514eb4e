"""`sample`: the two-neuron circuit on a target."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from spiking_ccon._system.progress import Progress, default_progress
from spiking_ccon.errors import UserError, checked_seed, whole_number
from spiking_ccon.jobs.commands import as_file, repeat_command
from spiking_ccon.presets import CircuitLike, sampler_circuit
from spiking_ccon.recordings.clock import SpikeClock
from spiking_ccon.recordings.single_train import spike_intervals
from spiking_ccon.records.activity import Recorder, Recording, recorded_chains, segments
from spiking_ccon.runs import SampleRun
from spiking_ccon.sampling.pairs.checks import check_defined, rounding_doubts
from spiking_ccon.sampling.pairs.warm_up import WarmUp
from spiking_ccon.sampling.wired.drawing import MAX_PROPOSALS, sample_in_spikes
from spiking_ccon.spiking.pairs.engine import Chains
from spiking_ccon.spiking.pairs.setup import SamplerSetup
from spiking_ccon.tables.options import Reading
from spiking_ccon.targets.exact import exact_curves
from spiking_ccon.targets.resolve import resolve_target
from spiking_ccon.targets.target import Target

MAX_CHAINS = 100_000
MAX_VALUES = 500_000_000
MAX_PAIRS = 2_000_000
_WARM_UP_PROPOSALS = 2000
_WINDOW_PROPOSALS = 1000


def sample(
    target: Any,
    *,
    circuit: CircuitLike = "guided",
    chains: int = 4,
    proposals: int = 10_000,
    seed: int = 0,
    start: Mapping[str, Any] | None = None,
    bounds: Mapping[str, Any] | None = None,
    variables: Sequence[str] | None = None,
    data: Any = None,
    integers: Iterable[str] | None = None,
    spikes: Any = None,
    spike_unit: str | None = None,
    sample_rate: float | None = None,
    recording: Recording = Recording(),
    progress: Progress = default_progress,
    **options: Any,
) -> SampleRun:
    """Samples `target` with spiking Metropolis-Hastings chains.

    `target` is a built-in name, a log density as text, a `scipy.stats` distribution, or a function that returns
    a log density. A function takes one argument per variable, or one vector if `variables` names its elements.
    `proposals` is the number of samples kept per chain. `start` and `bounds` go by variable name. `sum(...)` in
    the text runs over the rows of `data`, and `integers` are the variables that take whole numbers. `spikes` (a
    file, times or a Neo train) replace the proposer's own intervals. Other keywords say how to read `data`, as
    in `learn`, or set parameters of the circuit.
    """
    reading = Reading.taken_from(options)
    integers = [integers] if isinstance(integers, str) else list(integers or ())
    resolved = resolve_target(target, bounds, variables, data, integers, reading=reading)
    chosen = sampler_circuit(circuit, **options)
    if chosen.step:
        raise UserError("`sample` finds its own step in the warm-up. Leave `step` at 0.")
    clock = SpikeClock(spike_unit, sample_rate)
    intervals, spike_notices = None, []
    if spikes is not None:
        # With data, the options for reading are meant for those.
        intervals, spike_notices = spike_intervals(spikes, clock, reading if data is None else Reading())
        spike_notices.append("The proposers replay recorded spikes.")
    setup = SamplerSetup(
        resolved,
        # The spikes-only circuit gets its range and its step from a short run of the guided one.
        sampler_circuit(warm_up=chosen.warm_up) if chosen.proposal == "wave" else chosen,
        checked_seed(seed),
        whole_number("chains", chains, 1, MAX_CHAINS),
        intervals,
    )
    check_size(
        setup, whole_number("proposals", proposals, 1, MAX_PROPOSALS if chosen.proposal == "wave" else MAX_VALUES)
    )
    if chosen.proposal != "wave":
        found = _sample(
            dataclasses.replace(setup, watched=recording.watched), proposals, start or {}, recording, progress
        )
    elif setup.size > 1 or spikes is not None:
        raise UserError("The spikes-only circuit samples one variable, with its own proposer. Use the guided circuit.")
    else:
        warm = _sample(setup, _WARM_UP_PROPOSALS, start or {}, Recording([]), progress)
        found = sample_in_spikes(warm, bool(resolved.integers), chosen, setup.seed, proposals, recording, progress)
    notices = [*resolved.notices, *found.pop("notices"), *spike_notices]
    if "t" in resolved.variables and resolved.formula:
        notices.append(
            "t is a variable here, and is sampled like the others. For a target that changes in time, see `track`."
        )
    return SampleRun(
        source=resolved.name,
        circuit=chosen.name,
        parameters=chosen.settings(),
        engine="spiking",
        seed=int(seed),
        notices=notices,
        command=repeat_command(
            [target],
            chosen,
            seed,
            chains=chains,
            proposals=proposals,
            **target_options(resolved, start, bounds),
            data=as_file(data),
            integer=integers,
            spikes=as_file(spikes),
            **clock.as_options(),
            **reading.as_options(),
        ),
        formula=resolved.formula,
        integers=sorted(resolved.integers),
        **found,
    )


def _sample(
    setup: SamplerSetup, proposals: int, start: Mapping[str, Any], recording: Recording, progress: Progress
) -> dict[str, Any]:
    """Warms up and samples. Returns the fields of the record that say what happened."""
    recorded = recorded_chains(recording, setup.chains)
    steps = setup.size * len(recorded) * setup.pairs * setup.loop.steps_per_proposal
    spans = recording.spans(proposals, max(_WINDOW_PROPOSALS // setup.size, 50), setup.size * len(recorded), steps)
    recorder, starts = Recorder(recording, spans, recorded), setup.starts(start)
    samples = np.empty((setup.size, setup.chains, proposals))

    progress("Building the network", 0, None)
    warm_up = WarmUp(proposals, progress)
    running = warm_up.run(Chains(setup, starts))
    running.start_counting()
    for first, last, window in segments(0, proposals, spans):
        for done, tables in running.blocks(samples[:, :, first:last], recorded if window is not None else ()):
            check_defined(running)
            recorder.add(tables, window or 0)
            progress("Sampling", first + done, proposals)

    duration, replayed = (
        float(running.counted("ticks").mean() * running.setup.loop.dt),
        setup.recorded_intervals is not None,
    )
    by_name = dict(zip(setup.target.variables, samples, strict=True))
    return {
        "proposals": int(running.counted("proposals").sum()),
        "accepted": int(running.counted("moves").sum()),
        "activity": recorder.activity(running.neurons(), running.setup.loop.dt, duration, replayed, running.units),
        "notices": warm_up.notices,
        "doubts": warm_up.doubts + rounding_doubts(setup, samples),
        "samples": by_name,
        "warm_up": warm_up.sweeps,
        "axes": running.axes,
        **exact_curves(setup.target, by_name),
    }


def check_size(setup: SamplerSetup, samples: int) -> None:
    values = setup.chains * samples * setup.size
    if values > MAX_VALUES:
        raise UserError(f"chains x samples x variables is {values:,}; the limit is {MAX_VALUES:,} (4 GB).")
    if setup.chains * setup.pairs > MAX_PAIRS:
        raise UserError(f"That is {setup.chains * setup.pairs:,} pairs of neurons; the limit is {MAX_PAIRS:,}.")


def target_options(target: Target, start: Mapping[str, Any] | None, bounds: Mapping[str, Any] | None) -> dict[str, Any]:
    """As they are typed."""

    def span(name: str) -> str:
        inward = 0.5 * (name in target.integers)
        return f"{target.lower[target.place_of(name)] + inward!r}:{target.upper[target.place_of(name)] - inward!r}"

    return {
        "start": [f"{name}={value}" for name, value in (start or {}).items()],
        "bounds": [f"{name}={span(name)}" for name in bounds or {}],
    }
