"""Gives each code answer exactly one cell, and brings back supplied code that was deleted."""

import copy

from autograder.notebook.cells import (
    defined_names,
    grade_id,
    role,
)
from autograder.notebook.identify import is_blank
from autograder.notebook.repair.draft import Draft, Slot


def restore_code(draft: Draft, index: int) -> None:
    original = draft.originals[index]
    names = set(defined_names(original["source"]))
    code = [slot.cell["source"] for slot in draft.slots if slot.cell["cell_type"] == "code"]
    written_elsewhere = any(names.intersection(defined_names(source)) for source in code)
    if role(original) == "answer":
        # An empty cell, not the stub, which would replace an answer that stands elsewhere.
        draft.insert(index).cell["source"] = "" if written_elsewhere else original["source"]
        if not written_elsewhere:
            draft.notes["The answer cell is missing"].append(grade_id(original))
    elif names and not written_elsewhere:
        draft.insert(index)
        draft.notes["Supplied code was deleted, and restored"].append(min(names))
    elif not names and "import " in original["source"]:
        draft.slots.insert(0, Slot(copy.deepcopy(original), index))


def keep_one_answer(draft: Draft, index: int) -> None:
    """Every copy still runs where it stands; one of them carries the metadata."""
    copies, original = draft.copies(index), draft.originals[index]
    if len(copies) > 1:
        draft.notes["An answer stands in several cells, run in order"].append(grade_id(original))
    code = [slot for slot in copies if slot.cell["cell_type"] == "code"]
    if not code:
        draft.notes["An answer was not a code cell, and was run as one"].append(grade_id(original))
    answered = [slot for slot in code if not is_blank(slot.cell, original)]
    kept = (answered or code or copies)[-1]
    for slot in copies:
        if slot is not kept:
            slot.origin = None
