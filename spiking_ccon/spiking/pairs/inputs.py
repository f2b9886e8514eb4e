"""Where a target's inputs come from. The chain reads them as `input0`, `input1`, ..."""

import keyword
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spiking_ccon.errors import UserError
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.shorthand import every_step, link

if TYPE_CHECKING:
    import brian2

    from spiking_ccon.spiking.loop.assembly import Assembly


@dataclass(frozen=True)
class Ports:
    """The group `inputs`, with a unit per chain and the user's names, for the user's synapses to change."""

    names: tuple[str, ...]

    def add_to(self, assembly: "Assembly") -> None:
        import brian2

        for name in self.names:
            try:
                if keyword.iskeyword(name) or not name.isascii():
                    raise SyntaxError
                brian2.Equations.check_identifier(name)
            except (SyntaxError, ValueError):
                raise UserError(f"Brian2 cannot have a variable named {name!r}. Give the input another name.") from None
        assembly.group(
            "inputs", len(assembly["chains"]), "\n".join(f"{name} : 1" for name in self.names), settings=False
        )

    def link(self, assembly: "Assembly", group: "brian2.NeuronGroup", circuit: str) -> None:
        link(group, assembly["inputs"], {f"input{n}": name for n, name in enumerate(self.names)}, index=circuit)


@dataclass(frozen=True)
class Timetable:
    """It holds a value of each input for each step of a block, the same for all chains."""

    count: int
    steps: int

    def add_to(self, assembly: "Assembly") -> None:
        names = [f"input{n}" for n in range(self.count)]
        table = assembly.group("timetable", self.steps, "\n".join(f"{name} : 1" for name in names), settings=False)
        model = "".join(f"{name} : 1\n" for name in names) + "moment : integer"
        inputs = assembly.group("inputs", 1, model, settings=False)
        link(inputs, table, {f"listed{n}": name for n, name in enumerate(names)}, index="moment")
        every_step(inputs, "\n".join(f"{name} = listed{n}" for n, name in enumerate(names)), timing.INPUT)
        every_step(inputs, f"moment += int(moment < {self.steps - 1})", timing.CLOSE)

    def link(self, assembly: "Assembly", group: "brian2.NeuronGroup", circuit: str) -> None:
        link(group, assembly["inputs"], " ".join(f"input{n}" for n in range(self.count)))
