"""The executed course as a static site, built by Sphinx with nothing fetched from the network."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import nbclient
import nbformat

from autograder.errors import InputError
from autograder.notebook.cells import Cell, Notebook, is_hidden, role
from autograder.notebook.ipynb import read_edition
from nlpcourse import settings
from nlpcourse.index import GLOSSARY, INDEX, front_pages
from nlpcourse.support import extras

MARK = ".nlpcourse-book"  # says that the folder is ours to replace
_VIEW, _STATE = (f"application/vnd.jupyter.widget-{kind}+json" for kind in ("view", "state"))
_MARKERS = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_CONFIG = """\
project, author, copyright = "nlpcourse", "the nlpcourse authors", "the nlpcourse authors"
extensions = ["myst_nb", "nlpcourse.cli.book"]
nb_execution_mode, myst_enable_extensions = "off", ["dollarmath"]
myst_dmath_double_inline, suppress_warnings = True, ["myst", "misc.highlighting_failure"]
html_theme, html_title, html_math_renderer = "furo", "nlpcourse", "mathml"
html_copy_source, html_static_path, html_css_files = False, ["style"], ["book.css"]
"""
_STYLE = """\
.cell_output {overflow-x: auto; font-size: .85em} .cell_output td, .cell_output th {padding: 0 .5em}
.cell_output .output.text_html {background: none !important; color: inherit !important}
.formula {overflow-x: auto; margin: 1em 0} math {font-size: 1.1em} details {margin: .5em 0}
mtd[columnalign=left] {text-align: left; text-align: -webkit-left}
.still {border: 1px dashed #888; padding: .5em}
"""


def write_book(out: Path, answers: bool, executed: Path | None, only: Sequence[str] = ()) -> None:
    """`executed` keeps the run notebooks. Those that it already holds are not run again."""
    solutions = read_edition(settings.SOLUTIONS)
    if not solutions:
        raise InputError("This copy of the course is for a class, and has no solutions to run.")
    lessons = [name for name in solutions if not only or name.split("/")[0] in only]
    if unknown := set(only) - {name.split("/")[0] for name in solutions}:
        raise InputError(f"There is no chapter {min(unknown)!r}. Name one such as 01_parsing.")
    if out.exists() and not (out.is_dir() and ((out / MARK).exists() or not any(out.iterdir()))):
        raise InputError(f"{out} is not an earlier book, so it is left alone. Name a new folder.")
    if executed and executed.resolve().is_relative_to(out.resolve()):
        raise InputError("The run notebooks hold the answers. Keep them outside the book's folder.")
    extras.require("book", "myst_nb", "furo", "latex2mathml", purpose="The book")
    with tempfile.TemporaryDirectory() as scratch:
        source, site = Path(scratch, "source"), Path(scratch, "site")
        folder = executed or Path(scratch, "run")
        for name, solution in solutions.items():  # all of them, since lessons use earlier ones
            if not (folder / f"{name}.ipynb").exists():
                _write(folder / f"{name}.ipynb", solution)
        for lesson in lessons:
            _write(source / f"{lesson}.ipynb", _page(_run(lesson, folder), lesson, answers))
        _write_front(source, lessons)
        command = ["-m", "sphinx", "-q", "-d", Path(scratch, "trees"), source, site]
        done = subprocess.run([sys.executable, *map(str, command)], capture_output=True)
        if done.returncode:
            raise InputError(f"Sphinx failed: {done.stderr.decode(errors='replace')[-1000:]}")
        if (out / MARK).exists():  # an old page may hold answers
            for name in (out / MARK).read_text(encoding="utf-8").splitlines():
                if (out / name).resolve().is_relative_to(out.resolve()):
                    (out / name).unlink(missing_ok=True)
        made = [path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()]
        (site / MARK).write_text("\n".join(made), encoding="utf-8")
        shutil.copytree(site, out, dirs_exist_ok=True)


def _run(lesson: str, folder: Path) -> Notebook:
    notebook = nbformat.read(path := folder / f"{lesson}.ipynb", as_version=4)
    if not any(cell.get("execution_count") for cell in notebook.cells):
        print(f"Running {lesson}", file=sys.stderr, flush=True)
        nbclient.execute(notebook, cwd=str(path.parent), timeout=None)
        _write(path, notebook)
    return notebook


def _write(path: Path, notebook: Notebook) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.from_dict(notebook), path)


def _page(run: Any, lesson: str, answers: bool) -> Notebook:
    widgets = run.metadata.pop("widgets", {}).get(_STATE, {}).get("state", {})
    stubs = {cell["id"]: cell for cell in read_edition(settings.NOTEBOOKS)[lesson]["cells"]}
    cells: list[Cell] = []
    for cell in run.cells:
        if role(cell) == "setup" or (role(cell) == "test" and is_hidden(cell)):
            continue
        if role(cell) in ("answer", "written"):
            shown = {**cell, "source": _MARKERS.sub("", cell.source)}
            cells += filter(None, [shown if answers else stubs.get(cell.id)])
        elif role(cell) == "test":
            cells.append({**cell, "outputs": cell.outputs if answers else []})
        else:
            cells.append(_with_stills(cell, widgets))
    return {**run, "cells": cells}


def _with_stills(cell: Cell, widgets: dict[str, Any]) -> Cell:
    outputs = []
    for output in cell.get("outputs", []):
        if output.get("ename") == "SkipCell":  # its banner says why
            continue
        if output["output_type"] == "error":
            raise InputError(f"A cell of the run notebooks failed: {output['evalue']}")
        if view := output.get("data", {}).get(_VIEW):
            if widgets.get(view["model_id"], {}).get("model_name") != "VBoxModel":
                continue  # a progress bar
            note = "<small>A still picture. In the notebook you can operate it.</small><br>"
            still = f'<div class="still">{note}{_still(view["model_id"], widgets)}</div>'
            output = {"output_type": "display_data", "data": {"text/html": still}, "metadata": {}}
        if output.get("name") != "stderr":
            outputs.append(output)
    return {**cell, "outputs": outputs} if "outputs" in cell else cell


def _still(model: str, widgets: dict[str, Any]) -> str:
    widget = widgets[model.removeprefix("IPY_MODEL_")]
    state = widget["state"]
    if "children" in state:
        return f"<div>{' '.join(_still(child, widgets) for child in state['children'])}</div>"
    if widget["model_name"] == "HTMLModel":
        return f"<div>{state['value']}</div>"
    labels, value = state.get("_options_labels"), state.get("value") or ""
    value = labels[state.get("index") or 0] if labels else value
    shown = ": ".join(filter(None, [state.get("description"), str(value)]))
    return f"<kbd>{escape(shown)}</kbd>"


def _write_front(source: Path, lessons: list[str]) -> None:
    pages = front_pages(settings.NOTEBOOKS)
    _write(source / GLOSSARY, pages[GLOSSARY])
    opening = pages[INDEX]["cells"][0]["source"].partition("## Your progress")[0]
    contents = "\n".join(["```{toctree}", ":hidden:", *lessons, Path(GLOSSARY).stem, "```"])
    (source / "style").mkdir()
    files = {"index.md": opening + contents, "conf.py": _CONFIG, "style/book.css": _STYLE}
    for name, content in files.items():
        (source / name).write_text(content, encoding="utf-8")


def setup(app: Any) -> None:
    """As a Sphinx extension: equations become MathML, which a browser draws with no script."""
    from docutils.nodes import SkipNode
    from latex2mathml.converter import convert

    def inline(writer: Any, node: Any) -> None:
        writer.body.append(convert(node.astext()))
        raise SkipNode

    def block(writer: Any, node: Any) -> None:
        # latex2mathml has no `aligned`.
        latex = node.astext().replace(r"\begin{aligned}", r"\begin{array}{rlll}")
        formula = convert(latex.replace(r"\end{aligned}", r"\end{array}"), display="block")
        writer.body.append(f'<div class="formula">{formula}</div>')
        raise SkipNode

    app.add_html_math_renderer("mathml", (inline, None), (block, None))
