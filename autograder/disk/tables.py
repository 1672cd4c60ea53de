"""Reads CSV as spreadsheets and platforms really save it, and writes it safely."""

import contextlib
import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from autograder.disk.decoding import codec_name, decoded
from autograder.errors import InputError, say

MAX_TABLE_BYTES = 20 * 2**20
_DELIMITERS = ",;\t|"
_HEADER_LINES = 50  # in which to look for the header, under any titles


def simplified(text: str) -> str:
    """Letters and digits alone, in lower case, as platforms write names into file names."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    header: list[str]
    rows: list[tuple[int, list[str]]]  # with their line numbers

    def column(self, *names: str) -> int | None:
        """The first of `names` that is a heading, however it is spaced or capitalised."""
        headings = [simplified(heading) for heading in self.header]
        for name in filter(headings.__contains__, map(simplified, names)):
            if headings.count(name) > 1:
                raise InputError(f"{self.path} has two columns called {name!r}. Remove one.")
            return headings.index(name)
        return None


class Header(NamedTuple):
    line: int  # on which it ends
    delimiter: str
    cells: list[str]


def find_header(text: str, wanted: Collection[str], known: Collection[str] = ()) -> Header | None:
    """The row and delimiter that give the most `known` headings, one of them `wanted`.

    If none is wanted, it is the first row of several cells.
    """
    needed = set(map(simplified, wanted))
    familiar = needed.union(map(simplified, known))
    lines = list(itertools.islice(io.StringIO(text, newline=None), _HEADER_LINES))
    readings = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with contextlib.suppress(csv.Error):  # reading the rows will report it
            for cells in reader:
                names = {simplified(cell) for cell in cells if len(cell) < 200} - {""}
                if names & needed if needed else len(names) > 1:
                    rank = -len(names & familiar), reader.line_num, -len(cells)
                    readings.append((rank, Header(reader.line_num, delimiter, cells)))
    return min(readings, key=lambda reading: reading[0])[1] if readings else None


def rows_under(
    header: Header, text: str, path: Path, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line, at the header's width. Empty rows and repeats are left out."""
    body = itertools.islice(io.StringIO(text, newline=None), header.line, None)
    reader, line = csv.reader(body, delimiter=header.delimiter, **dialect), header.line + 1
    names = list(map(simplified, header.cells))
    try:
        for cells in reader:
            if "".join(cells[len(names) :]).strip():
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under {len(names)} headings. "
                    f"Put quotes around a value that holds {header.delimiter!r}."
                )
            row = (cells + [""] * len(names))[: len(names)]
            is_repeat = simplified(row[0][:200]) == names[0] and list(map(simplified, row)) == names
            if "".join(row).strip() and not is_repeat:
                yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: {error}. A quote inside a quoted cell must be doubled."
        ) from None


def table_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is over the limit of {limit / 1e6:.0f} MB. Split it.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook. Save it as CSV UTF-8.")
    return data.removesuffix(b"\x1a")  # an old mark for the end of a file


def read_table(
    path: Path,
    headings: Collection[str] = (),
    encoding: str | None = None,
    also: Callable[[Table], bool] | None = None,
) -> Table:
    """An instructor's table. `encoding` is for a file that is not Unicode.

    It must have one of `headings`, unless `also` knows it by its content.
    """
    named = encoding and codec_name(encoding)
    content = decoded(table_bytes(path, MAX_TABLE_BYTES), named)
    if not content.is_unicode and content.encoding != named:
        if named:
            raise InputError(f"{path} is neither Unicode nor {encoding}. Name another --encoding.")
        say(
            f"{path} is not Unicode, and was read as {content.encoding}. If its names come out "
            "wrong, give --encoding (such as cp1252, cp949 or gbk), or save it as CSV UTF-8."
        )
    if header := find_header(content.text, headings):
        return _table(header, content.text, path)
    if also and (header := find_header(content.text, ())):
        with contextlib.suppress(InputError):
            if also(table := _table(header, content.text, path)):
                return table
    names = f" with one of the columns {', '.join(headings)}" if headings else ""
    raise InputError(f"{path} has no header row{names}.")


def _table(header: Header, text: str, path: Path) -> Table:
    found = rows_under(header, text, path, skipinitialspace=True)
    rows = [(line, list(map(_tidy, row))) for line, row in found if simplified("".join(row))]
    return Table(path, header.delimiter, list(map(_tidy, header.cells)), rows)


def decimal(text: str) -> float | None:
    """Points as platforms write them: to two places at most, so three digits are thousands."""
    text = unicodedata.normalize("NFKC", text)
    found = re.fullmatch(r"(\d+|\d{1,3}(?:[., '’]\d{3})+)(?:[.,](\d\d?|\d{4,}))?", text)
    return float(re.sub(r"\D", "", found[1]) + f".{found[2] or 0}") if found else None


def _tidy(cell: str) -> str:
    plain = unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace("\0", "")
    return plain.strip().strip("\u200b\ufeff")


def whole(text: str) -> str:
    """An id that has been through a column of numbers with gaps comes back as 101.0."""
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text)


Rows = list[list[str]]


def not_a_formula(value: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{value}" if value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else value


def as_csv(rows: Rows, delimiter: str = ",") -> str:
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()
