"""Writes commands.md and parameters.md from the code. A test checks that they are current."""

from pathlib import Path

import typer.main

from spiking_ccon.cli import app
from spiking_ccon.config import CconCircuit, Circuit, ColumnsCircuit, SamplerCircuit, WeightCircuit, conditions
from spiking_ccon.experiments import sweep_plan
from spiking_ccon.jobs import sample as sampling
from spiking_ccon.jobs.columns import stack
from spiking_ccon.model.ccon import learner
from spiking_ccon.presets import allowed_values
from spiking_ccon.recordings import single_train, spikes
from spiking_ccon.records import activity
from spiking_ccon.sampling.decoding import fitting
from spiking_ccon.spiking.loop import pools as pool_setup
from spiking_ccon.streams import rows
from spiking_ccon.targets import expression
from spiking_ccon.targets import target as targets

_COMMANDS = """# Commands

Results go to standard output, and progress to standard error. The exit status is 2 for a mistake in what was asked,
1 for a fault such as a full disk, 130 after Ctrl-C and 143 after SIGTERM. An option marked … may be repeated.
"""

_PARAMETERS = """# Parameters

Set one with `--set KEY=VALUE`, as a keyword in Python, or in a circuit file. `spiking-ccon circuits NAME` prints a
ready circuit as such a file. `track` and `decode` take the circuits of `sample`.

```toml
base = "default"   # a ready circuit, or another file
jitter_ms = 0.5

[learn]            # for this command alone; likewise [sample] and [columns]
hidden = 8
```

The defaults below are those of `default`, `guided` and `columns`. The reference engine refuses the constraints,
marked †, except for those on weights.
"""

_LIMITS = {
    "Inputs, counting each category": rows.MAX_INPUTS,
    "Classes": rows.MAX_CLASSES,
    "Weights over all classes (a tenth of it with the paper's rule)": learner.MAX_WEIGHTS,
    "Synapses on the spiking engine: about weights times slots": pool_setup.MAX_SYNAPSES,
    "Proposals in the recorded windows": activity.MAX_RECORDED_PROPOSALS,
    "Chains or trials": sampling.MAX_CHAINS,
    "Variables": targets.MAX_VARIABLES,
    "Chains times samples times variables": sampling.MAX_VALUES,
    "Characters in an expression": expression.MAX_CHARACTERS,
    "Terms and operators in an expression": expression.MAX_OPERATIONS,
    "Nesting of an expression": expression.MAX_DEPTH,
    "Spikes in a recorded train": single_train.MOST_SPIKES,
    "Recorded units": spikes.MAX_UNITS,
    "Their spikes": spikes.MAX_SPIKES,
    "Seconds in the training span of `decode`": fitting.MAX_TRAINING_S,
    "Readings of recorded variables": activity.MAX_RECORDED_READINGS,
    "Columns in a level": stack.MAX_COLUMNS,
    "Points in a sweep": sweep_plan.MAX_POINTS,
}


def _table(heading, cells):
    lines = [heading, ["---"] * len(heading), *cells]
    return "".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def commands():
    parts = [_COMMANDS]
    for name, command in typer.main.get_command(app).commands.items():
        cells = []
        for each in command.params:
            words = [" / ".join(each.opts + each.secondary_opts)] * each.opts[0].startswith("-") + [each.metavar or ""]
            default = f" Default: {each.default:,}." if type(each.default) is int else ""
            cells.append([f"`{' '.join(words).strip()}`" + " …" * each.multiple, ((each.help or "") + default).strip()])
        parts += [f"## `spiking-ccon {name}`\n\n{command.help}\n", _table(["Argument", "Meaning"], cells)]
    parts.append("## Limits\n\nInput past a limit is refused before anything is compiled. Rows have no limit.\n")
    return "\n".join([*parts, _table(["Of", "At most"], [[name, f"{limit:,}"] for name, limit in _LIMITS.items()])])


def parameters():
    parts = [_PARAMETERS]
    for title, kind, parent in (
        ("Every circuit", Circuit, None),
        ("`sample`, `track` and `decode`", SamplerCircuit, Circuit),
        ("`learn` and `columns`", WeightCircuit, Circuit),
        ("`learn`", CconCircuit, WeightCircuit),
        ("`columns`", ColumnsCircuit, WeightCircuit),
    ):
        cells = []
        for key, field in kind.parameters().items():
            if not parent or parent.parameters().get(key) is not field:
                only = " and ".join(
                    f"{key} = {' or '.join(values)}" for key, values in conditions(field.metadata["only"])
                )
                meaning = field.metadata["meaning"] + f" Only with {only}." * bool(only)
                name = f"`{key}`" + " †" * field.metadata["constraint"]
                cells.append(
                    [name, str(field.default).lower().removesuffix(".0"), allowed_values(field)[1:-1], meaning]
                )
        parts += [f"## {title}\n", _table(["Parameter", "Default", "Allowed", "Meaning"], cells)]
    return "\n".join(parts)


PAGES = {"commands.md": commands, "parameters.md": parameters}

if __name__ == "__main__":
    for page, text in PAGES.items():
        Path(__file__).with_name(page).write_text(text(), encoding="utf-8")
