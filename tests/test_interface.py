"""The public names are documented, and a mistaken keyword gets a fitting hint."""

import inspect
import runpy

import pytest
from conftest import ROOT

import spiking_ccon as sccon
from spiking_ccon import UserError

PUBLIC = runpy.run_path(ROOT / "docs" / "reference.py")["public"]()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_has_every_argument_and_the_result(name):
    each = PUBLIC[name]
    text = inspect.getdoc(each)
    if inspect.isclass(each) and (issubclass(each, Exception) or name.endswith("Run")):
        assert text
        return
    signature = inspect.signature(each)
    assert [key for key in signature.parameters if key != "self" and f"    {key}: " not in text] == []
    assert inspect.isclass(each) or signature.return_annotation is None or "Returns:" in text


def test_the_five_run_classes_are_public():
    assert {"SampleRun", "TrackRun", "DecodeRun", "LearnRun", "ColumnsRun"} < set(dir(sccon))
    assert isinstance(sccon.learn("iris", engine="reference"), sccon.LearnRun)


def test_ccon_shows_only_what_the_manual_explains():
    methods = {name for name, each in inspect.getmembers(sccon.CCON, inspect.isroutine) if name[0] != "_"}
    assert methods == {name.removeprefix("CCON.") for name in PUBLIC if name.startswith("CCON.")}


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda: sccon.track("-x**2", inputs={}, duration=1, chains=3), "Did you mean 'trials'"),
        (lambda: sccon.sample("normal", trials=3), "Did you mean 'chains'"),
        (lambda: sccon.sample("normal", jiter_ms=3), "Did you mean 'jitter_ms'"),
        (lambda: sccon.learn("iris", colour=3), "It takes source, circuit"),
        (lambda: sccon.learn_columns("bars", sweep=3), "Did you mean 'sweeps'"),
        (lambda: sccon.CCON(hiden=3), "Did you mean 'hidden'"),
        (lambda: sccon.Columns(hidden=3), "a parameter of `learn` circuits"),
    ],
)
def test_a_mistaken_keyword_gets_a_fitting_hint(call, hint):
    with pytest.raises(UserError, match=hint):
        call()
