"""An experiment's table of results: shown live, and recorded for learners who can't run it yet."""

import html
import json
import os
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import HTML, display

from autograder.disk.writing import write_atomically
from nlpcourse import settings

__all__ = ["RECORDED", "RECORD_VARIABLE", "keep", "recorded_table", "show_recorded", "show_table"]

RECORD_VARIABLE = "NLPCOURSE_RECORD"
RECORDED = settings.DATA / "recorded"


def show_table(
    table: pd.DataFrame, source: str, record: str | None = None, digits: int = 1
) -> None:
    """`source` names the data that the numbers come from."""
    if record:
        keep(table, source, record, digits)
    content = table.to_html(float_format=f"{{:,.{digits}f}}".format, border=0, na_rep="")
    display(HTML(f"{content}<small>{html.escape(source)}</small>"))


def keep(table: pd.DataFrame, source: str, name: str, digits: int = 1) -> None:
    if folder := os.environ.get(RECORD_VARIABLE):
        rows = json.loads(table.round(digits + 1).to_json(orient="split"))
        content = {"source": source, "table": rows, "digits": digits}
        write_atomically(Path(folder, f"{name}.json"), json.dumps(content) + "\n")


def recorded_table(name: str) -> tuple[pd.DataFrame, str]:
    """The table, and a caption that says that it is recorded."""
    content = _read(name)
    return pd.DataFrame(**content["table"]), f"Recorded: {content['source']}"


def show_recorded(name: str) -> None:
    show_table(*recorded_table(name), digits=_read(name).get("digits", 1))


def _read(name: str) -> dict[str, Any]:
    return json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))
