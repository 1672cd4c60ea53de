"""What has been collected for a chapter: who each student is on the platform, and which attempt
at each file is the current one."""

from typing import TypedDict

from autograder.classroom.course.folder import Chapter
from autograder.disk.json_files import read_json, write_json


class Current(TypedDict):
    """The attempt at a file that counts."""

    rank: list[float]  # Canvas's attachment number, and the time in seconds
    time: str | None
    late: bool | None  # as the platform says


class Record(TypedDict):
    ids: dict[str, str]  # by platform
    files: dict[str, Current]
    seen: list[list[object]]  # each attempt's file, checksum and rank


class Ledger:
    def __init__(self, chapter: Chapter) -> None:
        self._path = chapter.private / "collected.json"
        self._students: dict[str, Record] = read_json(self._path, {})

    def of(self, student: str) -> Record:
        return self._students.setdefault(student, {"ids": {}, "files": {}, "seen": []})

    def platform_id(self, student: str, platform: str) -> str | None:
        record = self._students.get(student)
        return record["ids"].get(platform) if record else None

    def student_with(self, platform: str, number: str) -> str | None:
        return next((s for s in self._students if self.platform_id(s, platform) == number), None)

    def late(self, student: str) -> bool | None:
        record = self._students.get(student)
        flags = {file["late"] for file in record["files"].values()} if record else set()
        return True if True in flags else False if flags == {False} else None

    def save(self) -> None:
        write_json(self._path, self._students)
