"""Runs students' code in isolation, without paying for `import torch` every time.

Each grading thread keeps a *fork server*: a process that has imported the lessons' libraries and
has never seen a key or a submission. For each job it forks a child, which confines itself, and only
then reads the job from a socket that the server does not read.
"""

import contextlib
import dataclasses
import functools
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from autograder.errors import InputError
from autograder.running.runner import Job
from autograder.running.sandbox.policy import Policy, place_files
from autograder.running.supervisor import START_SECONDS, launch_plainly

__all__ = ["Policy", "close_launchers", "isolation_problem", "launcher", "require_isolation"]

# Nothing of the instructor's environment, which may hold tokens, reaches a student's code.
_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",  # the same work gets the same grade every time
    "MPLBACKEND": "agg",
    "NLPCOURSE_OFFLINE": "1",
    "CUDA_VISIBLE_DEVICES": "",
    # conda's OpenMP would register each child under its process id, which in a sandbox is always 1.
    "KMP_INIT_AT_FORK": "FALSE",
    # A child hangs if its parent ever ran a second thread in one of these.
    **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
}
_PASSED_ON = ("HOME", "PYTHONPATH", "LD_LIBRARY_PATH", "TMPDIR", "OPENBLAS_CORETYPE")


class ForkServer:
    def __init__(self, policy: Policy, preload: list[str]) -> None:
        self._control, theirs = socket.socketpair()
        passed = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "autograder.running.sandbox.server"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={**passed, **_ENVIRONMENT},
                cwd="/",
                start_new_session=True,  # Ctrl-C is for the grader, which then closes it
            )
        self._control.settimeout(START_SECONDS)
        self._replies = self._control.makefile("rb")
        self.closed = False
        self._control.sendall(json.dumps([dataclasses.asdict(policy), preload]).encode() + b"\n")
        self.problem: str | None = self._reply()

    def _reply(self) -> str | None:
        line = self._replies.readline()
        if not line:
            raise RuntimeError("The sandbox's server has stopped.")
        reply: str | None = json.loads(line)
        return reply

    @contextlib.contextmanager
    def launch(self, job: Job, files: dict[str, str]) -> Iterator[IO[bytes]]:
        ours, theirs = socket.socketpair()
        with ours, ours.makefile("rb") as events:
            with theirs:
                socket.send_fds(self._control, [b"J"], [theirs.fileno()])
            try:
                with contextlib.suppress(ConnectionError):
                    ours.sendall(json.dumps([job, files]).encode() + b"\n")
                yield events
            finally:
                with contextlib.suppress(OSError):
                    ours.shutdown(socket.SHUT_RDWR)
                self._control.sendall(b"K")
                self._reply()  # it comes when every process of the job is gone

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self.closed = True
        with contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)
        self._process.wait()
        self._replies.close()
        self._control.close()


_servers: dict[threading.Thread, tuple[object, ForkServer]] = {}

Launcher = Callable[..., contextlib.AbstractContextManager[IO[bytes]]]


def launcher(policy: Policy, preload: list[str]) -> Launcher:
    """This thread's way to start a job: call it with the job and its `files`."""
    if sys.platform != "linux":
        return _launch_in_scratch
    thread = threading.current_thread()
    purpose, server = _servers.get(thread, (None, None))
    if server is None or purpose != (policy, preload) or not (server.closed or server.is_alive()):
        if server:
            server.close()
        _servers[thread] = (policy, preload), (server := ForkServer(policy, preload))
    if server.problem:
        raise InputError(_refusal(server.problem))
    return server.launch


def close_launchers() -> None:
    """Stops every job that is running. Their threads get errors, and start nothing new."""
    for thread, (_, server) in list(_servers.items()):
        server.close()
        if thread is threading.current_thread() or not thread.is_alive():
            del _servers[thread]


@contextlib.contextmanager
def _launch_in_scratch(job: Job, files: dict[str, str]) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        place_files(files, Path(scratch))
        with launch_plainly(job, Path(scratch)) as events:
            yield events


@functools.cache
def isolation_problem() -> str | None:
    """Why students' code can't be isolated on this machine, found by trying."""
    if sys.platform != "linux":
        return "it needs Linux"
    server = ForkServer(Policy(), [])
    server.close()
    return server.problem


def require_isolation(policy: Policy) -> None:
    if policy.isolate and (problem := isolation_problem()):
        raise InputError(_refusal(problem))


def _refusal(problem: str) -> str:
    return (
        f"Students' code can't be isolated on this machine: {problem}. With --no-sandbox it runs "
        "as you, and can read and change your files, the gradebook included."
    )
