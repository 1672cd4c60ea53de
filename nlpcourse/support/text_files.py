"""Turn a user's file into lines, say how it was read, and write without leaving half a file."""

import gzip
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from autograder.disk.decoding import decoded
from autograder.disk.writing import write_atomically
from autograder.errors import InputError

MAX_FILE_BYTES = 500_000_000  # holds for a gzip file both packed and unpacked

_GZIP_MAGIC = b"\x1f\x8b"


def read_lines(path: str | Path) -> list[str]:
    """The lines of a Unicode file, gzipped or not, without their endings.

    Empty lines keep their place. Unicode line separators stay inside their line, where
    `str.splitlines` would break it and shift every line after it.
    """
    text = _plain_text(unpacked_bytes(Path(path), MAX_FILE_BYTES), path)
    lines = text.split("\n" if "\n" in text else "\r")
    # Files joined with `cat` have a BOM at the start of each part.
    lines = [line.rstrip("\r").lstrip("\ufeff") for line in lines]
    return lines if lines[-1] else lines[:-1]


def write_text(text: str, path: str | Path) -> None:
    """Write UTF-8 with LF endings, all or nothing. A name that ends in .gz is gzipped."""
    target = Path(path)
    data = text.encode("utf-8")
    if target.suffix == ".gz":
        data = gzip.compress(data, mtime=0)
    try:
        if target.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file to write.")
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a pipe or a device must not be replaced by a file
        else:
            write_atomically(target.resolve(), data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_output(out: Path, *inputs: Path, option: str = "--out") -> None:
    """Whether --out can be written: to be asked before minutes of training, not after."""
    if out.is_dir():
        raise InputError(f"{option} {out} is a folder. Name a file.")
    if out.exists() and any(map(out.samefile, inputs)):
        raise InputError(f"{option} {out} is also an input, and would be lost. Name another file.")
    out.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(out.parent, os.W_OK):
        raise InputError(f"{option} {out} can't be written: its folder is read-only.")


def announce(path: object, *facts: str) -> None:
    """One line on what a tool took a file to be. The file's own text can't steer the terminal."""
    from nlpcourse.support.notices import banner  # it imports IPython, which a reader needn't

    line = f"Read {path} as {'; '.join(filter(None, facts))}."
    banner("".join(each if each.isprintable() else " " for each in line))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 12) -> str:
    every = [repr(str(name)[:60]) for name in names]
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def unpacked_bytes(path: Path, most: int) -> bytes:
    """A file's content, gunzipped if need be. `most` bytes are allowed, packed and unpacked."""
    limit = f"the limit of {most / 1e6:g} MB; split it into smaller files"
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file.")
        if path.stat().st_size > most:
            raise InputError(f"{path} is larger than {limit}.")
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
            data = stream.read(most + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}); fetch it again.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(data) > most:
        raise InputError(f"{path} unpacks to more than {limit}.")
    return data


def _plain_text(data: bytes, path: str | Path) -> str:
    content, advice = decoded(data), "Save the file as plain text in UTF-8."
    if not content.is_unicode:
        try:
            data.decode()  # only to learn where it goes wrong
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise InputError(
                f"{path}, line {line}: byte 0x{data[error.start]:02x} is not valid UTF-8. {advice}"
            ) from error
    if (at := content.text.find("\0")) >= 0:
        line = content.text.count("\n", 0, at) + 1
        raise InputError(f"{path}, line {line}: found a NUL byte, so this is not text. {advice}")
    return content.text
