"""Where submissions are graded: on this machine's cores, or on a Dask cluster."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, Self

from autograder.classroom.course.prepare import Assignment
from autograder.classroom.grading.grade_one import Graded, grade_submission
from autograder.classroom.intake.submission import Files
from autograder.errors import InputError, say
from autograder.running.sandbox import Policy, close_launchers, require_isolation


class Workers(Protocol):
    def submit(self, files: Files) -> Future[Graded]: ...
    def capacity(self) -> int: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *details: object) -> None: ...


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalWorkers:
    """Threads are enough: each spends its time waiting for its own sandbox process."""

    def __init__(self, assignment: Assignment, policy: Policy, jobs: int | None) -> None:
        require_isolation(policy)
        self._assignment, self._policy = assignment, policy
        self._jobs = jobs or core_count()
        self._pool = ThreadPoolExecutor(self._jobs)

    def submit(self, files: Files) -> Future[Graded]:
        return self._pool.submit(grade_submission, self._assignment, files, self._policy)

    def capacity(self) -> int:
        return self._jobs + 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        close_launchers()
        self._pool.shutdown()


class ClusterWorkers:
    """Jobs carry their files, so workers need the same software but no shared disk."""

    def __init__(self, assignment: Assignment, policy: Policy, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(
                '--scheduler needs Dask. Install it: pip install ".[cluster]"'
            ) from None
        try:
            self._client: Any = Client(address, timeout=15, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        if not self._client.nthreads():
            say("Waiting for a worker to join the cluster.")
            self._client.wait_for_workers(1)
        # A task, not scattered data, so that the scheduler can make it again if a worker dies.
        self._assignment = self._client.submit(_held, assignment, pure=False)
        self._policy = policy
        self._executor = self._client.get_executor(pure=False, retries=2)

    def submit(self, files: Files) -> Future[Graded]:
        future: Future[Graded] = self._executor.submit(
            _grade_remotely, self._assignment, files, self._policy
        )
        return future

    def capacity(self) -> int:
        return 2 * max(sum(self._client.nthreads().values()), 1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._client.close()


def _held(assignment: Assignment) -> Assignment:
    return assignment


def _grade_remotely(assignment: Assignment, files: Files, policy: Policy) -> Graded:
    require_isolation(policy)
    return grade_submission(assignment, files, policy)
