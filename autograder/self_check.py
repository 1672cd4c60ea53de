"""Checks a learner's own notebooks, as `nlpcourse check` does."""

import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autograder.cells import Notebook, exercises, grade_id, is_run, role, visible_keys
from autograder.editions import master_edition
from autograder.errors import InputError
from autograder.files import read_notebook
from autograder.identify import best_template
from autograder.judge import Status, Verdict
from autograder.loader import statements
from autograder.marking import imported_modules, mark
from autograder.reach import globals_in
from autograder.record import SELF_STUDY_SECRET, record_hidden
from autograder.repair import repair
from autograder.supervisor import Limits, launch_plainly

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


def find_notebooks(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file():
        yield path
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(".ipynb") and not name.startswith("."):
                yield Path(folder, name)


@functools.cache
def read_edition(folder: Path) -> dict[str, Notebook]:
    paths = sorted(folder.glob("*/*.ipynb"))
    return {f"{path.parent.name}/{path.stem}": read_notebook(path) for path in paths}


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
    launch = functools.partial(launch_plainly, folder=path.resolve().parent)
    preload = imported_modules(template)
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


def experiment_warnings(notebook: Notebook) -> list[str]:
    """Such code works in JupyterLab, and then fails in grading, which skips experiments."""
    run = [cell for cell in notebook["cells"] if is_run(cell)]
    experiments = [cell for cell in notebook["cells"] if role(cell) == "experiment"]
    only_there = {name for cell in experiments for name in _globals(cell["source"], "STORE")}
    only_there -= {name for cell in run for name in _globals(cell["source"], "STORE")}
    return [
        f"{grade_id(cell) or 'One of your cells'} needs `{name}`, which only an experiment cell "
        "defines. Checks and grading skip experiments, so define it in your answer's cell."
        for cell in run
        for name in sorted(only_there & _globals(cell["source"], "LOAD"))
    ]


def _globals(source: str, action: str) -> set[str]:
    try:
        compiled = statements(source)
    except (SyntaxError, ValueError):
        return set()
    return {name for statement in compiled for name in globals_in(statement, action)}
