"""What grading found in one submission, beyond its scores."""

from typing import Literal, NotRequired, TypedDict

from autograder.checking.judge import Status


class CellReport(TypedDict):
    answer: str  # a digest of the answer, to notice that it has changed
    status: Status | Literal["written"]
    message: NotRequired[str]
    mistake: NotRequired[str | None]


class Result(TypedDict, total=False):
    """Empty for work that our grader has not seen."""

    fingerprint: str  # of the files and the tests that were graded
    cells: dict[str, dict[str, CellReport]]  # by notebook and graded cell
    absent: list[str]  # notebooks
    unreadable: dict[str, str]  # notebook: why
    notes: list[str]
