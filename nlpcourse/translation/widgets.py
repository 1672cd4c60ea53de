"""The translation chapters' widgets. All that they know of translating is the learner's code."""

import functools
import heapq
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as ui
import torch
from torch import Tensor

from autograder.errors import InputError
from nlpcourse.speedups import inference
from nlpcourse.translation import END, START, Hypothesis, Search, State
from nlpcourse.translation.diagrams import beam_tree, heat_map, side_by_side
from nlpcourse.translation.translator import Translator
from nlpcourse.widgets import live_view, text_box

__all__ = [
    "MAX_SHOWN",
    "alignment_explorer",
    "beam_explorer",
    "gold_explorer",
    "merge_explorer",
    "next_log_probs",
    "next_token_explorer",
    "translate_typed",
    "typed_source",
    "watch_search",
]

MAX_SHOWN = 60  # tokens in a typed sentence
_CHOICES = 6


def merge_explorer(split_word: Callable[..., Any], merges: list[Any], example: str) -> ui.Widget:
    text = text_box("Text", example)
    count = ui.IntSlider(len(merges) // 4, max=len(merges), description="Merges")
    style = "border:1px solid #3A96D2;border-radius:4px;padding:2px 4px;margin:1px;line-height:2.2"

    def draw() -> str:
        words = text.value.split()[:MAX_SHOWN]
        pieces = [piece for word in words for piece in split_word(word, merges[: count.value])]
        boxes = " ".join(f'<span style="{style}">{escape(piece)}</span>' for piece in pieces)
        latest = ", ".join(map(" + ".join, merges[: count.value][-5:])) or "none"
        return f"{boxes}<p>{len(pieces)} tokens. The latest merges: {escape(latest)}</p>"

    return ui.VBox([text, count, live_view(draw, text, count)])


def typed_source(translator: Translator, line: str) -> Tensor:
    source = translator.batch([line])
    if source.shape[1] == 1:
        raise InputError("Type a sentence, then press Enter.")
    if source.shape[1] > MAX_SHOWN:
        raise InputError(f"That is {source.shape[1]} tokens; at most {MAX_SHOWN} can be shown.")
    return source


def next_log_probs(translator: Translator, source: Tensor) -> Callable[[tuple[int, ...]], Any]:
    """The model as the plain beam search wants it: from a prefix to a list of floats."""

    @functools.cache
    @inference()
    def after(tokens: tuple[int, ...]) -> tuple[Tensor, State]:
        state = after(tokens[:-1])[1] if tokens else translator.model.start(source)
        return translator.model.advance(torch.tensor(tokens[-1:] or [START]), state)

    return lambda tokens: after(tuple(tokens))[0][0].tolist()


def next_token_explorer(translator: Translator, example: str) -> ui.Widget:
    text, view = text_box("English", example), ui.HTML()
    choices = [ui.Button() for _ in range(_CHOICES)]
    undo = ui.Button(description="undo", layout=ui.Layout(width="70px"))
    written: list[int] = []
    offered: list[int] = []

    def show() -> None:
        undo.disabled, offered[:] = not written, []
        view.value = f"<p><b>{escape(translator.tokeniser.decode(written))}</b>▏</p>"
        try:
            predict = next_log_probs(translator, typed_source(translator, text.value))
        except InputError as error:
            view.value = f"<p>{escape(str(error))}</p>"
        else:
            if END not in written:
                best = torch.tensor(predict(tuple(written))).exp().topk(_CHOICES)
                offered[:] = best.indices.tolist()
                pieces = translator.tokeniser.pieces(offered)
                for button, piece, p in zip(choices, pieces, best.values.tolist(), strict=True):
                    button.description = f"{piece}  {p:.0%}"
        for button in choices:
            button.layout.visibility = "visible" if offered else "hidden"

    def change(event: Any) -> None:
        if event is undo:
            written.pop()
        elif isinstance(event, ui.Button):
            written.append(offered[choices.index(event)])
        else:
            written.clear()
        show()

    for button in [*choices, undo]:
        button.on_click(change)
    text.observe(change, "value")
    show()
    return ui.VBox([text, view, ui.HBox([undo, *choices])])


def watch_search(
    beam_search: Callable[..., list[Hypothesis]], predict: Any, width: int, limit: int
) -> list[list[Hypothesis]]:
    """The beam after each step, pieced together from the prefixes that the search asks about."""
    answers: dict[tuple[int, ...], list[float]] = {}
    last = beam_search(lambda t: answers.setdefault(tuple(t), predict(t)), width, limit)

    def scored(tokens: tuple[int, ...]) -> Hypothesis:
        return Hypothesis(tokens, sum(answers[tokens[:i]][t] for i, t in enumerate(tokens)))

    beams = [[scored(())]]
    for step in range(1, max(map(len, answers)) + 1):
        live = [scored(tokens) for tokens in answers if len(tokens) == step]
        ended = [h if END in h.tokens else scored((*h.tokens, END)) for h in beams[-1]]
        beams.append(heapq.nlargest(width, live + ended, key=lambda found: found.score))
    return [*beams[1:], last]


def beam_explorer(translator: Translator, work: Any, example: str) -> ui.Widget:
    text = text_box("English", example)
    width = ui.IntSlider(3, min=1, max=6, description="Width", continuous_update=False)
    alpha = ui.FloatSlider(1, max=2, step=0.1, description="α")

    @functools.lru_cache(maxsize=8)
    def beams_of(line: str, wide: int) -> list[list[Hypothesis]]:
        source = typed_source(translator, line)
        predict, limit = next_log_probs(translator, source), int(translator.limits(source))
        return watch_search(work.beam_search, predict, wide, limit)

    def draw() -> str:
        beams = beams_of(text.value, width.value)
        winner = work.best_hypothesis(beams[-1], alpha.value)
        said = escape(translator.tokeniser.decode(winner.tokens))
        return f"<p><b>{said}</b></p>{beam_tree(beams, winner, translator.tokeniser)}"

    return ui.VBox([text, ui.HBox([width, alpha]), live_view(draw, text, width, alpha)])


@inference()
def translate_typed(translator: Translator, search: Search, line: str) -> tuple[Tensor, Tensor]:
    """The source and its translation, each as a batch of one."""
    source = typed_source(translator, line)
    return source, torch.tensor(search(translator.model, source, translator.limits(source)))


def alignment_explorer(
    translator: Translator, search: Search, weights_of: Callable[..., Tensor], example: str
) -> ui.Widget:
    text = text_box("English", example)

    @inference()
    def draw() -> str:
        source, target = translate_typed(translator, search, text.value)
        weights = weights_of(translator.model, source, target)[0].tolist()
        rows, columns = (translator.tokeniser.pieces(ids[0].tolist()) for ids in (target, source))
        said = escape(translator.tokeniser.decode(target[0].tolist()))
        return f"<p><b>{said}</b></p>{heat_map(weights, rows, columns)}"

    return ui.VBox([text, live_view(draw, text)])


def gold_explorer(runs: dict[str, tuple[Any, list[Tensor]]]) -> ui.Widget:
    """`runs` gives each language's aligned corpus, and the weights on its test sentences."""
    count = min(len(weights) for _, weights in runs.values())
    number = ui.IntSlider(count // 4, max=count - 1, description="Sentence")

    def draw() -> str:
        maps = {}
        for language, (corpus, weights) in runs.items():
            sides = corpus.test.target[number.value], corpus.test.source[number.value]
            rows, columns = ([*side.split(), "<end>"] for side in sides)
            links = corpus.links[number.value]
            maps[language] = heat_map(weights[number.value].tolist(), rows, columns, links)
        return side_by_side(maps)

    return ui.VBox([number, live_view(draw, number)])
