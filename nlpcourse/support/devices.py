"""Which device trains: the one that the user names, or an accelerator that is seen to work."""

import functools
import os
from collections.abc import Callable

import torch

from autograder.errors import InputError
from nlpcourse.support.notices import banner

Trial = Callable[[torch.device], None]


def choose_device(trial: Trial) -> torch.device:
    return _chosen(os.environ.get("NLPCOURSE_DEVICE", "").strip().lower() or "auto", trial)


@functools.cache
def _chosen(name: str, trial: Trial) -> torch.device:
    if name != "auto":
        if problem := _problem(name, trial):
            raise InputError(
                f"NLPCOURSE_DEVICE is {name!r}, which can't be used ({problem}). "
                "Set it to cpu, cuda, mps or auto."
            )
        return torch.device(name)
    found = (
        str(torch.accelerator.current_accelerator()) if torch.accelerator.is_available() else "cpu"
    )
    if problem := _problem(found, trial):
        banner(f"A trial step failed on {found} ({problem}), so the CPU is used.")
        return torch.device("cpu")
    return torch.device(found)


def _problem(name: str, trial: Trial) -> str | None:
    if name == "cpu":
        return None
    try:
        with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
            trial(torch.device(name))
    except Exception as error:  # each backend has its own
        return str(error).strip().partition("\n")[0][:200] or type(error).__name__
    return None
