"""Who works together. A group's work is kept under one id, and its members in the ledger."""

from collections.abc import Collection, Mapping

from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.people import WHO, named, safe_id
from autograder.classroom.intake.platforms import Owner, Upload
from autograder.disk.tables import Table, simplified
from autograder.errors import InputError

Groups = dict[str, list[str]]  # the members, by the group's name


def group_column(table: Table) -> int:
    if (column := table.column("group name", "group", "team name", "team")) is None:
        raise InputError(f"{table.path} needs the columns student and group.")
    return column


def students_by_line(
    table: Table, known: Mapping[str, Student], aliases: Mapping[str, str]
) -> dict[int, str]:
    found, who = {}, table.column(*WHO) or 0
    for line, row in table.rows:
        try:
            found[line] = named(row[who], known, aliases)
        except InputError as error:
            raise InputError(f"{table.path}, line {line}: {error}") from None
    return found


def groups_in(table: Table, column: int, students: Mapping[int, str]) -> Groups:
    """Those who are listed with no group come under the empty name."""
    own: dict[str, str] = {}
    for line, row in table.rows:
        if line in students and own.setdefault(students[line], row[column]) != row[column]:
            raise InputError(
                f"{table.path}, line {line}: {students[line]} is in a second group. "
                "List only the groups of this assignment."
            )
    groups: Groups = {}
    for student, group in own.items():
        groups.setdefault(group, []).append(student)
    return groups


def groups_called(name: str, groups: Collection[str]) -> list[str]:
    """File names lose their punctuation."""
    exact = [group for group in groups if group.replace("_", " ") == name.replace("_", " ")]
    return exact or [group for group in groups if group and simplified(group) == simplified(name)]


def enrol(ledger: Ledger, groups: Groups, people: Collection[str], adopt: bool) -> None:
    """With `adopt`, work that one member already has becomes the group's, marks and all."""
    before, moving = ledger.holders(), {m for members in groups.values() for m in members}
    ids = holders_by_group(ledger)
    for record in ledger.records.values():
        if "group" in record:
            record["members"] = [m for m in record["members"] if m not in moving]
    for group, members in groups.items():
        if group and group not in ids:
            records = {own: ledger.of(own) for own in {before.get(m, m) for m in members}}
            held = [own for own, r in records.items() if r["files"] and "group" not in r]
            if adopt and len(held) == 1:
                ids[group] = held[0]
            else:
                ids[group] = _free_id(group, {*people, *ids.values()})
                ledger.of(ids[group])["is_stand_in"] = True
                ledger.of(ids[group])["ids"].pop("moodle", None)  # which was never a participant's
        if group:
            record = ledger.of(ids[group])
            record["group"] = group
            record["members"] = sorted({*record.get("members", []), *members})


def holders_by_group(ledger: Ledger) -> dict[str, str]:
    return {record["group"]: own for own, record in ledger.records.items() if "group" in record}


def _free_id(group: str, taken: Collection[str]) -> str:
    own = safe_id(group)
    while own.casefold() in {name.casefold() for name in taken}:
        own += "_group"
    return own


def flag_misplaced(ledger: Ledger, groups: Collection[Owner]) -> None:
    """Finds participants who were once given the files of the group that has their number."""
    for owner in groups:
        if student := ledger.student_with("moodle", owner.number):
            record = ledger.of(student)
            if any(file["source"] == "moodle" for file in record["files"].values()):
                record["is_misplaced"] = True


def unmask(ledger: Ledger, student: str, uploads: list[Upload]) -> None:
    """Once Canvas shows names, its attachment numbers say whose the anonymous work was."""
    numbers = {upload.attachment for upload in uploads if upload.owner.platform == "canvas"}
    for record in ledger.records.values() if numbers else ():
        if "anonymous" in record["ids"] and any(m.rank[0] in numbers for m in record["seen"]):
            # The group's own id, if it has been given one since, has no work under it yet.
            holder = ledger.holders().get(student)
            group = ledger.of(holder) if holder else None
            if group is not None and group is not record and not group["files"]:
                record["group"], record["members"] = group.pop("group"), group.pop("members")
            elif group is None:
                record["members"] = [student]
