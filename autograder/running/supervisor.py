"""Runs a notebook's cells in another process, and goes on without any that bring it down."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from autograder.checking.observe import Observed
from autograder.running.runner import MAX_OUTPUT_CHARACTERS, Fault, Job, Step

MAX_EVENT_BYTES = 16 * 2**20
START_SECONDS = 120
MAX_RESTARTS = 60
_LOSSES = {
    Fault.TIME: "TimeLimit: it never finished, and was stopped",
    Fault.CRASH: "Crash: it ended the process or ran out of memory",
}

# Starts a runner on the job and gives its events; the process is gone when the block ends.
Launch = Callable[[Job], contextlib.AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True)
class Limits:
    seconds: float = 10  # for one statement; it is killed at twice this if it won't be interrupted
    notebook_seconds: float = 600


@dataclass
class CellResult:
    output: str = ""
    error: str | None = None
    observed: Observed | None = None
    lost: bool = False  # it hung or crashed
    fault: Fault | None = None


def supervise(
    steps: list[Step], launch: Launch, limits: Limits, skip: list[list[int]], preload: list[str]
) -> dict[int, CellResult]:
    """A result for every step. Statements that hang or crash are added to `skip`."""
    results: dict[int, CellResult] = {}
    tests = {step["cell"] for step in steps if "seed" in step}
    deadline = time.monotonic() + limits.notebook_seconds
    for _ in range(MAX_RESTARTS):
        remaining = [step for step in steps if step["cell"] not in tests & results.keys()]
        job = Job(steps=remaining, skip=skip, seconds=limits.seconds, preload=preload)
        with launch(job) as stream:
            fault = _follow(stream, job, results, deadline)
        if fault is None:
            return results
        place, kind = fault
        results[place[0]] = CellResult(error=_LOSSES[kind], lost=True, fault=kind)
        skip.append(place)
        if time.monotonic() > deadline:
            break
    unreached = CellResult(error="Not reached: the notebook hung or crashed too often", lost=True)
    return {step["cell"]: results.get(step["cell"], unreached) for step in steps}


def _follow(
    stream: IO[bytes], job: Job, results: dict[int, CellResult], deadline: float
) -> tuple[list[int], Fault] | None:
    """Collect results until the job ends, or return where and why the process was lost."""
    lines: queue.Queue[bytes] = queue.Queue(maxsize=4)
    finished = threading.Event()
    threading.Thread(target=_pump, args=[stream, lines, finished], daemon=True).start()
    waiting = [step["cell"] for step in job["steps"]]
    place: list[int] = []
    try:
        while waiting:
            patience = min(2 * job["seconds"], deadline - time.monotonic())
            try:
                event = json.loads(lines.get(timeout=max(patience, 0) if place else START_SECONDS))
                if "start" in event and [waiting[0], int(event["start"][1])] > place:
                    place = [waiting[0], int(event["start"][1])]
                elif event["done"] == waiting[0]:
                    result, cell = _result(event), waiting.pop(0)
                    if not (cell in results and results[cell].lost):
                        results[cell] = result
                else:
                    raise ValueError
            except queue.Empty:
                return _fault(place, waiting, Fault.TIME)
            except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
                return _fault(place, waiting, Fault.CRASH)
        return None
    finally:
        finished.set()


def _fault(place: list[int], waiting: list[int], cause: Fault) -> tuple[list[int], Fault]:
    if not place:
        raise RuntimeError("The process that runs notebooks did not start.")
    return (place if place[0] == waiting[0] else [waiting[0], 0]), cause


def _pump(stream: IO[bytes], lines: queue.Queue[bytes], finished: threading.Event) -> None:
    line = b"\n"
    while line.endswith(b"\n") and not finished.is_set():
        try:
            line = stream.readline(MAX_EVENT_BYTES)
        except (OSError, ValueError):
            line = b""
        while not finished.is_set():
            with contextlib.suppress(queue.Full):
                lines.put(line, timeout=0.1)
                break


def _result(event: dict[str, Any]) -> CellResult:
    """The process may send anything, so every field is forced into its type here."""
    output = str(event["output"])
    if len(output) > MAX_OUTPUT_CHARACTERS:
        output = output[:MAX_OUTPUT_CHARACTERS] + "\n[output cut]"
    error = str(event["error"])[:1000] if "error" in event else None
    if not (seen := event.get("observed")):
        return CellResult(output, error, fault=None if error is None else Fault(event["fault"]))
    observed = Observed(
        labels=[],
        inputs=[],
        values=list(seen["values"]),
        tolerance=0,
        stopped=seen["stopped"],
        blank=[str(name) for name in seen["blank"]],
        uses=[str(name) for name in seen["uses"]],
    )
    return CellResult(output, error, observed)


@contextlib.contextmanager
def launch_plainly(job: Job, folder: Path) -> Iterator[IO[bytes]]:
    """An ordinary child process in `folder`, with no isolation: for one's own notebooks."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "autograder.running.runner"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env={**os.environ, "MPLBACKEND": "agg", "NLPCOURSE_OFFLINE": "1"},
    )
    assert process.stdin and process.stdout
    try:
        with process.stdin:
            process.stdin.write(json.dumps(job).encode() + b"\n")
        yield process.stdout
    finally:
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()
        process.stdout.close()
