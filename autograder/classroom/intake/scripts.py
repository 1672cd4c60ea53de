"""A notebook that an editor has exported as a script, made a notebook again."""

import ast
import re
from collections.abc import Iterator

from autograder.disk.decoding import decode
from autograder.errors import InputError
from autograder.notebook.cells import Cell, Notebook
from autograder.notebook.ipynb import new_cell, new_notebook

# Colab and jupytext turn a cell with a cell magic into comments, and a line magic into one.
_COMMENTED = re.compile(r"(^# %%[a-z].*(?:\n#.*)*|^# %(?:run|time|cd|env) .*)", re.MULTILINE)


def script_as_notebook(content: bytes) -> Notebook:
    """A cell for each statement, and text for what lies between."""
    text = decode(content[: 2**20]).replace("\r\n", "\n")
    try:
        nodes = ast.parse(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"it is a script that Python can't read ({error})") from None
    lines, done = text.split("\n"), 0
    cells: list[Cell] = []
    for node in nodes[:2000]:
        start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
        cells += _from_comments("\n".join(lines[done:start]))
        done = node.end_lineno or start
        cells.append(_from_statement(node, "\n".join(lines[start:done])))
    return new_notebook([*cells, *_from_comments("\n".join(lines[done:]))], {})


def _from_comments(comments: str) -> Iterator[Cell]:
    for number, part in enumerate(_COMMENTED.split(comments)):
        if number % 2:
            yield new_cell("code", re.sub(r"(?m)^# ?", "", part), "", {})
        elif text := re.sub(r"(?m)^[# ]*", "", part).strip():
            yield new_cell("markdown", text, "", {})


def _from_statement(node: ast.stmt, source: str) -> Cell:
    match node:
        case ast.Expr(ast.Constant()):
            return new_cell("markdown", source, "", {})
        case ast.Expr(
            ast.Call(
                ast.Attribute(attr="run_cell_magic"),
                [ast.Constant(str(name)), ast.Constant(str(line)), ast.Constant(str(body))],
            )
        ):  # as Jupyter exports it
            source = f"%%{name} {line}\n{body}"
    return new_cell("code", source, "", {})
