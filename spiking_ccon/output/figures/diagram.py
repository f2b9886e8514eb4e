"""A diagram of the circuit that was run: boxes on a grid, and arrows between them."""

from typing import NamedTuple

from spiking_ccon.output.figures.panel import BLACK, BLUE, GREEN, GREY, ORANGE, VERMILION
from spiking_ccon.records.results import Record

_LEFT, _MIDDLE, _RIGHT, _TOP, _BOTTOM = 0.13, 0.5, 0.87, 0.72, 0.15
_BENT = 0.55


class Diagram(NamedTuple):
    boxes: dict[str, tuple[float, float, str, str]]  # x, y, text, colour
    arrows: list[tuple[str, str, str, float]]  # from, to, text, bend


def _loop(run: Record, proposers: int, chain: str) -> Diagram:
    given = run.parameters
    law = f"Gamma, shape {given['shape']:g}" if "shape" in given else "intervals set by the state"
    law = law if "rate_hz" in given else "a noisy membrane"
    noise = "background input" if given["evaluator_model"] == "lif" else f"{given['noise']} noise"
    boxes = {
        "proposers": (
            _LEFT,
            _TOP,
            f"{proposers} × proposer\n{'recorded spikes' if run.activity.replayed else law}",
            BLUE,
        ),
        "chain": (_MIDDLE, _TOP, chain, GREEN),
        "evaluators": (_RIGHT, _TOP, f"{given.get('evaluators', proposers)} × evaluator\n{noise}", VERMILION),
    }
    arrows = [("proposers", "chain", "interval", 0.0), ("chain", "evaluators", "log ratio", 0.0)]
    return Diagram(boxes, arrows + [("evaluators", "chain", "feedback: accept", _BENT)] * given["feedback"])


def sampler(run: Record, variables: int, hears: str) -> Diagram:
    boxes, arrows = _loop(run, run.parameters.get("proposers", 1) * variables, "chain\nstate and target")
    boxes["samples"] = (_MIDDLE, _BOTTOM, "states\nevery 10 ms" if hears else "samples\none per sweep", BLACK)
    guided = run.parameters["proposal"] == "guided"
    arrows += [("chain", "samples", "state", 0.0), ("chain", "proposers", "direction" if guided else "state", _BENT)]
    if hears:
        boxes["inputs"] = (_LEFT, _BOTTOM, hears, GREY)
        arrows.append(("inputs", "chain", "", 0.0))
    return Diagram(boxes, arrows)


def learner(run: Record, inputs: int, net: str, others: str, coupling: str) -> Diagram:
    boxes, arrows = _loop(run, run.parameters["proposers"], net)
    boxes["inputs"] = (_LEFT, _BOTTOM, f"{inputs} inputs", GREY)
    boxes["output"] = (_MIDDLE, _BOTTOM, "output neuron", BLACK)
    boxes["others"] = (_RIGHT, _BOTTOM, others, GREY)
    arrows += [("inputs", "chain", "", 0.0), ("chain", "output", "rate", 0.0)]
    return Diagram(boxes, arrows + [("others", "chain", coupling, 0.0)] * bool(coupling))


def spikes_only(run: Record, hears: str) -> Diagram:
    cells = run.activity.size("state", 0)
    boxes = {
        "proposer": (0.07, _TOP, "proposer", BLUE),
        "trial": (0.36, _TOP, f"{cells} × trial", ORANGE),
        "evaluator": (0.65, _TOP, f"{run.activity.size('evaluator', 0):,} × evaluator", VERMILION),
        "noise": (0.92, _TOP, hears.replace(" ", "\n") + "\nand " * bool(hears) + "noise", GREY),
        "wave": (0.36, _BOTTOM, f"{cells} × wave", GREY),
        "state": (0.65, _BOTTOM, f"{cells} × state", BLACK),
    }
    arrows = [("proposer", "trial", "now", 0.0), ("wave", "trial", "here", 0.0), ("state", "wave", "starts", 0.0)]
    arrows += [("trial", "evaluator", "log p", 0.0), ("noise", "evaluator", "", 0.0)]
    return Diagram(boxes, [*arrows, ("evaluator", "state", "move or stay", 0.0)])
