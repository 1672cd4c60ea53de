"""Makes a submitted notebook fit to grade: the student's code in the student's order, with the
course's own tests and metadata, and each graded cell exactly once."""

import copy
import re
from collections import defaultdict
from dataclasses import dataclass, field

from autograder.cells import (
    EXPERIMENT_TAG,
    Cell,
    Notebook,
    defined_names,
    exercises,
    grade_id,
    grading,
    is_hidden,
    is_run,
    role,
)
from autograder.files import new_cell, new_notebook
from autograder.identify import as_handed_out, identify

_TEXT_STUB = "YOUR ANSWER HERE"
_HTML_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass
class Repaired:
    notebook: Notebook
    notes: list[str] = field(default_factory=list)


@dataclass
class _Slot:
    cell: Cell
    origin: int | None  # its index in the template


def repair(submitted: Notebook, template: Notebook) -> Repaired:
    return _Repair(submitted, template).run()


def is_blank(answer: Cell, stub: Cell) -> bool:
    """Nothing was written: the cell holds no line that the handed-out one lacks."""
    given = {line.strip() for line in stub["source"].replace(_TEXT_STUB, "").splitlines()}
    lines = answer["source"].replace(_TEXT_STUB, "").splitlines()
    return not answer.get("attachments") and all(line.strip() in given | {""} for line in lines)


