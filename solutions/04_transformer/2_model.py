# %% [markdown]
r"""
# 4.2 The model

Attention lets tokens exchange information, but what it returns is only an average. **What else does
it take to make a network that is deep, and can still be trained?**

The answer is three small parts, and one pattern that repeats. You will build them, stack them into
the whole Transformer, and count its parameters to the last one. Then you will use the very same
layers to write captions and to spot jumbled sentences.

It takes about 90 minutes, and the training adds a minute or two. Save the last notebook first: the
experiments use your attention from it.
"""

# %%
import copy
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from autograder import check
from nlpcourse.plots import plot
from nlpcourse.results import show_table
from nlpcourse.settings import by_scale
from nlpcourse.training import train
from nlpcourse.transformer import Config, Masks, Sublayer, tasks
from nlpcourse.transformer import examples as toys
from nlpcourse.transformer.examples import key_mask, no_future, unchanged
from nlpcourse.transformer.widgets import size_explorer
from nlpcourse.translation import END, PAD, START, examples
from nlpcourse.translation.data import load_corpus
from nlpcourse.translation.tokeniser import Tokeniser
from nlpcourse.work import earlier_work, my_work

# %% [markdown]
r"""
## The plan

Read this from the bottom up. Every arrow carries one vector for each token, and until the scores at
the very top, all have the same size.

```text
                                           scores of the next token
                                                      ↑
                                             ┌─────────────────┐
           memory ─────────────────┐         │  feed-forward   │
             ↑                     │         │        ↑        │
    ┌─────────────────┐            └─────────→ cross-attention │ × N
    │  feed-forward   │                      │        ↑        │
    │        ↑        │ × N                  │  self-attention │
    │  self-attention │                      │     (causal)    │
    └─────────────────┘                      └─────────────────┘
             ↑                                        ↑
    embeddings + positions                   embeddings + positions
        A dog END                               START Un chien
```

Each box is a **layer**, and each line in it a **sublayer**. The encoder's result, the **memory**,
plays the part of chapter 3's annotations. Every sublayer is wrapped in a residual connection and a
layer norm, which the picture leaves out. We begin with those.

## Layer norm

As vectors pass through many layers their scale drifts, and a learning rate that suits one layer
wrecks another. **Layer norm** (Ba et al. 2016) resets it. For each token by itself, take the mean
$\mu$ and the variance $\sigma^2$ of its $d$ numbers, and compute

$$\mathrm{LayerNorm}(x) = \gamma \odot \frac{x - \mu}{\sqrt{\sigma^2 + \epsilon}} + \beta .$$

The learned vectors $\gamma$ and $\beta$ begin as ones and zeros, and the tiny $\epsilon$ guards
against dividing by 0. The vector (1, 2, 6) has a mean of 3 and a variance of
$(4 + 1 + 9)/3 = 4.67$, so it becomes (−0.93, −0.46, 1.39). So does (10, 20, 60).

### Exercise: layer norm

`layer_norm` · 3 points · about 3 lines

Write `forward`, over the last axis. `self.weight` is $\gamma$ and `self.bias` is $\beta$. The
variance divides by $d$, and $\epsilon$ goes inside the root. Don't use torch's norm layers or
functions.

<details><summary>A nudge</summary>

torch's `var` and `std` divide by $d - 1$ unless you pass `correction=0`. Taking the mean of the
squares yourself is faster anyway. Use `keepdim=True`, so that the results broadcast.
</details>
"""


# %% answer="layer_norm" needed_by=["transformer"]
class LayerNorm(nn.Module):
    def __init__(self, size: int, epsilon: float = 1e-5) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(size)), nn.Parameter(torch.zeros(size))
        self.epsilon = epsilon

    def forward(self, x: Tensor) -> Tensor:
        """x: (..., size). Returns the same shape."""
        ### BEGIN SOLUTION
        centred = x - x.mean(dim=-1, keepdim=True)
        variance = (centred * centred).mean(dim=-1, keepdim=True)
        return centred * (variance + self.epsilon).rsqrt() * self.weight + self.bias
        ### END SOLUTION


# %% check="layer_norm"
with check("layer_norm", any_device=True) as case:
    case.call("the example", LayerNorm(3).forward, torch.tensor([[1.0, 2, 6], [10, 20, 60]]))
    norm = case.inject(LayerNorm(4))
    case.call("learned weights", norm.forward, case.randn(2, 3, 4))
    case.call("a large epsilon", LayerNorm(4, epsilon=0.5).forward, case.randn(1, 4))
    case.expect("gradients", examples.gradients(norm, case.randn(2, 4)))
    NORMS = ["LayerNorm", "layer_norm", "native_layer_norm", "group_norm", "instance_norm"]
    case.forbid(LayerNorm, *NORMS)

