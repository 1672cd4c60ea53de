"""A new list may call a student something else. The id that holds their grades stays."""

from collections import Counter
from dataclasses import replace

from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.people import forms, safe_id, spellings
from autograder.classroom.intake.roster import Roster


def with_course_ids(
    roster: Roster, known: dict[str, Student], ledger: Ledger, aliases: dict[str, str]
) -> Roster:
    """The roster under the ids that are in use. What it called them is added to `aliases`."""
    listed = {student.id for student in roster.students}
    others = {name: student for name, student in known.items() if name not in listed}
    namesakes = Counter(safe_id(student.name) for student in roster.students)
    found = {}
    for student in (student for student in roster.students if student.id not in known):
        in_moodle = ledger.student_with("moodle", roster.participants.get(student.id, ""))
        is_unique = bool(student.name) and namesakes[safe_id(student.name)] == 1
        fitting = [old.id for old in others.values() if _is_same(student, old)]
        if aliases.get(student.id) in others:
            fitting = [aliases[student.id]]
        elif in_moodle in others and _is_participant(student, others[in_moodle]):
            fitting = [in_moodle]
        elif is_unique and not fitting:
            fitting = [old.id for old in others.values() if _has_the_name(student, old, aliases)]
            if student.id in roster.participants and not fitting:
                # Moodle's worksheet has none of our ids, so a name must do, as it does for files.
                fitting = [
                    old.id
                    for old in others.values()
                    if not (old.email and student.email) and forms(student.name) & spellings(old)
                ]
        if len(fitting) == 1:
            found[student.id] = fitting[0]
    claims = Counter(found.values())
    renamed = {new: old for new, old in found.items() if claims[old] == 1}
    ids = {name: renamed.get(name, name) for name in listed}
    aliases |= renamed | {safe_id(number): ids[name] for name, number in roster.numbers.items()}
    return Roster(
        [replace(student, id=ids[student.id]) for student in roster.students],
        {ids[name]: number for name, number in roster.participants.items()},
        {ids[name]: number for name, number in roster.numbers.items()},
        {line: ids[name] for line, name in roster.lines.items()},
    )


def _is_same(new: Student, old: Student) -> bool:
    if new.lms_user_id and old.lms_user_id:
        return new.lms_user_id == old.lms_user_id
    if new.lms_user_id == old.id and new.name == old.name:
        return True
    return bool(new.email) and (new.email or "").casefold() == (old.email or "").casefold()


def _is_participant(new: Student, old: Student) -> bool:
    """The number alone proves nothing, since Moodle numbers its groups too."""
    if new.name:
        return bool(forms(new.name) & spellings(old))
    return bool(old.name) and new.id.startswith(safe_id(old.name))  # blind marking


def _has_the_name(new: Student, old: Student, aliases: dict[str, str]) -> bool:
    """For someone who has so far been known by name alone."""
    is_bare = not (old.email or old.lms_user_id or old.id in aliases.values())
    return is_bare and old.id in map(safe_id, (new.name, f"{new.last_name} {new.first_name}"))
