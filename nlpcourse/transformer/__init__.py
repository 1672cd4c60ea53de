"""The types that the Transformer chapter's notebooks share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

__all__ = ["Cache", "Config", "Masks", "Sublayer"]

Sublayer = Callable[[Tensor], Tensor]  # from (batch, time, size) to the same shape


@dataclass(frozen=True)
class Config:
    size: int  # of every token's vector
    heads: int
    hidden: int  # inside the feed-forward block
    layers: int  # in the encoder, and as many in the decoder
    dropout: float
    pre_norm: bool


class Masks(NamedTuple):
    padding_mask: Callable[[Tensor], Tensor]
    causal_mask: Callable[[Tensor], Tensor]


class Cache(NamedTuple):
    """What one decoder layer keeps between steps. Each is (batch, heads, time, head size)."""

    keys: Tensor  # of the target so far; these two grow
    values: Tensor
    memory_keys: Tensor  # of the source; these two never change
    memory_values: Tensor
