"""An experiment's table of results: shown live, and recorded for learners who can't run it yet."""

import html
import json
import os
from pathlib import Path

import pandas as pd
from IPython.display import HTML, display

from autograder.files import write_atomically
from nlpcourse import settings

RECORD_VARIABLE = "NLPCOURSE_RECORD"
RECORDED = settings.DATA / "recorded"


def show_table(table: pd.DataFrame, source: str, record: str | None = None) -> None:
    """`source` names the data that the numbers come from."""
    if record:
        keep(table, source, record)
    content = table.to_html(float_format="{:,.1f}".format, border=0, na_rep="")
    display(HTML(f"{content}<small>{html.escape(source)}</small>"))


def keep(table: pd.DataFrame, source: str, name: str) -> None:
    if folder := os.environ.get(RECORD_VARIABLE):
        content = {"source": source, "table": json.loads(table.round(2).to_json(orient="split"))}
        write_atomically(Path(folder, f"{name}.json"), json.dumps(content) + "\n")


def recorded_table(name: str) -> tuple[pd.DataFrame, str]:
    """The table, and a caption that says that it is recorded."""
    content = json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))
    return pd.DataFrame(**content["table"]), f"Recorded: {content['source']}"


def show_recorded(name: str) -> None:
    show_table(*recorded_table(name))
