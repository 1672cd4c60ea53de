"""The types that the parsing chapter's notebooks share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from nlpcourse.treebank import NONE, ROOT, Sentence

__all__ = ["NONE", "ROOT", "Arc", "Move", "Parser", "Sentence", "State"]


class Arc(NamedTuple):
    head: int
    label: str
    dependent: int


class State(NamedTuple):
    stack: list[int]  # its top is the last item
    buffer: list[int]  # its front is the first item
    arcs: list[Arc]  # in the order in which they were made


class Move(NamedTuple):
    kind: str  # "shift", "left_arc" or "right_arc"
    label: str = ""


@dataclass(frozen=True)
class Parser:
    name: str
    parse: Callable[[list[Sentence]], list[Sentence]]
    training_seconds: float
