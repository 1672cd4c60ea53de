"""Finds, on a CPU, the line of an answer that would fail on a GPU.

A tensor that the learner makes without naming a device is a *stray*: it would be on the CPU while
the inputs are not. So is whatever is computed from strays alone.
"""

import linecache
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_MAKERS = {
    "arange",
    "empty",
    "eye",
    "full",
    "linspace",
    "logspace",
    "ones",
    "rand",
    "randint",
    "randn",
    "randperm",
    "tensor",
    "as_tensor",
    "tril_indices",
    "triu_indices",
    "zeros",
}
# These take tensors from two devices, and answer on that of the first.
_TOLERANT = {"__setitem__", "copy_", "expand_as", "reshape_as", "view_as", "_pack_padded_sequence"}


def tensors_in(value: object) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


class DeviceWatch(TorchFunctionMode):
    def __init__(self, test: FrameType) -> None:
        super().__init__()
        self.fault: str | None = None  # where the first stray that did harm was made
        self._test = test
        self._strays: dict[int, tuple[torch.Tensor, str]] = {}  # held, so that ids stay their own

    def returned(self, inputs: object, result: object) -> None:
        if any(True for _ in tensors_in(inputs)):
            self.fault = self.fault or next(
                filter(None, map(self._origin, tensors_in(result))), None
            )
        self._strays.clear()

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs := kwargs or {}))
        name = getattr(func, "__name__", "")
        if (name in _MAKERS or self._strays) and (frames := self._learners_frames()):
            origin = self._follow(
                name, args, kwargs, frames[0] if frames[0] is sys._getframe(1) else None
            )
            if origin is None and name in ("to", "type_as") and self._origin(result):
                return result.view_as(result)  # on a CPU, moving gives back the stray itself
            # What a module makes for itself moves with it.
            if origin and not any(frame.f_code.co_name == "__init__" for frame in frames):
                self._strays.update({id(each): (each, origin) for each in tensors_in(result)})
        return result

    def _follow(self, name: str, args: Any, kwargs: Any, caller: FrameType | None) -> str | None:
        """The origin of the result, if that is a stray."""
        given = list(tensors_in([args, kwargs]))
        if any(
            isinstance(each, torch.device | str)
            for each in [kwargs.get("device"), *args * (name == "to")]
        ):
            return None
        if name in _MAKERS and not (name.endswith("tensor") and args and torch.is_tensor(args[0])):
            if caller is None:
                return None
            line = linecache.getline(caller.f_code.co_filename, caller.f_lineno).strip()
            return f"in {caller.f_code.co_name}, at `{line}`"
        origins = list(map(self._origin, given))
        if not any(origins) or all(origins) or name in _TOLERANT:
            return origins[0] if origins else None
        if name in ("to", "type_as"):
            return origins[-1]
        if name != "__getitem__" or origins[0]:  # an index may be on the CPU, and so may a scalar
            harmful = (origin for origin, each in zip(origins, given, strict=True) if each.dim())
            self.fault = self.fault or next(filter(None, harmful), None)
        return None

    def _origin(self, tensor: torch.Tensor) -> str | None:
        return self._strays[id(tensor)][1] if id(tensor) in self._strays else None

    def _learners_frames(self) -> list[FrameType]:
        """Innermost first."""
        frames, frame = [], sys._getframe().f_back
        while frame and frame is not self._test:
            is_tests = frame.f_code.co_filename == self._test.f_code.co_filename
            if frame.f_globals.get("__name__") == "__main__" and not is_tests:
                frames.append(frame)
            frame = frame.f_back
        return frames
