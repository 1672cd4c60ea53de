"""Trees and parser states as SVG and HTML, in the page's own text colour and fonts."""

from collections.abc import Collection, Sequence
from html import escape
from itertools import accumulate
from typing import Any

from IPython.display import HTML

from nlpcourse.parsing import Arc, Sentence, State
from nlpcourse.support import svg
from nlpcourse.support.svg import HIGHLIGHT
from nlpcourse.treebank import BLANK

__all__ = ["arc_diagram", "arc_svg", "arcs_of", "phrase_diagram", "state_html"]

_LEVEL = 24  # pixels between nested arcs


def arcs_of(sentence: Sentence) -> list[Arc]:
    pairs = zip(sentence.heads, sentence.labels, strict=False)
    return [Arc(head, label, word) for word, (head, label) in enumerate(pairs, 1)]


def arc_svg(sentence: Sentence, arcs: Sequence[Arc], highlight: Collection[int] = ()) -> str:
    """The arcs into the words in `highlight` are drawn thick and coloured."""
    ids = range(len(sentence) + 1)
    words = ["ROOT", *sentence.words]
    widths = [max(svg.text_width(word, 15) + 16, 62) for word in words]
    centres = [edge - width / 2 for edge, width in zip(accumulate(widths), widths, strict=True)]
    levels: list[tuple[Arc, int]] = []
    tallest = [0] * len(words)  # over the gap to the right of each word
    for arc in sorted(arcs, key=lambda arc: abs(arc.head - arc.dependent)):
        left, right = sorted((arc.head, arc.dependent))
        level = max(tallest[left:right], default=0) + 1
        tallest[left:right] = [level] * (right - left)
        levels.append((arc, level))
    base = max(*tallest, 1) * _LEVEL + 18
    parts = [_arc(arc, level, centres, base, arc.dependent in highlight) for arc, level in levels]
    for i in ids:
        tag = "" if i == 0 or sentence.tag(i) == BLANK else f" {sentence.tag(i)}"
        parts.append(svg.label(centres[i], base + 18, words[i], 15))
        parts.append(svg.label(centres[i], base + 34, f"{i}{tag}", 11, 'opacity="0.7"'))
    told = "; ".join(f"{words[a.head]} to {words[a.dependent]}, {a.label}" for a in arcs)
    return svg.picture(
        parts, sum(widths), base + 42, f"Arcs over '{' '.join(sentence.words)}': {told}"
    )


def _arc(arc: Arc, level: int, centres: list[float], base: float, marked: bool) -> str:
    side = 1 if arc.dependent > arc.head else -1
    start, end = centres[arc.head] + side * max(14 - 3 * level, 4), centres[arc.dependent]
    top = base - level * _LEVEL
    line = f"M{start:.0f} {base} V{top + 8} q0 -8 {8 * side} -8 H{end - 8 * side:.0f} "
    line += f"q{8 * side} 0 {8 * side} 8 V{base - 4}"
    colour = f' style="color:{HIGHLIGHT}"' if marked else ""
    return (
        f'<g{colour}><path d="{line}" fill="none" stroke="currentColor" '
        f'stroke-width="{2.6 if marked else 1.1}"/>'
        f'<path d="M{end:.0f} {base + 2} l-4 -8 h8 z" fill="currentColor"/>'
        f"{svg.label((start + end) / 2, top - 4, '' if arc.label == BLANK else arc.label, 11)}</g>"
    )


def arc_diagram(*sentences: Sentence, highlight: Collection[int] = ()) -> HTML:
    return HTML("".join(arc_svg(s, arcs_of(s), highlight) for s in sentences))


def phrase_diagram(*trees: Any) -> HTML:
    """nltk's constituency trees, side by side."""
    pictures = "".join(map(_phrase_svg, trees))
    return HTML(f'<div style="display:flex;flex-wrap:wrap;gap:24px">{pictures}</div>')


def _phrase_svg(tree: Any) -> str:
    parts: list[str] = []
    edge, bottom = 0.0, tree.height() * 34 - 18

    def place(node: Any, depth: int) -> tuple[float, float]:
        nonlocal edge
        if isinstance(node, str):
            width = max(svg.text_width(node, 14) + 12, 36)
            edge += width
            parts.append(svg.label(edge - width / 2, bottom, node, 14, 'font-style="italic"'))
            return edge - width / 2, bottom
        below = [place(child, depth + 1) for child in node]
        x, y = (below[0][0] + below[-1][0]) / 2, 16 + depth * 34
        parts.append(svg.label(x, y, node.label(), 13, 'font-weight="bold"'))
        for child_x, child_y in below:
            line = f"M{x:.0f} {y + 4} L{child_x:.0f} {child_y - 14}"
            parts.append(f'<path d="{line}" stroke="currentColor" opacity="0.6"/>')
        return x, y

    place(tree, 0)
    return svg.picture(parts, edge, bottom + 8, f"Phrase structure: {tree.pformat(margin=10**6)}")


def state_html(state: State, sentence: Sentence) -> str:
    def row(ids: list[int], colour: str) -> str:
        style = f"border:2px solid {colour};border-radius:4px;padding:2px 8px;margin:2px"
        words = (escape(sentence.word(i)) if i else "ROOT" for i in ids)
        return "".join(f'<span style="{style}">{word}</span>' for word in words) or "(empty)"

    return (
        f"{arc_svg(sentence, state.arcs)}<p style='line-height:2.2'>"
        f"<b>Stack</b> {row(state.stack, '#3A96D2')} &emsp; "
        f"<b>Buffer</b> {row(state.buffer, '#E69F00')}</p>"
    )
