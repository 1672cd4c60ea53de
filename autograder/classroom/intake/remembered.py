"""What one `collect` was told, for later ones and for `export`."""

from datetime import tzinfo

from autograder.classroom.course.folder import Chapter, Course
from autograder.classroom.intake.canvas_sheet import Column
from autograder.classroom.intake.times import zone_named
from autograder.disk.json_files import read_json, write_json


def course_zone(course: Course, given: str | None = None) -> tzinfo | None:
    """For times that name no zone. None stands for this machine's."""
    name = given or read_json(course.private / "timezone.json", None)
    return zone_named(name) if name else None


def save_zone(course: Course, name: str) -> None:
    write_json(course.private / "timezone.json", name)


def saved_aliases(course: Course) -> dict[str, str]:
    """Other ids and student numbers that rosters have given, with the id that the course uses."""
    return dict(read_json(course.private / "aliases.json", {}))


def save_aliases(course: Course, aliases: dict[str, str]) -> None:
    write_json(course.private / "aliases.json", aliases)


def canvas_columns(course: Course) -> dict[str, Column]:
    return dict(read_json(course.private / "canvas.json", {}))


def save_canvas_columns(course: Course, columns: dict[str, Column]) -> None:
    write_json(course.private / "canvas.json", columns)


def moodle_maximum(chapter: Chapter) -> float | None:
    points: float | None = read_json(chapter.private / "moodle.json", {}).get("maximum")
    return points


def save_moodle_maximum(chapter: Chapter, points: float) -> None:
    write_json(chapter.private / "moodle.json", {"maximum": points})
