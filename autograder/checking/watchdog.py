"""Interrupts Python code that runs too long, on any platform and in any thread."""

import ctypes
import math
import signal
import threading
import time
from collections.abc import Callable
from types import TracebackType

# The limit is on CPU time, so that a busy machine fails nobody. This catches code that only waits.
WALL_FACTOR = 6.0
_POLL_SECONDS = 0.05


class TimeLimit(BaseException):
    """Not an Exception, so that a learner's `except Exception` lets it through."""


def _time_is_up(*_: object) -> None:
    raise TimeLimit


class Watchdog:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self) -> "Watchdog":
        # Where only CPU time counts, the system's timer saves starting a thread for each statement.
        is_main = threading.current_thread() is threading.main_thread()
        self._by_signal = math.isinf(WALL_FACTOR) and is_main and hasattr(signal, "setitimer")
        if self._by_signal:
            signal.signal(signal.SIGPROF, _time_is_up)
            signal.setitimer(signal.ITIMER_PROF, self._seconds)
            return self
        self._target = ctypes.c_ulong(threading.get_ident())
        self._thread = threading.Thread(target=self._watch, args=[self._clock()], daemon=True)
        self._thread.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._by_signal:
            signal.setitimer(signal.ITIMER_PROF, 0)
            return
        with self._lock:
            self._stopped.set()
        self._thread.join()

    @staticmethod
    def _clock() -> Callable[[], float]:
        cpu, wall = time.process_time(), time.monotonic()

        def spent() -> float:
            waited = time.monotonic() - wall
            used = time.process_time() - cpu
            # In a learner's kernel torch has many threads, whose time must not add up.
            return used if math.isinf(WALL_FACTOR) else max(min(used, waited), waited / WALL_FACTOR)

        return spent

    def _watch(self, spent: Callable[[], float]) -> None:
        while not self._stopped.wait(_POLL_SECONDS):
            with self._lock:
                if spent() > self._seconds and not self._stopped.is_set():
                    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    interrupt(self._target, ctypes.py_object(TimeLimit))
                    return
