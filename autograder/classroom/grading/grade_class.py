"""Grades what is new in a chapter. Workers only compute; this process alone writes."""

import hashlib
import json
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from tqdm import tqdm

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.gradebook import Gradebook, open_gradebook
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.grading.grade_one import Graded
from autograder.classroom.grading.result import Result
from autograder.classroom.grading.workers import Workers
from autograder.classroom.intake.submission import TIMESTAMP, Files, read_files
from autograder.disk.json_files import write_json
from autograder.disk.writing import write_atomically
from autograder.errors import say

RESULT = "result.json"


def fingerprint(files: Files, assignment_digest: str) -> str:
    contents = {name: hashlib.sha256(data).hexdigest() for name, data in files.contents.items()}
    described = json.dumps([assignment_digest, contents, files.refused], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def read_result(chapter: Chapter, student: str) -> Result:
    """Empty if our grader has not seen this student; it can always be worked out again."""
    try:
        return Result(**json.loads((chapter.folder("autograded", student) / RESULT).read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        return {"fingerprint": "damaged"}


def grade_class(
    chapter: Chapter, assignment: Assignment, start_workers: Callable[[], Workers], force: bool
) -> tuple[int, dict[str, str]]:
    """Returns how many were graded, and why each of the others could not be."""
    digest = assignment.digest()

    def files_of(student: str) -> Files:
        return read_files(chapter.folder("submitted", student))

    with open_gradebook(chapter.course.gradebook) as book:
        known = set() if force else book.submitters(chapter.name)
        waiting = [
            student
            for student in chapter.submitters()
            if student not in known
            or read_result(chapter, student).get("fingerprint")
            != fingerprint(files_of(student), digest)
        ]
        total, failures = len(waiting), {}
        if not total:
            return 0, {}
        running: dict[Future[Graded], tuple[str, str]] = {}
        with start_workers() as workers, tqdm(total=total, desc="Grading", unit="student") as bar:
            while waiting or running:
                # A few at a time, so that memory does not grow with the class.
                while waiting and len(running) < workers.capacity():
                    files = files_of(student := waiting.pop(0))
                    running[workers.submit(files)] = student, fingerprint(files, digest)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    student, stamp = running.pop(future)
                    if (error := future.exception()) is None:
                        _save(chapter, book, student, stamp, future.result())
                    else:
                        failures[student] = str(error) or repr(error)
                        say(f"{student} could not be graded: {failures[student]}")
                    bar.update()
    return total - len(failures), failures


def _save(chapter: Chapter, book: Gradebook, student: str, stamp: str, graded: Graded) -> None:
    """The fingerprint is cleared first and set last, so work cut short is simply done again."""
    folder, earlier = chapter.folder("autograded", student), read_result(chapter, student)
    write_json(folder / RESULT, {**earlier, "fingerprint": "being graded"})
    changed = [
        (notebook, cell)
        for notebook, cells in earlier.get("cells", {}).items()
        for cell, about in cells.items()
        if notebook in graded.notebooks
        and (
            not (now := graded.cells.get(notebook, {}).get(cell))
            or now["answer"] != about["answer"]
        )
    ]
    # A notebook that was absent or unreadable, and marked as such, has now come.
    arrived = set(graded.cells) & set(earlier.get("absent", []))
    changed += [place for place in graded.scores if place[0] in arrived]
    for name, text in graded.notebooks.items():
        write_atomically(folder / f"{name}.ipynb", text)
    _copy_timestamp(chapter.folder("submitted", student), folder)
    book.save(chapter.name, student, graded.scores, changed, flagged=graded.unreadable)
    result: Result = {
        "fingerprint": stamp,
        "cells": graded.cells,
        "absent": sorted(set(graded.notebooks) - set(graded.cells)),
        "unreadable": graded.unreadable,
        "notes": graded.notes,
    }
    write_json(folder / RESULT, result)


def _copy_timestamp(submitted: Path, autograded: Path) -> None:
    """Stock nbgrader compares the two to see whether a submission is new."""
    if (stamp := submitted / TIMESTAMP).is_file() and not stamp.is_symlink():
        write_atomically(autograded / TIMESTAMP, stamp.read_bytes()[:100])
