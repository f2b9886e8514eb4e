"""Keeps a block's samples: one per sweep, accepted or not, or the state at regular times."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.shorthand import link, on_event, summing

if TYPE_CHECKING:
    from spiking_ccon.spiking.loop.assembly import Assembly

CHECK_STEPS = 32


@dataclass(frozen=True)
class Tape:
    room: int  # samples per block, over all chains

    # `quota` is the samples per chain. While `warming`, the tape gets positions, and an undefined target is no fault.
    settings: ClassVar[tuple[str, ...]] = ("quota", "warming", "per_sample", "first_sample")
    chain_variables: ClassVar[str] = "decisions : 1\nslot : integer  # where on the tape the present sample goes\n"
    counter: ClassVar[str] = "decisions"
    counts_on: ClassVar[str] = "int(busy == 1)"  # at the end of this step
    samples_at: ClassVar[str] = "floor({}/per_sample)"

    @property
    def samples_done(self) -> str:
        return self.samples_at.format(self.counter)

    @property
    def events(self) -> dict[str, str]:
        """Gives a chain's event, which is the last step that belongs to the present sample."""
        return {"sampled": f"{self.samples_at.format(f'({self.counter} + {self.counts_on})')} > {self.samples_done}"}

    def aim(self) -> str:
        return f"slot = int(i*quota + clip({self.samples_done}, 0, quota - 1))"  # a spare chain never ticks

    def add_to(self, assembly: "Assembly", states: list[str], in_reach: str) -> str:
        """`states` has an expression per variable. Returns the code that ends a chain's step."""
        chains, names = assembly["chains"], [f"sample{n}" for n in range(len(states))]
        tape = assembly.group("tape", self.room, "\n".join(f"{name} : 1" for name in names), settings=False)
        link(chains, tape, " ".join(names), index="slot")
        on_event(
            chains, "sampled", "\n".join(map(" = ".join, zip(names, states, strict=True))), timing.after(timing.COMMIT)
        )
        clock = assembly.add_clock("check_clock", CHECK_STEPS)
        control = assembly.group("control", 1, "unfinished : 1\nstopped : 1", settings=False, clock=clock)
        tally = summing(assembly, "tally", chains, control, {"unfinished": "awake_pre"}, timing.TURN, clock=clock)
        tally.connect(i=range(len(chains)), j=0)
        return f"""
decisions += int(busy == 1)
awake *= int({self.samples_done} < quota)*int(undefined*(1 - warming) == 0){in_reach}
listening = awake"""


@dataclass(frozen=True)
class TimedTape(Tape):
    """`per_sample` is in steps, and need not be whole."""

    counter: ClassVar[str] = "ticks"
    counts_on: ClassVar[str] = "awake"
    samples_at: ClassVar[str] = "(floor({}/per_sample + 1e-6) - first_sample)"
