"""Commands for instructors."""

import enum
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autograder.errors import InputError

if TYPE_CHECKING:
    from autograder.classroom.folder import Chapter
    from autograder.classroom.standing import Standing

ChapterName = Annotated[str, typer.Argument(metavar="CHAPTER", help="Such as 01_parsing.")]
CourseFolder = Annotated[Path, typer.Option(metavar="DIR", help="The folder that `init` made.")]
ZipFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: in the course.")]


class Format(enum.StrEnum):
    csv = "csv"
    canvas = "canvas"
    moodle = "moodle"


def _open(course: Path, chapter: str) -> "Chapter":
    from autograder.classroom.folder import Course

    return Course.open(course).chapter(chapter)


def _print_statuses(everyone: list["Standing"]) -> None:
    from autograder.classroom.standing import MEANINGS

    counts = Counter(standing.status for standing in everyone)
    for status in filter(counts.__contains__, MEANINGS):
        names = [standing.student.id for standing in everyone if standing.status == status]
        who = f" ({', '.join(names)})" if status != "graded" and len(names) <= 5 else ""
        print(f"{counts[status]:5} {status}: {MEANINGS[status]}{who}")


def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make an nbgrader course with every chapter, its own secret and a gradebook."""
    from nlpcourse.teaching import create_course

    course = create_course(folder)
    print(f"{folder} is a course with {', '.join(course.chapters)}.")
    print(f"Students' work goes in {folder / 'submitted' / 'STUDENT' / 'CHAPTER'}.")


def release(chapter: ChapterName, course: CourseFolder, out: ZipFile = None) -> None:
    """Make the students' zip from the course's notebooks as they now are. Marks are kept."""
    from autograder.classroom.prepare import prepare
    from nlpcourse.release import write_release
    from nlpcourse.teaching import LIBRARIES

    opened = _open(course, chapter)
    out = out or course / "release" / f"{opened.name}.zip"
    with opened.course.locked():
        assignment = prepare(opened, LIBRARIES, force=True)
        write_release(opened, assignment, out)
    print(f"Wrote {out}")
    print(f"{len(assignment.exercises)} exercises, {assignment.points:g} points")


def gradescope(chapter: ChapterName, course: CourseFolder, out: ZipFile = None) -> None:
    """Make an autograder zip for Gradescope. It holds hidden values: keep it from students."""
    from autograder.classroom.prepare import prepare
    from nlpcourse.gradescope import write_autograder
    from nlpcourse.teaching import LIBRARIES

    opened = _open(course, chapter)
    out = out or course / "gradescope" / f"{opened.name}.zip"
    with opened.course.locked():
        assignment = prepare(opened, LIBRARIES)
    write_autograder(assignment, out)
    written = sum(exercise.points for _, exercise in assignment.exercises if exercise.written)
    print(f"Wrote {out}")
    print(f"Autograder points: {assignment.points - written:g}. To mark by hand: {written:g}.")


def collect(
    chapter: ChapterName,
    source: Annotated[Path, typer.Argument(help="A Canvas or Moodle zip, or a folder.")],
    course: CourseFolder,
    roster: Annotated[Path | None, typer.Option(metavar="FILE", help="The class list.")] = None,
    deadline: Annotated[
        str | None, typer.Option(metavar="TIME", help="Such as '2027-03-01 23:59+09:00'.")
    ] = None,
    late_penalty: Annotated[
        float | None,
        typer.Option(min=0, max=100, metavar="PERCENT", help="Off the score, for each day begun."),
    ] = None,
    grace: Annotated[
        float | None, typer.Option(min=0, metavar="MINUTES", help="Not yet counted as late.")
    ] = None,
    extensions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CSV: student, deadline.")
    ] = None,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CSV: student, submitted.")
    ] = None,
) -> None:
    """Bring in a download of submissions, and list whatever can't be placed."""
    from autograder.classroom import collect as collecting
    from autograder.classroom.lateness import parse_time
    from autograder.classroom.prepare import load_assignment

    opened, due = _open(course, chapter), parse_time(deadline) if deadline else None
    options = collecting.Options(roster, due, late_penalty, grace, extensions, times)
    with opened.course.locked():
        result = collecting.collect(opened, load_assignment(opened), source, options)
    print(f"Collected {len(result.new)} new or changed; {len(result.unchanged)} unchanged.")
    for note in result.notes:
        print(f"  {_printable(note)}")
    if result.missing:
        print(f"Nothing from {len(result.missing)}: {', '.join(result.missing)}")
    if result.unplaced:
        print(f"Could not place {len(result.unplaced)} (see {course / 'unplaced' / opened.name}):")
    for name, why in result.unplaced.items():
        print(_printable(f"  {name}: {why}"))
    if not (result.new or result.unchanged):
        raise typer.Exit(1)


