"""One level of cortical columns as a Brian2 network. `reference/columns_engine.py` is the twin.

Each column has a copy of its code unit and its predictor for every row. A frame is one sweep.
"""

import numpy as np

from spiking_ccon.model import columns_rule as rule
from spiking_ccon.spiking.columns.engine import ColumnsBlueprint
from spiking_ccon.spiking.loop import chain, curves, timing, weight_pools
from spiking_ccon.spiking.loop.assembly import Assembly
from spiking_ccon.spiking.loop.shorthand import every_step, label, link, summing

_SETTINGS = """
row_count : 1 (shared)
shown_count : 1 (shared)   # rows that the output neurons show in turn
last_sweep : 1 (shared)    # at which this run stops
"""

_SCHEDULE = "gain : 1\nmean_step : 1\nlowest : 1"
_CONTEXT = "sweep : integer\nlearning : 1\nstopped : 1"
_WEIGHT = "circuit : integer\nfirst_sense : integer\nin_use : 1"

_CHAIN = """
norm : 1             # squared length of the weights
trial_norm : 1
scale : 1            # gain over that length
trial_scale : 1
bias : 1             # holds the mean rate at 1/columns
mean : 1             # of the code over the rows
square : 1
variance : 1
surprise : 1         # mean squared distance between the code and its prediction
trial_surprise : 1
prior_ratio : 1
sense_at : integer
"""

_SLOT = """
potential : 1
rate : 1             # the code unit, from 0 to 1
share : 1            # 1/rows, or 0 for a spare slot
deviation : 1
guess : 1            # the predictor's guess of the deviation
expected : 1
surprise : 1
sense : integer
trial_potential : 1
trial_surprise : 1
"""

_AIM = f"""
sense_at = first_sense
trial_norm = larger(norm + step*(trial + weight), 1e-12)
trial_scale = gain/sqrt(trial_norm)
prior_ratio = (norm - trial_norm)/{2 * rule.WEIGHT_SD**2}
"""
_COMMIT = """
norm_post = choose(landed, trial_norm_post, norm_post)
surprise_post = choose(landed, trial_surprise_post, surprise_post)
"""


def _code(potential: str, scale: str) -> str:
    return curves.tanh("swing", f"0.5*({scale}*{potential} - bias)") + "code = 0.5 + 0.5*swing\n"


