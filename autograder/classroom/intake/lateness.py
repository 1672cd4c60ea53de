"""Deadlines, extensions and the late penalty."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from autograder.classroom.course.folder import Chapter
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.submission import TIMESTAMP
from autograder.classroom.intake.times import parse_time, read_stamp
from autograder.disk.json_files import read_json, write_json


@dataclass(frozen=True)
class Arrival:
    time: datetime | None = None
    marked_late: bool | None = None  # Canvas gives no time, but says whether the work was late


@dataclass(frozen=True)
class Lateness:
    share: float = 0  # of the score, to be taken off
    note: str = ""


@dataclass(frozen=True)
class Deadline:
    due: datetime
    percent_per_day: float = 0
    grace_minutes: float = 0
    extensions: dict[str, datetime] = field(default_factory=dict)

    def own(self, student: str) -> datetime:
        return self.extensions.get(student, self.due)

    def lateness(self, student: str, came: Arrival) -> Lateness:
        if came.time:
            over = came.time - self.own(student) - timedelta(minutes=self.grace_minutes)
            days = max(math.ceil(over / timedelta(days=1)), 0)
            note = f"Late by {days} day{'' if days == 1 else 's'}"
        elif came.marked_late is False:
            return Lateness()
        elif came.marked_late and student not in self.extensions:
            days, note = 1, "Marked late by the platform, with no time; counted as 1 day"
        else:
            return Lateness(0, "The time of submission is not known; no penalty was applied")
        percent = min(days * self.percent_per_day, 100)
        return Lateness(percent / 100, f"{note}: {percent:g}% off") if days else Lateness()


def read_deadline(chapter: Chapter) -> Deadline | None:
    if not (saved := read_json(chapter.private / "deadline.json", None)):
        return None
    extensions = {name: parse_time(time) for name, time in saved.pop("extensions").items()}
    return Deadline(parse_time(saved.pop("due")), extensions=extensions, **saved)


def write_deadline(chapter: Chapter, deadline: Deadline) -> None:
    extensions = {name: time.isoformat() for name, time in deadline.extensions.items()}
    saved = {**vars(deadline), "due": deadline.due.isoformat(), "extensions": extensions}
    write_json(chapter.private / "deadline.json", saved)


def arrival(chapter: Chapter, student: str, ledger: Ledger) -> Arrival:
    stamp = chapter.folder("submitted", student) / TIMESTAMP
    return Arrival(
        read_stamp(stamp.read_bytes()) if stamp.is_file() else None, ledger.late(student)
    )