# %% hidden="layer_norm"
with check("layer_norm", hidden=True) as case:
    NORMS = ["LayerNorm", "layer_norm", "native_layer_norm", "group_norm", "instance_norm"]
    for label, epsilon in [("the usual epsilon", 1e-5), ("a large epsilon", 0.7)]:
        norm = case.inject(LayerNorm(6, epsilon))
        case.call(label, norm.forward, case.randn(3, 2, 6) + 2)
        case.call(label, norm.forward, torch.ones(6))
        case.expect(label, examples.gradients(norm, case.randn(3, 6)))
        case.forbid(LayerNorm, *NORMS, label=label)

# %% [markdown]
r"""
## The feed-forward block

Attention gathers, and this block computes with what was gathered. It is the parser's little
network, with a hidden layer that is wider than the vectors:

$$\mathrm{FFN}(x) = W_2\, \mathrm{ReLU}(W_1 x + b_1) + b_2 .$$

It is applied to every token separately, with the same weights. So attention is the *only* place in
a Transformer where tokens meet, and its masks are all that we need.

### Exercise: the feed-forward block

`feed_forward` · 3 points · 1 line

Write `forward`. `self.expand` is the first linear layer, and `self.contract` the second.

<details><summary>A nudge</summary>

A linear layer acts on the last axis and leaves the others alone, so you need no loop and no
reshaping.
</details>
"""


# %% answer="feed_forward" needed_by=["transformer"]
class FeedForward(nn.Module):
    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.expand, self.contract = nn.Linear(size, hidden), nn.Linear(hidden, size)

    def forward(self, x: Tensor) -> Tensor:
        """x: (batch, time, size). Returns the same shape."""
        ### BEGIN SOLUTION
        return self.contract(self.expand(x).relu())
        ### END SOLUTION


# %% check="feed_forward"
with check("feed_forward", any_device=True) as case:
    block = case.inject(FeedForward(size=4, hidden=7))
    case.call("one token", block.forward, case.randn(1, 1, 4))
    case.call("a batch", block.forward, case.randn(2, 3, 4))
    case.expect("gradients", examples.gradients(block, case.randn(2, 3, 4)))

# %% hidden="feed_forward"
with check("feed_forward", hidden=True) as case:
    block = case.inject(FeedForward(size=5, hidden=9))
    case.call("the outputs", block.forward, case.randn(3, 2, 5))
    case.expect("gradients", examples.gradients(block, case.randn(3, 2, 5)))

# %% [markdown]
r"""
## Residual connections, and where the norm goes

Depth brings back the problem of 2.2. A signal that is rewritten at every layer fades, and so does
its gradient. The cure is the same as the LSTM's: don't replace the vector, *add* to it. With a
**residual connection**, a sublayer $f$ only proposes a change, $x + f(x)$.

There are two places to put the norm.

```text
post-norm     x ──┬────────────────────(+)── norm ──→      LayerNorm(x + Dropout(f(x)))
                  └──── f ── dropout ───┘

pre-norm      x ──┬────────────────────(+)──────────→      x + Dropout(f(LayerNorm(x)))
                  └ norm ── f ── dropout┘
```

The paper uses **post-norm**. A norm divides by the spread of its input, and so divides the gradient
by it too, on the way back. Most later models use **pre-norm**, whose top line runs through the
whole network untouched, and which is easier to train when it is deep. Nothing on that line is ever
normalised, so a pre-norm stack needs one more norm at its very end. You will write both. **The
translator that we train in 4.3 is pre-norm.**

### Exercise: a residual sublayer

`residual` · 3 points · about 3 lines

Write `forward`: pre-norm if `self.pre_norm` is true, and post-norm otherwise. Call `sublayer`
exactly once.

<details><summary>A nudge</summary>

In pre-norm, the `x` that you add back is the original, not the normalised one. In both, dropout
touches only the sublayer's result.
</details>
"""


# %% answer="residual" needed_by=["transformer"]
class Residual(nn.Module):
    def __init__(self, norm: nn.Module, dropout: nn.Module, pre_norm: bool) -> None:
        super().__init__()
        self.norm, self.dropout, self.pre_norm = norm, dropout, pre_norm

    def forward(self, x: Tensor, sublayer: Sublayer) -> Tensor:
        """x: (batch, time, size). `sublayer` takes and returns that shape, and so does this."""
        ### BEGIN SOLUTION
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))
        ### END SOLUTION


# %% check="residual"
with check("residual", any_device=True) as case:
    x, norm = case.randn(1, 2, 4), case.inject(nn.LayerNorm(4))
    for label, pre_norm in [("pre-norm", True), ("post-norm", False)]:
        case.call(label, Residual(norm, nn.Identity(), pre_norm).forward, x, torch.cos)
        around = Residual(norm, nn.Threshold(0.7, 0), pre_norm)  # a dropout that isn't random
        case.call(f"{label}, with dropout", around.forward, x, torch.cos)
        case.expect(f"{label}, gradients", examples.gradients(around, x, torch.cos))
        calls: list[Tensor] = []
        around(x, toys.noting(calls))
        case.expect(f"{label}, calls of the sublayer", len(calls))

