"""Settings and preprocessors that make stock nbgrader's commands work on a course."""

import os
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors
from nbgrader.preprocessors import NbGraderPreprocessor
from traitlets import Unicode

from autograder.authoring.editions import master_edition
from autograder.checking.keys import HIDDEN_FOLDER_VARIABLE
from autograder.classroom.course.gradebook import COURSE_ID
from autograder.notebook.cells import EXPERIMENT_TAG, is_hidden, role
from autograder.notebook.ipynb import parse_notebook, read_notebook
from autograder.notebook.repair import repair

__all__ = ["ConcealHiddenTests", "RestoreCells", "configure"]

_CHECK_ERRORS = ("CheckFailed", "NotDoneYet")


def configure(config: Any, root: Path) -> None:
    os.environ[HIDDEN_FOLDER_VARIABLE] = str(root / "private")
    os.environ["NLPCOURSE_OFFLINE"] = "1"
    config.CourseDirectory.root = str(root)
    config.CourseDirectory.course_id = COURSE_ID
    config.CourseDirectory.source_directory = "solutions"
    config.CourseDirectory.release_directory = "notebooks"
    config.Execute.skip_cells_with_tag = EXPERIMENT_TAG
    config.IgnorePattern.enabled = True  # or a warning would score zero
    config.IgnorePattern.pattern = "(?s)."
    config.RestoreCells.source = str(root / "solutions")
    config.Autograde.sanitize_preprocessors = [
        RestoreCells,
        preprocessors.OverwriteKernelspec,
        preprocessors.OverwriteCells,
        preprocessors.CheckCellMetadata,
    ]
    config.GenerateFeedback.preprocessors = [
        preprocessors.GetGrades,
        ConcealHiddenTests,
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]


class RestoreCells(NbGraderPreprocessor):
    """Puts back the course's own tests, tags and metadata."""

    source = Unicode(help="The folder of the instructor's notebooks.").tag(config=True)

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        where = resources["nbgrader"]
        solution = read_notebook(
            Path(self.source, where["assignment"], f"{where['notebook']}.ipynb")
        )
        submitted = parse_notebook(nbformat.v4.writes(nb).encode())
        repaired = repair(submitted, master_edition(solution))
        for note in repaired.notes:
            self.log.warning(note)
        return nbformat.from_dict(repaired.notebook), resources


class ConcealHiddenTests(preprocessors.ClearHiddenTests):
    """Drops hidden tests from feedback, and their output but for the check's own verdict."""

    def preprocess_cell(self, cell: Any, resources: Any, cell_index: int) -> tuple[Any, Any]:
        if role(cell) == "test" and is_hidden(cell):
            cell.outputs = [output for output in cell.outputs if output.output_type == "error"]
            for error in cell.outputs:
                if error.ename not in _CHECK_ERRORS:
                    error.update(ename="CheckFailed", evalue="", traceback=["A hidden test fails."])
        result: tuple[Any, Any] = super().preprocess_cell(cell, resources, cell_index)
        return result
