"""What was handed out before, so that an instructor's edit is never taken for a student's."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

from autograder.notebook.cells import Cell, Notebook, defined_names, grade_id, is_run, role
from autograder.notebook.update import fingerprint


class Edition(TypedDict):
    cells: dict[str, str]  # each cell's fingerprint: its nbgrader id, or else its own
    names: list[str]  # of its graded cells, and of what its code defines
    files: list[str]  # digests of the files beside it


def file_digest(content: bytes) -> str:
    """Whichever line endings it was saved with."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def edition_of(master: Notebook, files: Mapping[str, bytes]) -> Edition:
    cells = master["cells"]
    defined = (name for cell in filter(is_run, cells) for name in defined_names(cell["source"]))
    return Edition(
        cells={fingerprint(cell): _identity(cell) for cell in cells},
        names=sorted({*map(grade_id, cells), *defined}),
        files=sorted(map(file_digest, files.values())),
    )


def _identity(cell: Cell) -> str:
    return str(grade_id(cell) or cell["id"])


def as_if_current(
    submitted: Notebook, master: Notebook, editions: Sequence[Edition]
) -> tuple[Notebook, set[str]]:
    """The notebook with the instructor's later edits in it, and the names that it never had."""
    if len(editions) < 2:
        return submitted, set()
    current, prints = edition_of(master, {}), list(map(fingerprint, submitted["cells"]))

    def likeness(edition: Edition) -> int:
        return -len(edition["cells"].keys() ^ set(prints))

    successors = {_identity(cell): cell for cell in master["cells"]}
    earlier = {mark: name for edition in editions for mark, name in edition["cells"].items()}
    cells: list[Cell] = []
    for cell, mark in zip(submitted["cells"], prints, strict=True):
        is_outdated = mark in earlier and mark not in current["cells"] and cell["source"].strip()
        cells += _in_place_of(cell, successors.get(earlier[mark])) if is_outdated else [cell]
    given = max(reversed(editions), key=likeness)
    return {**submitted, "cells": cells}, set(current["names"]) - set(given["names"])


def _in_place_of(old: Cell, new: Cell | None) -> Iterator[Cell]:
    """Supplied code stays before its successor, since an answer may use what it defined."""
    if role(old) == "experiment" or (role(old) == "code" and not (new and grade_id(new))):
        yield old
    if new and new["cell_type"] == old["cell_type"]:
        yield new
