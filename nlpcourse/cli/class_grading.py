"""This course's lessons and libraries, handed to the autograder, which knows nothing of them."""

from dataclasses import dataclass
from pathlib import Path

import autograder
import nlpcourse
from autograder.classroom.course.folder import Chapter, Course
from autograder.classroom.course.prepare import Assignment, prepare
from autograder.classroom.grading.grade_class import grade_class
from autograder.classroom.grading.workers import ClusterWorkers, LocalWorkers, Workers
from autograder.classroom.results.pages import write_pages
from autograder.classroom.results.standing import Standing, read_standings, save_penalties
from autograder.running.sandbox import Policy
from nlpcourse import settings

LIBRARIES = (Path(autograder.__file__).parent, Path(nlpcourse.__file__).parent)


@dataclass(frozen=True)
class GradingRun:
    assignment: Assignment
    graded: int
    failures: dict[str, str]
    everyone: list[Standing]
    report: Path


def create_course(folder: Path) -> Course:
    course = Course.create(folder, settings.SOLUTIONS)
    with course.locked():
        for name in course.chapters:
            prepare(course.chapter(name), LIBRARIES)
    return course


def policy_for(course: Course, isolate: bool, seconds: float = 10, megabytes: int = 1024) -> Policy:
    return Policy(
        isolate,
        seconds,
        megabytes,
        packages=("nlpcourse",),
        readable=(str(settings.DATA),),
        concealed=(str(course.root), str(settings.SOLUTIONS)),
    )


def grade_chapter(
    chapter: Chapter,
    policy: Policy,
    jobs: int | None = None,
    force: bool = False,
    scheduler: str | None = None,
) -> GradingRun:
    with chapter.course.locked():
        assignment = prepare(chapter, LIBRARIES)

        def start_workers() -> Workers:
            if scheduler:
                return ClusterWorkers(assignment, policy, scheduler)
            return LocalWorkers(assignment, policy, jobs)

        graded, failures = grade_class(chapter, assignment, start_workers, force)
        everyone = read_standings(chapter, assignment)
        save_penalties(chapter, everyone)
        report = write_pages(chapter, assignment, everyone)
    return GradingRun(assignment, graded, failures, everyone, report)
