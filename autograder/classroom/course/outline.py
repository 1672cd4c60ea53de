"""Changes the gradebook's list of notebooks and cells, even after grading, and loses no mark."""

import json
from collections.abc import Mapping

from autograder.classroom.course.gradebook import COURSE_ID, Gradebook
from autograder.notebook.cells import Notebook, grade_id, grading, points, role

_TABLES = {"GradeCell": "grade_cells", "SolutionCell": "solution_cells", "TaskCell": "task_cells"}
_FLAGS = {"GradeCell": "grade", "SolutionCell": "solution", "TaskCell": "task"}
# What a person has entered, and so can't be worked out again.
_MANUAL = {"grade": ("manual_score", "extra_credit"), "comment": ("manual_comment",)}
_RETIRED = """
CREATE TABLE IF NOT EXISTS retired_mark (
    submission TEXT, notebook TEXT, cell TEXT, field TEXT, value,
    PRIMARY KEY (submission, notebook, cell, field)
)"""


def match_outline(book: Gradebook, chapter: str, masters: Mapping[str, Notebook]) -> list[str]:
    """One transaction. Returns what the instructor should know."""
    with book.transaction():
        book.sql(_RETIRED)
        book.put("course", {"id": COURSE_ID})
        assignment = book.put("assignment", {"name": chapter}, course_id=COURSE_ID)
        wanted = {
            cell
            for name, master in masters.items()
            for cell in _put(book, assignment, name, master)
        }
        messages = []
        for _, notebook, cell_id, cell, kind in book.cells(chapter):
            if cell_id not in wanted and (count := _retire(book, cell_id, kind, notebook, cell)):
                messages.append(f"{cell} is gone; its {count} manual entries return if it does.")
        query = "SELECT id, name FROM notebook WHERE assignment_id = ?"
        for notebook_id, name in book.sql(query, [assignment]).fetchall():
            if name not in masters:
                for table in ("source_cell", "submitted_notebook"):
                    book.sql(f"DELETE FROM {table} WHERE notebook_id = ?", [notebook_id])
                book.sql("DELETE FROM notebook WHERE id = ?", [notebook_id])
        query = "SELECT id FROM submitted_assignment WHERE assignment_id = ?"
        for (submission,) in book.sql(query, [assignment]).fetchall():
            book.add_rows(chapter, submission)
            _reinstate(book, submission)
        return messages + _reopen_marks_above_maximum(book, assignment)


def _put(book: Gradebook, assignment: str, name: str, master: Notebook) -> list[str]:
    kernel = json.dumps(master["metadata"].get("kernelspec", {}))
    notebook = book.put("notebook", {"name": name, "assignment_id": assignment}, kernelspec=kernel)
    book.sql("DELETE FROM source_cell WHERE notebook_id = ?", [notebook])
    ids = []
    for cell in filter(grade_id, master["cells"]):
        flags, where = grading(cell), {"name": grade_id(cell), "notebook_id": notebook}
        locked = not flags.get("solution") and bool(flags.get("grade") or flags.get("locked"))
        about = {"source": cell["source"], "checksum": flags.get("checksum"), "locked": locked}
        book.put("source_cell", where, cell_type=cell["cell_type"], **about)
        for kind, table in _TABLES.items():
            if flags.get(_FLAGS[kind]):
                ids.append(book.put("base_cell", {**where, "type": kind}))
                worth = {"max_score": flags.get("points"), "cell_type": cell["cell_type"]}
                book.put(table, {"id": ids[-1]}, **({} if kind == "SolutionCell" else worth))
    return ids


def _retire(book: Gradebook, cell_id: str, kind: str, notebook: str, cell: str) -> int:
    count = 0
    for table, fields in _MANUAL.items():
        for field in fields:
            count += book.sql(
                f"INSERT OR REPLACE INTO retired_mark SELECT n.assignment_id, ?, ?, ?, {field} "
                f"FROM {table} x JOIN submitted_notebook n ON n.id = x.notebook_id "
                f"WHERE x.cell_id = ? AND {field} IS NOT NULL",
                [notebook, cell, field, cell_id],
            ).rowcount
        book.sql(f"DELETE FROM {table} WHERE cell_id = ?", [cell_id])
    for table in (_TABLES[kind], "base_cell"):
        book.sql(f"DELETE FROM {table} WHERE id = ?", [cell_id])
    return count


def _reinstate(book: Gradebook, submission: str) -> None:
    """Marks follow their cell's id, also into a renamed notebook."""
    query = "SELECT rowid, cell, field, value FROM retired_mark WHERE submission = ?"
    for row, cell, field, value in book.sql(query, [submission]).fetchall():
        table = next(table for table, fields in _MANUAL.items() if field in fields)
        marked = ", needs_manual_grade = 0" if field == "manual_score" else ""
        if book.sql(
            f"UPDATE {table} SET {field} = ?{marked} WHERE {field} IS NULL "
            "AND cell_id IN (SELECT id FROM base_cell WHERE name = ?) "
            "AND notebook_id IN (SELECT id FROM submitted_notebook WHERE assignment_id = ?)",
            [value, cell, submission],
        ).rowcount:
            book.sql("DELETE FROM retired_mark WHERE rowid = ?", [row])


def _reopen_marks_above_maximum(book: Gradebook, assignment: str) -> list[str]:
    count = book.sql(
        "UPDATE grade SET needs_manual_grade = 1 "
        "WHERE manual_score > (SELECT max_score FROM grade_cells WHERE id = cell_id "
        "UNION SELECT max_score FROM task_cells WHERE id = cell_id) AND cell_id IN "
        "(SELECT c.id FROM base_cell c JOIN notebook n ON n.id = c.notebook_id "
        "WHERE n.assignment_id = ?)",
        [assignment],
    ).rowcount
    told = f"{count} manual marks are above their cell's points. They are kept; mark them again."
    return [told] if count else []


def outline_matches(book: Gradebook, chapter: str, masters: Mapping[str, Notebook]) -> bool:
    """Not so after nbgrader's own `generate_assignment`, or in a gradebook from an old backup."""
    graded = (
        (name, c)
        for name, master in masters.items()
        for c in master["cells"]
        if role(c) in ("test", "written", "setup")
    )
    return book.maxima(chapter) == {(name, grade_id(cell)): points(cell) for name, cell in graded}
