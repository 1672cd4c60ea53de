"""Whose each file is, going by how Canvas, Moodle and plain folders name them."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath

from autograder.cells import Notebook
from autograder.classroom.archives import Entry, is_junk, unpack
from autograder.classroom.submission import notebook_named
from autograder.errors import InputError
from autograder.files import MAX_NOTEBOOK_BYTES

MAX_DOWNLOAD_BYTES = 10 * 2**30
MAX_DOWNLOAD_FILES = 50_000

_MOODLE = re.compile(r"(?:^|/)([^/]*)_(\d+)_assignsubmission_(?:file|onlinetext)(?:_?/|_)(.+)")
_CANVAS_ANONYMOUS = re.compile(r"(LATE_)?anon_([A-Za-z0-9]+)_(\d+)_(.+)")
_CANVAS = re.compile(r"([^/]*?)_(LATE_|late_)?(\d+)_(\d+)_(.+)")


@dataclass(frozen=True)
class Owner:
    platform: str  # canvas, anonymous (Canvas again), moodle or folder
    name: str
    number: str = ""


@dataclass(frozen=True)
class Upload:
    entry: Entry
    owner: Owner
    file: str  # the name that the student gave it
    attachment: int = 0  # Canvas numbers uploads in order
    late: bool | None = None


def list_download(source: Path) -> list[Entry]:
    if source.is_file():
        try:
            return unpack(source, MAX_DOWNLOAD_BYTES, MAX_DOWNLOAD_FILES)
        except InputError as error:
            raise InputError(f"{source} is refused, and nothing was collected: {error}.") from None
    if not source.is_dir():
        raise InputError(f"{source} does not exist.")
    entries = []
    for parent, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if not is_junk(name))
        links = [name for name in folders if Path(parent, name).is_symlink()]
        entries += [
            _on_disk(Path(parent, n), source) for n in sorted(names) + links if not is_junk(n)
        ]
        if len(entries) > MAX_DOWNLOAD_FILES:
            raise InputError(f"{source} holds more than the limit of {MAX_DOWNLOAD_FILES:,} files.")
    return entries


def _on_disk(path: Path, source: Path) -> Entry:
    def read() -> bytes:
        if path.is_symlink() or not path.is_file():
            raise InputError("it is a link or a device, not a file")
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            raise InputError(f"it is over the limit of {MAX_NOTEBOOK_BYTES >> 20} MB")
        return path.read_bytes()

    name = os.fsencode(path.relative_to(source).as_posix()).decode(errors="replace")
    return Entry(name, datetime.fromtimestamp(int(path.lstat().st_mtime)).astimezone(), read)


def wrapping_folder(entries: list[Entry], chapter: str, masters: Mapping[str, Notebook]) -> str:
    """The folders that hold the whole download, as zipping a folder gives. One student's is not."""
    prefix = ""
    while True:
        rests = [entry.name.removeprefix(prefix).split("/") for entry in entries]
        if len({rest[0] for rest in rests}) != 1 or any(len(rest) == 1 for rest in rests):
            return prefix
        top = rests[0][0]
        own = [r[1] == chapter or (len(r) == 2 and notebook_named(r[1], masters)) for r in rests]
        named = [len(r) == 2 and _owner_in_file_name(r[1], masters, strict=True) for r in rests]
        if _MOODLE.search(f"{top}/x") or (
            any(own) and sum(map(bool, named)) < 2 and top != chapter
        ):
            return prefix
        if top != chapter and all(len(rest) == 2 for rest in rests) and len(rests) == 1:
            return prefix
        prefix += f"{top}/"


def identify_upload(entry: Entry, prefix: str, masters: Mapping[str, Notebook]) -> Upload | None:
    path = unicodedata.normalize("NFC", entry.name)
    if found := _MOODLE.search(path):
        return Upload(entry, Owner("moodle", found[1], found[2]), found[3])
    base, inner = PurePosixPath(path).name, unicodedata.normalize("NFC", entry.name[len(prefix) :])
    if found := _CANVAS_ANONYMOUS.fullmatch(base):
        owner = Owner("anonymous", "anon", found[2])
        return Upload(entry, owner, found[4], int(found[3]), bool(found[1]))
    if (found := _CANVAS.fullmatch(base)) and (inner.count("/") == 0 or len(found[4]) > 3):
        owner = Owner("canvas", found[1], found[3])
        return Upload(entry, owner, found[5], int(found[4]), bool(found[2]))
    if "/" in inner:
        student, _, file = inner.partition("/")
        return Upload(entry, Owner("folder", student), file)
    student = _owner_in_file_name(base, masters, strict=False)
    return Upload(entry, Owner("folder", student), base) if student else None


def _owner_in_file_name(file: str, masters: Mapping[str, Notebook], strict: bool) -> str:
    """`kim_start.ipynb` is kim's. Unless `strict`, so are `kim.ipynb` and `kim.zip`."""
    stem, _, ending = file.partition(".ipynb") if ".ipynb" in file else file.rpartition(".")
    if ".ipynb" not in file and ending.lower() not in ("zip", "ipynb"):
        return ""
    lesson = notebook_named(file, masters)
    if strict and not lesson:
        return ""
    stem = re.sub(r"(?i)^copy of |[ -]*(\(\d+\)|-copy\d*| copy|-\d)$", "", stem)
    stem = re.sub(re.escape(lesson), "", stem, flags=re.IGNORECASE) if lesson else stem
    return stem.strip(" _-")
