"""Made-up downloads and tables, and what `collect` made of them."""

import zipfile
from pathlib import Path

from helpers import LEARNER, START, answered, cli

from autograder.classroom.course.gradebook import open_gradebook
from autograder.classroom.intake.lateness import arrival, read_deadline
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.results.groups import credit_groups
from autograder.classroom.results.standing import Standing
from autograder.notebook.ipynb import notebook_text

INPUTS = Path(__file__).parent / "inputs"
RIGHT = notebook_text(answered(START)).encode()
BLANK = notebook_text(LEARNER[START]).encode()
NEWER = RIGHT + b"\n"
PENALTY = "--deadline", "2020-12-21 23:59 UTC", "--late-penalty", 10, "--timezone", "UTC"
SHEET = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments\n"
)


def download(folder, files, name="download.zip"):
    with zipfile.ZipFile(folder / name, "w") as archive:
        for member, content in files.items():
            content, *day = content if isinstance(content, tuple) else (content, 1, 9)
            archive.writestr(zipfile.ZipInfo(member, (2027, 3, *day, 0, 0)), content)
    return folder / name


def table(folder, text, encoding="utf-8", name="table.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def collect(course, source, *options):
    return cli("collect", "00_start", source, "--course", course.root, *options).stdout


def current(course):
    paths = course.root.glob("submitted/*/00_start/start.ipynb")
    return {path.parts[-3]: path.read_bytes() for path in paths}


def kept(course, folder):
    return {path.read_bytes() for path in (course.root / folder).rglob("*") if path.is_file()}


def worksheet(folder, *rows):
    """Each row is a participant's number, name and time."""
    lines = (
        f'Participant {n},{name},,Submitted,,100.00,Yes,"{time}",-,\n' for n, name, time in rows
    )
    return table(folder, SHEET + "".join(lines), name="worksheet.csv")


def lateness(course, student):
    chapter = course.chapter("00_start")
    return read_deadline(chapter).lateness(student, arrival(chapter, student, Ledger(chapter)))


def standings(course, chapter="00_start", **scores):
    """As if graded: those named have these scores, and others who handed in are unmarked."""
    chapter = course.chapter(chapter)
    with open_gradebook(course.gradebook) as book:
        students = book.students()
    found = [
        Standing(
            student, "graded" if name in scores else "unmarked", {("a", "b"): scores.get(name, 1)}
        )
        if name in chapter.submitters()
        else Standing(student, "missing")
        for name, student in sorted(students.items())
    ]
    return credit_groups(chapter, found)


def credited(course, chapter="00_start", **scores):
    return {each.student.id: each.score for each in standings(course, chapter, **scores)}
