"""Makes a submitted notebook fit to grade: the student's code in the student's order, with the
course's own tests and metadata, and each graded cell exactly once."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.notebook.cells import Notebook, exercises, is_run, role
from autograder.notebook.earlier_editions import Edition, as_if_current
from autograder.notebook.ipynb import new_notebook
from autograder.notebook.repair.answers import keep_one_answer, restore_code
from autograder.notebook.repair.draft import Draft
from autograder.notebook.repair.locked import replace_tests
from autograder.notebook.repair.metadata import clean, note_metadata
from autograder.notebook.repair.written import gather_written


@dataclass
class Repaired:
    notebook: Notebook
    notes: list[str] = field(default_factory=list)


def repair(submitted: Notebook, template: Notebook, editions: Sequence[Edition] = ()) -> Repaired:
    """`editions` are all those that were handed out, oldest first."""
    submitted, newer = as_if_current(submitted, template, editions)
    draft = Draft(submitted, template)
    note_metadata(draft)
    for index, original in enumerate(draft.originals):
        if role(original) == "written":
            gather_written(draft, index)
        elif is_run(original) and not draft.copies(index):
            restore_code(draft, index)
    for index, original in enumerate(draft.originals):
        if role(original) == "answer":
            keep_one_answer(draft, index)
    replace_tests(draft)
    cells = [clean(draft, slot, position) for position, slot in enumerate(draft.slots)]
    own = {what: [n for n in names if n not in newer] for what, names in draft.notes.items()}
    own["Added to the assignment after this copy was handed out"] = (
        [name for name in exercises(template) if name in newer] if newer else []
    )
    notes = [f"{what}: {_listed(names)}" for what, names in own.items() if names]
    return Repaired(new_notebook(cells, copy.deepcopy(template["metadata"])), notes)


def _listed(names: list[str], most: int = 6) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
