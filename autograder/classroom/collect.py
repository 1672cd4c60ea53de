"""Puts a download's files where the grader looks. Nothing that was handed in is ever deleted."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.classroom.archives import Entry, unpack
from autograder.classroom.folder import Chapter, read_json, write_json
from autograder.classroom.gradebook import Student, open_gradebook
from autograder.classroom.lateness import (
    Deadline,
    read_deadline,
    read_stamp,
    stamp_text,
    write_deadline,
)
from autograder.classroom.ledger import Ledger
from autograder.classroom.platforms import (
    Owner,
    Upload,
    identify_upload,
    list_download,
    wrapping_folder,
)
from autograder.classroom.prepare import Assignment
from autograder.classroom.roster import Directory, kept_roster, read_roster, read_times, safe_id
from autograder.classroom.submission import (
    MAX_FILES,
    MAX_SUBMISSION_BYTES,
    TIMESTAMP,
    lesson_of,
    notebook_named,
    preference,
    read_any,
    read_files,
)
from autograder.errors import InputError
from autograder.files import write_atomically
from autograder.repair import repair


@dataclass(frozen=True)
class Options:
    roster: Path | None = None
    deadline: datetime | None = None
    late_penalty: float | None = None
    grace_minutes: float | None = None
    extensions: Path | None = None
    times: Path | None = None


@dataclass
class Collected:
    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unplaced: dict[str, str] = field(default_factory=dict)  # file: why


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


def collect(chapter: Chapter, assignment: Assignment, source: Path, options: Options) -> Collected:
    """The caller holds the course's lock. Every table is read before any work is moved."""
    if source.resolve().is_relative_to(chapter.course.root / "submitted"):
        raise InputError(f"{source} is where collected work goes. `grade` reads it as it is.")
    if not (entries := list_download(source)):
        raise InputError(f"{source} holds no files.")
    roster = read_roster(options.roster) if options.roster else None
    result, ledger = Collected(), Ledger(chapter)
    uploads = _by_owner(chapter, assignment, entries, result)
    with open_gradebook(chapter.course.gradebook) as book:
        listed = roster.students if roster else kept_roster(chapter.course, None)
        known = {**book.students(), **{student.id: student for student in listed}}
        for student, number in roster.participants.items() if roster else ():
            ledger.of(student)["ids"]["moodle"] = number
        directory = Directory(known, listed, ledger, uploads)
        work: dict[str, list[Upload]] = defaultdict(list)
        for owner, own in uploads.items():
            try:
                work[directory.student_for(owner)] += own
            except InputError as error:
                for upload in own:
                    _set_aside(chapter, upload.entry, str(error), result)
        deadline = _deadline(chapter, options, known)
        times = read_times(options.times, known, "submitted", "time") if options.times else {}
        kept_roster(chapter.course, roster)
        with book.transaction():
            for person in known.values():
                book.put_student(person)
    if deadline:
        write_deadline(chapter, deadline)
    for student, own in sorted(work.items()):
        changed = _Intake(chapter, assignment, student, ledger.of(student), result).take(own)
        (result.new if changed else result.unchanged).append(student)
    ledger.save()
    for student, time in times.items():
        if (folder := chapter.folder("submitted", student)).is_dir():
            write_atomically(folder / TIMESTAMP, stamp_text(time))
    result.missing = sorted(known.keys() - set(chapter.submitters()))
    earlier = read_json(chapter.private / "unplaced.json", {})
    still = {name: why for name, why in earlier.items() if name not in {e.name for e in entries}}
    write_json(chapter.private / "unplaced.json", {**still, **result.unplaced})
    return result


def _by_owner(
    chapter: Chapter, assignment: Assignment, entries: list[Entry], result: Collected
) -> dict[Owner, list[Upload]]:
    prefix, uploads = wrapping_folder(entries, chapter.name, assignment.masters), defaultdict(list)
    others = set(chapter.course.chapters) - {chapter.name}
    for entry in entries:
        upload = identify_upload(entry, prefix, assignment.masters)
        if upload is None:
            _set_aside(chapter, entry, "its name does not say whose it is", result)
        elif others.intersection(upload.file.split("/")[:-1]):
            result.notes.append(f"{entry.name} is in another chapter's folder, and was left")
        else:
            uploads[upload.owner].append(upload)
    return uploads


def _deadline(chapter: Chapter, options: Options, known: dict[str, Student]) -> Deadline | None:
    """What is not given stays as it was."""
    given: dict[str, Any] = {
        "due": options.deadline,
        "percent_per_day": options.late_penalty,
        "grace_minutes": options.grace_minutes,
    }
    given = {name: value for name, value in given.items() if value is not None}
    earlier = read_deadline(chapter)
    if options.extensions:
        given["extensions"] = read_times(options.extensions, known, "deadline", "due", "extension")
    if earlier is None and given and "due" not in given:
        raise InputError("A late penalty, a grace period or an extension needs a --deadline.")
    return replace(earlier, **given) if earlier else Deadline(**given) if given else None


