"""Reads an instructor's CSV as spreadsheets and platforms really save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError
from autograder.files import decode

MAX_TABLE_BYTES = 20 * 2**20
_DELIMITERS = ",;\t|"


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


def read_table(path: Path, headings: Collection[str] = ()) -> Table:
    """The header is the first row with one of `headings`, or else the first of several cells."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_TABLE_BYTES >> 20} MB for a table.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook. Save it as CSV.")
    text = re.sub(r"\Asep=.\s*?\n", "\n", decode(data)).rstrip("\x1a")
    wanted = set(map(simplified, headings))
    readings = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        try:
            rows = [(reader.line_num, [_tidy(cell) for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
        rows = [(line, row) for line, row in rows if simplified("".join(row))]
        for at, (line, row) in enumerate(rows):
            if wanted.intersection(map(simplified, row)) if wanted else sum(map(bool, row)) > 1:
                readings.append(((line, -len(row)), delimiter, row, rows[at + 1 :]))
                break
    if not readings:
        names = f" with one of the columns {', '.join(headings)}" if headings else ""
        raise InputError(f"{path} has no header row{names}.")
    _, delimiter, header, rows = min(readings, key=lambda reading: reading[0])
    for line, row in rows:
        if any(row[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(row)} cells under {len(header)} headings. "
                f"Put quotes around a value that holds {delimiter!r}."
            )
    padded = [(line, (row + [""] * len(header))[: len(header)]) for line, row in rows]
    return Table(path, delimiter, header, [pair for pair in padded if pair[1] != header])


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().strip("\u200b\ufeff")
