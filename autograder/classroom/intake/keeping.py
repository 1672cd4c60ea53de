"""Keeps copies of what was handed in but is not the current work."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from autograder.classroom.course.folder import Chapter
from autograder.classroom.intake.archives import Entry
from autograder.classroom.intake.roster import (
    safe_id,
)
from autograder.disk.writing import write_atomically
from autograder.errors import InputError


@dataclass
class Collected:
    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unplaced: dict[str, str] = field(default_factory=dict)  # file: why


def safe_name(name: str) -> str:
    path = PurePosixPath(name)
    folders = [safe_id(part) for part in path.parts[:-1][-3:]]
    ending = f".{safe_id(path.suffix)[:12]}" if path.suffix else ""
    return "/".join([*folders, safe_id(path.stem) + ending])


def keep(folder: Path, name: str, content: bytes) -> Path:
    """Under a name that no other content has."""
    path = (
        folder
        / f"{hashlib.sha256(content).hexdigest()[:8]}-{safe_name(name).replace('/', '_')[-70:]}"
    )
    write_atomically(path, content)
    return path


def set_aside(chapter: Chapter, entry: Entry, why: str, result: Collected) -> None:
    result.unplaced[entry.name] = why
    try:
        keep(chapter.course.root / "unplaced" / chapter.name, entry.name, entry.read())
    except (InputError, OSError):
        result.unplaced[entry.name] = f"{why} (it could not be copied; see the download)"
