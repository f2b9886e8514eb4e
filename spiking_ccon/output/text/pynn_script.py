"""A wiring table as a PyNN script."""

import dataclasses
import inspect
import re
import textwrap
from pathlib import Path

import numpy as np

from spiking_ccon.analysis.operations import effective_samples
from spiking_ccon.errors import UserError
from spiking_ccon.records.results import SampleRecord
from spiking_ccon.records.wiring import Connection, Population, Wiring, pairs

_TEMPLATE = Path(__file__).with_name("pynn_script.py.txt")


def pynn_script(run: SampleRecord) -> str:
    try:
        wiring = Wiring.from_dict(run.wiring)
    except (KeyError, TypeError) as error:
        raise UserError(f"This run's wiring table is damaged ({error}).") from None
    if wiring.release < 1:
        raise UserError(f"PyNN's static synapses cannot fail, so release={wiring.release:g} cannot be exported.")
    # All that comes from the run is written with ascii(), so that it stays data.
    parts = {
        "target": ascii(run.source),
        "step": ascii(wiring.dt_ms),
        "values": _wrapped(ascii(list(map(float, wiring.values))), ""),
        "cumulative": _wrapped(ascii(run.cumulative[:, 1].round(6).tolist()), ""),
        "expected": ascii(_expected(run, wiring)),
        "populations": "\n".join(map(_row, wiring.populations)),
        "connections": "\n".join(map(_row, wiring.connections)),
        "pairs": re.sub(r"  # type: .*", "", inspect.getsource(pairs)),
    }
    return _TEMPLATE.read_text(encoding="utf-8").format(**parts)


def _expected(run: SampleRecord, wiring: Wiring) -> tuple[float, float, float]:
    """Gives the steps per sample, the samples per effective one, and the distance of the chain that is exported."""
    (draws,) = run.draws.values()
    below = np.searchsorted(np.sort(draws[0]), run.places, "right") / draws.shape[1]
    steps = 1000 * run.activity.duration_s / wiring.dt_ms * len(draws) / max(run.proposals, 1)
    found = steps, draws.size / max(effective_samples(run), 1), np.abs(below - run.cumulative[:, 1]).max()
    return round(float(found[0]), 2), round(float(found[1]), 2), round(float(found[2]), 4)


def _row(entry: Population | Connection) -> str:
    """Leaves out the fields that have their usual values."""
    given = vars(entry)
    own = {each.name: given[each.name] for each in dataclasses.fields(entry) if given[each.name] != each.default}
    numbers = {name: own.pop(name) for name in list(own) if isinstance(own[name], list)}
    text = f"    {own!a}"
    lists = "".join(
        f",\n     {name!a}: {_wrapped(ascii(list(map(float, each))), '        ')}" for name, each in numbers.items()
    )
    return f"{text[:-1]}{lists}}},"


def _wrapped(numbers: str, indent: str) -> str:
    return textwrap.fill(
        numbers, 104, subsequent_indent=indent or "    ", break_long_words=False, break_on_hyphens=False
    )
