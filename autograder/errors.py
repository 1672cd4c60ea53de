"""The error that a user can mend, and notices that are not errors."""

import sys


class InputError(Exception):
    """Bad input. Commands print the message alone, so it must name the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # IPython shows this in place of a traceback


DISK_FULL = "The disk is full. Nothing is lost: make room, and run the same command again."


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
