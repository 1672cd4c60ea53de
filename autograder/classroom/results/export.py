"""Grades as CSV: in full, or as Canvas and Moodle import them."""

import re
from collections import Counter
from pathlib import Path

from autograder.classroom.course.folder import Chapter
from autograder.classroom.course.prepare import Assignment
from autograder.classroom.intake.lateness import read_deadline
from autograder.classroom.intake.ledger import Ledger
from autograder.classroom.results.standing import Standing
from autograder.disk.tables import Rows, not_a_formula, read_table
from autograder.errors import InputError, say


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}".rstrip("0").rstrip(".")


def full_table(chapter: Chapter, assignment: Assignment, everyone: list[Standing]) -> Rows:
    places = [(notebook, exercise.name) for notebook, exercise in assignment.exercises]
    counts = Counter(name for _, name in places)
    columns = [name if counts[name] == 1 else f"{notebook}/{name}" for notebook, name in places]
    late = read_deadline(chapter) is not None
    rows = [
        ["student", "status", "score", "max_score", *map(not_a_formula, columns)]
        + ["late_penalty"] * late
    ]
    for standing in everyone:
        values = [standing.score, assignment.points, *map(standing.scores.get, places)]
        values += [None if standing.score is None else standing.penalty] * late
        rows.append([not_a_formula(standing.student.id), standing.status, *map(number, values)])
    return rows


def _to_upload(standing: Standing, partial: bool) -> float | None:
    """Platforms read an empty grade as "no grade yet", which a 0 would hide."""
    is_ready = standing.status == "graded" or (partial and standing.status == "unmarked")
    return standing.score if is_ready else None


def canvas_table(
    chapter: Chapter, assignment: Assignment, everyone: list[Standing], column: str, partial: bool
) -> Rows:
    ledger = Ledger(chapter)
    rows = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", not_a_formula(column)],
        ["Points Possible", "", "", "", "", number(assignment.points)],
    ]
    unknown = []
    for standing in everyone:
        student = standing.student
        if user := student.lms_user_id or ledger.platform_id(student.id, "canvas"):
            grade = number(_to_upload(standing, partial))
            rows.append(
                [not_a_formula(student.name or student.id), not_a_formula(user), "", "", "", grade]
            )
        else:
            unknown.append(student.id)
    advice = "Give `collect` Canvas's gradebook export as --roster."
    if len(rows) == 2:
        raise InputError(f"No student's Canvas ID is known. {advice}")
    if unknown:
        say(f"Left out, for lack of a Canvas ID: {', '.join(unknown)}. {advice}")
    return rows


def moodle_table(
    chapter: Chapter,
    assignment: Assignment,
    everyone: list[Standing],
    worksheet: Path | None,
    partial: bool,
    encoding: str | None = None,
) -> tuple[Rows, str]:
    """The rows and their delimiter. The instructor's own worksheet is filled in, if given."""
    ledger = Ledger(chapter)
    by_id = {id_: s for s in everyone if (id_ := ledger.platform_id(s.student.id, "moodle"))}
    if worksheet:
        table = read_table(worksheet, encoding=encoding)
        rows, delimiter = [table.header, *(row for _, row in table.rows)], table.delimiter
    elif by_id:
        header = ["Identifier", "Full name", "Grade", "Maximum Grade", "Last modified (grade)"]
        rows, delimiter = [[*header, "Feedback comments"]], ","
        for id_, standing in by_id.items():
            name = standing.student.name or standing.student.id
            rows.append([f"Participant {id_}", name, "", number(assignment.points), "-", ""])
    else:
        raise InputError("No work was collected from Moodle. Give its worksheet as --worksheet.")
    maximum, placed = _maximum_column(rows, worksheet), set()
    for row in rows[1:]:
        digits = re.search(r"\d+", row[0])
        if match := by_id.get(digits[0] if digits else "") or _by_email(row, everyone, by_id):
            placed.add(match.student.id)
            if (score := _to_upload(match, partial)) is not None:
                scaled = score * _decimal(row[maximum]) / (assignment.points or 1)
                row[maximum - 1] = f"{scaled:.2f}".replace(".", "," if "," in row[maximum] else ".")
    if left := [
        s.student.id for s in everyone if s.student.id not in placed and s.status != "missing"
    ]:
        say(f"Left out, for lack of a row in the worksheet: {', '.join(left)}.")
    # Moodle writes "-" for no date.
    return [
        [cell if cell == "-" else not_a_formula(cell) for cell in row] for row in rows
    ], delimiter


def _decimal(text: str) -> float:
    return float(text.replace(",", "."))


def _maximum_column(rows: Rows, worksheet: Path | None) -> int:
    """The headings are in Moodle's language, but the maximum always follows the grade, and is the
    last column with one number in every row."""
    names = [name.casefold() for name in rows[0]]
    for column in reversed(range(2, len(names))):
        values = {row[column] for row in rows[1:]}
        if len(values) == 1 and re.fullmatch(r"\d+([.,]\d+)?", values.pop()):
            return names.index("maximum grade") if "maximum grade" in names else column
    raise InputError(
        f"{worksheet} has no column with the maximum grade. Use Moodle's grading worksheet, for an "
        "assignment that is graded in points."
    )


def _by_email(
    row: list[str], everyone: list[Standing], by_id: dict[str, Standing]
) -> Standing | None:
    """For work that was collected some other way."""
    cells, taken = {cell.casefold() for cell in row if cell}, {s.student.id for s in by_id.values()}
    others = [s for s in everyone if s.student.id not in taken]
    found = [s for s in others if (s.student.email or "").casefold() in cells]
    return found[0] if len(found) == 1 else None
