"""Endless, seeded streams of example numbers, for the training loop's batches."""

import itertools
import random
from collections.abc import Callable, Iterator, Sequence

__all__ = [
    "bucketed_batches",
    "buckets",
    "group_by_length",
    "same_length_batches",
    "shuffled_batches",
]


def shuffled_batches(count: int, size: int) -> Iterator[list[int]]:
    order, rng = list(range(count)), random.Random(0)
    while True:
        rng.shuffle(order)
        yield from (order[start : start + size] for start in range(0, count, size))


def group_by_length(lengths: Sequence[int], order: Sequence[int], tokens: int) -> list[list[int]]:
    """Examples of exactly one length share a batch of about `tokens`, so that none is padded."""
    batches = []
    for length, group in itertools.groupby(
        sorted(order, key=lengths.__getitem__), lengths.__getitem__
    ):
        members = list(group)
        count = min(max(round(len(members) * length / tokens), 1), len(members))
        batches += [members[start::count] for start in range(count)]
    return batches


def same_length_batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    return _reshuffled(group_by_length, lengths, tokens, seed=0)


def buckets(lengths: Sequence[int], order: Sequence[int], tokens: int) -> list[list[int]]:
    """Examples of about one length share a batch, of at most `tokens` with its padding."""
    batches: list[list[int]] = []
    for example in sorted(order, key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[example] > tokens:
            batches.append([])
        batches[-1].append(example)
    return batches


def bucketed_batches(lengths: Sequence[int], tokens: int, seed: int = 0) -> Iterator[list[int]]:
    return _reshuffled(buckets, lengths, tokens, seed)


def _reshuffled(
    group: Callable[[Sequence[int], Sequence[int], int], list[list[int]]],
    lengths: Sequence[int],
    tokens: int,
    seed: int,
) -> Iterator[list[int]]:
    order, rng = list(range(len(lengths))), random.Random(seed)
    while True:
        rng.shuffle(order)
        batches = group(lengths, order, tokens)
        rng.shuffle(batches)
        yield from batches
