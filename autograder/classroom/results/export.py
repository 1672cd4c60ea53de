"""Grades as CSV: the full table, and what the platforms' tables share."""

from collections import Counter

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.intake.lateness import read_deadline
from autograder.classroom.results.standing import Standing
from autograder.disk.tables import Rows, not_a_formula


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def full_table(chapter: Chapter, assignment: Assignment, everyone: list[Standing]) -> Rows:
    places = [(notebook, exercise.name) for notebook, exercise in assignment.exercises]
    counts = Counter(name for _, name in places)
    columns = [name if counts[name] == 1 else f"{notebook}/{name}" for notebook, name in places]
    late = read_deadline(chapter) is not None
    rows = [
        ["student", "status", "score", "max_score", *map(not_a_formula, columns)]
        + ["late_penalty"] * late
    ]
    for standing in everyone:
        values = [standing.score, assignment.points, *map(standing.scores.get, places)]
        values += [None if standing.score is None else standing.penalty] * late
        rows.append([not_a_formula(standing.student.id), standing.status, *map(number, values)])
    return rows


def share_to_upload(standing: Standing, assignment: Assignment, partial: bool) -> float | None:
    """The score as a share of the chapter's points; None where the platform is to be left alone."""
    is_ready = standing.status == "graded" or (partial and standing.status == "unmarked")
    score = standing.score if is_ready else None
    return None if score is None else score / (assignment.points or 1)
