"""The ways in which one student's name and id get written."""

import unicodedata
from collections.abc import Mapping

import regex

from autograder.classroom.course.gradebook import Student
from autograder.disk.tables import simplified, whole
from autograder.errors import InputError

IDS = ("id", "student id", "student", "username", "login", "id number")
NUMBERS = (
    *("student number", "student no", "matriculation number", "matric number"),
    *("registration number", "candidate number", "roll number", "roll no", "sis user id", "sid"),
)
EMAILS = ("email", "email address", "e-mail")
NAMES = ("name", "full name", "student name", "student")
CANVAS_IDS = ("canvas id", "canvas user id", "lms user id")
WHO = (*IDS, *CANVAS_IDS, *EMAILS, *NUMBERS, *NAMES)


def safe_id(text: str) -> str:
    """A name that is safe as a folder on any system, and in nbgrader's own patterns."""
    safe = regex.sub(r"[^\p{L}\p{N}\p{M}.@-]+", "_", unicodedata.normalize("NFC", text))
    return str(safe.strip("_.-@")[:60] or "student")


def forms(name: str) -> set[str]:
    """With and without accents, which some platforms drop."""
    bare = regex.sub(r"\P{ccc=0}", "", unicodedata.normalize("NFKD", name))
    return {simplified(name), simplified(bare)} - {""}


def spellings(student: Student) -> set[str]:
    first, last = student.first_name or "", student.last_name or ""
    *given, family = student.name.split() or [""]
    names = [first + last, last + first, family + "".join(given)]
    names += [student.id, student.email or "", (student.email or "").partition("@")[0]]
    return {spelling for name in names for spelling in forms(name)}


def named(text: str, students: Mapping[str, Student], aliases: Mapping[str, str]) -> str:
    """The id of the one student whom a cell of a table can mean."""
    if (own := safe_id(text)) in students:
        return own
    if (own := safe_id(whole(text))) in students:
        return own
    if aliases.get(own) in students:
        return aliases[own]
    fitting = [
        s.id for s in students.values() if text == s.lms_user_id or forms(text) & spellings(s)
    ]
    if len(fitting) != 1:
        problem = "could be several students" if fitting else "is no student of this course"
        raise InputError(f"{text!r} {problem}. Use the id that `export` shows.")
    return fitting[0]
