"""Tables of students and times: extensions, or when work was handed in."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

from autograder.classroom.course.gradebook import Student
from autograder.classroom.intake.people import WHO, named
from autograder.classroom.intake.times import parse_time
from autograder.disk.tables import Table, read_table, simplified
from autograder.errors import InputError

SUBMITTED = ("submitted", "time", "submitted at", "submission time", "timestamp", "date")
DEADLINES = ("deadline", "due", "due date", "due at", "date", "time")
_EXTENDED = ("extension", "extended", "newdeadline", "newdue")  # how such headings begin


def read_times(
    path: Path, students: dict[str, Student], *headings: str, encoding: str | None = None
) -> dict[str, datetime]:
    table = read_table(path, WHO, encoding)
    return times_in(table, time_column(table, headings), students, {}, None)


def time_column(table: Table, headings: Sequence[str]) -> int:
    wanted = set(map(simplified, headings))
    return _only(table, [name for name in table.header if simplified(name) in wanted], headings[0])


def extension_column(table: Table) -> int:
    """Beside the date that was first set, the one that counts is the extension."""
    names = [name for name in table.header if simplified(name).startswith(_EXTENDED)]
    if not names:
        return time_column(table, DEADLINES)
    clocks = [name for name in table.header if simplified(name) == "time"]
    return _only(table, names + clocks, "extension")


def _only(table: Table, names: list[str], usual: str) -> int:
    if not names:
        raise InputError(f"{table.path} needs the columns student and {usual}.")
    if len(names) > 1:
        raise InputError(
            f"{table.path} has the columns {' and '.join(map(repr, names))}, and either could be "
            f"meant. Keep one, called {usual}, with both the date and the time."
        )
    return table.header.index(names[0])


def times_in(
    table: Table,
    when: int,
    students: Mapping[str, Student],
    aliases: Mapping[str, str],
    zone: tzinfo | None,
) -> dict[str, datetime]:
    if (who := table.column(*WHO)) is None:
        raise InputError(f"{table.path} needs the columns student and {table.header[when]}.")
    times: dict[str, datetime] = {}
    for line, row in table.rows:
        if row[when] in ("", "-"):  # a list of the whole class, with times for some
            continue
        try:
            time = parse_time(row[when], zone)
            if times.setdefault(named(row[who], students, aliases), time) != time:
                raise InputError(f"{row[who]!r} has a second, different time.")
        except InputError as error:
            raise InputError(f"{table.path}, line {line}: {error}") from None
    if table.rows and not times:
        raise InputError(f"{table.path} has no time in its column {table.header[when]!r}.")
    return times
