"""The class list, and which student a platform's name or number stands for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import regex

from autograder.classroom.course.folder import Course
from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.platforms import Owner
from autograder.classroom.intake.times import parse_time
from autograder.disk.json_files import read_json, write_json
from autograder.disk.tables import Table, read_table, simplified
from autograder.errors import InputError

_IDS = ("id", "student id", "student", "username", "login", "id number")
_EMAILS = ("email", "email address", "e-mail")
_NAMES = ("name", "full name", "student name", "student")


def safe_id(text: str) -> str:
    """A name that is safe as a folder on any system, and in nbgrader's own patterns."""
    safe = regex.sub(r"[^\p{L}\p{N}\p{M}.@-]+", "_", unicodedata.normalize("NFC", text))
    return str(safe.strip("_.-@")[:60] or "student")


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    participants: dict[str, str]  # Moodle's numbers for one assignment, by student


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    """Our own columns, Canvas's gradebook export, or Moodle's grading worksheet."""
    table = read_table(path, (*_IDS, *_EMAILS, *_NAMES, "identifier"), encoding)
    is_canvas = table.column("SIS Login ID", "SIS User ID", "Section") is not None and (
        table.column("Student") is not None and table.column("ID") is not None
    )
    columns = {
        "id": table.column(*(("SIS Login ID", "SIS User ID") if is_canvas else _IDS)),
        "name": table.column(*_NAMES),
        "first": table.column("first name", "given name"),
        "last": table.column("last name", "surname", "family name"),
        "email": table.column(*_EMAILS),
        "canvas": table.column("ID") if is_canvas else table.column("canvas id", "lms user id"),
        "moodle": table.column("identifier"),
    }
    students: dict[str, Student] = {}
    participants = {}
    for line, row in table.rows:
        cell = {key: "" if at is None else row[at] for key, at in columns.items()}
        if is_canvas and not cell["canvas"]:  # such as "Points Possible"
            continue
        first, last = cell["first"], cell["last"]
        if not (first or last) and (columns["name"] != columns["id"]):
            last, comma, first = (part.strip() for part in cell["name"].partition(","))
            first, last = (first, last) if comma else (last, "")
        fallback = f"{first} {last} {cell['canvas']}".strip()
        if not (given := cell["id"] or cell["email"] or fallback):
            raise InputError(f"{path}, line {line}: the row has no id, email or name.")
        student = Student(safe_id(given), first, last, cell["email"], cell["canvas"])
        if students.setdefault(student.id.casefold(), student) != student:
            raise InputError(f"{path}, line {line}: a second student has the id {student.id!r}.")
        if number := re.search(r"\d+", cell["moodle"]):
            participants[student.id] = number[0]
    if not students:
        raise InputError(f"{path} lists no students.")
    return Roster(list(students.values()), participants)


def saved_roster(course: Course) -> list[Student]:
    """A roster is given once, and holds for every later chapter until another replaces it."""
    return [Student(**fields) for fields in read_json(course.private / "roster.json", [])]


def save_roster(course: Course, roster: Roster) -> None:
    write_json(course.private / "roster.json", list(map(asdict, roster.students)))


def _spellings(student: Student) -> set[str]:
    first, last = student.first_name or "", student.last_name or ""
    *given, family = student.name.split() or [""]
    names = [first + last, last + first, family + "".join(given)]
    names += [student.id, student.email or "", (student.email or "").partition("@")[0]]
    return {spelling for name in names for spelling in _forms(name)}


def _forms(name: str) -> set[str]:
    """With and without accents, which some platforms drop."""
    bare = regex.sub(r"\P{ccc=0}", "", unicodedata.normalize("NFKD", name))
    return {simplified(name), simplified(bare)} - {""}


