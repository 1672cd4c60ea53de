"""The optional packages of pyproject.toml: how to get them, and getting them when that is safe."""

import importlib
import importlib.util
import subprocess
import sys
from pathlib import Path

from autograder.errors import InputError
from nlpcourse import settings
from nlpcourse.corpora import offline

_SET_UP = settings.ROOT / "course.py"


def _in_the_courses_environment() -> bool:
    return Path(sys.prefix, "course.json").exists()  # course.py's stamp


def advice(extra: str) -> str:
    if "google.colab" in sys.modules:
        return f"Add `{extra}` to the end of the set-up cell's last line, and run that cell again."
    if _in_the_courses_environment():
        return f"Run `python course.py install {extra}`, then restart the kernel."
    return f'In a clone of the course, run `pip install ".[{extra}]"`, then restart the kernel.'


def require(extra: str, *modules: str, purpose: str) -> None:
    """Installs only into the environment that course.py made; any other is the user's own."""
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    if not missing:
        return
    if offline() or not _in_the_courses_environment():
        raise InputError(f"{purpose} needs {' and '.join(missing)}. {advice(extra)}")
    print(f"{purpose} needs the `{extra}` extra, which is being installed.", file=sys.stderr)
    done = subprocess.run([sys.executable, _SET_UP, "install", extra], capture_output=True)
    importlib.invalidate_caches()
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()[-3:]
        raise InputError(f"{purpose} needs the `{extra}` extra. " + "\n".join(said))
