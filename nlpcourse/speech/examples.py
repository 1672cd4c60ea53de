"""Made-up inputs and parts for the checks. The parts are arbitrary functions, not answers."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from nlpcourse.speech import Quantiser
from nlpcourse.transformer.causal_stack import Past, SharedLinear, Stack, embedding_tables

__all__ = [
    "Chooser",
    "ToyDepth",
    "ToyLinear",
    "ToyMoshi",
    "quantiser",
    "reaches",
    "run_in_steps",
    "tables",
    "who_sees",
]


def quantiser(case: Any, size: int, inner: int, levels: int, codes: int) -> Quantiser:
    """The third decimal keeps two entries from lying equally near."""
    books = case.randn(levels, codes, inner) + case.randn(levels, codes, inner) / 97
    return Quantiser(case.randn(size, inner) / 2, books, case.randn(inner, size))


def tables(case: Any, vocabularies: tuple[int, ...], size: int) -> nn.ModuleList:
    return case.inject(embedding_tables(vocabularies, size))


def who_sees(function: Callable[[Tensor], Tensor], tokens: Tensor) -> list[list[int]]:
    """For each place of the output, along axis 1, the places of the input that can change it."""
    before, moved = function(tokens), []
    for place in range(tokens.shape[1]):
        changed = tokens.clone()
        changed[:, place] = (changed[:, place] == 0).to(tokens.dtype)
        moved.append((function(changed) - before).abs().movedim(1, 0).flatten(1).amax(1) > 1e-6)
    return [row.nonzero()[:, 0].tolist() for row in torch.stack(moved, dim=1)]


def reaches(result: Tensor, module: nn.Module) -> list[bool]:
    """Which of the module's parameters get a gradient from `result`."""
    parameters = list(module.parameters())
    if not result.requires_grad:
        return [False] * len(parameters)
    found = torch.autograd.grad(result.sum(), parameters, allow_unused=True)
    return [gradient is not None for gradient in found]


class ToyLinear(SharedLinear):
    """Called as a PerCodebookLinear is, and gives something different at each place."""

    def forward(self, x: Tensor, first: int = 0) -> Tensor:
        places = torch.arange(x.shape[1])[:, None] + first
        return super().forward(x) * (1 + places / 3) + places.sin()


class ToyDepth(nn.Module):
    def __init__(self, size: int, codes: int, places: int = 3) -> None:
        super().__init__()
        self.places, self.read = places, ToyLinear(size, 4)
        self.stack, self.heads = Stack(4, 1, ToyLinear, rotary=False), ToyLinear(4, codes)

    def inputs(self, z: Tensor, previous: Tensor, first: int = 0) -> Tensor:
        return self.read((z[:, None] * (previous[:, :, None] + 1)).sin(), first)


class ToyMoshi(nn.Module):
    def __init__(self, spoken: int, words: int = 5, codes: int = 6) -> None:
        super().__init__()
        self.spoken, self.start = spoken, nn.Parameter(torch.zeros(8))
        self.temporal, self.first_head = Stack(8, 2), nn.Linear(8, words)
        self.later_head = nn.Linear(8, codes)

    def embed(self, grid: Tensor) -> Tensor:
        mixture = (grid * torch.arange(1, grid.shape[2] + 1).sqrt()).sum(dim=2, keepdim=True)
        return (mixture * torch.linspace(0.2, 1, 8)).cos()

    def context(self, grid: Tensor) -> Tensor:
        return torch.ones(grid.shape[1], grid.shape[1]).tril(-1) @ self.embed(grid) + self.start

    def depth(self, z: Tensor, frames: Tensor) -> Tensor:
        if z.dim() != 2 or frames.dim() != 2:
            raise TypeError("depth takes z as (n, size) and frames as (n, spoken)")
        running = (frames.cumsum(dim=1) - frames)[:, 1:, None]
        return self.later_head((z[:, None] + running).sin())


def run_in_steps(step: Callable[..., tuple[Tensor, Past]], model: Any, grid: Tensor) -> Tensor:
    """What `step` gives for each frame of `grid`, shown one at a time."""
    past: Past = ()
    outputs = []
    for previous in [None, *grid.unbind(1)[:-1]]:
        z, past = step(model, previous, past, len(grid))
        outputs.append(z)
    return torch.stack(outputs, dim=1)


class Chooser:
    """Picks the second-best token, so that `argmax` is no substitute, and keeps what it saw."""

    def __init__(self) -> None:
        self.scores: list[Tensor] = []

    def __call__(self, scores: Tensor) -> Tensor:
        self.scores.append(scores)
        return scores.topk(2).indices[:, 1]
