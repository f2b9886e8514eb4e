"""A run in a few lines: for the terminal, a notebook, the report, and as JSON."""

import html

from spiking_ccon.aliases import JsonObject
from spiking_ccon.output.text.wording import finite_or_none, printable
from spiking_ccon.output.views import view_of
from spiking_ccon.records.results import Record

_ALWAYS = ("job", "source", "circuit", "engine", "seed", "proposals", "accepted", "acceptance")


def as_json(run: Record) -> JsonObject:
    result = {name: getattr(run, name) for name in _ALWAYS} | view_of(run).json()
    if run.activity.neurons:
        result["simulated_seconds"] = run.activity.duration_s
        result["spikes"] = {name: int(table["spikes"].sum()) for name, table in run.activity.neurons.items()}
    return {key: finite_or_none(value) for key, value in (result | {"notices": run.notices}).items()}


def lines(run: Record) -> list[tuple[str, str]]:
    view = view_of(run)
    found = [(view.source_is, printable(run.source)[:200])]
    found += [("Circuit", f"{printable(run.circuit)}, {run.engine} engine, seed {run.seed}"), *view.lines()]
    if run.proposals:
        found.append(("Proposals", f"{run.proposals:,}, of which {run.accepted:,} accepted ({run.acceptance:.1%})"))
    if run.activity.neurons:
        spikes = sum(int(table["spikes"].sum()) for table in run.activity.neurons.values())
        found.append(("Spikes", f"{spikes:,} in {run.activity.duration_s:,.1f} s of simulated time"))
    found += [("Note", printable(each)) for each in run.notices]
    return found + [("Warning", printable(each)) for each in view.warnings()]


def as_text(run: Record) -> str:
    rows = lines(run)
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:<{width}}  {text}" for name, text in rows)


def as_html(run: Record) -> str:
    cell = '<{0} style="text-align:left">{1}</{0}>'.format
    rows = "".join(
        f"<tr>{cell('th', html.escape(name))}{cell('td', html.escape(text))}</tr>" for name, text in lines(run)
    )
    return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'
