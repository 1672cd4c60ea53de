"""The JSON files in which a course keeps its state."""

import json
from pathlib import Path
from typing import Any

from autograder.disk.writing import write_atomically
from autograder.errors import InputError


def read_json(path: Path, default: Any) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return default
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Restore it from a backup.") from None


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=1))
