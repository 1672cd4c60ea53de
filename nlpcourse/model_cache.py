"""Trained models on disk, keyed by the code, data and settings that made them. No pickle."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from autograder.disk.writing import write_atomically
from nlpcourse import settings
from nlpcourse.support.content_key import Unkeyable, content_key
from nlpcourse.support.notices import banner

__all__ = ["Saved", "cache_path", "cached", "load", "save"]

_INFO = "__info__"


@dataclass
class Saved:
    tensors: dict[str, torch.Tensor] = field(default_factory=dict)
    info: dict[str, Any] = field(default_factory=dict)  # anything that JSON can hold


def cache_path(name: str, *made_by: object) -> Path:
    """Everything counts by its content, and code by all that it reads. Raises Unkeyable."""
    key = content_key(settings.scale(), *made_by)
    return settings.models_folder() / f"{name}-{key[:20]}.safetensors"


def path_if_keyable(name: str, *made_by: object) -> Path | None:
    """None, with a banner, where a cached model could be the wrong one."""
    try:
        return cache_path(name, *made_by)
    except Unkeyable as error:
        banner(f"The cache is not used for {name}: {error}.")
        return None


def save(path: Path, saved: Saved) -> None:
    tensors = {name: value.detach().cpu().clone() for name, value in saved.tensors.items()}
    tensors[_INFO] = torch.frombuffer(bytearray(json.dumps(saved.info).encode()), dtype=torch.uint8)
    content = safetensors.torch.save(tensors)
    try:
        write_atomically(path, content)
        write_atomically(path.with_suffix(".sha256"), hashlib.sha256(content).hexdigest())
    except OSError as error:
        banner(f"The model could not be kept in {path.parent}: {error.strerror}.")


def load(path: Path) -> Saved | None:
    try:
        content, checksum = path.read_bytes(), path.with_suffix(".sha256").read_bytes()
    except OSError:
        return None
    if hashlib.sha256(content).hexdigest().encode() != checksum:
        banner(f"The cached model {path.name} is damaged, so it is trained again.")
        return None
    tensors = safetensors.torch.load(content)
    info = json.loads(tensors.pop(_INFO).numpy().tobytes())
    return Saved(tensors, info)


def cached(name: str, compute: Callable[[], Saved], *made_by: object) -> Saved:
    if (path := path_if_keyable(name, compute, *made_by)) is None:
        return compute()
    if (saved := load(path)) is None:
        save(path, saved := compute())
    return saved
