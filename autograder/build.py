"""Generates both editions of every lesson."""

from pathlib import Path

from autograder.catalogue import read_catalogue
from autograder.editions import learner_edition, solution_edition
from autograder.errors import InputError
from autograder.files import notebook_text, read_notebook, write_atomically
from autograder.lesson_text import read_lesson
from autograder.record import record_visible


def build(solutions: Path, notebooks: Path, write: bool = True) -> list[Path]:
    """Returns the files that were stale. A notebook that has no lesson is reported, not deleted."""
    wanted: dict[Path, str] = {}
    for lesson in sorted(solutions.glob("*/*.py")):
        name = f"{lesson.parent.name}/{lesson.stem}"
        target = lesson.with_suffix(".ipynb")
        source = read_lesson(lesson)
        keys = record_visible(name, source, read_catalogue(lesson.with_suffix(".toml")))
        try:
            solution = solution_edition(source, keys, read_notebook(target))
        except InputError:  # not built yet, or damaged
            solution = solution_edition(source, keys, None)
        wanted[target] = notebook_text(solution)
        wanted[notebooks / f"{name}.ipynb"] = notebook_text(learner_edition(solution))
    present = {*solutions.glob("*/*.ipynb"), *notebooks.glob("*/*.ipynb")}
    if strays := sorted(present - set(wanted)):
        raise InputError(f"No lesson generates {', '.join(map(str, strays))}. Move or delete it.")
    stale = [
        path
        for path, text in wanted.items()
        if path not in present or path.read_text(encoding="utf-8", errors="replace") != text
    ]
    if write:
        for path in stale:
            write_atomically(path, wanted[path])
    return stale
