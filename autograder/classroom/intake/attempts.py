"""Decides which of a student's attempts at each file is the current one."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePosixPath

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.intake.archives import unpack
from autograder.classroom.intake.keeping import Collected, keep, safe_name, set_aside
from autograder.classroom.intake.ledger import Record
from autograder.classroom.intake.platforms import (
    Upload,
)
from autograder.classroom.intake.submission import (
    MAX_FILES,
    MAX_SUBMISSION_BYTES,
    TIMESTAMP,
    lesson_of,
    notebook_named,
    preference,
    read_any,
    read_files,
)
from autograder.classroom.intake.times import read_stamp, stamp_text
from autograder.disk.writing import write_atomically
from autograder.errors import InputError
from autograder.notebook.repair import repair


@dataclass(frozen=True)
class _Attempt:
    upload: Upload
    name: str
    content: bytes
    time: datetime | None
    tie_break: tuple[int, ...] = ()

    @property
    def rank(self) -> list[float]:
        return [self.upload.attachment, self.time.timestamp() if self.time else 0]


class Intake:
    """One student's files. For each notebook the latest attempt is current; the rest are kept."""

    def __init__(
        self,
        chapter: Chapter,
        assignment: Assignment,
        student: str,
        record: Record,
        result: Collected,
    ) -> None:
        self.chapter, self.masters, self.student = chapter, assignment.masters, student
        self.record, self.result = record, result
        self.folder = chapter.folder("submitted", student)
        self.archive = chapter.folder("attempts", student)

    def take(self, uploads: list[Upload]) -> bool:
        """Returns whether the student's current work changed."""
        slots: dict[str, list[_Attempt]] = defaultdict(list)
        for attempt in self._attempts(uploads):
            slot, tie_break = self._slot(attempt.name, attempt.content)
            slots[slot].append(replace(attempt, tie_break=tie_break))
        changed = [self._fill(slot, attempts) for slot, attempts in slots.items()]
        files = self.record["files"]
        notebooks = [file for slot, file in files.items() if slot.endswith(".ipynb")]
        times = [file["time"] for file in notebooks or files.values()]
        if any(changed) and all(times):
            latest = max(map(datetime.fromisoformat, filter(None, times)))
            write_atomically(self.folder / TIMESTAMP, stamp_text(latest))
        elif any(changed):
            (self.folder / TIMESTAMP).unlink(missing_ok=True)
        return any(changed)

    def _attempts(self, uploads: list[Upload]) -> list[_Attempt]:
        found, stamp, size = [], None, 0
        for upload in uploads:
            # A Canvas zip's dates are those of the download.
            time = upload.entry.time if upload.late is None else None
            name = upload.file.removeprefix(f"{self.chapter.name}/")
            try:
                content = upload.entry.read()
                if PurePosixPath(name).name == TIMESTAMP:
                    # nbgrader's exchange writes one; on a platform, only a student could have.
                    if upload.owner.platform != "folder":
                        raise InputError("a student's own timestamp does not count")
                    stamp = read_stamp(content)
                    continue
                inside = [(name, content)]
                if name.lower().endswith(".zip"):
                    inside = self._unzipped(name, content, MAX_SUBMISSION_BYTES - size)
                if (size := size + sum(len(data) for _, data in inside)) > MAX_SUBMISSION_BYTES:
                    raise InputError(f"the student's files pass {MAX_SUBMISSION_BYTES >> 20} MB")
                found += [_Attempt(upload, own, data, time) for own, data in inside]
            except (InputError, OSError) as error:
                set_aside(self.chapter, upload.entry, str(error), self.result)
                if not name.endswith(TIMESTAMP):  # so that they read as unreadable, not missing
                    told = f"This file was handed in, but not collected: {error}.".encode()
                    found.append(_Attempt(upload, f"{name}.refused", told, time))
        return [replace(attempt, time=stamp) for attempt in found] if stamp else found

    def _unzipped(self, name: str, content: bytes, budget: int) -> list[tuple[str, bytes]]:
        entries = unpack(content, budget, MAX_FILES)
        others = set(self.chapter.course.chapters) - {self.chapter.name}
        own = [entry for entry in entries if not others.intersection(entry.name.split("/"))]
        if len(own) < len(entries):
            keep(self.archive, name, content)
            self.result.notes.append(f"{self.student}: other chapters in {name} were left out")
        return [(entry.name, entry.read()) for entry in own] or [(name, content)]

    def _slot(self, name: str, content: bytes) -> tuple[str, tuple[int, ...]]:
        """A notebook gets its proper name, so that stock nbgrader finds it too."""
        try:
            notebook = read_any(name, content)
        except InputError:
            lesson = notebook_named(name, self.masters)
            lesson = lesson or (next(iter(self.masters)) if len(self.masters) == 1 else None)
            return (f"{lesson}.ipynb" if lesson else safe_name(name)), (-1,)
        if notebook and not name.lower().endswith(".py"):
            if lesson := lesson_of(name, notebook, self.masters):
                master = self.masters[lesson]
                return f"{lesson}.ipynb", preference(name, repair(notebook, master), master)
            if name.removesuffix(".ipynb") in self.masters:
                return f"other-{name}", ()
        return safe_name(name), ()

    def _fill(self, slot: str, attempts: list[_Attempt]) -> bool:
        *older, latest = sorted(attempts, key=lambda attempt: (attempt.rank, attempt.tie_break))
        for attempt in older:
            keep(self.archive, attempt.name, attempt.content)
        if older:
            told = f"{len(attempts)} attempts at {slot}; the latest is {latest.upload.entry.name}"
            self.result.notes.append(f"{self.student}: {told}")
        mark: list[object] = [slot, hashlib.sha256(latest.content).hexdigest(), latest.rank]
        path, current = self.folder / slot, self.record["files"].get(slot)
        if mark in self.record["seen"] and path.exists():
            return False  # which also leaves a file alone that the instructor has since mended
        self.record["seen"].append(mark)
        if current and path.exists():
            if path.read_bytes() == latest.content:
                return False  # the same work, handed in again, is not later for it
            if latest.rank < current["rank"]:
                keep(self.archive, latest.name, latest.content)
                self.result.notes.append(f"{self.student}: a later {slot} is already here")
                return False
        self._retire_rivals(slot, latest.content)
        write_atomically(path, latest.content)
        time = latest.time.isoformat() if latest.time else None
        self.record["files"][slot] = {"rank": latest.rank, "time": time, "late": latest.upload.late}
        return True

    def _retire_rivals(self, slot: str, content: bytes) -> None:
        """Earlier copies of this file, under any name, as when work was put here by hand."""
        for name, old in read_files(self.folder).contents.items():
            if name == slot or (slot.endswith(".ipynb") and self._slot(name, old)[0] == slot):
                if old != content:
                    keep(self.archive, name, old)
                if name != slot:
                    (self.folder / name).unlink()
