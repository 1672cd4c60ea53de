"""The records in JSON Lines, or in the one JSON document that an evaluation tool writes."""

import json
from pathlib import Path
from typing import Any

from autograder.disk.tables import simplified
from autograder.errors import InputError
from nlpcourse.confusion.columns import LAST_RESORTS, USUAL, Record, value_at
from nlpcourse.confusion.replies import is_chat

Rows = list[tuple[str, Record]]  # each with its place in the file, such as "line 3"
# promptfoo, Inspect, HELM, and then names that many scripts use.
_LISTS = (
    *("results.results", "samples", "request_states", "results", "data", "rows", "records"),
    *("examples", "instances", "items", "logs", "predictions", "outputs", "responses"),
)


def json_records(path: Path, text: str) -> tuple[str, Rows]:
    """The kind of file, and its records."""
    try:
        kind, rows = _in_document(json.loads(text))
    except (ValueError, RecursionError) as error:
        lines = [(n, line.lstrip("\ufeff")) for n, line in enumerate(text.split("\n"), 1)]
        lines = [(number, line) for number, line in lines if line.strip()]
        if isinstance(error, json.JSONDecodeError) and lines[0][1].strip() in ("[", "{"):
            raise InputError(f"{path}, line {error.lineno}: this is not JSON ({error}).") from None
        kind, rows = "JSON Lines", [(f"line {n}", _parsed(path, n, line)) for n, line in lines]
    rows = [(place, {"messages": row} if _is_turns(row) else row) for place, row in rows]
    for place, row in rows:
        if not isinstance(row, dict):
            raise InputError(f"{path}, {place}: expected an object with a `completion`.")
    return _of_known_tools(kind, rows)


def _parsed(path: Path, number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}, line {number}: this is not JSON ({error}).") from None


def _is_turns(value: Any) -> bool:
    return isinstance(value, list) and is_chat(value)


def _in_document(document: Any) -> tuple[str, list[tuple[str, Any]]]:
    def numbered(records: Any) -> list[tuple[str, Any]]:
        return [(f"record {number}", each) for number, each in enumerate(records, 1)]

    if isinstance(document, list):
        return "a JSON array", numbered(document)
    plain = {simplified(key) for key, value in document.items() if isinstance(value, str)}
    if not plain.intersection(USUAL + LAST_RESORTS):
        shared = {key: document[key] for key in plain & document.keys() & {"model", "language"}}
        for name in _LISTS:
            if _are_records(found := value_at(document, name)):
                return f"the list {name!r} of a JSON object", numbered(shared | r for r in found)
        values = list(document.values())
        if _are_records(values) and all(map(str.isdecimal, document)):  # OpenCompass
            return "a JSON object of numbered records", numbered(values)
        if _are_records(values) and all(key.isdecimal() for each in values for key in each):
            records = ({name: cells.get(n) for name, cells in document.items()} for n in values[0])
            return "a JSON object of columns", numbered(records)  # pandas' to_json
    return "a JSON object", [("line 1", document)]


def _are_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(r, dict) for r in value)


def _of_known_tools(kind: str, rows: Rows) -> tuple[str, Rows]:
    """Some logs have lines that are not responses, or hold each response several times."""
    sampled = [(place, row.get("data")) for place, row in rows if row.get("type") == "sampling"]
    if sampled and all(isinstance(data, dict) for _, data in sampled):
        return "the sampling events of an OpenAI Evals log", [(p, d) for p, d in sampled if d]
    if rows and all("doc_id" in row and "resps" in row for _, row in rows):
        first = rows[0][1].get("filter")
        once = [(place, row) for place, row in rows if row.get("filter") == first]
        only = f", under the filter {first!r} only" if len(once) < len(rows) else ""
        return f"lm-evaluation-harness samples{only}", once
    return kind, rows
