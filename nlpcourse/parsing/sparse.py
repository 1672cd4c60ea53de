"""Turns millions of feature strings into row numbers without holding them all."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import torch
from torch import Tensor

__all__ = ["number_features"]


def number_features(
    examples: Iterable[list[str]], min_count: int
) -> tuple[list[str], tuple[Tensor, ...]]:
    """The features seen `min_count` times or more, and each example's as places in that list."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    flat, ends = array("q"), []
    for features in examples:
        flat.extend(map(numbers.__getitem__, features))
        ends.append(len(flat))
    found = torch.frombuffer(flat, dtype=torch.long)
    is_common = found.bincount() >= min_count
    names = [name for name, keep in zip(numbers, is_common.tolist(), strict=True) if keep]
    kept = is_common[found]
    kept_ends = kept.cumsum(0)[torch.tensor(ends) - 1]
    return names, (is_common.cumsum(0) - 1)[found[kept]].tensor_split(kept_ends[:-1])