def _safe_name(name: str) -> str:
    path = PurePosixPath(name)
    folders = [safe_id(part) for part in path.parts[:-1][-3:]]
    ending = f".{safe_id(path.suffix)[:12]}" if path.suffix else ""
    return "/".join([*folders, safe_id(path.stem) + ending])


def _keep(folder: Path, name: str, content: bytes) -> Path:
    """Under a name that no other content has."""
    path = (
        folder
        / f"{hashlib.sha256(content).hexdigest()[:8]}-{_safe_name(name).replace('/', '_')[-70:]}"
    )
    write_atomically(path, content)
    return path


def _set_aside(chapter: Chapter, entry: Entry, why: str, result: Collected) -> None:
    result.unplaced[entry.name] = why
    try:
        _keep(chapter.course.root / "unplaced" / chapter.name, entry.name, entry.read())
    except (InputError, OSError):
        result.unplaced[entry.name] = f"{why} (it could not be copied; see the download)"


class _Intake:
    """One student's files. For each notebook the latest attempt is current; the rest are kept."""

    def __init__(
        self, chapter: Chapter, assignment: Assignment, student: str, record: Any, result: Collected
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
            latest = max(map(datetime.fromisoformat, times))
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
                _set_aside(self.chapter, upload.entry, str(error), self.result)
                if not name.endswith(TIMESTAMP):  # so that they read as unreadable, not missing
                    told = f"This file was handed in, but not collected: {error}.".encode()
                    found.append(_Attempt(upload, f"{name}.refused", told, time))
        return [replace(attempt, time=stamp) for attempt in found] if stamp else found

    def _unzipped(self, name: str, content: bytes, budget: int) -> list[tuple[str, bytes]]:
        entries = unpack(content, budget, MAX_FILES)
        others = set(self.chapter.course.chapters) - {self.chapter.name}
        own = [entry for entry in entries if not others.intersection(entry.name.split("/"))]
        if len(own) < len(entries):
            _keep(self.archive, name, content)
            self.result.notes.append(f"{self.student}: other chapters in {name} were left out")
        return [(entry.name, entry.read()) for entry in own] or [(name, content)]

    def _slot(self, name: str, content: bytes) -> tuple[str, tuple[int, ...]]:
        """A notebook gets its proper name, so that stock nbgrader finds it too."""
        try:
            notebook = read_any(name, content)
        except InputError:
            lesson = notebook_named(name, self.masters)
            lesson = lesson or (next(iter(self.masters)) if len(self.masters) == 1 else None)
            return (f"{lesson}.ipynb" if lesson else _safe_name(name)), (-1,)
        if notebook and not name.lower().endswith(".py"):
            if lesson := lesson_of(name, notebook, self.masters):
                master = self.masters[lesson]
                return f"{lesson}.ipynb", preference(name, repair(notebook, master), master)
            if name.removesuffix(".ipynb") in self.masters:
                return f"other-{name}", ()
        return _safe_name(name), ()

    def _fill(self, slot: str, attempts: list[_Attempt]) -> bool:
        *older, latest = sorted(attempts, key=lambda attempt: (attempt.rank, attempt.tie_break))
        for attempt in older:
            _keep(self.archive, attempt.name, attempt.content)
        if older:
            told = f"{len(attempts)} attempts at {slot}; the latest is {latest.upload.entry.name}"
            self.result.notes.append(f"{self.student}: {told}")
        mark = [slot, hashlib.sha256(latest.content).hexdigest(), latest.rank]
        path, current = self.folder / slot, self.record["files"].get(slot)
        if mark in self.record["seen"] and path.exists():
            return False  # which also leaves a file alone that the instructor has since mended
        self.record["seen"].append(mark)
        if current and path.exists():
            if path.read_bytes() == latest.content:
                return False  # the same work, handed in again, is not later for it
            if latest.rank < current["rank"]:
                _keep(self.archive, latest.name, latest.content)
                self.result.notes.append(f"{self.student}: a later {slot} is already here")
                return False
        self._retire_rivals(slot, latest.content)
        write_atomically(path, latest.content)
        time = latest.time and latest.time.isoformat()
        self.record["files"][slot] = {"rank": latest.rank, "time": time, "late": latest.upload.late}
        return True

    def _retire_rivals(self, slot: str, content: bytes) -> None:
        """Earlier copies of this file, under any name, as when work was put here by hand."""
        for name, old in read_files(self.folder).contents.items():
            if name == slot or (slot.endswith(".ipynb") and self._slot(name, old)[0] == slot):
                if old != content:
                    _keep(self.archive, name, old)
                if name != slot:
                    (self.folder / name).unlink()
