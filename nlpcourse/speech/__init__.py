"""What the speech lessons share: the sound's format, special text tokens, and a model's sizes."""

from typing import NamedTuple

from torch import Tensor

__all__ = ["CODEBOOKS", "EPAD", "FRAME", "PAD", "RATE", "Config", "Quantiser"]

RATE = 8000  # samples a second
FRAME = 640  # samples in 80 ms
CODEBOOKS = 8
PAD, EPAD = 0, 1  # in the text stream: no new word, and "a word comes next"


class Quantiser(NamedTuple):
    """A residual quantiser that works in a space of its own."""

    into: Tensor  # (size, inner)
    books: Tensor  # (levels, codes, inner)
    out: Tensor  # (inner, size)


class Config(NamedTuple):
    vocabularies: tuple[int, ...]  # the number of different tokens in each stream
    spoken: int  # the model predicts this many streams, the first ones, and only reads the rest
    size: int = 192
    layers: int = 4
    depth_size: int = 64
    depth_layers: int = 1
    shared_depth: bool = False
    leading: tuple[int, ...] = ()  # the streams whose embeddings start large
