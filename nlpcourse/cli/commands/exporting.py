"""`nlpcourse export`."""

import contextlib
import enum
import os
from pathlib import Path
from typing import Annotated

import typer

from autograder.errors import InputError, say
from nlpcourse.cli.commands.options import (
    ChapterName,
    CourseFolder,
    Encoding,
    open_chapter,
    print_statuses,
)


class Format(enum.StrEnum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"


def export(
    chapter: ChapterName,
    course: CourseFolder,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    style: Annotated[Format, typer.Option("--format")] = Format.csv,
    worksheet: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Moodle's grading worksheet, or Canvas's gradebook."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The assignment's column in Canvas.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Give platforms the scores of unmarked work too.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Write the grades as CSV, and bring feedback pages up to date with manual marks."""
    from autograder.classroom.course.prepare import load_assignment
    from autograder.classroom.results.canvas import canvas_table
    from autograder.classroom.results.export import full_table
    from autograder.classroom.results.groups import credit_groups
    from autograder.classroom.results.moodle import moodle_table
    from autograder.classroom.results.pages import refresh_pages
    from autograder.classroom.results.standing import read_standings
    from autograder.disk.tables import as_csv
    from autograder.disk.writing import write_atomically

    opened = open_chapter(course, chapter)
    if out.is_dir() or (out.exists() and out.suffix.lower() in (".db", ".ipynb", ".json", ".py")):
        raise InputError(f"--out {out} would replace something that is not a table of grades.")
    if worksheet and style == Format.csv:
        raise InputError("--worksheet goes with --format moodle or --format canvas.")
    if worksheet and worksheet.exists() and out.exists() and out.samefile(worksheet):
        raise InputError(
            f"--out {out} would replace the worksheet, which holds more than the grades. "
            "Name another file."
        )
    can_write = all(os.access(p, os.W_OK) for p in (opened.course.root, opened.course.private))
    if not can_write:
        if out.resolve().is_relative_to(opened.course.root):
            raise InputError(f"{course} is read-only. Name a file elsewhere with --out.")
        say(f"{course} is read-only, so its feedback pages and report stay as they are.")
    with opened.course.locked() if can_write else contextlib.nullcontext():
        assignment = load_assignment(opened)
        if can_write:
            everyone, _ = refresh_pages(opened, assignment)
        else:
            everyone = credit_groups(opened, read_standings(opened, assignment))
    about, delimiter = (opened, assignment, everyone), ","
    if style == Format.canvas:
        rows = canvas_table(*about, column or opened.name, partial, worksheet, encoding)
    elif style == Format.moodle:
        rows, delimiter = moodle_table(*about, worksheet, partial, encoding)
    else:
        rows = full_table(*about)
    write_atomically(out, as_csv(rows, delimiter))
    print(f"Wrote {out}")
    print_statuses(everyone)
    if style != Format.csv and any(standing.status != "graded" for standing in everyone):
        kept = "graded or unmarked" if partial else "graded (--partial adds unmarked)"
        print(f"The platform's grade is left alone unless the status is {kept}.")