# %% hidden="residual"
with check("residual", hidden=True) as case:
    x, norm = case.randn(3, 2, 5), case.inject(nn.LayerNorm(5))
    for label, pre_norm in [("pre-norm", True), ("post-norm", False)]:
        around, linear = Residual(norm, nn.Tanh(), pre_norm), case.inject(nn.Linear(5, 5))
        case.call(label, around.forward, x, linear)
        case.expect(label, examples.gradients(around, x, linear))

# %% [markdown]
r"""
Let us see what the residual connection does. We send 64 random vectors through a stack of untrained
feed-forward blocks, each with its norm, and ask how much each output still resembles its own input.
The measure is the cosine of the angle between the two: 1 for the same direction, and 0 for no
relation.

**Predict:** how many blocks does it take to lose the input, with and without residual connections?
"""

# %% tags=["experiment"]
mine = my_work("layer_norm", "feed_forward", "residual", recorded="residual_trace")
torch.manual_seed(0)
inputs = torch.randn(1, 64, 128)
streams = dict.fromkeys(["no residual", "post-norm", "pre-norm"], inputs)
trace = {0: dict.fromkeys(streams, 1.0)}
for depth in range(1, 25):
    block, norm = mine.FeedForward(128, 256), mine.LayerNorm(128)
    streams = {
        "no residual": norm(block(streams["no residual"])),
        "post-norm": mine.Residual(norm, nn.Identity(), False)(streams["post-norm"], block),
        "pre-norm": mine.Residual(norm, nn.Identity(), True)(streams["pre-norm"], block),
    }
    trace[depth] = {
        n: torch.cosine_similarity(v, inputs, -1).mean().item() for n, v in streams.items()
    }
plot(
    pd.DataFrame(trace).T,
    "line",
    x="blocks",
    y="likeness to the input (cosine)",
    source="Untrained blocks, random inputs",
    record="residual_trace",
)

# %% [markdown]
r"""
Without the residual connection, one block is enough to scramble the input. With it, a deep stack
starts out close to doing nothing, which is a good place to start learning from. Pre-norm keeps more
than post-norm, because post-norm shrinks the old vector a little at every step to make room for the
new part.

## The layers

Now the pattern pays off. A `Residual` wants a sublayer with *one* argument, and attention has
three, so we fix the other two with a `lambda`. For a sublayer `f(a, b)` with `b` fixed, that would
be `around(x, lambda y: f(y, b))`. Mind that `y` is not always `x`: under pre-norm it has been
normalised.

A layer is handed its parts ready made, so the checks below can pass in made-up ones, and judge only
your wiring. `residual()` makes a new `Residual`; each sublayer needs its own, as each has its own
norm.

### Exercise: an encoder layer

`encoder_layer` · 3 points · about 2 lines

Write `forward`: self-attention, and then the feed-forward block, each inside its own residual
wrapper. Attention is called as `attention(x, memory, mask)`, as in 4.1.

<details><summary>A nudge</summary>

In self-attention, the vector that the wrapper passes in is both `x` and `memory`. The feed-forward
block has one argument already, so it needs no `lambda`.
</details>
"""


# %% answer="encoder_layer" needed_by=["transformer"]
class EncoderLayer(nn.Module):
    def __init__(
        self, self_attention: nn.Module, feed_forward: nn.Module, residual: Callable[[], nn.Module]
    ) -> None:
        super().__init__()
        self.self_attention, self.around_self = self_attention, residual()
        self.feed_forward, self.around_feed_forward = feed_forward, residual()

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """x: (batch, time, size). Returns the same shape."""
        ### BEGIN SOLUTION
        x = self.around_self(x, lambda y: self.self_attention(y, y, mask))
        return self.around_feed_forward(x, self.feed_forward)
        ### END SOLUTION


# %% check="encoder_layer"
with check("encoder_layer", any_device=True) as case:
    layer, x = case.inject(EncoderLayer(*toys.layer_parts(4, attentions=1))), case.randn(2, 3, 4)
    case.call("one sentence", layer.forward, x[:1], key_mask([3]))
    case.call("a batch with padding", layer.forward, x, mask := key_mask([3, 2]))
    case.expect("gradients", examples.gradients(layer, x, mask))
    alone = layer(x[1:, :2], key_mask([2]))
    case.expect("padding changes nothing", unchanged(layer(x, mask)[1:, :2], alone))
    shuffled, straight = layer(x[:1, [2, 0, 1]], key_mask([3])), layer(x[:1], key_mask([3]))
    case.expect("shuffled in, shuffled out", unchanged(shuffled, straight[:, [2, 0, 1]]))
    case.forbid(EncoderLayer, "TransformerEncoderLayer")

