"""Runs and models that a released version saved open whole."""

import json
from pathlib import Path

import pytest

import spiking_ccon as sccon

FORMAT_2 = Path(__file__).parent / "format-2"
SUMMARIES = json.loads((FORMAT_2 / "summaries.json").read_text())


def assert_holds(found, saved):
    """Later releases may add keys."""
    if isinstance(saved, dict):
        for key in saved.keys() - {"warnings"}:
            assert_holds(found[key], saved[key])
    else:
        assert found == (pytest.approx(saved) if isinstance(saved, float) else saved)


@pytest.mark.filterwarnings("ignore::spiking_ccon.SamplingWarning")
@pytest.mark.parametrize("job", SUMMARIES)
def test_a_run_of_format_2_says_what_it_said_and_is_drawn_and_saved_again(job, tmp_path):
    run = sccon.load_run(FORMAT_2 / job)
    assert_holds(run.summary(), SUMMARIES[job])
    run.save(tmp_path)
    assert sccon.load_run(tmp_path).summary() == run.summary()


def test_a_model_of_format_2_predicts_as_it_did_and_goes_on(engine):
    expected = json.loads((FORMAT_2 / "prediction.json").read_text())
    model = sccon.CCON.load(FORMAT_2 / "learn", engine)
    assert model.predict_proba([expected["row"]])[0] == pytest.approx(expected["probabilities"])
    assert model.learn([expected["row"]], model.classes[:1]).learner.rows_learned == 41


def test_columns_of_format_2_respond_as_they_did():
    run = sccon.load_run(FORMAT_2 / "columns")
    assert (sccon.Columns.load(FORMAT_2 / "columns").responses(run.patterns) == run.responses).all()
