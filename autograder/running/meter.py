"""Measures a job from outside: the CPU time that it uses, and how long it merely waits.

A job that is ready to run but gets no core is not waiting, and a pause of the grader counts as one
tick. So neither load nor Ctrl-Z adds to either figure.
"""

import contextlib
import sys
import time
from typing import NamedTuple

import psutil

TICK_SECONDS = 0.25


class Usage(NamedTuple):
    cpu: float = 0
    waiting: float = 0


class Meter:
    def __init__(self, pid: int | None) -> None:
        self.usage = Usage()
        self._pid, self._cpu, self._read_at = pid, 0.0, time.monotonic()

    def tick(self) -> bool:
        """Whether a new reading was due."""
        if (elapsed := time.monotonic() - self._read_at) < 0.9 * TICK_SECONDS:
            return False
        cpu, is_ready = 0.0, False
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])  # its own, and its finished children's
                # Elsewhere every live process is called running.
                is_ready |= sys.platform == "linux" and process.status() == psutil.STATUS_RUNNING
        used = max(cpu - self._cpu, 0)
        waited = 0 if is_ready else max(min(elapsed, 2 * TICK_SECONDS) - used, 0)
        self.usage = Usage(self.usage.cpu + used, self.usage.waiting + waited)
        self._cpu, self._read_at = cpu, time.monotonic()
        return True

    def _family(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            if self._pid is not None:
                root = psutil.Process(self._pid)
                return [root, *root.children(recursive=True)]
        return []
