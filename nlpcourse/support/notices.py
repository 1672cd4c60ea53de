"""Short messages that stand out in a notebook and stay plain in a terminal."""

import html
import sys

from IPython.core.getipython import get_ipython
from IPython.display import HTML, display


def in_notebook() -> bool:
    return hasattr(get_ipython(), "kernel")


def banner(message: str) -> None:
    if not in_notebook():
        print(message, file=sys.stderr)
        return
    style = "border-left:4px solid #E69F00;background:#E69F0022;padding:6px 10px"
    display(HTML(f'<div role="note" style="{style}">{html.escape(message)}</div>'))