# %% hidden="encoder_layer"
with check("encoder_layer", hidden=True) as case:
    layer, x = case.inject(EncoderLayer(*toys.layer_parts(5, attentions=1))), case.randn(3, 4, 5)
    case.call("nothing masked", layer.forward, x, key_mask([4, 4, 4]))
    case.call("masks", layer.forward, x, key_mask([1, 4, 3]))
    case.expect("masks", examples.gradients(layer, x, no_future(4)))

# %% [markdown]
r"""
The decoder's layer has one more sublayer in the middle. Its **cross-attention** is Bahdanau's idea
in new clothes: the queries come from the target so far, and the keys and values from the source.

| Sublayer | Queries from | Keys and values from | Mask |
|---|---|---|---|
| Self-attention | the target | the target | `mask`: causal |
| Cross-attention | the target | `memory` | `memory_mask`: the source's padding |

### Exercise: a decoder layer

`decoder_layer` · 3 points · about 3 lines

Write `forward`: self-attention, cross-attention and the feed-forward block, in that order, each
inside its own wrapper. `memory` is used just as it is given.

<details><summary>A nudge</summary>

Each sublayer works on the result of the one before. In the cross-attention, only the *first*
argument comes from the wrapper.
</details>
"""


# %% answer="decoder_layer" needed_by=["transformer"]
class DecoderLayer(nn.Module):
    def __init__(
        self,
        self_attention: nn.Module,
        cross_attention: nn.Module,
        feed_forward: nn.Module,
        residual: Callable[[], nn.Module],
    ) -> None:
        super().__init__()
        self.self_attention, self.around_self = self_attention, residual()
        self.cross_attention, self.around_cross = cross_attention, residual()
        self.feed_forward, self.around_feed_forward = feed_forward, residual()

    def forward(self, x: Tensor, mask: Tensor, memory: Tensor, memory_mask: Tensor) -> Tensor:
        """x: (batch, steps, size). memory: (batch, time, size). Returns (batch, steps, size)."""
        ### BEGIN SOLUTION
        x = self.around_self(x, lambda y: self.self_attention(y, y, mask))
        x = self.around_cross(x, lambda y: self.cross_attention(y, memory, memory_mask))
        return self.around_feed_forward(x, self.feed_forward)
        ### END SOLUTION


# %% check="decoder_layer"
with check("decoder_layer", any_device=True) as case:
    layer = case.inject(DecoderLayer(*toys.layer_parts(4, attentions=2)))
    x, memory, mask = case.randn(2, 3, 4), case.randn(2, 5, 4), key_mask([5, 2])
    case.call("one sentence", layer.forward, x[:1], no_future(3), memory[:1], key_mask([5]))
    case.call("a batch with padding", layer.forward, x, no_future(3), memory, mask)
    case.expect("gradients", examples.gradients(layer, x, no_future(3), memory, mask))
    whole, early = layer(x, no_future(3), memory, mask), layer(x[:, :2], no_future(2), memory, mask)
    case.expect("the future changes nothing", unchanged(whole[:, :2], early))
    alone = layer(x[1:], no_future(3), memory[1:, :2], key_mask([2]))
    case.expect("padding changes nothing", unchanged(whole[1:], alone))
    case.forbid(DecoderLayer, "TransformerDecoderLayer")

# %% hidden="decoder_layer"
with check("decoder_layer", hidden=True) as case:
    layer = case.inject(DecoderLayer(*toys.layer_parts(5, attentions=2)))
    x, memory, mask = case.randn(3, 4, 5), case.randn(3, 6, 5), key_mask([2, 6, 4])
    case.call("nothing masked", layer.forward, x[:, :1], no_future(1), memory, key_mask([6] * 3))
    case.call("masks", layer.forward, x, no_future(4), memory, mask)
    case.expect("masks", examples.gradients(layer, x, no_future(4), memory, mask))

# %% [markdown]
r"""
## The way in, and the way out

As in 2.2, one table serves the source, the target and the scores, and its rows are multiplied by
$\sqrt{d}$ on the way in. Here that has a second purpose. The sinusoids lie between −1 and 1, and
would drown a row of small numbers. A token at position $p$ enters as

$$\mathrm{Dropout}\big(\sqrt{d}\; E_{\text{token}} + \mathrm{PE}(p)\big),$$

and an output vector $o$ leaves as the scores $E\,o$: its dot product with every row of the table,
with no scale and no bias.

### Exercise: tied embeddings

`tied_embedding` · 3 points · about 4 lines

Write both methods. The first column of `tokens` is at position `first`; that is 0 for now, and will
not be in 4.3. `self.encode(positions, size)` gives PE: it is your `sinusoids`, or a stand-in. Make
the positions on `tokens.device`.

<details><summary>A nudge</summary>

Positions run along *time*, and are the same for every sentence, so their `(time, size)` table
broadcasts over the batch. For the scores, the table's matrix is `self.table.weight`, with a row for
each token.
</details>
"""


