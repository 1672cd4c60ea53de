"""The learner's own copy of the notebooks, and JupyterLab on it."""

import contextlib
import hashlib
import json
import os
from pathlib import Path

from autograder.errors import InputError
from autograder.files import write_atomically

COPIED = ".nlpcourse-copies.json"  # the checksum of each file as it was handed out


def prepare_workspace(folder: Path, notebooks: Path) -> list[str]:
    """Add missing notebooks, and update those that were never touched. Returns what to tell."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for your copy of the course.")
    if any(
        folder.resolve().is_relative_to(notebooks.with_name(n)) for n in ("notebooks", "solutions")
    ):
        raise InputError(f"Updates replace what is in {folder}. Name another folder for your work.")
    copied: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError, TypeError):
        copied.update(json.loads((folder / COPIED).read_bytes()))
    messages = []
    for original in sorted(notebooks.glob("*/**/[!.]*")):
        if not original.is_file() or ".ipynb_checkpoints" in original.parts:
            continue
        name, content = original.relative_to(notebooks).as_posix(), original.read_bytes()
        own = folder / name
        if not own.exists() or _checksum(own.read_bytes()) == copied.get(name) != _checksum(
            content
        ):
            write_atomically(own, content)
            copied[name] = _checksum(content)
        elif copied.setdefault(name, _checksum(content)) != _checksum(content):
            messages.append(
                f"{name} has a newer version. Your copy is kept; rename it to get the new one too."
            )
    write_atomically(folder / COPIED, json.dumps(copied, indent=1))
    return [f"Your notebooks are in {folder.resolve()}", *messages]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def open_lab(folder: Path, port: int | None, browser: bool) -> None:
    from jupyterlab.labapp import LabApp

    root = folder.resolve()
    options = [f"--ServerApp.root_dir={root}"]
    options += [f"--port={port}"] if port else []
    options += [] if browser else ["--no-browser"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        options.append("--allow-root")
    # Kernels start in their notebook's folder, where a relative path would mean something else.
    for name in ("NLPCOURSE_MIRROR", "NLPCOURSE_CACHE"):
        if (value := os.environ.get(name)) and "://" not in value:
            os.environ[name] = str(Path(value).expanduser().resolve())
    os.chdir(root)
    LabApp.launch_instance(options)
