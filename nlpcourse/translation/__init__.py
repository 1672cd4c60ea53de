"""The types and token ids that the translation chapters share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor

__all__ = ["END", "PAD", "START", "UNKNOWN", "Hypothesis", "Links", "Search", "State", "Step"]

PAD, START, END, UNKNOWN = 0, 1, 2, 3

State = tuple[Tensor, ...]  # all that a decoder carries from step to step; each is batch first
Step = Callable[[Tensor, State], tuple[Tensor, State]]
Links = set[tuple[int, int]]  # a word alignment: (source word, target word), counted from 0

# (model, source ids, the most tokens that each translation may have) -> each translation's ids
Search = Callable[[Any, Tensor, Tensor], list[list[int]]]


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...]  # without START; it ends in END if it is finished
    score: float  # the sum of its tokens' log-probabilities
