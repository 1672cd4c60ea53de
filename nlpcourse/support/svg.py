"""Parts of SVG diagrams, in the page's own text colour and fonts."""

import unicodedata
from collections.abc import Iterable
from html import escape

HIGHLIGHT = "#D55E00"


def text_width(text: str, size: int) -> float:
    return size * sum(1 if unicodedata.east_asian_width(c) in "WF" else 0.6 for c in text)


def label(x: float, y: float, text: str, size: int, style: str = "", anchor: str = "middle") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" font-size="{size}" text-anchor="{anchor}"'
    return f'<text {place} fill="currentColor" {style}>{escape(text)}</text>'


def picture(parts: Iterable[str], width: float, height: float, described: str) -> str:
    return (
        f'<div style="overflow-x:auto"><svg role="img" aria-label="{escape(described)}" '
        f'width="{width:.0f}" height="{height:.0f}" font-family="sans-serif" '
        f'style="max-width:none">{"".join(parts)}</svg></div>'
    )
