"""The manual's examples and the demos run, and its generated pages are current."""

import re
import runpy
import shlex
import subprocess
import sys

import nbclient
import nbformat
import pytest
from conftest import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
@pytest.mark.slow
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text(encoding="utf-8"), {}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "circuits").symlink_to(ROOT / "circuits")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, names)
        for command in re.findall(r"^\$ spiking-ccon (.*)", code, re.MULTILINE) if language == "console" else ():
            assert cli(*shlex.split(command)).stdout
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        file = page.parent / target if target else page
        assert file.exists()
        assert not anchor or re.search(
            f"^#+ {anchor.replace('-', ' ')}$", file.read_text(encoding="utf-8"), re.I | re.M
        )


def test_the_reference_pages_are_current():
    for page, text in runpy.run_path(ROOT / "docs" / "reference.py")["PAGES"].items():
        assert (ROOT / "docs" / page).read_text(encoding="utf-8") == text(), "run: python docs/reference.py"


@pytest.mark.slow
def test_the_notebook_runs():
    notebook = nbclient.execute(nbformat.read(ROOT / "demos" / "tour.ipynb", 4))
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("published range" in each.get("text/html", "") for each in shown)


@pytest.mark.parametrize("demo", sorted((ROOT / "demos").glob("*.py")), ids=lambda demo: demo.stem)
@pytest.mark.slow
def test_each_demo_runs(demo, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONSAFEPATH")  # A demo imports from its own folder.
    result = subprocess.run([sys.executable, demo], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout or list(tmp_path.iterdir())
