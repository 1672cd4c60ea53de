"""Checks a learner's own notebooks, as `nlpcourse check` does."""

import os
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.editions import master_edition
from autograder.authoring.record import SELF_STUDY_SECRET, record_hidden
from autograder.checking.judge import Status, Verdict
from autograder.errors import InputError
from autograder.notebook.cells import Notebook, exercises, grade_id, visible_keys
from autograder.notebook.identify import best_template
from autograder.notebook.ipynb import read_edition, read_notebook
from autograder.notebook.repair import repair
from autograder.running.experiments import experiment_warnings
from autograder.running.marking import libraries_for, mark
from autograder.running.sandbox import launcher_in
from autograder.running.supervisor import Limits

# Generous: a laptop may be slow, and nobody else is waiting.
LIMITS = Limits(seconds=15)


@dataclass(frozen=True)
class Outcome:
    notebook: str
    exercise: str
    status: Status
    points: float  # what the exercise is worth
    message: str


@dataclass(frozen=True)
class Report:
    lesson: str  # chapter/name
    outcomes: list[Outcome]
    warnings: list[str]


def check_notebook(path: Path, notebooks: Path, solutions: Path | None = None) -> Report | None:
    """None for a notebook with no checks. With `solutions`, hidden cases run too."""
    submitted = read_notebook(path)
    templates = read_edition(notebooks)
    lesson = best_template(submitted, templates)
    template, hidden = templates.get(lesson or "", submitted), None
    if _is_own_edition(submitted, template):
        template, lesson = submitted, None
    if (visible := visible_keys(template)) is None:
        return None
    if solutions is not None:
        if lesson not in read_edition(solutions):
            raise InputError(f"The hidden cases of {path} are not in this copy of the course.")
        solution = read_edition(solutions)[lesson]
        template, hidden = master_edition(solution), record_hidden(solution, SELF_STUDY_SECRET)
    notebook = repair(submitted, template).notebook
    preload = libraries_for(
        [template], notebook, beside=os.listdir(folder := path.resolve().parent)
    )
    with launcher_in(folder, preload) as launch:
        marks = mark(notebook, template, visible, hidden, launch, LIMITS, preload, conceal=False)
    outcomes = []
    for name, exercise in exercises(template).items():
        verdicts: list[Verdict] = [
            marks.verdicts[test] for test in map(grade_id, exercise.tests) if test in marks.verdicts
        ]
        if verdicts:
            verdict = next((v for v in verdicts if not v.passed), verdicts[0])
            outcomes.append(
                Outcome(str(path), name, verdict.status, exercise.points, verdict.message)
            )
    return Report(visible["notebook"], outcomes, experiment_warnings(notebook))


def _is_own_edition(submitted: Notebook, template: Notebook) -> bool:
    """An instructor added an exercise, so only the notebook itself knows all its checks."""
    try:
        own, known = visible_keys(submitted), visible_keys(template)
    except InputError:
        return False
    return bool(own and known and own["defines"].keys() - known["defines"].keys())
