"""Moodle's grading worksheet. Its headings are translated, but its columns keep their order."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from autograder.disk.tables import Table, decimal, simplified

_IDENTIFIER = re.compile(r"(\D+?)\s*(\d+)")
_TIME_OR_NONE = re.compile(r"'?-|(?=.*\d{4}).{0,80}\d[:.h時时시 ]+\d\d.{0,40}")


@dataclass(frozen=True)
class Worksheet:
    """A table, and the positions of its columns."""

    table: Table
    identifier: int
    name: int | None
    grade: int | None
    maximum: int | None
    submitted: int | None
    modified: int | None  # when the grade was

    def number(self, row: list[str]) -> str:
        found = re.search(r"\d+", row[self.identifier])
        return found[0] if found else ""

    @property
    def points(self) -> float | None:
        rows = self.table.rows
        return decimal(rows[0][1][self.maximum]) if rows and self.maximum is not None else None

    def group_column(self, names: Collection[str]) -> int | None:
        """Only a group assignment has one. `names` are those on the work that was handed in."""
        if (titled := self.table.column("group")) is not None or self.grade is None:
            return titled
        wanted = set(map(simplified, names))
        # A marker's column may stand between. The first two columns are never it.
        for column in range(self.grade - 1, max(self.grade - 3, 1), -1):
            if any(simplified(row[column]) in wanted for _, row in self.table.rows):
                return column
        return None


def as_worksheet(table: Table) -> Worksheet | None:
    """Without any row that was added by hand, such as a total."""
    at = table.column("identifier") or 0
    table = replace(table, rows=[row for row in table.rows if re.search(r"\d", row[1][at])])
    columns = list(zip(*(row for _, row in table.rows), strict=True))
    dates = [at for at, cells in enumerate(columns) if all(map(_TIME_OR_NONE.fullmatch, cells))]
    if (identifier := table.column("identifier")) is not None:
        own = table.column("last modified (submission)"), table.column("last modified (grade)")
        grade, maximum = table.column("grade"), table.column("maximum grade", "max grade")
        if maximum is not None or own != (None, None):
            return Worksheet(table, identifier, table.column("full name"), grade, maximum, *own)
    found = [_IDENTIFIER.fullmatch(cell) for cell in columns[0]] if columns else []
    if not dates or not all(found) or len({each[1] for each in found if each}) != 1:
        return None
    # The maximum follows the grade, and is the last column of one number before a date.
    for at in reversed(range(2, dates[-1])):
        if len(values := set(map(decimal, columns[at]))) == 1 and None not in values:
            after = [date for date in dates if date > at][:2]
            # Under blind marking the second column is the status, which repeats.
            is_name = at > 3 and len(set(columns[1])) * 2 > len(columns[1])
            submitted = after[0] if len(after) == 2 else None
            return Worksheet(table, 0, 1 if is_name else None, at - 1, at, submitted, after[-1])
    return None
