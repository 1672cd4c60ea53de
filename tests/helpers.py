"""The course's notebooks, and ways to answer them, for tests."""

import copy
import subprocess
import sys

from autograder.catalogue import read_catalogue
from autograder.cells import exercises, grade_id
from autograder.self_check import read_edition
from nlpcourse import settings

SOLUTIONS = read_edition(settings.SOLUTIONS)
LEARNER = read_edition(settings.NOTEBOOKS)
CATALOGUES = {name: read_catalogue(settings.SOLUTIONS / f"{name}.toml") for name in SOLUTIONS}
START = "00_start/start"


def cell_of(notebook, name):
    return next(cell for cell in notebook["cells"] if grade_id(cell) == name)


def answered(lesson, **answers):
    """The learner's edition with the reference answers, but for those given."""
    notebook = copy.deepcopy(LEARNER[lesson])
    for name, exercise in exercises(SOLUTIONS[lesson]).items():
        cell_of(notebook, name)["source"] = answers.get(name, exercise.answer["source"])
    return notebook


def stub(lesson, name):
    return cell_of(LEARNER[lesson], name)["source"]


def mistaken(lesson, name, mistake):
    variant = next(m for m in CATALOGUES[lesson][name].mistakes if m.name == mistake)
    return variant.applied_to(cell_of(SOLUTIONS[lesson], name)["source"])


def run(*arguments, module="nlpcourse", **options):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)
