"""`nlpcourse export`."""

import enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.errors import InputError
from nlpcourse.cli.commands.options import (
    ChapterName,
    CourseFolder,
    Encoding,
    open_chapter,
    print_statuses,
)

if TYPE_CHECKING:
    pass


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
        Path | None, typer.Option(metavar="FILE", help="Moodle's grading worksheet, to fill in.")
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
    from autograder.classroom.results import export as tables
    from autograder.classroom.results.pages import write_pages
    from autograder.classroom.results.standing import read_standings, save_penalties
    from autograder.disk.tables import as_csv
    from autograder.disk.writing import write_atomically

    opened = open_chapter(course, chapter)
    if out.is_dir() or (out.exists() and out.suffix.lower() in (".db", ".ipynb", ".json", ".py")):
        raise InputError(f"--out {out} would replace something that is not a table of grades.")
    if worksheet and style != Format.moodle:
        raise InputError("--worksheet goes with --format moodle.")
    with opened.course.locked():
        assignment = load_assignment(opened)
        everyone = read_standings(opened, assignment)
        save_penalties(opened, everyone)
        write_pages(opened, assignment, everyone)
    about, delimiter = (opened, assignment, everyone), ","
    if style == Format.canvas:
        rows = tables.canvas_table(*about, column or opened.name, partial)
    elif style == Format.moodle:
        rows, delimiter = tables.moodle_table(*about, worksheet, partial, encoding)
    else:
        rows = tables.full_table(*about)
    write_atomically(out, as_csv(rows, delimiter))
    print(f"Wrote {out}")
    print_statuses(everyone)
    if style != Format.csv and any(standing.status != "graded" for standing in everyone):
        kept = "graded or unmarked" if partial else "graded (--partial adds unmarked)"
        print(f"The grade is left empty unless the status is {kept}.")
