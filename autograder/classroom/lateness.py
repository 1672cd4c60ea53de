"""Deadlines, extensions and the late penalty."""

import math
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from autograder.classroom.folder import Chapter, read_json, write_json
from autograder.classroom.ledger import Ledger
from autograder.classroom.submission import TIMESTAMP
from autograder.errors import InputError


def parse_time(text: str) -> datetime:
    """ISO 8601, in this machine's zone unless it names one. A date alone means the day's end."""
    text = re.sub(r"\s*(UTC|GMT)$", "+00:00", text.strip())
    text = re.sub(r"\s+(?=[+-]\d\d:?\d\d$)", "", text)
    text = re.sub(r"[ T](?=\d:)", " 0", text.replace("/", "-") if text[:4].isdigit() else text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"{text!r} is not a time. Write the year first, as in 2027-03-01 23:59, and add a zone "
            "such as +09:00 if it is not this machine's."
        ) from None
    if len(text) <= len("2027-03-01"):
        moment += timedelta(days=1, seconds=-1)
    return moment.astimezone()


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


def read_stamp(content: bytes) -> datetime | None:
    """nbgrader's timestamp.txt, which is in UTC unless it says otherwise."""
    text = content[:100].decode("utf-8-sig", errors="replace").strip()
    try:
        return parse_time(
            text if re.search(r"(UTC|GMT|Z|[+-]\d\d:?\d\d)$", text) else f"{text} UTC"
        )
    except InputError:
        return None


def stamp_text(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def arrival(chapter: Chapter, student: str, ledger: Ledger) -> Arrival:
    stamp = chapter.folder("submitted", student) / TIMESTAMP
    return Arrival(
        read_stamp(stamp.read_bytes()) if stamp.is_file() else None, ledger.late(student)
    )
