"""Finds a written answer, wherever near its cell the student put it."""

import copy

from autograder.notebook.cells import (
    grade_id,
    grading,
    role,
)
from autograder.notebook.identify import is_blank
from autograder.notebook.repair.draft import Draft, Slot


def gather_written(draft: Draft, index: int) -> None:
    """Bring all that may be the answer into one cell, so that the marker sees it."""
    original, copies = draft.originals[index], draft.copies(index)
    name = grade_id(original)
    home = copies[0] if copies else draft.insert(index)
    if grading(original).get("task"):
        home.cell = copy.deepcopy(original)
    parts = [slot for slot in copies if not is_blank(slot.cell, original)]
    if not parts and original["cell_type"] == "markdown":
        parts = _strays_near(draft, home, index)
        if parts:
            draft.notes["A written answer was found outside its cell"].append(name)
    if not parts and not copies:
        draft.notes["A written answer's cell is missing, and no answer was found"].append(name)
    if len(parts) > 1 and len(copies) > 1:
        draft.notes["A written answer stands in several cells, now joined"].append(name)
    source = "\n\n".join(dict.fromkeys(slot.cell["source"] for slot in parts))
    pictures = {k: v for slot in parts for k, v in slot.cell.get("attachments", {}).items()}
    home.cell = {**home.cell, "source": source or original["source"], "attachments": pictures}
    draft.slots = [slot for slot in draft.slots if slot is home or slot.origin != index]


def _strays_near(draft: Draft, home: Slot, index: int) -> list[Slot]:
    """The student's own cells on either side of `home`, and a question cell written into."""
    position = draft.position(home)
    before: list[Slot] = []
    for slot in reversed(draft.slots[:position]):
        is_question = slot.origin == index - 1 and role(draft.originals[index - 1]) == "text"
        if slot.origin is None or (
            is_question and not is_blank(slot.cell, draft.originals[index - 1])
        ):
            before.insert(0, slot)
        if slot.origin is not None:
            break
    after: list[Slot] = []
    for slot in draft.slots[position + 1 :]:
        if slot.origin is not None:
            break
        after.append(slot)
    return [slot for slot in before + after if slot.cell["source"].strip()]
