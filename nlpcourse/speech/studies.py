"""Trains small models on token grids, and scores them, so that designs can be compared."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from nlpcourse.batching import bucketed_batches
from nlpcourse.speech.codecs import Codec, encode_all, encode_every_way, silence
from nlpcourse.speech.recordings import Recordings

__all__ = ["Arrange", "TokenisedSpeech", "stream_losses"]

Arrange = Callable[[Tensor], Tensor]  # changes a batch of grids, keeping its shape
_TAIL = 2  # frames of silence after a recording: one to end it, and one for a delay to spill into


def stream_losses(model: Any, grid: Tensor) -> Tensor:
    """(batch, time, streams) in nats, from a model that returns first and later scores."""
    with torch.no_grad():
        first, rest = model(grid)
    scores = torch.cat([first[:, :, None], rest], dim=2)
    return nn.functional.cross_entropy(scores.movedim(3, 1), grid, reduction="none")


@dataclass(frozen=True)
class TokenisedSpeech:
    """Recordings as (frames, 8) grids, with no text and no second speaker."""

    codec: Codec
    train: Recordings
    dev: Recordings

    def batches(self, arrange: Arrange | None = None, seed: int = 0) -> Iterator[tuple[Tensor]]:
        versions, rng = encode_every_way(self.codec, self.train), random.Random(seed)
        pause = silence(self.codec)
        for rows in bucketed_batches([len(ways[0]) + _TAIL for ways in versions], 256, seed):
            grid = _padded([rng.choice(versions[row]) for row in rows], pause)
            yield (arrange(grid) if arrange else grid,)

    def dev_losses(self, model: Any, arrange: Arrange | None = None) -> Tensor:
        """For each stream, all that the dev recordings cost, over their number of frames."""
        grids, pause = encode_all(self.codec, self.dev.waves), silence(self.codec)
        total = torch.zeros(len(pause))
        for length in set(map(len, grids)):
            grid = _padded([tokens for tokens in grids if len(tokens) == length], pause)
            total += stream_losses(model, arrange(grid) if arrange else grid).sum(dim=(0, 1))
        return total / sum(map(len, grids))


def _padded(grids: Sequence[Tensor], pause: Tensor) -> Tensor:
    batch = pause.repeat(len(grids), max(map(len, grids)) + _TAIL, 1)
    for row, tokens in zip(batch, grids, strict=True):
        row[: len(tokens)] = tokens
    return batch
