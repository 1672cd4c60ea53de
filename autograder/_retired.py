"""Released functions that nothing here calls any more. `_moved` lends them to their old modules."""

from autograder.classroom.course.folder import Chapter, Course
from autograder.classroom.course.gradebook import Student, open_gradebook
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.grading.result import Result, result_in
from autograder.classroom.intake.roster import Roster, save_roster, saved_roster
from autograder.classroom.results.standing import Standing, read_standings, save_penalties


def kept_roster(course: Course, roster: Roster | None) -> list[Student]:
    if roster:
        save_roster(course, roster)
    return saved_roster(course)


def standings(chapter: Chapter, assignment: Assignment) -> list[Standing]:
    save_penalties(chapter, everyone := read_standings(chapter, assignment))
    return everyone


def read_result(chapter: Chapter, student: str) -> Result:
    with open_gradebook(chapter.course.gradebook) as book:
        return result_in(book, chapter, student)
