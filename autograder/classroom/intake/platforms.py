"""Whose each file is, going by how Canvas, Moodle and plain folders name them."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from autograder.classroom.intake.archives import Entry, is_junk, unpack
from autograder.classroom.intake.submission import notebook_named
from autograder.errors import InputError
from autograder.notebook.cells import Notebook
from autograder.notebook.ipynb import MAX_NOTEBOOK_BYTES

MAX_DOWNLOAD_BYTES = 10 * 2**30
MAX_DOWNLOAD_FILES = 50_000

# The group of those who have no group has no number.
_MOODLE = re.compile(
    r"(?:^|/)([^/]*?)(?:_(\d+))?_assignsubmission_(?:file|onlinetext)(?:_?/|_)(.+)"
)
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
        tops, _, insides = zip(
            *(e.name[len(prefix) :].partition("/") for e in entries), strict=True
        )
        if len(set(tops)) > 1 or not all(insides):
            return prefix
        if tops[0] != chapter and _is_one_students(insides, chapter, masters):
            return prefix
        prefix += f"{tops[0]}/"


def _is_one_students(paths: tuple[str, ...], chapter: str, masters: Mapping[str, Notebook]) -> bool:
    files = [path for path in paths if "/" not in path]
    if any(_canvas(file, masters) for file in files):
        return False
    lessons = [file for file in files if notebook_named(file, masters)]
    if len({_owner_in_file_name(file, masters) for file in lessons} - {""}) > 1:
        return False
    in_chapter_folder = any(path.startswith(f"{chapter}/") for path in paths)
    return bool(lessons) or in_chapter_folder or len(paths) == len(files) == 1


def _canvas(file: str, masters: Mapping[str, Notebook]) -> tuple[Owner, str, int, bool] | None:
    if found := _CANVAS_ANONYMOUS.fullmatch(file):
        return Owner("anonymous", "anon", found[2]), found[4], int(found[3]), bool(found[1])
    found = _CANVAS.fullmatch(file)
    # In kim_123_1_structure.ipynb, the 1 belongs to the notebook's name.
    if not found or f"{found[4]}_{found[5]}".startswith(tuple(masters)):
        return None
    return Owner("canvas", found[1], found[3]), found[5], int(found[4]), bool(found[2])


def identify_upload(entry: Entry, prefix: str, masters: Mapping[str, Notebook]) -> Upload | None:
    if found := _MOODLE.search(unicodedata.normalize("NFC", entry.name)):
        return Upload(entry, Owner("moodle", found[1], found[2] or ""), found[3])
    name = unicodedata.normalize("NFC", entry.name[len(prefix) :])
    if "/" in name:
        student, _, file = name.partition("/")
        return Upload(entry, Owner("folder", student), file)
    if canvas := _canvas(name, masters):
        return Upload(entry, *canvas)
    student = _owner_in_file_name(name, masters)
    return Upload(entry, Owner("folder", student), name) if student else None


def _owner_in_file_name(file: str, masters: Mapping[str, Notebook]) -> str:
    """`kim_start.ipynb` is kim's, and so are `kim.ipynb` and `kim.zip`."""
    stem, _, ending = file.partition(".ipynb") if ".ipynb" in file else file.rpartition(".")
    if ".ipynb" not in file and ending.lower() not in ("zip", "ipynb"):
        return ""
    lesson = notebook_named(file, masters)
    stem = re.sub(r"(?i)^copy of |[ -]*(\(\d+\)|-copy\d*| copy|-\d)$", "", stem)
    stem = re.sub(re.escape(lesson), "", stem, flags=re.IGNORECASE) if lesson else stem
    return stem.strip(" _-")