# %% answer="tied_embedding" needed_by=["transformer"]
class TiedEmbedding(nn.Module):
    def __init__(
        self,
        vocabulary: int,
        size: int,
        dropout: nn.Module,
        encode: Callable[[Tensor, int], Tensor],
    ) -> None:
        super().__init__()
        self.table = nn.Embedding(vocabulary, size)
        nn.init.normal_(self.table.weight, std=0.5 / math.sqrt(size))
        self.size, self.dropout, self.encode = size, dropout, encode

    def forward(self, tokens: Tensor, first: int = 0) -> Tensor:
        """tokens: (batch, time) ids. Returns (batch, time, size)."""
        ### BEGIN SOLUTION
        positions = first + torch.arange(tokens.shape[1], device=tokens.device)
        scaled = self.table(tokens) * math.sqrt(self.size)
        return self.dropout(scaled + self.encode(positions, self.size))
        ### END SOLUTION

    def score(self, outputs: Tensor) -> Tensor:
        """outputs: (..., size). Returns raw scores, (..., vocabulary)."""
        ### BEGIN SOLUTION
        return outputs @ self.table.weight.T
        ### END SOLUTION


# %% check="tied_embedding"
with check("tied_embedding", any_device=True) as case:
    embedding = case.inject(TiedEmbedding(6, 4, nn.Identity(), toys.toy_positions))
    tokens = torch.tensor([[5, 5, END], [4, END, PAD]])
    case.call("from position 0", embedding.forward, tokens)
    case.call("from position 7", embedding.forward, tokens[:1], 7)
    case.call("scores", embedding.score, case.randn(2, 4))
    embedding.dropout = nn.Threshold(0, 0)  # a stand-in that zeroes the same numbers each time
    case.call("dropout comes after the sum", embedding.forward, tokens[:1])
    scores = embedding.score(case.randn(2, 4).requires_grad_())
    scores.sum().backward()
    case.expect("the scores' gradient reaches the table", embedding.table.weight.grad)

# %% hidden="tied_embedding"
with check("tied_embedding", hidden=True) as case:
    embedding = case.inject(TiedEmbedding(9, 6, nn.Tanh(), toys.toy_positions))
    case.call("from position 0", embedding.forward, case.randint(9, 3, 5))
    case.call("later", embedding.forward, case.randint(9, 3, 2), case.random.randint(1, 30))
    case.call("scores", embedding.score, case.randn(3, 2, 6))
    embedding.score(embedding(case.randint(9, 2, 3))).sin().sum().backward()
    case.expect("gradients", embedding.table.weight.grad)

# %% [markdown]
r"""
### Exercise: the whole model

`transformer` · 4 points · about 9 lines

Write both methods, following the plan at the top.

- `encode` embeds the source, runs each layer of `self.encoder` with the source's padding mask, and
  ends with `self.encoder_norm`.
- `decode` embeds `inputs`, runs each layer of `self.decoder`, and ends with `self.decoder_norm`.
  Every decoder layer gets the same `memory`. It returns vectors, not scores.

`self.masks.padding_mask(tokens)` and `self.masks.causal_mask(tokens)` are those of 4.1. The
decoder's self-attention needs only the causal one: a target's padding comes after its real tokens,
so it is in their future anyway.

<details><summary>A nudge</summary>

A `ModuleList` can't be called. Loop over it, and let each layer's result replace `x`. `decode` is
given `source` only to make the mask for the memory.
</details>
"""