class Directory:
    """Never guesses between two students: what is in doubt is left unplaced."""

    def __init__(
        self,
        known: dict[str, Student],
        roster: list[Student],
        ledger: Ledger,
        owners: Collection[Owner],
    ) -> None:
        self.known, self._ledger = known, ledger
        self._roster = [(student, _spellings(student)) for student in roster]
        self._namesakes = Counter(safe_id(owner.name).casefold() for owner in owners)
        self._numbers = Counter((owner.platform, owner.number) for owner in owners if owner.number)

    def student_for(self, owner: Owner) -> str:
        if self._numbers[owner.platform, owner.number] > 1:
            raise InputError(f"the number {owner.number} stands with more than one student's name")
        name = self._by_number(owner) or self._by_name(owner)
        if owner.number:
            self._ledger.of(name)["ids"][owner.platform] = owner.number
        if name not in self.known:
            canvas = owner.number if owner.platform == "canvas" else None
            full = owner.name if owner.platform == "moodle" else None
            self.known[name] = Student(name, first_name=full, lms_user_id=canvas)
        return name

    def _by_number(self, owner: Owner) -> str | None:
        if not owner.number:
            return None
        canvas = (s.id for s in self.known.values() if s.lms_user_id == owner.number)
        return self._ledger.student_with(owner.platform, owner.number) or (
            next(canvas, None) if owner.platform == "canvas" else None
        )

    def _by_name(self, owner: Owner) -> str:
        if owner.platform == "anonymous":
            return safe_id(f"anon_{owner.number}")
        own = safe_id(owner.name)
        shared = self._namesakes[own.casefold()] > 1
        if self._roster:
            return self._on_roster(owner, shared)
        if owner.platform == "folder":
            if shared:
                raise InputError(f"another student's name also becomes {own!r}; rename one folder")
            return own
        taken = self._ledger.platform_id(own, owner.platform)
        return f"{own}_{owner.number}" if owner.platform == "canvas" or shared or taken else own

    def _on_roster(self, owner: Owner, shared: bool) -> str:
        exact = [s for s, _ in self._roster if s.id in (safe_id(owner.name), owner.number)]
        if owner.platform == "moodle":  # its numbers are no one's id
            exact = []
        fitting = exact or [s for s, spellings in self._roster if spellings & _forms(owner.name)]
        fitting = [
            student
            for student in fitting
            if not self._ledger.platform_id(student.id, owner.platform)
            and not (owner.platform == "canvas" and student.lms_user_id)
        ]
        if not fitting:
            raise InputError(f"{owner.name!r} is not on the roster")
        if len(fitting) > 1 or (shared and not exact):
            raise InputError(
                f"{owner.name!r} could be more than one student; use the platform's own list as "
                "the roster, which has its numbers"
            )
        return fitting[0].id


def read_times(
    path: Path, students: dict[str, Student], *headings: str, encoding: str | None = None
) -> dict[str, datetime]:
    """A table of students and times: extensions, or when work was handed in."""
    table = read_table(path, (*_IDS, *_EMAILS, *_NAMES), encoding)
    who, when = table.column(*_IDS, *_EMAILS, *_NAMES), table.column(*headings)
    if who is None or when is None:
        raise InputError(f"{path} needs the columns student and {headings[0]}.")
    times: dict[str, datetime] = {}
    for line, row in table.rows:
        try:
            time = parse_time(row[when])
            if times.setdefault(_named(row[who], students), time) != time:
                raise InputError(f"{row[who]!r} has a second, different time.")
        except InputError as error:
            raise InputError(f"{_where(table, line)}: {error}") from None
    return times


def _where(table: Table, line: int) -> str:
    return f"{table.path}, line {line}"


def _named(text: str, students: dict[str, Student]) -> str:
    if safe_id(text) in students:
        return safe_id(text)
    fitting = [
        s.id for s in students.values() if text == s.lms_user_id or _forms(text) & _spellings(s)
    ]
    if len(fitting) != 1:
        problem = "could be several students" if fitting else "is no student of this course"
        raise InputError(f"{text!r} {problem}. Use the id that `export` shows.")
    return fitting[0]
