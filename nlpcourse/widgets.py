"""Parts for every chapter's widgets, and the start notebook's own."""

from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as ui

__all__ = ["live_view", "overflow_explorer", "text_box"]


def text_box(name: str, value: str = "") -> ui.Text:
    layout = ui.Layout(width="95%")
    return ui.Text(value, description=name, continuous_update=False, layout=layout)


def live_view(draw: Callable[[], str], *controls: ui.Widget) -> ui.HTML:
    """HTML that is drawn again whenever a control changes."""
    view = ui.HTML()

    def redraw(_: object = None) -> None:
        try:
            view.value = draw()
        except Exception as error:  # Jupyter would bury it in its log
            view.value = f"<p>{escape(str(error) or type(error).__name__)}</p>"

    for control in controls:
        control.observe(redraw, "value")
    redraw()
    return view


def overflow_explorer(log_softmax: Callable[[Any], Any]) -> ui.Widget:
    """Adds one number to every score, which in exact arithmetic changes nothing."""
    import pandas as pd
    import torch

    added = ui.IntSlider(0, min=-120, max=120, description="Add")

    def draw() -> str:
        scores = torch.tensor([1.0, 2.0, 4.0]) + added.value
        rows = {
            "scores": scores,
            "exp(scores)": scores.exp(),
            "the formula as written": (scores.exp() / scores.exp().sum()).log(),
            "stable_log_softmax": log_softmax(scores),
        }
        text = {name: [f"{value:.4g}" for value in row.tolist()] for name, row in rows.items()}
        table = pd.DataFrame(text).T.to_html(header=False, border=0)
        return table.replace("<td>", '<td style="width:7em;text-align:right">')

    return ui.VBox([added, live_view(draw, added)])
