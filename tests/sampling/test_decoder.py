"""A decoder is an object, whose fitted state can be saved."""

import dataclasses

import numpy as np
import pytest
from conftest import place_cells

import spiking_ccon as sccon
from spiking_ccon import UserError
from spiking_ccon.sampling.decoding import fitting
from spiking_ccon.sampling.decoding.fitted import Fitted
from spiking_ccon.sampling.pairs.decoder import PairDecoder

TIMES = np.arange(2000) / 100
ANGLE = TIMES * 0.2 % 1


def test_a_saved_fit_decodes_as_the_fresh_one_did(tmp_path, monkeypatch):
    def decoded():
        spikes = place_cells(ANGLE, np.arange(16) / 16, period=1)
        return sccon.decode(spikes, {"time": TIMES, "angle": ANGLE}, train=(0, 15), periods={"angle": 1})

    fits, fit = [], PairDecoder.fit
    monkeypatch.setattr(PairDecoder, "fit", lambda *arguments: fits.append(fit(*arguments)) or fits[0])
    fresh = decoded()
    fits[0].save(tmp_path / "decoder.npz")
    loaded = Fitted.load(tmp_path / "decoder.npz")
    np.testing.assert_equal(dataclasses.asdict(loaded), dataclasses.asdict(fits[0]))
    monkeypatch.setattr(PairDecoder, "fit", lambda *arguments: loaded)
    assert np.array_equal(decoded().states["angle"], fresh.states["angle"])
    with pytest.raises(UserError, match="holds a model of Decoder"):
        sccon.CCON.load(tmp_path / "decoder.npz")


def test_the_traces_that_choose_the_fading_time_hold_every_earlier_spike():
    generator = np.random.default_rng(0)
    moments, times = np.sort(generator.uniform(0, 5, 40)), np.sort(generator.uniform(0, 6, 300))
    unit, ages = generator.integers(3, size=300), moments[:, None] - times
    expected = np.where(ages > 0, np.exp(-ages / 0.4), 0) @ np.eye(3)[unit]
    found = fitting._traces(moments, times, np.searchsorted(moments, times, "right"), unit, 3, 0.4)
    assert found == pytest.approx(expected)
