"""Finds answers that lean on an experiment cell, which checks and grading skip."""

from autograder.checking.reach import globals_in
from autograder.notebook.cells import Notebook, grade_id, is_run, role
from autograder.running.loader import statements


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
