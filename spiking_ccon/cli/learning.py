"""The commands that learn weights."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from spiking_ccon.cli import options
from spiking_ccon.cli.outcome import check_out, run_job, save, show
from spiking_ccon.cli.terminal import held_interrupt, progress_bar, tell


def learn(
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE",
            help="A table, an NWB file, - for standard input, or iris, wine, digits, balance, waveform, sea, circles.",
        ),
    ],
    target: Annotated[str | None, Option(metavar="COL", help="The label column; the last by default.")] = None,
    drop: options.Drop = None,
    keep: options.Keep = None,
    spikes: options.Spikes = None,
    spike_unit: options.SpikeUnit = None,
    sample_rate: options.SampleRate = None,
    window: Annotated[str | None, Option(metavar="START:STOP", help="Seconds after each trial's start.")] = None,
    bins: Annotated[int | None, Option(metavar="N", help="Equal parts of that window; 1 by default.")] = None,
    engine: options.Engine = None,
    resume: Annotated[Path | None, Option(metavar="DIR", help="Go on with the model saved there.")] = None,
    circuit: options.Circuit = None,
    changes: options.Set = None,
    seed: options.Seed = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    label_case: options.LabelCase = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    record: options.Record = None,
    record_circuit: options.RecordCircuit = None,
    record_population: options.RecordPopulation = None,
    record_variable: options.RecordVariable = None,
) -> None:
    """Classify a stream with CCON, predicting each row before learning it."""
    given = options.given(locals())
    from spiking_ccon.jobs import learn as learning
    from spiking_ccon.jobs.classifier import CCON

    model = None if resume is None else CCON.load(resume, engine)
    continued = bool(resume and out and resume.resolve() in (out.resolve(), out.resolve() / "model.npz"))
    check_out(out, overwrite or continued)
    shared = options.shared("learn", given, model.learner.circuit if model else "default")
    shared["seed"] = seed  # Without one, a resumed model keeps its own.
    stages = set()
    with (
        held_interrupt(lambda: out is not None and "Learning" in stages) as interrupted,
        progress_bar() as bar,
    ):

        def progress(stage: str, done: int, total: int | None) -> None:
            stages.add(stage)
            bar(stage, done, total)

        run = learning.learn(
            source,
            target=target,
            engine=engine,
            resume=resume,
            spikes=spikes,
            spike_unit=spike_unit,
            sample_rate=sample_rate,
            window=None if window is None else options.span("--window", window),
            bins=bins,
            progress=progress,
            interrupted=lambda: bool(interrupted()),
            **shared,
        )
        if resume is not None and out is None:
            run.notices.append("Without --out, what this run learned is not saved.")
        save(run, out, overwrite, progress, continued)
    show(run, out, as_json)
    if not run.complete:
        again = [word for word in sys.argv[1:] if word != "--overwrite"]
        if not continued:
            again += ["--resume", str(out)]
        tell(f"Interrupted after {run.rows:,} rows, which are saved. To go on from there:")
        tell("  " + shlex.join(["spiking-ccon", *again]))
        raise Exit(128 + interrupted())


def columns(
    source: Annotated[str, Argument(metavar="SOURCE", help="A table, four-patterns or bars.")],
    levels: Annotated[
        list[int] | None,
        Option("--columns", metavar="N", help="Columns in a level; repeat it to stack levels."),
    ] = None,
    parts: Annotated[int | None, Option(metavar="N", help="Consecutive rows that a higher level sees at once.")] = None,
    drop: options.Drop = None,
    keep: options.Keep = None,
    engine: options.Engine = None,
    circuit: options.Circuit = None,
    changes: options.Set = None,
    seed: options.Seed = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    label_case: options.LabelCase = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    record: options.Record = None,
    record_circuit: options.RecordCircuit = None,
    record_population: options.RecordPopulation = None,
    record_variable: options.RecordVariable = None,
) -> None:
    """Learn features without labels, by predictability minimisation."""
    given = options.given(locals())
    from spiking_ccon.jobs.columns import learn_columns

    shared = options.shared("columns", given)
    run_job(learn_columns, given, source, columns=levels or None, parts=parts, engine=engine or "spiking", **shared)
