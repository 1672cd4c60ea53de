"""Canvas's gradebook export: its students, and what each assignment's column is worth."""

import re
from typing import TypedDict

from autograder.disk.tables import Table, decimal, simplified, whole


class Column(TypedDict):
    points: float | None
    excused: list[str]  # Canvas's ids


def is_gradebook(table: Table) -> bool:
    return all(
        table.column(*names) is not None
        for names in [("SIS Login ID", "SIS User ID", "Section"), ("Student", "LastName"), ("ID",)]
    )


def is_test_student(name: str, sis_id: str) -> bool:
    """The account behind Canvas's student view, which no registry knows."""
    return simplified(name) in ("teststudent", "studenttest") and not sis_id


def title_and_number(heading: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.*?)\s*[(（](\d+)[)）]", heading, re.DOTALL)
    return (found[1], found[2]) if found else (heading, "")


def assignment_columns(table: Table) -> dict[str, Column]:
    rows, user = [row for _, row in table.rows], table.column("ID") or 0
    possible = next((row for row in rows if "pointspossible" in map(simplified, row)), None)
    return {
        heading: {
            "points": decimal(possible[at]) if possible else None,
            "excused": [whole(row[user]) for row in rows if row[at].upper() in ("EX", "EXCUSED")],
        }
        for at, heading in enumerate(table.header)
        if title_and_number(heading)[1]
    }
