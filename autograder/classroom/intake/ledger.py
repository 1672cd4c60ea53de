"""What has been collected for a chapter: who each student is on the platform, who works together,
and which attempt at each file is the current one."""

from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict

from autograder.classroom.course.folder import Chapter
from autograder.disk.json_files import read_json, write_json


class Current(TypedDict):
    """The attempt at a file that counts."""

    rank: list[float]  # Canvas's attachment number, and the file's date in seconds
    time: str | None  # when it was handed in
    late: bool | None  # as the platform says
    checksum: str  # as it came, whatever has been mended since
    source: str  # canvas, moodle or folder
    collected: NotRequired[str]
    shown: NotRequired[str]  # the time as Moodle's worksheet wrote it


class Seen(NamedTuple):
    file: str
    checksum: str
    rank: list[float]
    source: str


class Told(TypedDict):
    """A row of `--times`."""

    time: str
    work: list[str] | None  # the checksums that it stands for; None until some work arrives


class Record(TypedDict):
    ids: dict[str, str]  # by platform
    files: dict[str, Current]
    seen: list[Seen]
    name: NotRequired[str]  # in Moodle's download
    told: NotRequired[Told]
    last_shown: NotRequired[list[str]]  # the newest worksheet time in use: as written, as read
    download_time: NotRequired[str]  # once mistaken for the time of submission
    group: NotRequired[str]
    members: NotRequired[list[str]]  # who is credited with the work that is kept under this id
    is_stand_in: NotRequired[bool]  # the id is a group's or a pseudonym, and no person's
    is_misplaced: NotRequired[bool]  # the files are those of the group with this student's number


def main_files(record: Record) -> list[Current]:
    """Those that say when the work came: the notebooks, if there are any."""
    files = record["files"]
    return [file for slot, file in files.items() if slot.endswith(".ipynb")] or [*files.values()]


def _upgrade(record: Record) -> None:
    """The first ledgers named no source, and took the dates in Moodle's zips for real ones."""
    dated = "moodle" if "moodle" in record["ids"] else "folder"
    record["seen"] = [
        Seen(mark[0], mark[1], mark[2], (*mark[3:], "canvas" if mark[2][0] else dated)[0])
        for mark in record["seen"]
    ]
    old = {slot: file for slot, file in record["files"].items() if "source" not in file}
    times = [file["time"] for file in main_files(record)]
    if old and dated == "moodle" and all(times):
        record["download_time"] = max(filter(None, times), key=datetime.fromisoformat)
    for slot, file in old.items():
        sums = [m.checksum for m in record["seen"] if (m.file, m.rank) == (slot, file["rank"])]
        file["checksum"] = sums[-1] if sums else ""
        file["source"] = "canvas" if file["rank"][0] else dated
        if file["source"] == "moodle":
            file["time"] = None


class Ledger:
    def __init__(self, chapter: Chapter) -> None:
        self._path = chapter.private / "collected.json"
        self._pending_path = chapter.private / "unfinished.json"
        self.records: dict[str, Record] = read_json(self._path, {})
        # Whom a `collect` has begun with and not finished, and the files that it may have replaced.
        self.pending: dict[str, list[str]] = read_json(self._pending_path, {})
        for record in self.records.values():
            _upgrade(record)

    def of(self, student: str) -> Record:
        return self.records.setdefault(student, {"ids": {}, "files": {}, "seen": []})

    def platform_id(self, student: str, platform: str) -> str | None:
        record = self.records.get(student)
        return record["ids"].get(platform) if record else None

    def student_with(self, platform: str, number: str) -> str | None:
        return next((s for s in self.records if self.platform_id(s, platform) == number), None)

    def late(self, student: str) -> bool | None:
        record = self.records.get(student)
        flags = {file["late"] for file in record["files"].values()} if record else set()
        return True if True in flags else False if flags == {False} else None

    def holders(self) -> dict[str, str]:
        """For each member of a group, the id under which its work is kept."""
        return {m: own for own, record in self.records.items() for m in record.get("members", [])}

    def masked(self) -> list[str]:
        """The pseudonyms of Canvas's anonymous grading whose owners are not yet known."""
        records = self.records.items()
        return [own for own, r in records if "anonymous" in r["ids"] and "members" not in r]

    def unfinished(self, student: str) -> bool:
        """A `collect` stopped part of the way, so the files and their time may not agree."""
        return student in self.pending

    def save(self) -> None:
        write_json(self._path, self.records)

    def save_pending(self) -> None:
        write_json(self._pending_path, self.pending)


def stand_ins(chapter: Chapter) -> set[str]:
    """The gradebook lists them as students of the whole course, so every chapter is asked."""
    course = chapter.course
    return {
        name
        for other in course.chapters
        for name, record in Ledger(Chapter(course, other)).records.items()
        if record.get("is_stand_in") or "anonymous" in record["ids"]
    }
