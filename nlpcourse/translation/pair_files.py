"""One file that holds both sides, as a table: TSV, `|||`, CSV, JSON or TMX."""

import csv
import itertools
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from autograder.disk.tables import find_header, rows_under
from autograder.errors import InputError
from nlpcourse.support.text_files import read_lines
from nlpcourse.translation.headings import KNOWN, are_headings
from nlpcourse.translation.tmx import tmx_records

_MAX_COLUMNS = 500


class Table(NamedTuple):
    kind: str
    names: list[str]  # empty if the columns have only numbers
    rows: list[list[str]]
    ragged: list[int]  # the lines that were left out, for having other columns than the rest


def read_table(path: Path, named: list[str]) -> Table:
    """`named` are the headings that the user gave."""
    lines = read_lines(path)
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if not filled:
        raise InputError(f"{path} is empty.")
    first = filled[0][1].lstrip()
    if re.match(r"<(\?xml|tmx|!DOCTYPE tmx)", first):
        return _of_records("TMX", tmx_records(path, "\n".join(lines).lstrip()))
    if re.match(r'\{\s*("|$)|\[\s*([\[{"]|$)', first):
        return _of_records(*_json_records(path, filled))
    sample = [line for _, line in filled[:1000]]
    # Corpora are written without quoting, so a CSV reader would join lines at a stray quote.
    for kind, mark in [("TSV", "\t"), ("sides between |||", "|||")]:
        if 2 * sum(mark in line for line in sample) > len(sample):
            rows = [(number, line.split(mark)) for number, line in filled]
            return _of_rows(kind, _unquoted(rows) if mark == "\t" else rows, named)
    text = "\n".join(lines)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    header = find_header(text, (*KNOWN, *named))
    if not (header and are_headings(header.cells, named)):
        # Without headings, any text with commas in it would pass for a table.
        is_table = named or path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
        header = find_header(text, ()) if is_table else None
    if header is None:
        raise InputError(
            f"{path} does not hold sentence pairs: it has no tabs, ||| or CSV headings. "
            "If its translation is in another file, give both: --train SRC TGT."
        )
    body = rows_under(header, text, path, strict=True, skipinitialspace=True)
    return _of_rows("CSV", [(header.line, header.cells), *body], named)


Rows = list[tuple[int, list[str]]]


def _unquoted(rows: Rows) -> Rows:
    """Undoes a spreadsheet's quoting. A corpus's own quotation marks are never doubled."""
    cells = [cell for _, row in rows for cell in row if '"' in cell]
    is_valid = all(re.fullmatch(r'"(?:[^"]|"")*+"', cell) for cell in cells)
    is_needed = any('""' in cell[1:-1] for cell in cells)
    if not (is_valid and (is_needed or all(row[-1][:1] == '"' for _, row in rows))):
        return rows
    return [(n, [c[1:-1].replace('""', '"') if '"' in c else c for c in row]) for n, row in rows]


def _of_rows(kind: str, rows: Rows, named: list[str]) -> Table:
    rows = [(number, [" ".join(cell.split()) for cell in row]) for number, row in rows]
    width = Counter(len(row) for _, row in rows).most_common(1)[0][0]
    # Titles above the table fill one cell at most.
    top = next((n for n, (_, row) in enumerate(rows[:10]) if sum(map(bool, row)) > 1), 0)
    first, below = rows[top][1], rows[top + 1][1] if rows[top + 1 :] else []
    # Columns of language codes repeat their first row, which headings do not.
    is_repeated = any(a and a == b for a, b in zip(first, below, strict=False))
    names = first if are_headings(first, named) and not is_repeated else []
    if names:
        width, rows = len(names), [(n, row) for n, row in rows[top + 1 :] if row != names]
    kept, ragged = [], []
    for number, row in rows:
        if len(row) < 2 or any(row[width:]):
            ragged.append(number)
        elif any(row):
            kept.append((row + [""] * width)[:width])
    return Table(kind, names, kept, ragged)


def _json_records(path: Path, lines: list[tuple[int, str]]) -> tuple[str, list[dict[str, str]]]:
    def parsed(number: int, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: this is not JSON ({error}).") from None

    try:
        kind, records = "JSON", json.loads("\n".join(line for _, line in lines))
    except (ValueError, RecursionError):
        kind, records = "JSON Lines", [parsed(*each) for each in lines]
    if isinstance(records, dict):
        lists = [value for value in records.values() if isinstance(value, list)]
        records = lists[0] if len(lists) == 1 else [records]
    if not all(isinstance(record, dict | list) for record in records):
        raise InputError(f"{path} must hold an object or a list for each sentence pair.")
    return kind, list(map(_fields, records))


def _fields(record: Any) -> dict[str, str]:
    if isinstance(record, list):
        record = {str(number): value for number, value in enumerate(record, 1)}
    if isinstance(record.get("translation"), dict):  # Hugging Face's layout
        record = record["translation"]
    fields: dict[str, str] = {}
    for key, value in record.items():
        inner = value.items() if isinstance(value, dict) else [("", value)]
        fields |= {f"{key}.{k}".rstrip("."): v for k, v in inner if isinstance(v, str)}
    # JSON can hold half of a surrogate pair, which could not be encoded.
    return {key: value.encode(errors="replace").decode() for key, value in fields.items()}


def _of_records(kind: str, records: list[dict[str, str]]) -> Table:
    names = list(dict.fromkeys(itertools.chain.from_iterable(records)))
    if len(names) > _MAX_COLUMNS:
        raise InputError(f"The pairs have over the limit of {_MAX_COLUMNS} different fields.")
    rows = [[" ".join(record.get(name, "").split()) for name in names] for record in records]
    return Table(kind, names, rows, [])
