"""Where the course's files are, and the environment variables that change a run."""

import os
from pathlib import Path
from typing import TypeVar

import platformdirs

from autograder.errors import InputError

__all__ = [
    "DATA",
    "NOTEBOOKS",
    "ROOT",
    "SCALES",
    "SOLUTIONS",
    "T",
    "by_scale",
    "cache_folder",
    "scale",
]

T = TypeVar("T")

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the course inside the package; a clone has it beside the package.
ROOT = _PACKAGE / "_course" if (_PACKAGE / "_course").is_dir() else _PACKAGE.parent
SOLUTIONS = ROOT / "solutions"
NOTEBOOKS = ROOT / "notebooks"
DATA = ROOT / "data"
TOOL_NEEDS = DATA / "tool_needs.json"  # generated from the lessons

SCALES = ("quick", "standard", "full")


def cache_folder() -> Path:
    return Path(os.environ.get("NLPCOURSE_CACHE") or platformdirs.user_cache_dir("nlpcourse"))


def models_folder() -> Path:
    return Path(os.environ.get("NLPCOURSE_MODELS") or cache_folder() / "models")


def scale() -> str:
    name = os.environ.get("NLPCOURSE_SCALE", "").strip().lower() or "standard"
    if name not in SCALES:
        raise InputError(f"NLPCOURSE_SCALE is {name!r}; it must be one of {', '.join(SCALES)}.")
    return name


def by_scale(*, quick: T, standard: T, full: T) -> T:
    return {"quick": quick, "standard": standard, "full": full}[scale()]