class ColumnsNetwork(Assembly):
    def __init__(self, blueprint: ColumnsBlueprint) -> None:
        super().__init__(weight_pools.SETTINGS + _SETTINGS, "columns")
        self.blueprint = blueprint
        columns, frame = blueprint.pools.circuits, self.add_clock("frame_clock")
        schedule = self.group("schedule", blueprint.sweeps, _SCHEDULE, clock=frame)
        context = self.group("context", 1, _CONTEXT, clock=frame)
        every_step(
            context,
            "sweep += 1\nlearning = int(sweep < last_sweep)",
            timing.TURN,
        )
        self.group("senses", blueprint.inputs * blueprint.slots, "value : 1", clock=frame)
        self.group("weights", columns * blueprint.inputs, weight_pools.WEIGHT + _WEIGHT, clock=frame)
        chains = chain.add_chains(self, blueprint.pools, weight_pools.CHAIN + _CHAIN)
        link(chains, context, "sweep learning")
        link(chains, schedule, "gain mean_step", index="sweep")
        slots = self.group("slots", columns * blueprint.slots, _SLOT)
        label(slots, "circuit", np.arange(len(slots)) // blueprint.slots)
        label(slots, "slot", np.arange(len(slots)) % blueprint.slots)
        self.regular.in_runs("slots", blueprint.slots, circuit=0, slot=1, sense=1)
        link(slots, chains, "scale trial_scale bias mean step sense_at moved", index="circuit")
        self._add_code_units()
        self._add_predictors()
        self._add_plasticity()
        self._add_outputs()
        self.keep("chains", "place bias")
        self.keep("weights", "weight direction", blueprint.inputs)
        self.keep("predictors", "strength", columns)

    def _pooled(self, role: str, sums: dict[str, str], when: tuple[str, int], clock: str = "frame_clock") -> None:
        """Means over each column's slots."""
        weighted = {name: f"share_pre*{each}" for name, each in sums.items()}
        senders = np.arange(len(self["slots"])).reshape(-1, self.blueprint.slots).T.ravel()
        pooling = summing(self, role, self["slots"], self["chains"], weighted, when, clock=self[clock])
        pooling.connect(i=senders, j=senders // self.blueprint.slots)

    def _add_code_units(self) -> None:
        frame, weights, chains, slots = self["frame_clock"], self["weights"], self["chains"], self["slots"]
        size = self.blueprint.slots
        drive = summing(
            self,
            "drive",
            weights,
            slots,
            {"potential": "weight_pre*sent"},
            timing.DRIVE,
            model="sent_by : integer",
            clock=frame,
        )
        link(drive, self["senses"], {"sent": "value"}, index="sent_by")
        drive.connect(j=f"circuit_pre*{size} + k for k in range({size}) if in_use_pre > 0", namespace={})
        drive.sent_by = "first_sense_pre + slot_post"
        self.regular.in_runs("drive", size, pre=0, post=1, sent_by=1)
        lengths = summing(self, "lengths", weights, chains, {"norm": "weight_pre**2"}, timing.DRIVE, clock=frame)
        lengths.connect(j="circuit_pre if in_use_pre > 0", namespace={})
        every_step(chains, "scale = gain/sqrt(norm + 1e-12)", timing.after(timing.DRIVE, 1), frame)
        present = _code("potential", "scale") + "rate = code\nshare = int(slot < row_count)/row_count"
        every_step(slots, present, timing.after(timing.DRIVE, 2), frame)
        self._pooled("moments", {"mean": "rate_pre", "square": "rate_pre**2"}, timing.after(timing.DRIVE, 3))
        homeostasis = f"""
variance = square - mean**2 + 1e-6
bias += learning*clip((mean - 1.0/{len(chains)})/(mean - square + 1e-3), -1, 1)
awake = learning
phase = 0
{weight_pools.POINT}"""
        every_step(chains, homeostasis, timing.after(timing.DRIVE, 4), frame)
        every_step(slots, "deviation = rate - mean", timing.after(timing.DRIVE, 4), frame)

    def _add_predictors(self) -> None:
        """Horizontal weights between the columns, which follow the delta rule."""
        frame, slots, columns = self["frame_clock"], self["slots"], len(self["chains"])
        pairs = self.group("predictors", columns**2, "strength : 1\ngradient : 1", clock=frame)
        label(pairs, "predicted", np.arange(columns**2) // columns)
        label(pairs, "other", np.arange(columns**2) % columns)
        link(pairs, self["chains"], "variance", index="predicted")
        link(pairs, self["chains"], {"other_variance": "variance"}, index="other")
        link(pairs, self["context"], "sweep learning")
        link(pairs, self["schedule"], "lowest", index="sweep")
        size = self.blueprint.slots
        guessing = summing(
            self,
            "guessing",
            pairs,
            slots,
            {"guess": "strength_pre*sent"},
            timing.INHIBIT,
            model="sent_by : integer",
            clock=frame,
        )
        guessing.connect(
            j=f"predicted_pre*{size} + k for k in range({size}) if predicted_pre != other_pre", namespace={}
        )
        guessing.sent_by = "other_pre*" + f"{size} + slot_post"
        self.regular.in_runs("guessing", size, pre=0, post=1, sent_by=1)
        error = {"gradient": "share_pre*(deviation_pre - guess_pre)*sent"}
        teaching = summing(
            self,
            "teaching",
            slots,
            pairs,
            error,
            timing.after(timing.INHIBIT, 1),
            model="sent_by : integer",
            clock=frame,
        )
        teaching.connect(j=f"circuit_pre*{columns} + k for k in range({columns}) if k != circuit_pre", namespace={})
        teaching.sent_by = f"other_post*{size} + slot_pre"
        for synapses in (guessing, teaching):
            link(synapses, slots, {"sent": "deviation"}, index="sent_by")
        changed = f"larger(strength + {rule.PREDICTOR_RATE}*gradient/(variance + other_variance), lowest)"
        every_step(
            pairs,
            f"strength = choose(learning > 0, {changed}, strength)",
            timing.after(timing.INHIBIT, 2),
            frame,
        )
        surprise = f"expected = 1.0/{columns} + {rule.PREDICTOR_WEIGHT}*guess\nsurprise = (code - expected)**2"
        every_step(slots, _code("potential", "scale") + surprise, timing.after(timing.INHIBIT, 2), frame)
        self._pooled("summed_surprise", {"surprise": "surprise_pre"}, timing.JUDGE)

    def _add_plasticity(self) -> None:
        pools, chains, slots = self.blueprint.pools, self["chains"], self["slots"]
        link(chains, self["weights"], "first_sense", index="cursor")
        weight_pools.add_weight_pools(self, pools, size="mean_step", guided=True, bits=self.blueprint.bits, aim=_AIM)
        link(slots, self["senses"], {"sensed": "value"}, index="sense")
        every_step(slots, "sense = sense_at + slot", timing.TRY)
        trial = "trial_potential = potential + step*sensed\n" + _code("trial_potential", "trial_scale")
        every_step(slots, trial + "trial_surprise = (code - expected)**2", timing.after(timing.TRY, 1))
        self._pooled("summed_trial", {"trial_surprise": "trial_surprise_pre"}, timing.after(timing.TRY, 2), "clock")
        ratio = f"log_ratio = prior_ratio + {rule.POWER}*weight_count/variance*(trial_surprise - surprise)"
        every_step(chains, ratio, timing.after(timing.TRY, 3))
        weight_pools.add_weight_feedback(self, pools, True, _COMMIT)
        every_step(slots, "potential = choose(moved > 0, trial_potential, potential)", timing.COMMIT)

    def _add_outputs(self) -> None:
        frame = self["frame_clock"]
        outputs = weight_pools.add_outputs(self, len(self["chains"]), "shown : integer")
        link(outputs, self["context"], "sweep learning")
        link(outputs, self["slots"], {"shown_rate": "rate"}, index="shown")
        every_step(outputs, f"shown = int(i*{self.blueprint.slots} + sweep % shown_count)", timing.LOAD, frame)
        every_step(
            outputs,
            weight_pools.next_output_frame("learning*shown_rate", "sweep*frame_steps*step_time"),
            timing.SHOW,
            frame,
        )

    def wiring_ports(self) -> list[str]:
        return ["weights.circuit", "weights.first_sense", "weights.in_use"]

    def add_stop(self) -> None:
        self.stop_when("context", "learning == 0")
