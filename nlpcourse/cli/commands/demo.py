"""`nlpcourse demo`: grading, shown on a made-up class."""

import itertools
from pathlib import Path
from typing import Annotated

import typer

from autograder.errors import InputError


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: a new folder, demo-class.")
    ] = None,
) -> None:
    """Make a sample class with right, mistaken and blank work, and grade it."""
    from rich.console import Console
    from rich.table import Table

    from autograder.classroom.results.export import number
    from autograder.running.sandbox import isolation_problem
    from nlpcourse.cli.class_grading import create_course, grade_chapter, policy_for
    from nlpcourse.cli.sample_class import hand_in

    names = itertools.chain(["demo-class"], (f"demo-class-{n}" for n in itertools.count(2)))
    folder = folder or next(path for path in map(Path, names) if not path.exists())
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. The demo needs a folder of its own.")
    chapter = create_course(folder).chapter("01_parsing")
    hand_in(chapter, "right", lambda _: "right")
    hand_in(chapter, "mistaken", lambda exercise: "right" if exercise % 3 else "mistaken")
    hand_in(chapter, "blank", lambda _: "blank")
    # The sample answers are the course's own code, so they may run where there is no sandbox.
    run = grade_chapter(chapter, policy_for(chapter.course, isolate=not isolation_problem()))
    table = Table("student", "status", "score", "max_score", title=chapter.name)
    for standing in run.everyone:
        scores = number(standing.score), number(run.assignment.points)
        table.add_row(standing.student.id, standing.status, *scores)
    Console().print(table)
    written = sum(exercise.points for _, exercise in run.assignment.exercises if exercise.written)
    print(f"Written answers, worth {number(written)} points, wait to be marked in the formgrader.")
    print(f"Feedback: {chapter.folder('feedback', 'mistaken') / 'feedback.html'}")
    print(f"Class report: {run.report}")
    if run.failures:
        raise typer.Exit(1)