# %% answer="transformer" needed_by=["transformer"]
class Transformer(nn.Module):
    def __init__(
        self,
        embedding: nn.Module,
        encoder: list[nn.Module],
        decoder: list[nn.Module],
        encoder_norm: nn.Module,
        decoder_norm: nn.Module,
        masks: Masks,
    ) -> None:
        super().__init__()
        self.embedding, self.masks = embedding, masks
        self.encoder, self.encoder_norm = nn.ModuleList(encoder), encoder_norm
        self.decoder, self.decoder_norm = nn.ModuleList(decoder), decoder_norm

    def encode(self, source: Tensor) -> Tensor:
        """source: (batch, time) ids. Returns the memory, (batch, time, size)."""
        ### BEGIN SOLUTION
        x, mask = self.embedding(source), self.masks.padding_mask(source)
        for layer in self.encoder:
            x = layer(x, mask)
        return self.encoder_norm(x)
        ### END SOLUTION

    def decode(self, inputs: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        """inputs: (batch, steps) ids, beginning with START. Returns (batch, steps, size)."""
        ### BEGIN SOLUTION
        mask, memory_mask = self.masks.causal_mask(inputs), self.masks.padding_mask(source)
        x = self.embedding(inputs)
        for layer in self.decoder:
            x = layer(x, mask, memory, memory_mask)
        return self.decoder_norm(x)
        ### END SOLUTION

    def forward(self, source: Tensor, inputs: Tensor) -> Tensor:
        return self.decode(inputs, self.encode(source), source)


# %% check="transformer"
with check("transformer", any_device=True) as case:
    model = case.inject(Transformer(*toys.model_parts(vocabulary=9, size=5, layers=2)))
    source = torch.tensor([[5, 8, 6, END], [7, END, PAD, PAD]])
    inputs = torch.tensor([[START, 4, 8], [START, 6, 5]])
    case.call("encode", model.encode, source, then=lambda memory: memory[source != PAD])
    case.call("decode", model.decode, inputs, case.randn(2, 4, 5), source)
    whole = model(source, inputs)
    case.expect("the future changes nothing", unchanged(whole[:, :2], model(source, inputs[:, :2])))
    case.expect("padding changes nothing", unchanged(whole[1:], model(source[1:, :2], inputs[1:])))
    whole.sum().backward()
    case.expect("gradients reach the encoder", model.encoder[0].feed_forward.bias.grad)
    case.forbid(Transformer, "Transformer", "TransformerEncoder", "TransformerDecoder")

# %% hidden="transformer" points=3
with check("transformer", hidden=True, tolerance=1e-3) as case:
    model = case.inject(Transformer(*toys.model_parts(vocabulary=12, size=4, layers=3)))
    source, inputs = (
        examples.ids(case.random, [2, 6, 4], 12),
        examples.ids(case.random, [5] * 3, 12),
    )
    case.call("encode", model.encode, source, then=lambda memory: memory[source != PAD])
    case.call("decode", model.decode, inputs, case.randn(3, 6, 4), source)
    case.call("the whole model", model.forward, source, inputs)

# %% [markdown]
r"""
That is a Transformer. This supplied class makes the parts from a `Config` and hands them round.
Skim it, and notice that every layer gets *new* parts, so that no weights are shared by accident.
`basics` is your work from 4.1.
"""


# %%
class Builder:
    def __init__(self, config: Config, basics: Any) -> None:
        self.config, self.basics = config, basics
        self.masks = Masks(basics.padding_mask, basics.causal_mask)

    def attention(self) -> nn.Module:
        return self.basics.MultiHeadAttention(self.config.size, self.config.heads)

    def feed_forward(self) -> nn.Module:
        return FeedForward(self.config.size, self.config.hidden)

    def residual(self) -> nn.Module:
        config = self.config
        return Residual(LayerNorm(config.size), nn.Dropout(config.dropout), config.pre_norm)

    def final_norm(self) -> nn.Module:
        return LayerNorm(self.config.size) if self.config.pre_norm else nn.Identity()

    def embedding(self, vocabulary: int) -> TiedEmbedding:
        dropout = nn.Dropout(self.config.dropout)
        return TiedEmbedding(vocabulary, self.config.size, dropout, self.basics.sinusoids)

    def encoder(self) -> list[nn.Module]:
        return [
            EncoderLayer(self.attention(), self.feed_forward(), self.residual)
            for _ in range(self.config.layers)
        ]

    def decoder(self) -> list[nn.Module]:
        return [
            DecoderLayer(self.attention(), self.attention(), self.feed_forward(), self.residual)
            for _ in range(self.config.layers)
        ]

    def transformer(self, vocabulary: int) -> Transformer:
        stacks = self.encoder(), self.decoder(), self.final_norm(), self.final_norm()
        return Transformer(self.embedding(vocabulary), *stacks, self.masks)


# %% [markdown]
r"""
## How big is it?

You know a model when you can count its parameters without asking it. A linear layer from $a$
numbers to $b$ has $ab$ weights and $b$ biases. A layer norm has $2d$. The sinusoids have none.

### Exercise: counting parameters

`count_parameters` · 3 points · about 7 lines

Return the number of parameters in `Builder(...).transformer(vocabulary)`, by arithmetic, without
building anything. `layers` is the number in the encoder, and also in the decoder. Remember what is
tied, and what only pre-norm has.

<details><summary>A nudge</summary>

Name the small things first: one attention, one feed-forward block, one norm. How many of each are
in an encoder layer, and in a decoder layer? Why is `heads` not an argument?
</details>
"""


# %% answer="count_parameters"
def count_parameters(vocabulary: int, size: int, hidden: int, layers: int, pre_norm: bool) -> int:
    """The number of learned numbers in the whole model."""
    ### BEGIN SOLUTION
    attention = 4 * (size * size + size)
    block = 2 * size * hidden + hidden + size
    norm = 2 * size
    encoder_layer = attention + block + 2 * norm
    decoder_layer = 2 * attention + block + 3 * norm
    final_norms = 2 * norm if pre_norm else 0
    return vocabulary * size + layers * (encoder_layer + decoder_layer) + final_norms
    ### END SOLUTION


# %% check="count_parameters"
with check("count_parameters") as case:
    case.call("no layers", count_parameters, 100, 10, 20, 0, False)
    case.call("no layers, pre-norm", count_parameters, 100, 10, 20, 0, True)
    case.call("one layer each", count_parameters, 100, 10, 20, 1, False)
    case.call("two layers each, pre-norm", count_parameters, 100, 10, 20, 2, True)
    case.call("the paper's base model", count_parameters, 37_000, 512, 2048, 6, False)
    case.forbid(count_parameters, "Builder", "parameters", "numel")

# %% hidden="count_parameters"
with check("count_parameters", hidden=True) as case:
    for label, pre_norm in [("pre-norm", True), ("post-norm", False)] * 3:
        sizes = [case.random.randint(2, most) for most in (9000, 600, 3000, 12)]
        case.call(label, count_parameters, *sizes, pre_norm)
        case.forbid(count_parameters, "Builder", "parameters", "numel", label=label)

# %% [markdown]
r"""
The paper's base model has 6 + 6 layers of size 512, and a vocabulary of "about 37,000". Let us
build it from your parts, and ask.
"""

# %% tags=["experiment"]
mine, basics = my_work(), earlier_work("04_transformer/1_self_attention")
BASE = Config(size=512, heads=8, hidden=2048, layers=6, dropout=0.1, pre_norm=False)
with torch.device("meta"):  # shapes without numbers, which take no memory
    base = mine.Builder(BASE, basics).transformer(37_000)
print(f"counted by torch  {sum(weights.numel() for weights in base.parameters()):,}")
print(f"by your formula   {mine.count_parameters(37_000, 512, 2048, 6, False):,}")
size_explorer(mine.count_parameters)

# %% [markdown]
r"""
We get 63 million where the paper's table says 65. The paper doesn't give its exact vocabulary, and
every 2,000 tokens add a million. Notice that, for all the title of the paper, the feed-forward
blocks hold more than the attention does. Now try our own translator, with a vocabulary of 4,000,
size 128, hidden 256 and 2 layers. Its hidden layer is only twice the size, not four times, which
reverses that; and the largest part is the embedding.

### Question: the road through the middle

`norm_placement` · 2 points · three or four sentences

Follow the gradient from the top of a stack of 24 sublayers to the bottom, along the residual
connections. What does it pass through under post-norm, and under pre-norm? Why does only pre-norm
need a final norm?
"""

# %% [markdown] written="norm_placement"
r"""
Under post-norm the residual path itself goes through a layer norm in every sublayer, so the
gradient is rescaled 24 times, and can shrink or grow on the way. Under pre-norm the path is nothing
but additions, so one term of the gradient reaches every sublayer unchanged. For the same reason the
pre-norm output is a raw sum of the embedding and 24 updates, whose size grows with depth, so it is
normalised once before use. A post-norm stack already ends in its last sublayer's norm.

**Marking guide.** 1 point: post-norm's path crosses every norm, and pre-norm's is an identity. 1
point: pre-norm's output is an unnormalised sum, while post-norm ends in a norm.
"""

# %% [markdown]
r"""
## One block, many machines

Nothing in these layers knows about translation. Take a stack of your *encoder* layers, and only the
mask and the way out decide what it is.

- With the causal mask, and scores for the next token, it is a **language model**. That is the
  design of GPT. It is usually called **decoder-only**, because of the mask; a decoder layer with no
  source to attend to is just your encoder layer.
- With the padding mask, and one score for the whole sentence, it is a **classifier**, as BERT is
  used.
"""


# %%
class Stack(nn.Module):
    def __init__(self, builder: Builder, vocabulary: int) -> None:
        super().__init__()
        self.embedding, self.masks = builder.embedding(vocabulary), builder.masks
        self.layers, self.norm = nn.ModuleList(builder.encoder()), builder.final_norm()
        self.verdict = nn.Linear(builder.config.size, 2)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        vectors = self.embedding(tokens)
        for block in self.layers:
            vectors = block(vectors, mask)
        return self.norm(vectors)

    def next_token(self, tokens: Tensor) -> Tensor:
        """As a language model: (batch, time, vocabulary) scores."""
        return self.embedding.score(self(tokens, self.masks.causal_mask(tokens)))

    def classify(self, tokens: Tensor) -> Tensor:
        """As a classifier: (batch, 2) scores, from the largest of each number over the real tokens."""
        vectors = self(tokens, self.masks.padding_mask(tokens))
        return self.verdict(vectors.masked_fill(tokens[..., None] == PAD, -torch.inf).amax(dim=1))


def language_loss(model: Stack, tokens: Tensor) -> Tensor:
    scores, wanted = model.next_token(tokens[:, :-1]).flatten(0, 1), tokens[:, 1:].flatten()
    return nn.functional.cross_entropy(scores, wanted, ignore_index=PAD)


def order_loss(model: Stack, tokens: Tensor, labels: Tensor) -> Tensor:
    return nn.functional.cross_entropy(model.classify(tokens), labels)


# %% [markdown]
r"""
First the language model, for about half a minute, on the English side of the corpus. To write, it
*samples* each token from its own probabilities, so every sentence is different.
"""

# %% tags=["experiment"]
mine = my_work(after="basics")
corpus = load_corpus()
tokeniser = Tokeniser(corpus.train.source + corpus.train.target)
TINY = Config(size=64, heads=4, hidden=128, layers=2, dropout=0.0, pre_norm=True)


def train_stack(name: str, parts: Any, batches: Iterator[Any], loss: Callable[..., Tensor]) -> Any:
    builder, steps = mine.Builder(TINY, parts), by_scale(quick=20, standard=900, full=3600)
    code = [mine.Builder, mine.Stack, parts.MultiHeadAttention, parts.sinusoids]
    return train(
        name,
        lambda: mine.Stack(builder, len(tokeniser)),
        batches,
        loss,
        steps=steps,
        learning_rate=5e-3,
        made_by=[*code, parts.padding_mask, parts.causal_mask, TINY, corpus.train],
    ).model


sentences = tasks.text_batches(tokeniser, corpus.train.source)
writer = train_stack("language model", basics, sentences, mine.language_loss)
torch.manual_seed(0)
for _ in range(6):
    written = [START]
    while written[-1] != END and len(written) < 40:
        scores = writer.next_token(torch.tensor([written]))[0, -1]
        written.append(int(torch.multinomial((scores / 0.7).softmax(dim=0), 1)))  # 0.7 sharpens it
    print(tokeniser.decode(written))

# %% [markdown]
r"""
Now the classifier. Its task needs no labels from anyone: is this sentence as it was written, or
have its tokens been shuffled? We train it twice, the second time with the sinusoids replaced by
zeros.

**Predict** the second one's accuracy, to one decimal place.
"""

# %% tags=["experiment"]
mine = my_work(after="writer", recorded="jumbled")
no_positions = copy.copy(basics)
no_positions.sinusoids = lambda positions, size: 0 * basics.sinusoids(positions, size)
unseen = [tokeniser.encode(line) for line in corpus.dev.source]
tokens, labels = tasks.with_jumbled_twins(unseen, random.Random(1))
accuracy = {}
for name, parts in [("with positions", basics), ("without positions", no_positions)]:
    pairs = tasks.order_batches(tokeniser, corpus.train.source)
    judge = train_stack(f"classifier {name}", parts, pairs, mine.order_loss)
    with torch.no_grad():
        accuracy[name] = (
            100 * (judge.classify(tokens).argmax(dim=1) == labels).float().mean().item()
        )
source_name = f"{corpus.name}, English side of the dev set"
show_table(pd.DataFrame({"accuracy (%)": accuracy}), source_name, record="jumbled")

# %% [markdown]
r"""
With positions the task is easy. Without them it scores 50%, and no amount of training could change
that. A sentence and its jumbled twin hold the same tokens, so the model gives both the same answer,
and one of the two is wrong.

The same blocks have since gone almost everywhere, because anything that can be cut into pieces can
be made into tokens.

| Task | The tokens | The shape | Example |
|---|---|---|---|
| Summaries | An article in, its summary out | Encoder and decoder, just like yours | BART, T5 |
| Chat and code | Text, continued | A causal stack | GPT, Llama |
| Images | Squares of 16 × 16 pixels, each through a linear layer | A stack with no mask | ViT |
| Speech | Codes for 80 ms of sound | Two causal stacks | Moshi |

### Question: order without positions

`causal_order` · 2 points · three or four sentences

The classifier without positions was blind to order. Would the *language model* be blind too,
without its sinusoids? Think about what the vectors of "dog" can depend on in "dog bites man" and in
"man bites dog".
"""

# %% [markdown] written="causal_order"
r"""
No. The causal mask itself depends on order: in the first sentence "dog" can see only itself, and in
the second it sees all three words, so its vectors differ. One layer sees the earlier tokens only as
an unordered set. But the next layer sees vectors that each reflect a different prefix, and can
recover something of their order from that. The classifier's mask was the same for every token, so
shuffling the input only shuffled its vectors, and pooling erased even that.

**Marking guide.** 1 point: no, with the causal mask as the reason. 1 point: tokens see different
prefixes, so their vectors depend on where they stand, unlike under the classifier's mask.
"""

# %% [markdown]
r"""
## What you learned

- A Transformer alternates two things: attention, in which tokens meet, and a feed-forward block,
  which works on each alone.
- Residual connections and layer norm are what let it be deep. Post-norm is the paper's, and
  pre-norm is ours.
- The mask decides what kind of machine a stack is.

**Stretch.** Write a function that copies your model's weights into `torch.nn.Transformer`, and
confirm that the two agree. You will need `batch_first=True`, `norm_first` and masks of the opposite
sense, and to know that torch's model has the two final norms even under post-norm.

**Read.** Vaswani et al. (2017), sections 3.1, 3.3 and 3.4. Ba, Kiros and Hinton (2016), *Layer
normalization*. Xiong et al. (2020), *On layer normalization in the Transformer architecture*.

**Next.** Save this notebook. In [4.3](3_training.ipynb) your Transformer learns French, and races
the recurrent models.
"""
