"""`nlpcourse grade` beside stock `nbgrader autograde`, on the same course and submissions.

    python benchmarks/grading.py [--chapter 01_parsing] [--sizes 30 300]

Stock nbgrader grades the smallest class only, and the two gradebooks must agree on every cell.
Times are for the whole command, start-up included.
"""

import argparse
import contextlib
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from autograder.classroom.course.folder import Course
from autograder.classroom.course.gradebook import open_gradebook
from autograder.classroom.grading.workers import core_count
from nlpcourse.cli.class_grading import create_course, prepare_and_verify
from nlpcourse.cli.sample_class import Kind, hand_in

KINDS: list[Kind] = ["right", "mistaken", "blank"]
WEIGHTS = [75, 15, 10]


def make_class(original: Course, folder: Path, chapter: str, size: int) -> Course:
    course, rng = Course.open(shutil.copytree(original.root, folder)), random.Random(0)
    for number in range(size):
        student = f"student{number:03}"
        hand_in(course.chapter(chapter), student, lambda _: rng.choices(KINDS, WEIGHTS)[0], number)
    return course


def measure(course: Course, *command: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of all its processes together, shared pages counted once."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(
            [sys.executable, "-m", *command], cwd=course.root, stdout=log, stderr=log
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            with contextlib.suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.5)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read().decode())
    return time.perf_counter() - start, peak / 2**20


def scores(course: Course, chapter: str) -> dict[tuple[str, str, str], float | None]:
    with open_gradebook(course.gradebook) as book:
        marks = book.marks(chapter)
    return {(name, *place): mark.auto for name in marks for place, mark in marks[name].items()}


def main(chapter: str, sizes: list[int], with_stock: bool, scratch: Path) -> None:
    original = create_course(scratch / "original")
    prepare_and_verify(original.chapter(chapter))  # as `release` does
    runs = [("nlpcourse", size) for size in sizes] + [("nbgrader", sizes[0])] * with_stock
    print(f"{core_count()} cores\n\n| Grader | Submissions | Seconds | A minute | Peak memory |")
    print("|---" * 5 + "|")
    times, books = {}, {}
    for grader, size in runs:
        course = make_class(original, scratch / f"{grader}-{size}", chapter, size)
        words = (
            ["grade", chapter, "--course", "."] if grader == "nlpcourse" else ["autograde", chapter]
        )
        seconds, megabytes = measure(course, grader, *words)
        times[grader, size], books[grader, size] = seconds, scores(course, chapter)
        figures = f"{seconds:.1f} | {60 * size / seconds:.1f} | {megabytes:,.0f} MB"
        print(f"| {grader} {words[0]} | {size} | {figures} |", flush=True)
    if with_stock:
        ours, stock = ("nlpcourse", sizes[0]), ("nbgrader", sizes[0])
        if different := books[ours].items() ^ books[stock].items():
            raise SystemExit(f"The scores differ: {sorted(different, key=str)[:10]}")
        print(f"\nAll {len(books[ours]):,} cell scores agree.")
        print(f"At {sizes[0]} submissions we are {times[stock] / times[ours]:.1f} times as fast.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chapter", default="01_parsing")
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--no-stock", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.chapter, sorted(arguments.sizes), not arguments.no_stock, Path(folder))
