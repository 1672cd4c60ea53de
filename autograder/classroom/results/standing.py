"""Where each student stands: the gradebook's marks, with what they do and don't yet mean."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.gradebook import Mark, Place, Student, open_gradebook
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.grading.grade_class import fingerprint, read_result
from autograder.classroom.grading.result import Result
from autograder.classroom.intake.lateness import Lateness, arrival, read_deadline
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.submission import read_files
from autograder.notebook.cells import grade_id

Status = Literal["graded", "unmarked", "unreadable", "ungraded", "missing"]
MEANINGS: dict[Status, str] = {
    "graded": "the score is final",
    "unmarked": "something waits to be marked in the formgrader",
    "unreadable": "a notebook could not be read",
    "ungraded": "new or changed since `grade` last ran",
    "missing": "nothing was handed in",
}


@dataclass
class Standing:
    student: Student
    status: Status
    scores: dict[Place, float | None] = field(default_factory=dict)  # by notebook and exercise
    marks: dict[Place, Mark] = field(default_factory=dict)  # by notebook and cell
    result: Result = field(default_factory=Result)
    lateness: Lateness = field(default_factory=Lateness)
    notes: list[str] = field(default_factory=list)

    @property
    def earned(self) -> float:
        return sum(score or 0 for score in self.scores.values())

    @property
    def penalty(self) -> float:
        return round(self.earned * self.lateness.share, 2)

    @property
    def score(self) -> float | None:
        """What has been earned so far; None where there is nothing to count."""
        known = any(score is not None for score in self.scores.values())
        return round(self.earned - self.penalty, 4) if known else None


def read_standings(chapter: Chapter, assignment: Assignment) -> list[Standing]:
    deadline, ledger, digest = read_deadline(chapter), Ledger(chapter), assignment.digest()
    submitters, exercises = set(chapter.submitters()), assignment.exercises
    found = []
    with open_gradebook(chapter.course.gradebook) as book:
        students, marks = book.students(), book.marks(chapter.name)
        for name in sorted(submitters | students.keys()):
            standing = Standing(students.get(name, Student(name)), "ungraded")
            found.append(standing)
            if name not in marks:
                standing.status = "ungraded" if name in submitters else "missing"
                continue
            result = read_result(chapter, name)  # empty after stock `nbgrader autograde`
            if result and name in submitters:
                files = read_files(chapter.folder("submitted", name))
                if result["fingerprint"] != fingerprint(files, digest):
                    continue
            standing.marks, standing.result = marks[name], result
            standing.notes = list(result.get("notes", []))
            for notebook, exercise in exercises:
                own = [marks[name].get((notebook, grade_id(c))) for c in exercise.graded_cells]
                settled = [mark for mark in own if mark and not _is_open(mark)]
                is_known = len(settled) == len(own)
                total = sum(mark.score for mark in settled)
                standing.scores[notebook, exercise.name] = total if is_known else None
            standing.status = _status(standing)
            if deadline:
                standing.lateness = deadline.lateness(name, arrival(chapter, name, ledger))
                standing.notes += filter(None, [standing.lateness.note])
    return found


def _is_open(mark: Mark) -> bool:
    return mark.auto is None and mark.manual is None


def _status(standing: Standing) -> Status:
    waiting = [place for place, mark in standing.marks.items() if mark.needs_marking]
    if again := [place[1] for place in waiting if standing.marks[place].manual is not None]:
        standing.notes.append(f"Changed since it was marked; the mark is kept: {', '.join(again)}")
    if any(notebook in standing.result.get("unreadable", {}) for notebook, _ in waiting):
        return "unreadable"
    return "unmarked" if waiting else "graded"


def save_penalties(chapter: Chapter, everyone: list[Standing]) -> None:
    """Tells nbgrader of lateness. Penalties follow the manual marks, so they can change."""
    if (deadline := read_deadline(chapter)) is None:
        return
    ledger = Ledger(chapter)
    with open_gradebook(chapter.course.gradebook) as book, book.transaction():
        for standing in (standing for standing in everyone if standing.marks):
            name = standing.student.id
            penalties: dict[str, float] = defaultdict(float)
            for (notebook, _), score in standing.scores.items():
                penalties[notebook] += (score or 0) * standing.lateness.share
            times = arrival(chapter, name, ledger).time, deadline.due, deadline.own(name)
            book.save_lateness(chapter.name, name, times, penalties)