def _printable(text: str) -> str:
    """A file's name could hold codes that a terminal obeys."""
    return "".join(character if character.isprintable() else "?" for character in text)


def grade(
    chapter: ChapterName,
    course: CourseFolder,
    jobs: Annotated[int | None, typer.Option(min=1, help="Default: one for each core.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Grade unchanged work too.")] = False,
    seconds: Annotated[float, typer.Option(min=1, help="CPU time for one statement.")] = 10,
    memory: Annotated[int, typer.Option(min=256, help="Megabytes for a student's code.")] = 1024,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the jobs to a Dask cluster.")
    ] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Run students' code with your own rights.")
    ] = False,
) -> None:
    """Grade what is new or changed. Manual marks and comments are kept."""
    from nlpcourse.teaching import grade_chapter, policy_for

    opened = _open(course, chapter)
    policy = policy_for(opened.course, not no_sandbox, seconds, memory)
    run = grade_chapter(opened, policy, jobs, force, scheduler)
    total = len(opened.submitters())
    print(f"Graded {run.graded} of {total}; {total - run.graded - len(run.failures)} unchanged.")
    if not total:
        print(f"Work goes in {opened.folder('submitted', 'STUDENT')}; `collect` puts it there.")
    _print_statuses(run.everyone)
    print(f"{sum(bool(standing.notes) for standing in run.everyone):5} repaired or flagged")
    print(f"Class report: {run.report}\nFeedback: {opened.folder('feedback', 'STUDENT')}")
    if run.failures:
        raise typer.Exit(1)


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
) -> None:
    """Write the grades as CSV, and bring feedback pages up to date with manual marks."""
    from autograder.classroom import export as tables
    from autograder.classroom.pages import write_pages
    from autograder.classroom.prepare import load_assignment
    from autograder.classroom.standing import standings
    from autograder.files import write_atomically

    opened = _open(course, chapter)
    if out.is_dir() or (out.exists() and out.suffix.lower() in (".db", ".ipynb", ".json", ".py")):
        raise InputError(f"--out {out} would replace something that is not a table of grades.")
    if worksheet and style != Format.moodle:
        raise InputError("--worksheet goes with --format moodle.")
    with opened.course.locked():
        assignment = load_assignment(opened)
        everyone = standings(opened, assignment)
        write_pages(opened, assignment, everyone)
    about, delimiter = (opened, assignment, everyone), ","
    if style == Format.canvas:
        rows = tables.canvas_table(*about, column or opened.name, partial)
    elif style == Format.moodle:
        rows, delimiter = tables.moodle_table(*about, worksheet, partial)
    else:
        rows = tables.full_table(*about)
    write_atomically(out, tables.as_csv(rows, delimiter))
    print(f"Wrote {out}")
    _print_statuses(everyone)
    if style != Format.csv and any(standing.status != "graded" for standing in everyone):
        kept = "graded or unmarked" if partial else "graded (--partial adds unmarked)"
        print(f"The grade is left empty unless the status is {kept}.")
