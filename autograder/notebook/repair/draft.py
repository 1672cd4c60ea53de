"""A submitted notebook while it is being repaired: its cells, and where each came from."""

import copy
from collections import defaultdict
from dataclasses import dataclass

from autograder.notebook.cells import (
    Cell,
    Notebook,
)
from autograder.notebook.identify import identify


@dataclass
class Slot:
    cell: Cell
    origin: int | None  # its index in the template


class Draft:
    def __init__(self, submitted: Notebook, template: Notebook) -> None:
        self.template = template
        self.originals: list[Cell] = template["cells"]
        origins = identify(submitted, template)
        self.slots = [Slot(*pair) for pair in zip(submitted["cells"], origins, strict=True)]
        self.notes: dict[str, list[str]] = defaultdict(list)

    def copies(self, index: int) -> list[Slot]:
        return [slot for slot in self.slots if slot.origin == index]

    def position(self, slot: Slot) -> int:
        return next(position for position, other in enumerate(self.slots) if other is slot)

    def insert(self, index: int) -> Slot:
        """Put a copy of the template's cell back after the nearest cell that came before it."""
        earlier = [(s.origin, i) for i, s in enumerate(self.slots) if s.origin is not None]
        position = max((pair for pair in earlier if pair[0] < index), default=(0, -1))[1] + 1
        slot = Slot(copy.deepcopy(self.originals[index]), index)
        self.slots.insert(position, slot)
        return slot
