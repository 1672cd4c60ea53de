"""The Transformer chapter's widgets. All that they know of attention is the learner's code."""

import functools
from collections.abc import Callable
from html import escape
from typing import Any

import ipywidgets as ui
import torch

from nlpcourse.plots import BLUE
from nlpcourse.speedups import inference
from nlpcourse.translation import PAD, START, Search
from nlpcourse.translation.diagrams import heat_map, side_by_side
from nlpcourse.translation.translator import Translator
from nlpcourse.translation.widgets import translate_typed
from nlpcourse.widgets import live_view, text_box

__all__ = ["attention_playground", "head_explorer", "size_explorer"]

_TOKENS = 8


def attention_playground(work: Any) -> ui.Widget:
    """Random queries and keys, under the learner's attention and masks."""
    size = ui.SelectionSlider(options=[2**n for n in range(1, 11)], value=64, description="Size")
    real = ui.IntSlider(6, min=0, max=_TOKENS, description="Real tokens")
    scaled = ui.Checkbox(True, description="Divide by √size")
    causal = ui.Checkbox(False, description="Causal mask")

    def draw() -> str:
        seeded = torch.Generator().manual_seed(0)
        queries, keys = torch.randn(2, 1, 1, _TOKENS, size.value, generator=seeded)
        tokens = torch.tensor([[START] * real.value + [PAD] * (_TOKENS - real.value)])
        mask = work.padding_mask(tokens) & (work.causal_mask(tokens) if causal.value else True)
        queries = queries if scaled.value else queries * size.value**0.5
        weights = work.dot_product_attention(queries, keys, keys, mask)[1][0, 0]
        names = [f"key {j}" if j < real.value else "<pad>" for j in range(_TOKENS)]
        picture = heat_map(weights.tolist(), [f"query {i}" for i in range(_TOKENS)], names)
        return f"{picture}<p>A row's largest weight is {weights.amax(1).mean():.2f} on average.</p>"

    controls = size, real, scaled, causal
    return ui.VBox([ui.HBox(controls[:2]), ui.HBox(controls[2:]), live_view(draw, *controls)])


def size_explorer(count_parameters: Callable[..., int]) -> ui.Widget:
    """Where a Transformer's parameters are, from differences between the learner's counts."""
    choices = {
        "Vocabulary": ([4000, 16_000, 37_000, 100_000], 37_000),
        "Size": ([128, 256, 512, 1024, 2048, 4096], 512),
        "Hidden": ([256, 512, 1024, 2048, 4096, 8192, 16_384], 2048),
        "Layers": ([1, 2, 3, 6, 12, 24], 6),
    }
    sliders = [
        ui.SelectionSlider(options=options, value=value, description=name)
        for name, (options, value) in choices.items()
    ]

    def draw() -> str:
        vocabulary, size, hidden, layers = (slider.value for slider in sliders)
        total = count_parameters(vocabulary, size, hidden, layers, False)
        parts = {
            "embedding": total - count_parameters(0, size, hidden, layers, False),
            "feed-forward": total - count_parameters(vocabulary, size, 0, layers, False),
        }
        parts["attention and norms"] = total - sum(parts.values())
        rows = "".join(
            f'<tr><td>{name}</td><td style="text-align:right">{count / total:.0%}</td><td>'
            f'<div style="background:{BLUE};height:1em;width:{300 * count / total:.0f}px"></div>'
            "</td></tr>"
            for name, count in parts.items()
        )
        return f"<p><b>{total:,} parameters</b></p><table>{rows}</table>"

    return ui.VBox([*sliders, live_view(draw, *sliders)])


def head_explorer(translator: Translator, search: Search, example: str) -> ui.Widget:
    """Every head of every attention, on a typed sentence and its translation."""
    model, text = translator.model.transformer, text_box("English", example)
    kind = ui.ToggleButtons(options=["cross-attention", "encoder", "decoder"])
    layer = ui.ToggleButtons(options=[(f"layer {n + 1}", n) for n in range(len(model.decoder))])
    translated = functools.lru_cache(8)(functools.partial(translate_typed, translator, search))

    @inference()
    def draw() -> str:
        source, target = translated(text.value)
        inputs = torch.tensor([[START, *target[0, :-1].tolist()]])
        model(source, inputs)
        attention, *sides = {
            "encoder": (model.encoder[layer.value].self_attention, source, source),
            "decoder": (model.decoder[layer.value].self_attention, target, inputs),
            "cross-attention": (model.decoder[layer.value].cross_attention, target, source),
        }[kind.value]
        rows, columns = (translator.tokeniser.pieces(ids[0].tolist()) for ids in sides)
        maps = {
            f"head {number}": heat_map(weights, rows, columns, cell=14)
            for number, weights in enumerate(attention.last_weights[0].tolist(), 1)
        }
        said = escape(translator.tokeniser.decode(target[0].tolist()))
        return f"<p><b>{said}</b></p>{side_by_side(maps)}"

    return ui.VBox([text, kind, layer, live_view(draw, text, kind, layer)])
