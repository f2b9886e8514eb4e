"""The commands that run many simulations."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from spiking_ccon.cli import options
from spiking_ccon.cli.terminal import complain, print_json, print_table, progress_bar


def sweep(
    file: Annotated[Path, Argument(metavar="FILE.toml", help="See circuits/sweeps/ for examples.")],
    out: Annotated[Path, Option(metavar="DIR", help="Finished points are kept there, so a stopped sweep resumes.")],
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Of a Dask cluster; by default, this machine's cores.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a grid of parameters and seeds."""
    from spiking_ccon.experiments.sweep import run_sweep

    with progress_bar() as progress:
        result = run_sweep(file, out, scheduler, overwrite, progress)
    print_table(*result.table())
    print(f"Saved {out / 'results.csv'} and {out / 'sweep.png'}.")
    if result.errors:
        failed = f"{len(result.errors)} of {len(result.rows)} points failed"
        complain(f"{failed}, and run again next time. The first: {result.errors[0]}")
        if len(result.errors) == len(result.rows):
            raise Exit(2)


def paper(
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="Holds the streams as NAME.csv; by default four come from OpenML."),
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to save the tables and figures.")] = None,
    quick: Annotated[
        bool, Option("--quick", help="Three seeds and the first 400 rows, but all of the drifting streams.")
    ] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Rerun the CCON paper's evaluation."""
    from spiking_ccon.experiments import paper_report
    from spiking_ccon.experiments.paper import run_paper
    from spiking_ccon.output.files.folder import check_job_folder

    if out is not None:
        check_job_folder(out, overwrite, "paper")
    with progress_bar() as progress:
        results = run_paper(data, quick, progress)
    if out is not None:
        paper_report.save(results, out)
    if as_json:
        print_json(paper_report.as_json(results))
        return
    for table in paper_report.tables(results):
        print_table(*table)
    print(paper_report.conclusions(results))
