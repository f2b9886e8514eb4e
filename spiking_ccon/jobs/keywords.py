"""Catches a mistaken keyword before it is taken for a parameter of the circuit."""

import dataclasses
import difflib
import inspect
from collections.abc import Callable, Iterable

from spiking_ccon.config import Circuit
from spiking_ccon.errors import UserError
from spiking_ccon.tables.options import Reading

# Each job has its own word for these.
_SYNONYMS = (
    ("chains", "trials"),
    ("proposals", "duration", "samples", "draws"),
    ("integers", "integer"),
    ("variables", "variable"),
    ("recording", "record"),
    ("seed", "random_state"),
)


def check_keywords(job: Callable[..., object], given: Iterable[str], kind: type[Circuit], reads: bool = True) -> None:
    """Refuses a keyword that is neither one of the job's, nor a parameter of any circuit, with the likeliest one."""
    own = [name for name, each in inspect.signature(job).parameters.items() if each.kind != each.VAR_KEYWORD]
    reading = [each.name for each in dataclasses.fields(Reading)] if reads else []
    for key in given:
        if key in reading or any(key in each.parameters() for each in Circuit.family()):
            continue
        meant = [name for words in _SYNONYMS if key in words for name in words if name in own]
        parameters = [name for each in kind.family() for name in each.parameters()]
        meant += difflib.get_close_matches(key, [*own, *reading, *parameters], n=1, cutoff=0.75)
        hint = f"Did you mean {meant[0]!r}?" if meant else f"It takes {', '.join(own)}, and a circuit's parameters."
        raise UserError(f"{job.__name__}() has no keyword {key!r}. {hint}")
