"""Lateral inhibition: in every slot, each circuit's output unit inhibits those of all the others."""

from spiking_ccon.spiking.ccon.setup import CconBlueprint
from spiking_ccon.spiking.loop import timing
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.shorthand import link, summing

SETTINGS = """
inhibitory_release : 1 (shared)
inhibition_key : 1 (shared)
"""


def add_inhibition(assembly: Assembly, blueprint: CconBlueprint) -> None:
    strength = "excitation_pre"
    if sites := blueprint.inhibitory_sites:
        # Each site releases or fails once per frame. Those that release make up for the rest on average.
        slot = f"choose(slot_pre < {blueprint.slots - 1}, slot_pre, -1)"  # the last one's number grows with the room
        draw = "inhibition_key"
        for index in ("learned", "sweep", "circuit_pre", "circuit_post", slot):
            draw = f"subkey({draw}, {index})"
        released = " + ".join(f"int(uniform({draw}, {site}) < inhibitory_release)" for site in range(sites))
        strength += f"*({released})/({sites}*inhibitory_release)"
    slots = assembly["slots"]
    when = timing.after(timing.INHIBIT, 1)
    inhibition = summing(
        assembly, "inhibition", slots, slots, {"rivals": strength}, when, clock=assembly["frame_clock"]
    )
    link(inhibition, assembly["context"], "learned sweep")
    others = f"slot_pre + {blueprint.slots}*k for k in range({blueprint.pools.circuits}) if k != circuit_pre"
    inhibition.connect(j=others, namespace={})
