"""The class list: our own columns, Canvas's exports, or Moodle's grading worksheet."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path

from autograder.classroom.course.folder import Course
from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake.canvas_sheet import is_gradebook, is_test_student
from autograder.classroom.intake.moodle_sheet import as_worksheet
from autograder.classroom.intake.people import CANVAS_IDS, EMAILS, IDS, NAMES, NUMBERS, WHO, safe_id
from autograder.disk.json_files import read_json, write_json
from autograder.disk.tables import Table, read_table, whole
from autograder.errors import InputError

_HEADINGS = (*WHO, "identifier")


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    participants: dict[str, str]  # Moodle's numbers for one assignment, by student
    numbers: dict[str, str] = field(default_factory=dict)  # the registry's, by student
    lines: dict[int, str] = field(default_factory=dict)  # the student on each line of the file


def read_people(path: Path, encoding: str | None = None) -> Table:
    """A table with a row for each student. Moodle's may have no heading that we know."""
    return read_table(path, _HEADINGS, encoding, also=lambda table: bool(as_worksheet(table)))


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    return roster_in(read_people(path, encoding))


def roster_in(table: Table) -> Roster:
    table = sheet.table if (sheet := as_worksheet(table)) else table
    columns, is_canvas = _columns(table), is_gradebook(table)
    rows = [
        (line, row, {key: "" if at is None else row[at] for key, at in columns.items()})
        for line, row in table.rows
    ]
    in_moodle = Counter(name for name, _ in {(c["name"], c["moodle"]) for _, _, c in rows})
    roster = Roster([], {})
    earlier: dict[str, tuple[Student, object]] = {}
    for line, row, cell in rows:
        cell |= {key: whole(cell[key]) for key in ("canvas", "number")}
        first, last = cell["first"], cell["last"]
        if not (first or last) and (columns["name"] != columns["id"]):
            last, comma, first = (part.strip() for part in cell["name"].partition(","))
            first, last = (first, last) if comma else (last, "")
        if is_canvas and not cell["canvas"]:  # such as "Points Possible"
            continue
        if cell["canvas"] and is_test_student(first + last, cell["number"]):
            continue
        participant = "".join(re.findall(r"\d+", cell["moodle"])[:1])
        apart = cell["canvas"] or (participant if in_moodle[cell["name"]] > 1 else "")
        by_name = f"{first} {last} {apart}".strip() if first or last or not participant else ""
        certain = cell["id"] or cell["email"] or ("" if cell["canvas"] else cell["number"])
        if not (given := certain or by_name or cell["moodle"]):
            raise InputError(f"{table.path}, line {line}: the row has no id, email or name.")
        student = Student(safe_id(given), first, last, cell["email"], cell["canvas"])
        # With only a name to go by, any cell that differs may tell of a second person.
        marks = (cell["number"], participant) if certain or apart else row
        if student.id.casefold() not in earlier:
            roster.students.append(student)
        if earlier.setdefault(student.id.casefold(), (student, marks)) != (student, marks):
            raise InputError(
                f"{table.path}, line {line}: a second student has the id {student.id!r}. "
                "Give each their own, in a column called id."
            )
        roster.lines[line] = student.id
        if participant:
            roster.participants[student.id] = participant
        if cell["number"]:
            roster.numbers[student.id] = cell["number"]
    if not roster.students:
        raise InputError(f"{table.path} lists no students.")
    return roster


def _columns(table: Table) -> dict[str, int | None]:
    is_canvas = is_gradebook(table)
    columns = {
        "id": table.column(*(("SIS Login ID", "SIS User ID") if is_canvas else IDS)),
        "number": table.column(*NUMBERS),
        "name": table.column(*NAMES),
        "first": table.column("first name", "given name"),
        "last": table.column("last name", "surname", "family name"),
        "email": table.column(*EMAILS),
        "canvas": table.column("ID") if is_canvas else table.column(*CANVAS_IDS),
        "moodle": table.column("identifier"),
    }
    if table.column("canvas user id") is not None:  # Canvas's export of a group set
        columns["id"] = table.column("login id", *IDS)
    if (who := columns["id"]) is not None and who == columns["name"]:
        cells = [row[who] for _, row in table.rows]
        are_names = len(set(cells)) < len(cells) or any(" " in cell for cell in cells)
        if are_names and columns["number"] is not None:
            columns["id"] = None
    if sheet := as_worksheet(table):
        if columns["id"] == sheet.identifier:  # as in German; it changes with every assignment
            columns["id"] = None
        columns |= {"moodle": sheet.identifier, "name": sheet.name}
        for at in range(sheet.grade or 0) if columns["email"] is None else ():
            if all(re.fullmatch(r"\S+@\S+", row[at]) for _, row in table.rows):
                columns["email"] = at
    return columns


def saved_roster(course: Course) -> list[Student]:
    """A roster is given once, and holds for every later chapter until another replaces it."""
    return [Student(**fields) for fields in read_json(course.private / "roster.json", [])]


def save_roster(course: Course, roster: Roster) -> None:
    write_json(course.private / "roster.json", list(map(asdict, roster.students)))
