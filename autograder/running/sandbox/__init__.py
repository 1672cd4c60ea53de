"""Runs students' code in isolation, without paying for `import torch` every time.

Each grading thread keeps a *fork server*: a process that has imported the lessons' libraries and
has never seen a key or a submission. For each job it forks a child, which confines itself, and only
then reads the job from a socket that the server does not read.
"""

import contextlib
import functools
import json
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from autograder.errors import InputError
from autograder.running.process import job_environment, launch_plainly
from autograder.running.runner import Job
from autograder.running.sandbox.client import ForkServer
from autograder.running.sandbox.policy import Policy, place_files
from autograder.running.supervisor import Launch

_UBUNTUS_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_servers: dict[threading.Thread, tuple[tuple[Policy, list[str]], ForkServer]] = {}

Launcher = Callable[..., contextlib.AbstractContextManager[IO[bytes]]]


def launcher(policy: Policy, preload: list[str]) -> Launcher:
    """This thread's way to start a job: call it with the job and its `files`."""
    if sys.platform != "linux":
        return _launch_in_scratch
    thread = threading.current_thread()
    purpose, server = _servers.get(thread, (None, None))
    suits = purpose and purpose[0] == policy and set(preload) <= set(purpose[1])
    if server is None or not (server.closed or (suits and server.is_alive())):
        if server:
            server.close()
        _servers[thread] = (policy, preload), (server := ForkServer(policy, preload))
    if server.problem:
        raise InputError(_refusal(server.problem))
    return server.launch


@contextlib.contextmanager
def launcher_in(folder: Path, preload: list[str]) -> Iterator[Launch]:
    """For one's own notebook: in its folder, with one's own rights and no limit on memory."""
    if sys.platform != "linux":
        yield functools.partial(launch_plainly, folder=folder)
        return
    own = str(folder), json.dumps(job_environment(os.environ))
    with contextlib.closing(ForkServer(Policy(isolate=False, at_home=own), preload)) as server:
        yield functools.partial(server.launch, files={})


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
    way_out = "The container in docs/installing.md grades safely on any machine."
    with contextlib.suppress(OSError):
        if _UBUNTUS_SWITCH.read_text().strip() == "1":
            way_out = f"Ubuntu allows it after `sudo sysctl kernel.{_UBUNTUS_SWITCH.name}=0`."
    return (
        f"Students' code can't be isolated on this machine: {problem}. {way_out} With --no-sandbox "
        "it runs as you, and can read and change your files, the gradebook included."
    )
