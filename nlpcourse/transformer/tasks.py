"""Batches for two tasks that are not translation: going on with a text, and judging its order."""

import random
from collections.abc import Iterator

import torch
from torch import Tensor

from nlpcourse.batching import bucketed_batches
from nlpcourse.settings import by_scale
from nlpcourse.translation import END, START
from nlpcourse.translation.tokeniser import Tokeniser
from nlpcourse.translation.translator import padded

__all__ = ["order_batches", "text_batches", "with_jumbled_twins"]


def _buckets(tokeniser: Tokeniser, lines: list[str]) -> Iterator[list[list[int]]]:
    sentences = [tokeniser.encode(line) for line in lines]
    tokens = by_scale(quick=60, standard=1000, full=1000)
    for chosen in bucketed_batches([len(ids) for ids in sentences], tokens):
        yield [sentences[i] for i in chosen]


def text_batches(tokeniser: Tokeniser, lines: list[str]) -> Iterator[tuple[Tensor]]:
    """Sentences from START to END."""
    for sentences in _buckets(tokeniser, lines):
        yield (padded([[START, *ids] for ids in sentences]),)


def with_jumbled_twins(sentences: list[list[int]], rng: random.Random) -> tuple[Tensor, Tensor]:
    """Each sentence as it is, labelled 1, and with its tokens shuffled, labelled 0."""
    twins = [[*rng.sample(ids[:-1], len(ids) - 1), END] for ids in sentences]
    return padded(sentences + twins), torch.tensor([1] * len(sentences) + [0] * len(twins))


def order_batches(tokeniser: Tokeniser, lines: list[str]) -> Iterator[tuple[Tensor, Tensor]]:
    rng = random.Random(0)
    for sentences in _buckets(tokeniser, lines):
        yield with_jumbled_twins(sentences[::2], rng)
