"""Reads zip files from strangers. Nothing is extracted to disk under a name that they chose."""

import contextlib
import functools
import io
import re
import stat
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from autograder.errors import InputError
from autograder.notebook.ipynb import MAX_NOTEBOOK_BYTES

_JUNK = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini")
_UTF8_FLAG = 0x800
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError, ValueError)


@dataclass(frozen=True)
class Entry:
    name: str
    time: datetime | None
    read: Callable[[], bytes]


def is_junk(name: str) -> bool:
    """What systems and editors add by themselves: checkpoints, resource forks, `.venv`."""
    return any(part.startswith(".") or part in _JUNK for part in name.split("/"))


def unpack(source: Path | bytes, max_bytes: int, max_files: int) -> list[Entry]:
    """Refuses the whole archive if it is too large, or any path would leave its folder."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
    except _DAMAGE as error:
        raise InputError(f"it is not a whole zip file ({error})") from None
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > max_files:
        raise InputError(f"it holds {len(members):,} files, over the limit of {max_files:,}")
    if sum(member.file_size for member in members) > max_bytes:
        raise InputError(f"it unpacks to more than the limit of {max_bytes >> 20:,} MB")
    entries = []
    for member in members:
        name = _name(member)
        if name.startswith("/") or ".." in name.split("/") or re.match(r"[A-Za-z]:/", name):
            raise InputError(f"the path {name!r} in it leads outside its folder")
        name = "/".join(part for part in name.split("/") if part not in ("", "."))
        if name and not is_junk(name):
            entries.append(Entry(name, _time(member), functools.partial(_read, archive, member)))
    return entries


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:  # many tools write UTF-8 without saying so
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _time(member: zipfile.ZipInfo) -> datetime | None:
    try:
        return datetime(*member.date_time).astimezone()
    except (ValueError, OSError):
        return None


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise InputError(f"{member.filename} is a link, not a file")
    if member.file_size > MAX_NOTEBOOK_BYTES:
        raise InputError(f"{member.filename} is over the limit of {MAX_NOTEBOOK_BYTES >> 20} MB")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods without a bound, whatever size the entry states.
        raise InputError(f"{member.filename} is compressed in an unusual way; zip it plainly")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except _DAMAGE as error:
        raise InputError(f"{member.filename} can't be unpacked ({error})") from None
