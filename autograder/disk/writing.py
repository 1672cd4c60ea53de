"""Writes a file whole or not at all."""

import contextlib
import os
import uuid
from pathlib import Path


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(
            content if isinstance(content, bytes) else content.encode(errors="replace")
        )
        os.replace(partial, path)
    except OSError as error:  # under the name that the user knows
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
