"""Puts a download's files where the grader looks. Nothing that was handed in is ever deleted."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.gradebook import Student, open_gradebook
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.intake.archives import Entry
from autograder.classroom.intake.attempts import Intake
from autograder.classroom.intake.keeping import Collected, set_aside
from autograder.classroom.intake.lateness import Deadline, read_deadline, write_deadline
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.intake.platforms import (
    Owner,
    Upload,
    identify_upload,
    list_download,
    wrapping_folder,
)
from autograder.classroom.intake.roster import (
    Directory,
    read_roster,
    read_times,
    save_roster,
    saved_roster,
)
from autograder.classroom.intake.submission import TIMESTAMP
from autograder.classroom.intake.times import stamp_text
from autograder.disk.json_files import read_json, write_json
from autograder.disk.writing import write_atomically
from autograder.errors import InputError


@dataclass(frozen=True)
class Options:
    roster: Path | None = None
    deadline: datetime | None = None
    late_penalty: float | None = None
    grace_minutes: float | None = None
    extensions: Path | None = None
    times: Path | None = None
    encoding: str | None = None  # of any table that is not Unicode


def collect(chapter: Chapter, assignment: Assignment, source: Path, options: Options) -> Collected:
    """The caller holds the course's lock. Every table is read before any work is moved."""
    if source.resolve().is_relative_to(chapter.course.root / "submitted"):
        raise InputError(f"{source} is where collected work goes. `grade` reads it as it is.")
    if not (entries := list_download(source)):
        raise InputError(f"{source} holds no files.")
    roster = read_roster(options.roster, options.encoding) if options.roster else None
    result, ledger = Collected(), Ledger(chapter)
    uploads = _by_owner(chapter, assignment, entries, result)
    with open_gradebook(chapter.course.gradebook) as book:
        listed = roster.students if roster else saved_roster(chapter.course)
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
                    set_aside(chapter, upload.entry, str(error), result)
        deadline = _deadline(chapter, options, known)
        times = (
            read_times(options.times, known, "submitted", "time", encoding=options.encoding)
            if options.times
            else {}
        )
        if roster:
            save_roster(chapter.course, roster)
        with book.transaction():
            for person in known.values():
                book.put_student(person)
    if deadline:
        write_deadline(chapter, deadline)
    for student, own in sorted(work.items()):
        changed = Intake(chapter, assignment, student, ledger.of(student), result).take(own)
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
            set_aside(chapter, entry, "its name does not say whose it is", result)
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
        given["extensions"] = read_times(
            options.extensions, known, "deadline", "due", "extension", encoding=options.encoding
        )
    if earlier is None and given and "due" not in given:
        raise InputError("A late penalty, a grace period or an extension needs a --deadline.")
    return replace(earlier, **given) if earlier else Deadline(**given) if given else None
