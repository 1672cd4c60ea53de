"""Brings keys, students' notebooks and the gradebook into line with the instructor's notebooks."""

import contextlib
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.authoring.catalogue import read_catalogue
from autograder.authoring.editions import learner_edition, master_edition, solution_edition
from autograder.authoring.record import record_hidden, record_visible, verify_plain_tests
from autograder.checking.keys import Key, VisibleKeys
from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.gradebook import open_gradebook
from autograder.classroom.course.outline import match_outline
from autograder.disk.json_files import read_json, write_json
from autograder.disk.writing import write_atomically
from autograder.errors import InputError, say
from autograder.notebook.cells import (
    Exercise,
    Notebook,
    exercises,
    grade_id,
    grading,
    role,
    visible_keys,
)
from autograder.notebook.ipynb import read_notebook, write_notebook


@dataclass(frozen=True)
class Assignment:
    """All that is needed to grade a chapter, by notebook name. It must stay from students."""

    name: str
    masters: dict[str, Notebook]
    visible: dict[str, VisibleKeys]
    hidden: dict[str, dict[str, Key]]
    files: dict[str, bytes]

    @property
    def exercises(self) -> list[tuple[str, Exercise]]:
        return [(name, e) for name, nb in self.masters.items() for e in exercises(nb).values()]

    @property
    def points(self) -> float:
        return sum(exercise.points for _, exercise in self.exercises)

    def digest(self) -> str:
        files = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        return _digest(json.dumps([self.masters, self.hidden, files], sort_keys=True).encode())


def _digest(*contents: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(c).digest() for c in contents)).hexdigest()


def _inputs_digest(chapter: Chapter, libraries: Sequence[Path]) -> str:
    """Keys depend on the libraries too: a new release may draw other inputs from one seed."""
    code = [path for library in libraries for path in sorted(library.rglob("*.py"))]
    paths = [*chapter.notebooks(), *sorted(chapter.private.glob("*.toml")), *code]
    contents = [path.name.encode() + path.read_bytes() for path in paths]
    return _digest(chapter.course.secret.encode(), *contents, *chapter.supporting_files().values())


def load_assignment(chapter: Chapter) -> Assignment:
    """As it was last prepared, whatever has been edited since."""
    state = read_json(chapter.private / "prepared.json", None)
    if state is None:
        raise InputError(f"{chapter.name} was never released. Run `nlpcourse release` on it.")
    files = chapter.supporting_files()
    return Assignment(chapter.name, state["masters"], state["visible"], state["hidden"], files)


def prepare(chapter: Chapter, libraries: Sequence[Path], force: bool = False) -> Assignment:
    """Does nothing if nothing has changed. The caller holds the course's lock."""
    state_file = chapter.private / "prepared.json"
    state = read_json(state_file, None)
    if state and not force and state["inputs"] == _inputs_digest(chapter, libraries):
        return load_assignment(chapter)
    if state and not force:
        say(f"{chapter.name} or the course's software has changed; recording its checks again.")
    # All that can fail comes before the first write.
    solutions, visible, hidden = {}, {}, {}
    for path in chapter.notebooks():
        try:
            solutions[path.stem], visible[path.stem], hidden[path.stem] = _record(chapter, path)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    masters = {name: master_edition(solution) for name, solution in solutions.items()}
    learners = {name: learner_edition(solution) for name, solution in solutions.items()}
    assignment = Assignment(chapter.name, masters, visible, hidden, chapter.supporting_files())

    with open_gradebook(chapter.course.gradebook, create=state is None) as gradebook:
        for message in match_outline(gradebook, chapter.name, masters):
            say(message)
    for name, solution in solutions.items():
        _update_source(chapter.source / f"{name}.ipynb", solution)
        write_notebook(chapter.release / f"{name}.ipynb", learners[name])
        write_json(chapter.private / f"{name}.hidden.json", hidden[name])
    for name in set(state["masters"] if state else []) - set(masters):
        (chapter.release / f"{name}.ipynb").unlink(missing_ok=True)
    for name, content in assignment.files.items():
        write_atomically(chapter.release / name, content)
    inputs = _inputs_digest(chapter, libraries)
    write_json(
        state_file, {"inputs": inputs, "masters": masters, "visible": visible, "hidden": hidden}
    )
    return assignment


def _record(chapter: Chapter, path: Path) -> tuple[Notebook, VisibleKeys, dict[str, Key]]:
    source = read_notebook(path)
    _validate(source)
    catalogue = read_catalogue(chapter.private / f"{path.stem}.toml")
    with contextlib.chdir(chapter.source):
        sys.path.insert(0, str(chapter.source))
        try:
            visible = record_visible(f"{chapter.name}/{path.stem}", source, catalogue, say)
            hidden = record_hidden(source, chapter.course.secret)
            verify_plain_tests(source)
        finally:
            sys.path.remove(str(chapter.source))
    if visible["keys"] and not any(role(cell) == "setup" for cell in source["cells"]):
        raise InputError(
            "it uses `check`, but lacks the first cell of a course notebook. Copy it in."
        )
    solution = solution_edition(source, visible, previous=source)
    return solution, visible_keys(solution) or visible, hidden


def _validate(source: Notebook) -> None:
    names = Counter(filter(None, map(grade_id, source["cells"])))
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"two cells have the id {repeated[0]!r}. Give each its own.")
    for number, cell in enumerate(source["cells"], 1):
        flags = grading(cell)
        if any(map(flags.get, ("grade", "solution", "task"))) and not grade_id(cell):
            raise InputError(f"cell {number} is for nbgrader, but has no id.")
        worth = flags.get("points")
        if role(cell) in ("test", "written") and not (
            isinstance(worth, int | float) and worth >= 0
        ):
            raise InputError(f"{grade_id(cell)} needs points of 0 or more, not {worth!r}.")
        cell["id"] = cell["id"] or f"cell-{number}"


def _update_source(path: Path, solution: Notebook) -> None:
    """Only the generated parts change: the set-up cell, and stated points. Outputs stay."""
    cells = read_notebook(path)["cells"]
    if [cell["source"] for cell in cells] != [cell["source"] for cell in solution["cells"]]:
        saved = json.loads(path.read_bytes())
        for cell, fresh in zip(saved["cells"], solution["cells"], strict=True):
            cell["source"] = fresh["source"]
        write_notebook(path, saved)
