"""Reads the tables that `collect` is given, and says whose each upload is. Nothing is written."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake import groups as grouping
from autograder.classroom.intake.directory import Directory, is_called
from autograder.classroom.intake.identities import with_course_ids
from autograder.classroom.intake.ledger import Ledger, stand_ins
from autograder.classroom.intake.moodle_sheet import Worksheet, as_worksheet
from autograder.classroom.intake.people import named, safe_id
from autograder.classroom.intake.platforms import Owner, Upload
from autograder.classroom.intake.remembered import saved_aliases
from autograder.classroom.intake.roster import Roster, read_people, roster_in, saved_roster
from autograder.disk.tables import Table
from autograder.errors import InputError


@dataclass(frozen=True)
class Tables:
    roster: Table | None
    groups: Table | None
    times: Table | None
    worksheet: Worksheet | None  # Moodle's, under whichever of those options it was given


def read_tables(paths: list[Path | None], encoding: str | None) -> Tables:
    read = {path: read_people(path, encoding) for path in dict.fromkeys(paths) if path}
    sheets = {path: sheet for path, table in read.items() if (sheet := as_worksheet(table))}
    roster = read[paths[0]] if paths[0] else None
    groups, times = (read[path] if path and path not in sheets else None for path in paths[1:])
    return Tables(roster, groups, times, list(sheets.values())[-1] if sheets else None)


@dataclass
class Placed:
    work: dict[str, list[Upload]] = field(default_factory=lambda: defaultdict(list))
    strays: list[tuple[Upload, str]] = field(default_factory=list)  # with the reason
    notes: list[str] = field(default_factory=list)


class Class:
    """The people and groups of a chapter, as the course knew them and the tables now say."""

    def __init__(
        self, chapter: Chapter, ledger: Ledger, known: dict[str, Student], tables: Tables
    ) -> None:
        self.ledger, self.known, self._tables = ledger, known, tables
        self.aliases, self._stand_ins = saved_aliases(chapter.course), stand_ins(chapter)
        self._listed = saved_roster(chapter.course)
        self.known |= {student.id: student for student in self._listed}
        self.roster = self._admit(tables.roster) if tables.roster else None
        self._listed = self.roster.students if self.roster else self._listed
        self._lines: dict[int, str] = {}  # of the worksheet
        sheet = tables.worksheet
        if sheet and self.roster and tables.roster and sheet.table.path == tables.roster.path:
            self._lines = self.roster.lines
        elif sheet:
            self._lines = self._admit(sheet.table).lines

    def _admit(self, table: Table) -> Roster:
        roster = with_course_ids(roster_in(table), self.known, self.ledger, self.aliases)
        self.known |= {student.id: student for student in roster.students}
        for student, number in roster.participants.items():
            while other := self.ledger.student_with("moodle", number):
                del self.ledger.of(other)["ids"]["moodle"]
            self.ledger.of(student)["ids"]["moodle"] = number
        return roster

    @property
    def people(self) -> set[str]:
        own = {name for name, record in self.ledger.records.items() if record.get("is_stand_in")}
        return self.known.keys() - self._stand_ins - own

    def worksheet_times(self) -> dict[str, str]:
        """When each student or group handed in, as Moodle wrote it."""
        if not (sheet := self._tables.worksheet) or sheet.submitted is None:
            return {}
        cells = {self._lines[line]: row[sheet.submitted] for line, row in sheet.table.rows}
        holders = self.ledger.holders()
        return {holders.get(name, name): text for name, text in cells.items() if len(text) > 2}

    def place(self, uploads: dict[Owner, list[Upload]]) -> Placed:
        is_individual = self._enrol_from_worksheet(uploads)
        groups, placed = self._listed_groups(), Placed()
        names = {*groups, *grouping.holders_by_group(self.ledger)}
        persons = self._members(groups) | self.ledger.holders().keys()
        # Canvas puts a group's name before a member's number; Moodle, before the group's own.
        teams = {
            owner: found
            for owner in uploads
            if owner.platform in ("moodle", "folder")
            and (owner.platform == "moodle" or safe_id(owner.name) not in persons)
            and (found := grouping.groups_called(owner.name, names))
        }
        single = [owner for owner in uploads if owner not in teams]
        directory = Directory(
            self.known, self._listed, self.ledger, single, self.aliases, is_individual
        )
        students = {}
        for owner in single:
            try:
                students[owner] = directory.student_for(owner)
                grouping.unmask(self.ledger, students[owner], uploads[owner])
            except InputError as error:
                placed.strays += [(upload, str(error)) for upload in uploads[owner]]
        if groups:
            grouping.enrol(self.ledger, groups, self._members(groups), adopt=True)
        holders, ids = self.ledger.holders(), grouping.holders_by_group(self.ledger)
        for owner, student in students.items():
            placed.work[holders.get(student, student)] += uploads[owner]
            is_odd = not is_called(self.known[student], owner.name, owner.number)
            if owner.platform == "canvas" and self._listed and is_odd and student not in holders:
                placed.notes.append(
                    f"{student}: the files are named {owner.name!r}. If that is a group, give "
                    "--groups to credit its other members"
                )
        for owner, found in teams.items():
            if len(found) == 1:
                placed.work[ids[found[0]]] += uploads[owner]
            else:
                why = f"{owner.name!r} could be any of the groups {', '.join(sorted(found))}"
                placed.strays += [(upload, why) for upload in uploads[owner]]
        self.known |= {
            own: Student(own, group) for group, own in ids.items() if own not in self.known
        }
        return placed

    def _members(self, groups: grouping.Groups) -> set[str]:
        """The ids that no group may take."""
        return {s.id for s in self._listed}.union(*groups.values())

    def _enrol_from_worksheet(self, owners: dict[Owner, list[Upload]]) -> bool:
        """Returns whether there is a worksheet, and it is for work that is done alone."""
        if not (sheet := self._tables.worksheet):
            return False
        moodle = [owner for owner in owners if owner.platform == "moodle"]
        names = [*(owner.name for owner in moodle), *grouping.holders_by_group(self.ledger)]
        if (column := sheet.group_column(names)) is None:
            return True
        listed = grouping.groups_in(sheet.table, column, self._lines)
        grouping.flag_misplaced(
            self.ledger, [owner for owner in moodle if grouping.groups_called(owner.name, listed)]
        )
        # The column also holds remarks, such as that someone has no group. They hand nothing in.
        real = {group for name in names for group in grouping.groups_called(name, listed)}
        groups = {group: members for group, members in listed.items() if group in real}
        groups[""] = [m for group in listed.keys() - real for m in listed[group]]
        grouping.enrol(self.ledger, groups, self._members(groups), adopt=False)
        return False

    def _listed_groups(self) -> grouping.Groups:
        """With no roster, or with Canvas's numbers, the table also says who the students are."""
        if not (table := self._tables.groups):
            return {}
        column = grouping.group_column(table)
        if table.column("canvas user id") is not None:
            return grouping.groups_in(table, column, self._admit(table).lines)
        if not self._listed:
            for student in roster_in(table).students:
                try:
                    named(student.id, self.known, self.aliases)
                except InputError:
                    self.known[student.id] = student
        students = grouping.students_by_line(table, self.known, self.aliases)
        return grouping.groups_in(table, column, students)
