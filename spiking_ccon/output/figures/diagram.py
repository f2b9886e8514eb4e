"""A diagram of the circuit that was run: boxes on a grid, and arrows between them."""

from typing import NamedTuple

from spiking_ccon.output.figures.panel import BLACK, BLUE, GREEN, GREY, VERMILION
from spiking_ccon.records.results import Record

LEFT, MIDDLE, RIGHT, TOP, BOTTOM = 0.13, 0.5, 0.87, 0.72, 0.15
BENT = 0.55


class Diagram(NamedTuple):
    boxes: dict[str, tuple[float, float, str, str]]  # x, y, text, colour
    arrows: list[tuple[str, str, str, float]]  # from, to, text, bend


def loop(run: Record, proposers: int, chain: str) -> Diagram:
    given = run.parameters
    law = f"Gamma, shape {given['shape']:g}" if "shape" in given else "intervals set by the state"
    law = law if "rate_hz" in given else "a noisy membrane"
    noise = "background input" if given["evaluator_model"] == "lif" else f"{given['noise']} noise"
    boxes = {
        "proposers": (
            LEFT,
            TOP,
            f"{proposers} × proposer\n{'recorded spikes' if run.activity.replayed else law}",
            BLUE,
        ),
        "chain": (MIDDLE, TOP, chain, GREEN),
        "evaluators": (RIGHT, TOP, f"{given.get('evaluators', proposers)} × evaluator\n{noise}", VERMILION),
    }
    arrows = [("proposers", "chain", "interval", 0.0), ("chain", "evaluators", "log ratio", 0.0)]
    if given["feedback"]:
        arrows.append(("evaluators", "chain", "feedback: accept", BENT))
    return Diagram(boxes, arrows)


def learner(run: Record, inputs: int, net: str, others: str, coupling: str) -> Diagram:
    boxes, arrows = loop(run, int(run.number("proposers")), net)
    boxes["inputs"] = (LEFT, BOTTOM, f"{inputs} inputs", GREY)
    boxes["output"] = (MIDDLE, BOTTOM, "output neuron", BLACK)
    boxes["others"] = (RIGHT, BOTTOM, others, GREY)
    arrows += [("inputs", "chain", "", 0.0), ("chain", "output", "rate", 0.0)]
    if coupling:
        arrows.append(("others", "chain", coupling, 0.0))
    return Diagram(boxes, arrows)
