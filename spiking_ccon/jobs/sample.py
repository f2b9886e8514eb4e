"""`sample`: a circuit draws from a target that stands still."""

from collections.abc import Iterable, Sequence

from spiking_ccon._system.progress import Progress, default_progress
from spiking_ccon.aliases import BoundsLike, SpikesLike, StartLike, TableLike, TargetLike
from spiking_ccon.config import SamplerCircuit
from spiking_ccon.errors import checked_seed, whole_number
from spiking_ccon.jobs.commands import as_file, repeat_command, target_options
from spiking_ccon.jobs.keywords import check_keywords
from spiking_ccon.presets import CircuitLike, sampler_circuit
from spiking_ccon.recordings.clock import SpikeClock
from spiking_ccon.recordings.single_train import spike_intervals
from spiking_ccon.records.activity import Recording
from spiking_ccon.runs import SampleRun
from spiking_ccon.sampling.registry import circuit_of
from spiking_ccon.sampling.requests import (
    MAX_CHAINS,
    MAX_VALUES,
    SampleRequest,
    check_values,
)
from spiking_ccon.tables.options import Reading
from spiking_ccon.targets.resolve import resolve_target


def sample(
    target: TargetLike,
    *,
    circuit: CircuitLike = "guided",
    chains: int = 4,
    proposals: int = 10_000,
    seed: int = 0,
    start: StartLike | None = None,
    bounds: BoundsLike | None = None,
    variables: Sequence[str] | None = None,
    data: TableLike | None = None,
    integers: Iterable[str] | None = None,
    spikes: SpikesLike | None = None,
    spike_unit: str | None = None,
    sample_rate: float | None = None,
    recording: Recording = Recording(),
    progress: Progress = default_progress,
    **options: object,
) -> SampleRun:
    """Samples a distribution with spiking Metropolis-Hastings chains.

    Args:
        target: A built-in name, a log density as text, a `scipy.stats` distribution, or a function that returns a log
            density. A function takes one argument per variable, or one vector if `variables` names its elements.
        circuit: The name of a ready circuit, or the path of a circuit file.
        chains: The number of independent chains.
        proposals: The samples kept per chain, after the warm-up.
        start: By variable, its first value, or one for each chain. By default the chains start apart.
        bounds: By variable, (lower, upper). Either may be None.
        variables: The variables' names, in order.
        data: The table over whose rows `sum(...)` runs.
        integers: The variables that take whole numbers.
        spikes: One recorded unit, whose intervals replace the proposer's.
        spike_unit: The unit of plain spike times: "s", "ms" or "us".
        sample_rate: In Hz, for spike times that are sample numbers.
        seed: It decides all random numbers.
        recording: Which spikes and variables to keep.
        progress: It is called with the stage, the amount done, and the total or None.
        options: How to read tables (`header`, `separator`, `decimal`, `encoding`), and parameters of the circuit.

    Returns:
        A run whose `samples[name]` has a row for each chain.
    """
    check_keywords(sample, options, SamplerCircuit)
    reading, clock = Reading.taken_from(options), SpikeClock(spike_unit, sample_rate)
    integers = [integers] if isinstance(integers, str) else list(integers or ())
    resolved = resolve_target(target, bounds, variables, data, integers, reading=reading)
    parameters = sampler_circuit(circuit, **options)
    intervals, notices = None, list[str]()
    if spikes is not None:
        # With data, the options for reading are meant for those.
        intervals, notices = spike_intervals(spikes, clock, reading if data is None else Reading())
        notices.append("The proposers replay recorded spikes.")
    if "t" in resolved.variables and resolved.formula:
        notices.append(
            "t is a variable here, and is sampled like the others. For a target that changes in time, see `track`."
        )
    request = SampleRequest(
        target=resolved,
        chains=whole_number("chains", chains, 1, MAX_CHAINS),
        proposals=whole_number("proposals", proposals, 1, MAX_VALUES),
        seed=checked_seed(seed),
        start=start or {},
        recorded_intervals=intervals,
        recording=recording,
        progress=progress,
    )
    check_values(request.chains, request.proposals, len(resolved.variables))
    draws = circuit_of(parameters).draw(request)
    command = repeat_command(
        "sample",
        [target],
        parameters,
        seed,
        chains=chains,
        proposals=proposals,
        **target_options(resolved, start, bounds),
        data=as_file(data),
        integer=integers,
        spikes=as_file(spikes),
        **clock.as_options(),
        **reading.as_options(),
    )
    return draws.as_run(resolved, parameters, request.seed, notices, command)
