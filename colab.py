"""Sets the course up in a running notebook whose packages are its host's, as on Colab.

    %run colab.py FOLDER [EXTRA...]

FOLDER outlives the session, and gets the learner's notebooks and trained models. Only missing
packages are installed, and none of the host's is replaced, so the kernel needs no restart.
"""

import importlib
import importlib.metadata
import os
import re
import site
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent
NOT_FOR_LESSONS = {"jupyterlab", "nbgrader", "dateparser"}


def plain_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def install_missing(extras: list[str]) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    if unknown := set(extras) - {"cjk", "models"}:
        sys.exit(f"There is no extra called {unknown.pop()!r} here, only cjk and models.")
    wanted = project["dependencies"] + [
        r for e in extras for r in project["optional-dependencies"][e]
    ]
    found = reversed(list(importlib.metadata.distributions()))  # the first on the path counts
    hosts = {plain_name(each.name): each.version for each in found if each.name}
    missing = [line for line in wanted if plain_name(line) not in hosts.keys() | NOT_FOR_LESSONS]
    if not missing:
        return
    print(f"Installing {', '.join(map(plain_name, missing))}.")
    with tempfile.TemporaryDirectory() as folder:
        pins = Path(folder, "hosts.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name, version in hosts.items()))
        command = [sys.executable, "-m", "pip", "install", "--constraint", str(pins), *missing]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"pip could not add them beside the host's packages:\n{done.stderr[-2000:]}")
    importlib.invalidate_caches()


def set_up(folder: Path, extras: list[str]) -> None:
    if not folder.is_dir():
        sys.exit(f"{folder} is not a folder. Is your Drive mounted?")
    install_missing(extras)
    if str(ROOT) not in os.environ.get("PYTHONPATH", "").split(os.pathsep):
        os.environ["PYTHONPATH"] = os.pathsep.join(
            filter(None, [str(ROOT), os.getenv("PYTHONPATH")])
        )
    site.addsitedir(str(ROOT))
    os.environ["NLPCOURSE_FOLDER"] = str(folder / "my-course")
    os.environ["NLPCOURSE_MODELS"] = str(folder / "models")

    from nlpcourse.cli.learner_folder import prepare_workspace

    print(*prepare_workspace(folder / "my-course", ROOT / "notebooks"), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    set_up(Path(sys.argv[1]).resolve(), sys.argv[2:])
