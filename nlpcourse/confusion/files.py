"""Reads completions from CSV, TSV or JSON Lines, as people and spreadsheets save them."""

import csv
import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder.disk.decoding import decoded
from autograder.disk.tables import find_header, rows_under, simplified, table_bytes
from autograder.errors import InputError
from nlpcourse.confusion import Completion
from nlpcourse.confusion.languages import language_code

MAX_FILE_BYTES, MAX_CHARACTERS = 200_000_000, 100_000
_COLUMNS = {
    "completion": ("completion", "completions", "response", "output", "answer", "text"),
    "language": ("language", "lang", "targetlanguage"),
    "model": ("model",),
    "task": ("task",),
    "source": ("source",),
}
Row = tuple[int, dict[str, Any]]  # a line number, and values by their simplified heading


def read_completions(path: str | Path, language: str | None = None) -> list[Completion]:
    """`language` serves the rows that name none. A missing model is the file's name."""
    path, default = Path(path), language_code(language) if language else None
    text = _text_of(path)
    rows = _json_rows(path, text) if text.lstrip().startswith(("{", "[{", "[\n")) else None
    completions = []
    for line, row in _table_rows(path, text) if rows is None else rows:
        try:
            completions.append(_completion(row, default, path.stem))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not completions:
        raise InputError(f"{path} holds no completions.")
    return completions


def _text_of(path: Path) -> str:
    content = decoded(table_bytes(path, MAX_FILE_BYTES))
    if not content.is_unicode:
        # A wrong guess at a legacy encoding would be scored as the model's confusion.
        raise InputError(f"{path} is not UTF-8 or UTF-16 text. Save it as CSV UTF-8.")
    return _unix_lines(content.text).rstrip("\x1a")


def _unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


@functools.lru_cache(maxsize=64)
def _headings(given: tuple[str, ...]) -> dict[str, str]:
    """The name under which each column stands."""
    return {
        column: next((name for name in names if name in given), column)
        for column, names in _COLUMNS.items()
    }


def _completion(row: dict[str, Any], language: str | None, model: str) -> Completion:
    found = {column: row.get(name) for column, name in _headings(tuple(row)).items()}
    text = found["completion"]
    if text is None and not row.keys() & _COLUMNS["completion"]:
        raise InputError("there is no `completion`.")
    if isinstance(text, list | dict):
        raise InputError("the `completion` must be text.")
    text = "" if text is None else str(text)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the completion is over the limit of {MAX_CHARACTERS:,} characters.")
    if named := str(found["language"] or "").strip():
        language = language_code(named)
    if language is None:
        raise InputError("there is no `language`. Fill in that column, or give --language.")
    defaults = {"model": model, "task": "unnamed", "source": "unnamed"}
    labels = {name: str(found[name] or "").strip() or usual for name, usual in defaults.items()}
    if labels["source"] == "all":
        raise InputError("the source `all` is kept for the averages. Rename it.")
    return Completion(text, language, **labels)


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    def parsed(line: int, content: str) -> Any:
        try:
            return json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: this is not JSON ({error}).") from None

    def tidy(value: Any) -> Any:
        """Half of a surrogate pair, left by cutting an emoji in two, can't be encoded."""
        if not isinstance(value, str):
            return value
        return _unix_lines(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    if text.lstrip().startswith("["):
        records = list(enumerate(parsed(1, text), 1))
    else:
        lines = enumerate((line.lstrip("\ufeff") for line in text.split("\n")), 1)
        records = [(number, parsed(number, line)) for number, line in lines if line.strip()]
    for number, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {number}: expected an object with a `completion`.")
        yield number, {simplified(key): tidy(value) for key, value in record.items()}


def _table_rows(path: Path, text: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    known = set().union(*_COLUMNS.values())
    if (header := find_header(text, _COLUMNS["completion"], known)) is None:
        first = text.lstrip().partition("\n")[0][:80]
        raise InputError(f"{path} has no `completion` column. It begins: {first!r}")
    names = list(map(simplified, header.cells))
    if twice := sorted(name for name in known if names.count(name) > 1):
        raise InputError(f"{path} has two columns called {twice[0]!r}. Remove one.")
    for line, cells in rows_under(header, text, path, strict=True):
        yield line, dict(zip(names, cells, strict=True))
