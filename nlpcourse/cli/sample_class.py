"""Made-up submissions, for the demo and the grading benchmark."""

from collections.abc import Callable
from typing import Literal

from autograder.authoring.catalogue import read_catalogue
from autograder.classroom.course.folder import Chapter
from autograder.notebook.cells import exercises
from autograder.notebook.ipynb import read_notebook, write_notebook

Kind = Literal["right", "mistaken", "blank"]


def hand_in(
    chapter: Chapter, student: str, kind_of: Callable[[int], Kind], variant: int = 0
) -> None:
    """`kind_of` says how each exercise is answered, by its number."""
    number = 0
    for path in chapter.notebooks():
        notebook = read_notebook(chapter.release / path.name)
        catalogue = read_catalogue(chapter.catalogue(path.stem))
        own = exercises(notebook)
        for name, solved in exercises(read_notebook(path)).items():
            kind, answer = kind_of(number := number + 1), solved.answer["source"]
            if solved.written:
                answer = answer.partition("**Marking guide.**")[0]
            elif kind == "mistaken":
                mistakes = catalogue[name].mistakes
                answer = mistakes[variant % len(mistakes)].applied_to(answer)
            if kind != "blank":
                lines = [line for line in answer.splitlines() if " SOLUTION" not in line]
                own[name].answer["source"] = "\n".join(lines)
        write_notebook(chapter.folder("submitted", student) / path.name, notebook)
