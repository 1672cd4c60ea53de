"""Whole notebooks in a real kernel, experiments and all, on starter data at the quick scale."""

import re
import shutil

import nbclient
import nbformat
import pytest
from helpers import SOLUTIONS

from nlpcourse import settings
from nlpcourse.results import RECORDED

NEEDS_NO_CORPUS = ("00_start/start", "04_transformer/1_self_attention")


def outputs_of(edition, lesson, tmp_path, monkeypatch):
    monkeypatch.delenv("NLPCOURSE_MIRROR", raising=False)
    # One cache for them all, as on a learner's machine, and with no corpus in it.
    monkeypatch.setenv("NLPCOURSE_CACHE", str(tmp_path.parent / "lessons-cache"))
    path = shutil.copytree(edition, tmp_path / "course") / f"{lesson}.ipynb"
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    # Errors stop this as they stop "Run All": unless the cell is tagged to go on.
    nbclient.execute(notebook, cwd=path.parent, timeout=300)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


@pytest.mark.parametrize("lesson", SOLUTIONS)
def test_a_solution_runs_on_its_own_answers(lesson, tmp_path, monkeypatch):
    outputs = outputs_of(settings.SOLUTIONS, lesson, tmp_path, monkeypatch)
    assert [output.traceback for output in outputs if output.output_type == "error"] == []
    assert "No passing check" not in str(outputs)
    assert "application/vnd.jupyter.widget-view+json" in str(outputs)
    assert lesson in NEEDS_NO_CORPUS or "Using the starter" in str(outputs)


@pytest.mark.parametrize("lesson", SOLUTIONS)
def test_a_blank_notebook_runs_to_the_end_without_a_traceback(lesson, tmp_path, monkeypatch):
    outputs = outputs_of(settings.NOTEBOOKS, lesson, tmp_path, monkeypatch)
    errors = [output.traceback for output in outputs if output.output_type == "error"]
    assert errors and all(re.fullmatch(r"\w+: not done yet\.", "".join(e)) for e in errors), errors
    assert "The reference answers stand in" in str(outputs)


def test_every_recorded_result_that_a_lesson_names_exists():
    text = "".join(cell["source"] for notebook in SOLUTIONS.values() for cell in notebook["cells"])
    assert set(re.findall(r'recorded="(\w+)"', text)) == {p.stem for p in RECORDED.glob("*.json")}
