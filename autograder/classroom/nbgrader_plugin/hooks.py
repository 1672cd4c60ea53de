"""What follows each of stock nbgrader's commands, once for each student or assignment."""

import atexit
import functools
from pathlib import Path

from autograder.classroom.course.folder import Chapter, Course
from autograder.classroom.course.gradebook import open_gradebook
from autograder.classroom.course.prepare import load_assignment, withdraw_private_files
from autograder.classroom.grading.result import fingerprint
from autograder.classroom.intake.submission import read_files
from autograder.classroom.results.pages import refresh_pages


def _chapter(root: Path, notebooks: list[str]) -> Chapter:
    return Course.open(root).chapter(Path(notebooks[0]).parent.name)


def after_generating(root: Path, notebooks: list[str], **_: str) -> None:
    withdraw_private_files(_chapter(root, notebooks))


def after_autograding(root: Path, notebooks: list[str], **_: str) -> None:
    """Notes what was graded, so that `export` can tell when those scores stop holding."""
    chapter, folder = _chapter(root, notebooks), Path(notebooks[0]).parent
    stamp = fingerprint(read_files(folder), load_assignment(chapter).digest())
    with open_gradebook(chapter.course.gradebook) as book:
        book.remember("stock", chapter.name, folder.parent.name, stamp)


def after_feedback(root: Path, notebooks: list[str], **_: str) -> None:
    _restore_pages_at_exit(_chapter(root, notebooks))


@functools.cache
def _restore_pages_at_exit(chapter: Chapter) -> None:
    """nbgrader empties each feedback folder in turn, our page included."""

    @atexit.register
    def restore() -> None:
        with chapter.course.locked():
            refresh_pages(chapter, load_assignment(chapter))
