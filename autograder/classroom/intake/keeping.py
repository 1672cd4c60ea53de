"""Keeps copies of what was handed in but is not the current work."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from autograder.classroom.course.folder import Chapter
from autograder.classroom.intake.archives import Entry
from autograder.disk.writing import write_atomically
from autograder.errors import InputError


@dataclass
class Collected:
    new: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unplaced: dict[str, str] = field(default_factory=dict)  # file: why
    terms: list[str] = field(default_factory=list)  # the deadline and zone, as understood


def safe_name(name: str) -> str:
    """Changes only what some system forbids, since notebooks import and open files by name."""
    return "/".join(map(_safe_part, PurePosixPath(name).parts[-8:]))


def _safe_part(part: str) -> str:
    part = "".join(c if c.isprintable() else "_" for c in unicodedata.normalize("NFC", part))
    part = re.sub(r'[<>:"/\\|?*]|^\.|[. ]$', "_", part)
    part = re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", "_", part)  # Windows's devices
    if len(part.encode()) <= 200:
        return part
    return _last_bytes(part, 100).lstrip(".") or "_"


def _last_bytes(text: str, count: int) -> str:
    return text.encode()[-count:].decode(errors="ignore")


def keep(folder: Path, name: str, content: bytes) -> Path:
    """Under a name that no other content has."""
    flat = _last_bytes(safe_name(name).replace("/", "_"), 100)
    write_atomically(path := folder / f"{hashlib.sha256(content).hexdigest()[:8]}-{flat}", content)
    return path


def set_aside(chapter: Chapter, entry: Entry, why: str, result: Collected) -> None:
    try:
        content = entry.read()
    except (InputError, OSError):
        result.unplaced[entry.name] = f"{why} (it could not be copied; see the download)"
    else:
        result.unplaced[entry.name] = why
        keep(chapter.course.root / "unplaced" / chapter.name, entry.name, content)
