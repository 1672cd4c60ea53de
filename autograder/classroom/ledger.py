"""What has been collected for a chapter: who each student is on the platform, and which attempt
at each file is the current one."""

from typing import Any

from autograder.classroom.folder import Chapter, read_json, write_json


class Ledger:
    def __init__(self, chapter: Chapter) -> None:
        self._path = chapter.private / "collected.json"
        self._students: dict[str, dict[str, Any]] = read_json(self._path, {})

    def of(self, student: str) -> dict[str, Any]:
        """`ids` by platform; `files` by name, each with its rank, time and lateness; `seen`."""
        return self._students.setdefault(student, {"ids": {}, "files": {}, "seen": []})

    def platform_id(self, student: str, platform: str) -> str | None:
        found: str | None = self._students.get(student, {}).get("ids", {}).get(platform)
        return found

    def student_with(self, platform: str, number: str) -> str | None:
        return next((s for s in self._students if self.platform_id(s, platform) == number), None)

    def late(self, student: str) -> bool | None:
        flags = {file["late"] for file in self._students.get(student, {}).get("files", {}).values()}
        return True if True in flags else False if flags == {False} else None

    def save(self) -> None:
        write_json(self._path, self._students)