class _Repair:
    def __init__(self, submitted: Notebook, template: Notebook) -> None:
        self.template = template
        self.originals: list[Cell] = template["cells"]
        origins = identify(submitted, template)
        self.slots = [_Slot(*pair) for pair in zip(submitted["cells"], origins, strict=True)]
        self.notes: dict[str, list[str]] = defaultdict(list)

    def run(self) -> Repaired:
        self._note_metadata()
        for index, original in enumerate(self.originals):
            if role(original) == "written":
                self._gather_written(index)
            elif is_run(original) and not self._copies(index):
                self._restore_code(index)
        for index, original in enumerate(self.originals):
            if role(original) == "answer":
                self._keep_one_answer(index)
        self._replace_tests()
        cells = [self._clean(slot, position) for position, slot in enumerate(self.slots)]
        notes = [f"{what}: {_listed(names)}" for what, names in self.notes.items()]
        return Repaired(new_notebook(cells, copy.deepcopy(self.template["metadata"])), notes)

    def _copies(self, index: int) -> list[_Slot]:
        return [slot for slot in self.slots if slot.origin == index]

    def _position(self, slot: _Slot) -> int:
        return next(position for position, other in enumerate(self.slots) if other is slot)

    def _note_metadata(self) -> None:
        for slot in self.slots:
            if slot.origin is None or not (
                name := grade_id(original := self.originals[slot.origin])
            ):
                continue
            tags = set(map(str, slot.cell["metadata"].get("tags", [])))
            if grade_id(slot.cell) != name:
                self.notes["Cell metadata was lost, and recovered from the content"].append(name)
            elif role(original) == "test" and not grading(slot.cell).get("grade"):
                self.notes["Grading was switched off in a test's metadata; ignored"].append(name)
            if tags & {EXPERIMENT_TAG, "skip-execution"}:
                self.notes["Graded cells were tagged to be skipped; ignored"].append(name)

    def _insert(self, index: int) -> _Slot:
        """Put a copy of the template's cell back after the nearest cell that came before it."""
        earlier = [(s.origin, i) for i, s in enumerate(self.slots) if s.origin is not None]
        position = max((pair for pair in earlier if pair[0] < index), default=(0, -1))[1] + 1
        slot = _Slot(copy.deepcopy(self.originals[index]), index)
        self.slots.insert(position, slot)
        return slot

    def _restore_code(self, index: int) -> None:
        original = self.originals[index]
        names = set(defined_names(original["source"]))
        code = [slot.cell["source"] for slot in self.slots if slot.cell["cell_type"] == "code"]
        written_elsewhere = any(names.intersection(defined_names(source)) for source in code)
        if role(original) == "answer":
            # An empty cell, not the stub, which would replace an answer that stands elsewhere.
            self._insert(index).cell["source"] = "" if written_elsewhere else original["source"]
            if not written_elsewhere:
                self.notes["The answer cell is missing"].append(grade_id(original))
        elif names and not written_elsewhere:
            self._insert(index)
            self.notes["Supplied code was deleted, and restored"].append(min(names))
        elif not names and "import " in original["source"]:
            self.slots.insert(0, _Slot(copy.deepcopy(original), index))

    def _keep_one_answer(self, index: int) -> None:
        """Every copy still runs where it stands; one of them carries the metadata."""
        copies, original = self._copies(index), self.originals[index]
        if len(copies) > 1:
            self.notes["An answer stands in several cells, run in order"].append(grade_id(original))
        code = [slot for slot in copies if slot.cell["cell_type"] == "code"]
        if not code:
            self.notes["An answer was not a code cell, and was run as one"].append(
                grade_id(original)
            )
        answered = [slot for slot in code if not is_blank(slot.cell, original)]
        kept = (answered or code or copies)[-1]
        for slot in copies:
            if slot is not kept:
                slot.origin = None

    def _gather_written(self, index: int) -> None:
        """Bring all that may be the answer into one cell, so that the marker sees it."""
        original, copies = self.originals[index], self._copies(index)
        name = grade_id(original)
        home = copies[0] if copies else self._insert(index)
        if grading(original).get("task"):
            home.cell = copy.deepcopy(original)
        parts = [slot for slot in copies if not is_blank(slot.cell, original)]
        if not parts and original["cell_type"] == "markdown":
            parts = self._strays_near(home, index)
            if parts:
                self.notes["A written answer was found outside its cell"].append(name)
        if not parts and not copies:
            self.notes["A written answer's cell is missing, and no answer was found"].append(name)
        if len(parts) > 1 and len(copies) > 1:
            self.notes["A written answer stands in several cells, now joined"].append(name)
        source = "\n\n".join(dict.fromkeys(slot.cell["source"] for slot in parts))
        pictures = {k: v for slot in parts for k, v in slot.cell.get("attachments", {}).items()}
        home.cell = {**home.cell, "source": source or original["source"], "attachments": pictures}
        self.slots = [slot for slot in self.slots if slot is home or slot.origin != index]

    def _strays_near(self, home: _Slot, index: int) -> list[_Slot]:
        """The student's own cells on either side of `home`, and a question cell written into."""
        position = self._position(home)
        before: list[_Slot] = []
        for slot in reversed(self.slots[:position]):
            is_question = slot.origin == index - 1 and role(self.originals[index - 1]) == "text"
            if slot.origin is None or (
                is_question and not is_blank(slot.cell, self.originals[index - 1])
            ):
                before.insert(0, slot)
            if slot.origin is not None:
                break
        after: list[_Slot] = []
        for slot in self.slots[position + 1 :]:
            if slot.origin is not None:
                break
            after.append(slot)
        return [slot for slot in before + after if slot.cell["source"].strip()]

    def _replace_tests(self) -> None:
        index_of = {id(cell): index for index, cell in enumerate(self.originals)}
        for exercise in exercises(self.template).values():
            after = None
            for test in exercise.tests:
                index = index_of[id(test)]
                copies = self._copies(index)
                if not copies:
                    self.notes["A test cell was deleted, and restored"].append(grade_id(test))
                # Hidden cases judge the very code that the visible ones did.
                if after is None or (copies and not is_hidden(test)):
                    after = copies[-1] if copies else self._end_of(exercise.answer)
                after = self._swap_in(index, after)
        for index, original in enumerate(self.originals):
            if role(original) == "setup":
                self._swap_in(index, None)

    def _end_of(self, answer: Cell) -> _Slot:
        """The last cell of the student's work on an answer, which may go on in new cells."""
        names = set(defined_names(answer["source"]))
        position = max(
            i
            for i, slot in enumerate(self.slots)
            if (slot.origin is not None and self.originals[slot.origin] is answer)
            or (
                slot.cell["cell_type"] == "code" and names & set(defined_names(slot.cell["source"]))
            )
        )
        while position + 1 < len(self.slots) and self.slots[position + 1].origin is None:
            position += 1
        return self.slots[position]

    def _swap_in(self, index: int, after: _Slot | None) -> _Slot:
        """Place the course's own cell. An edited copy stays as code: it may hold the answer."""
        original, copies = self.originals[index], self._copies(index)
        fresh = _Slot(copy.deepcopy(original), index)
        self.slots.insert(self._position(after) + 1 if after else 0, fresh)
        for slot in copies:
            if _essence(slot.cell) <= _essence(original):
                del self.slots[self._position(slot)]
            else:
                slot.origin = None
                self.notes["A locked cell was edited; the course's own was used"].append(
                    grade_id(original)
                )
        return fresh

    def _clean(self, slot: _Slot, position: int) -> Cell:
        """Metadata comes from the template, never from the student."""
        original = None if slot.origin is None else self.originals[slot.origin]
        kind, cell_id = slot.cell["cell_type"], f"cell-{position}"
        tags = slot.cell["metadata"].get("tags", [])
        if original is not None and grade_id(original):
            kind, metadata = original["cell_type"], copy.deepcopy(original["metadata"])
        elif EXPERIMENT_TAG in tags or (original is not None and role(original) == "experiment"):
            metadata = {"tags": [EXPERIMENT_TAG]}
        else:
            metadata = {}
        source = slot.cell["source"]
        if kind != "code" and not (original and source == original["source"]):
            source = _HTML_TAG.sub("< ", source)  # the formgrader would run it as the instructor
        cell = new_cell(kind, source, cell_id, metadata)
        if kind == "markdown" and (pictures := _pictures(slot.cell)):
            cell["attachments"] = pictures
        return cell


def _pictures(cell: Cell) -> dict[str, dict[str, str]]:
    """Pasted images, and nothing else that an attachment could hold."""
    pictures = {}
    for name, bundle in cell.get("attachments", {}).items():
        for kind, data in bundle.items() if isinstance(bundle, dict) else ():
            text = "".join(map(str, data)) if isinstance(data, list) else str(data)
            if kind in _PICTURE_TYPES and _BASE64.fullmatch(text):
                pictures[name] = {kind: text}
    return pictures


def _essence(cell: Cell) -> set[str]:
    """Its lines, less recorded values, which differ from release to release."""
    lines = as_handed_out(cell).splitlines()
    return {line for line in lines if not line.startswith(("load_checks(", "#"))}


def _listed(names: list[str], most: int = 6) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
