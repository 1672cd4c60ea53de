"""What Canvas's and Moodle's importers do to a gradebook, after a reading of their source."""

import re
from dataclasses import dataclass
from datetime import datetime


def import_to_canvas(rows, assignments):
    """`assignments` holds a title, points and the grades by user, under each assignment's id."""
    header, *body = rows
    assert "Student" in header[0] and "ID" in header[1]
    for at in range(header.index("Section") + 1, len(header)):
        own = re.fullmatch(r".* \((\d+)\)", header[at])
        titled = [key for key, each in assignments.items() if each["title"] == header[at]]
        key = own[1] if own and own[1] in assignments else next(iter(titled), "new")
        assignment = assignments.setdefault(key, {"title": header[at], "grades": {}})
        for row in body:
            if "Points Possible" in row[0]:
                assignment.setdefault("points", float(row[at]))  # only a new one takes them
            elif row[at]:
                assignment["grades"][row[1]] = float(row[at])
            else:
                assignment["grades"].pop(row[1], None)


@dataclass
class InMoodle:
    grade: float | None
    comment: str
    changed: float  # seconds since 1970


def import_to_moodle(rows, grades, maximum, ignore_dates=False):
    header, *body = rows
    for row in (dict(zip(header, cells, strict=True)) for cells in body):
        own = grades[row["Identifier"].removeprefix("Participant ")]
        try:
            dated = datetime.fromisoformat(row["Last modified (grade)"]).timestamp()
        except ValueError:
            dated = 0
        if own.changed > dated + 60 and not ignore_dates:
            continue
        if row["Grade"] and 0 <= float(row["Grade"]) <= maximum:
            own.grade = float(row["Grade"])
        own.comment = row.get("Feedback comments", own.comment)
