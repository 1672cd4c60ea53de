# %% [markdown]
r"""
# 5.2 Time and depth

Speech is now a grid, with eight tokens in every frame. Your Transformer predicts one token at a
step. **How do you predict eight, without taking eight times as long, and without pretending that
they are unrelated?**

Moshi's answer is two Transformers: a large one that runs along time, and a small one that runs down
each frame. You will build both, test them on a source whose right answer is known exactly, and then
see what they are worth on real speech.

It takes about 90 minutes, of which two are spent waiting for training. The last experiment uses
your codec, so save 5.1 first.
"""

# %%
import functools
from collections.abc import Iterator
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from autograder import check
from nlpcourse.plots import plot
from nlpcourse.results import recorded_table, show_recorded, show_table
from nlpcourse.settings import by_scale
from nlpcourse.speech import Config, examples
from nlpcourse.speech.chain import Chain
from nlpcourse.speech.examples import reaches, who_sees
from nlpcourse.speech.recordings import load_digits
from nlpcourse.speech.studies import TokenisedSpeech, stream_losses
from nlpcourse.speech.widgets import sight_explorer
from nlpcourse.training import Trained, train
from nlpcourse.transformer.causal_stack import SharedLinear, Stack, embedding_tables
from nlpcourse.translation.examples import gradients
from nlpcourse.work import earlier_work, my_work

# %% [markdown]
r"""
## Three ways to read a grid

A **stream** is one codebook's tokens through time, and a **step** is one frame's worth of all the
streams. Our grids have the shape `(batch, time, streams)`. Write $q_{t,k}$ for the token of stream
$k$ at step $t$, with $T$ steps and $K$ streams. We draw a grid with time running to the right:

```text
            step 0   step 1
stream 0      12       40
stream 1       7       93
stream 2      55        2
```

**Flatten it.** Read step 0 from top to bottom, then step 1, and so on, as one long sentence. Every
token sees all that came before it, so nothing is assumed. But the big model must run $K$ times in
every 80 ms.

**Use independent heads.** Run the big model once a step, and give it $K$ output layers. That is
fast, but the $K$ tokens are then drawn without knowing each other. Suppose that a frame is
`(low, low)` or `(high, high)`, at even odds. Each head rightly says "half and half", and half of
the frames that they draw are `(low, high)` or `(high, low)`, which never occur.

**Use time and depth.** Run the big **Temporal Transformer** once a step, to sum up the past as a
**context vector** $z_t$. Then let a small **Depth Transformer** write the step's tokens in order,
each from $z_t$ and the tokens above it:

$$z_t = \text{Temporal}(q_0, \dots, q_{t-1}), \qquad
P(q_t \mid \text{the past}) = \prod_k P(q_{t,k} \mid z_t, q_{t,0}, \dots, q_{t,k-1}) .$$

That is the chain rule again, so no independence is assumed. The design is called an
**RQ-Transformer** (Lee et al., 2022).

To see what it saves, count the query-key pairs that a causal attention scores. Over $n$ tokens they
are $1 + 2 + \dots + n$. With $T = 2$ and $K = 3$, the flat model has 6 tokens and 21 pairs. The
temporal model has 2 steps and 3 pairs. The depth model starts afresh at each step and has $K - 1$
*places*, or positions, since the first token will come straight from $z_t$: 3 pairs a step, so 6.

### Exercise: what flattening costs

`attention_pairs` · 3 points · about 3 lines

Return the three counts: flat, temporal, depth. The example gives `(21, 3, 6)`.

<details><summary>A nudge</summary>

$1 + 2 + \dots + n = n(n + 1)/2$. Use it three times, with `//`.
</details>
"""


# %% answer="attention_pairs"
def attention_pairs(steps: int, streams: int) -> tuple[int, int, int]:
    """The pairs scored by one causal attention of each model, over the whole grid."""

    ### BEGIN SOLUTION
    def pairs(n: int) -> int:
        return n * (n + 1) // 2

    return pairs(steps * streams), pairs(steps), steps * pairs(streams - 1)
    ### END SOLUTION


# %% check="attention_pairs"
with check("attention_pairs") as case:
    case.call("the example", attention_pairs, 2, 3)
    case.call("one stream", attention_pairs, 5, 1)
    case.call("five minutes of speech", attention_pairs, 3750, 8)

# %% hidden="attention_pairs"
with check("attention_pairs", hidden=True) as case:
    for _ in range(3):
        steps = case.random.randint(3, 900)
        case.call("several streams", attention_pairs, steps, case.random.randint(2, 17))
        case.call("one stream", attention_pairs, steps, 1)

# %% [markdown]
r"""
For five minutes of speech in 8 streams, that is 450 million pairs against 7 million, and the depth
model's share is a rounding error.

## The Temporal Transformer

It needs one vector for each step, however many streams there are. So each stream has **its own
embedding table**, and a step's input is the **sum** of its tokens' embeddings:

$$e_t = \sum_k E_k[q_{t,k}] .$$

The tables must differ, because code 5 of one codebook has nothing to do with code 5 of another.
With one table, the steps `(5, 9)` and `(9, 5)` would look the same. A sum may seem to lose
information, but in a space of hundreds of dimensions a few vectors can be told apart after adding,
just as a word and its position were in chapter 4.

### Exercise: one vector for a step

`sum_embeddings` · 3 points · 1 to 4 lines

`tables[k]` is the `nn.Embedding` of stream `k`. The tables may have different numbers of rows.

<details><summary>A nudge</summary>

`grid[:, :, k]` is stream `k`, and calling a table on it gives `(batch, time, size)`.
</details>
"""


# %% answer="sum_embeddings" needed_by=["speak"]
def sum_embeddings(tables: nn.ModuleList, grid: Tensor) -> Tensor:
    """grid: (batch, time, streams) ids. Returns (batch, time, size)."""
    ### BEGIN SOLUTION
    return sum(table(grid[:, :, k]) for k, table in enumerate(tables))  # type: ignore[return-value]
    ### END SOLUTION


# %% check="sum_embeddings"
with check("sum_embeddings", any_device=True) as case:
    tables = examples.tables(case, (6, 6, 7), 5)
    embed = functools.partial(sum_embeddings, tables)
    case.call("the same tokens in two orders", embed, torch.tensor([[[5, 1, 0], [1, 5, 0]]]))
    case.call("a batch", embed, case.randint(6, 2, 4, 3))
    case.expect("which tables get a gradient", reaches(embed(case.randint(6, 2, 4, 3)), tables))

# %% hidden="sum_embeddings"
with check("sum_embeddings", hidden=True) as case:
    for label, vocabularies in [("one stream", (7,)), ("several", (9, 7, 7, 8, 7))]:
        tables, grid = examples.tables(case, vocabularies, 4), case.randint(7, 3, 6, 5)
        summed = sum_embeddings(tables, grid[:, :, : len(tables)])
        case.expect(label, (summed, reaches(summed, tables)))

# %% [markdown]
r"""
You built a Transformer's layers in chapter 4, so here they are supplied. `Stack` is a causal
pre-norm Transformer with no cross-attention, and with three changes that Moshi shares with most
recent models. Its norm, RMSNorm, doesn't subtract the mean. Its feed-forward block multiplies two
projections, one acting as a gate. And its positions are *rotary*: it turns each query and key by an
angle that grows with the position, using the very rotation that you met as `shift_matrix`.

A causal stack's output at place $t$ has seen its input at place $t$. But $z_t$ is used to *predict*
step $t$, so it must not have seen it. As in teacher forcing, we shift the inputs right, and a
learned **start** vector fills the gap:

```text
input      start   e0    e1    e2          (e3 is not used)
output     z0      z1    z2    z3
```

### Exercise: the context vectors

`temporal_context` · 3 points · about 3 lines

Shift `embedded` one step later, with `start` first in every sequence, and call `temporal` on the
result. The length stays the same. One check lists, for each $z_t$, the steps that can change it.

<details><summary>A nudge</summary>

`start.expand(batch, 1, -1)` gives it the two axes that it lacks. Then join along time.
</details>
"""


# %% answer="temporal_context" needed_by=["speak"]
def temporal_context(temporal: nn.Module, start: Tensor, embedded: Tensor) -> Tensor:
    """start: (size,). embedded: (batch, time, size). Returns z, (batch, time, size)."""
    ### BEGIN SOLUTION
    opening = start.expand(len(embedded), 1, -1)
    return temporal(torch.cat([opening, embedded[:, :-1]], dim=1))
    ### END SOLUTION


# %% check="temporal_context"
with check("temporal_context", any_device=True) as case:
    context = functools.partial(temporal_context, case.inject(Stack(8, 1)))
    start, embedded = case.randn(8), case.randn(2, 4, 8)
    case.expect("the steps that each z sees", who_sees(lambda e: context(start, e), embedded))
    case.call("a batch", context, start, embedded)
    case.call("a single step", context, start, embedded[:1, :1])
    case.expect(
        "the gradients of start and of embedded", gradients(context, start, embedded[:1, :2])
    )

# %% hidden="temporal_context"
with check("temporal_context", hidden=True, tolerance=1e-3) as case:
    context = functools.partial(temporal_context, case.inject(Stack(8, 2)))
    case.call("one sequence", context, case.randn(8), case.randn(1, 5, 8))
    case.call("a batch", context, case.randn(8), case.randn(3, 6, 8))
    case.expect("a batch", gradients(context, case.randn(8), case.randn(3, 2, 8)))

# %% [markdown]
r"""
## The Depth Transformer

A step's **first token** needs nothing but the past, so it comes from a plain linear layer on $z_t$.
The Depth Transformer predicts the other $K - 1$. It is a causal `Stack` whose "sentence" is one
step: its **place** $k$ reads token $k$ and predicts token $k + 1$. It remembers nothing from the
step before. All that it knows of the past comes through $z_t$.

```text
                    token 0      token 1      token 2      token 3      predicted
                       ↑            ↑            ↑            ↑
                  linear head    place 0  →   place 1  →   place 2      Depth Transformer
                       ↑            ↑            ↑            ↑
                       z       z, token 0   z, token 1   z, token 2     given
```

In a sentence, position 3 and position 4 hold the same kind of thing, so they share their weights.
Here each place has its own job: one turns meaning into sound, another adds a last fine correction.
So Moshi gives **every place its own weights**, in all the linear layers. That multiplies the
parameters but not the arithmetic, since each vector still meets one matrix. It also makes position
embeddings needless.

### Exercise: a linear layer for each codebook

`per_codebook_linear` · 4 points · 1 to 3 lines

`self.weight[k]` is the `(inputs, outputs)` matrix of place `k`, and there is no bias. `x` holds
some consecutive places, starting at place `first`: multiply `x[:, i]` by `self.weight[first + i]`.
In training `x` has all the places. When the model speaks, it will have one at a time.

<details><summary>A nudge</summary>

Slice out the matrices that you need. Then use a loop and `torch.stack`, or one `torch.einsum` in
which the place's letter appears in both inputs and in the output.
</details>
"""


# %% answer="per_codebook_linear" needed_by=["speak"]
class PerCodebookLinear(nn.Module):
    def __init__(self, places: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(places, inputs, outputs) / (3 * inputs) ** 0.5)

    def forward(self, x: Tensor, first: int = 0) -> Tensor:
        """x: (n, some places, inputs). Returns (n, the same places, outputs)."""
        ### BEGIN SOLUTION
        matrices = self.weight[first : first + x.shape[1]]
        return torch.bmm(x.transpose(0, 1), matrices).transpose(0, 1)
        ### END SOLUTION


# %% check="per_codebook_linear"
with check("per_codebook_linear", any_device=True) as case:
    layer = case.inject(PerCodebookLinear(4, 3, 5))
    case.call("all the places", lambda x: layer(x), case.randn(2, 4, 3))
    case.call("the first two", lambda x: layer(x), case.randn(1, 2, 3))
    case.call("place 2 alone", lambda x, first: layer(x, first), case.randn(2, 1, 3), 2)
    case.expect("the weight gets a gradient", reaches(layer(case.randn(2, 4, 3)), layer))

# %% hidden="per_codebook_linear" points=3
with check("per_codebook_linear", hidden=True) as case:
    layer = case.inject(PerCodebookLinear(6, 4, 2))
    for label, first, count in [("all", 0, 6), ("some", 0, 3), ("some", 2, 3), ("some", 5, 1)]:
        output = layer(case.randn(5, count, 4), first)
        case.expect(label, (output, reaches(output, layer)))

# %% [markdown]
r"""
The input at place $k$ adds two things: the context, brought down to the depth model's smaller size
by that place's own matrix $W_k$, and the embedding of the token that has just been decided.

$$x_k = z\, W_k + D_k[q_k] .$$

The $D_k$ are new tables, not the temporal model's. Steps don't see each other here, so from now on
we treat all the steps of all the sequences as one batch of `n`.

### Exercise: the depth model's inputs

`depth_inputs` · 4 points · about 4 lines

`previous[:, i]` is the token of stream `first + i`, which place `first + i` reads. `into` is a
`PerCodebookLinear` that holds the $W_k$: call it as `into(x, first)`, with a copy of `z` for each
column of `previous`. `tables[k]` is $D_k$.

<details><summary>A nudge</summary>

`z[:, None].expand(-1, count, -1)` makes the copies. The embeddings are *stacked* this time, not
summed. `first` matters twice.
</details>
"""


# %% answer="depth_inputs" needed_by=["speak"]
def depth_inputs(
    into: nn.Module, tables: nn.ModuleList, z: Tensor, previous: Tensor, first: int = 0
) -> Tensor:
    """z: (n, size). previous: (n, some places) ids. Returns (n, the same places, depth size)."""
    ### BEGIN SOLUTION
    count = previous.shape[1]
    embedded = torch.stack([tables[first + i](previous[:, i]) for i in range(count)], dim=1)
    return into(z[:, None].expand(-1, count, -1), first) + embedded
    ### END SOLUTION


# %% check="depth_inputs"
with check("depth_inputs", any_device=True) as case:
    into, tables = case.inject(examples.ToyLinear(5, 4)), examples.tables(case, (6, 6, 6), 4)
    inputs, z = functools.partial(depth_inputs, into, tables), case.randn(2, 5)
    case.call("all the places", inputs, z, torch.tensor([[1, 1, 4], [0, 5, 2]]))
    case.call("place 2 alone", inputs, z, torch.tensor([[4], [2]]), 2)
    case.expect("the gradient of z", gradients(inputs, z, torch.tensor([[1, 3], [0, 5]])))

# %% hidden="depth_inputs" points=3
with check("depth_inputs", hidden=True) as case:
    into, tables = case.inject(examples.ToyLinear(6, 2)), examples.tables(case, (9, 7, 7, 7, 7), 2)
    inputs = functools.partial(depth_inputs, into, tables)
    for label, first, count in [("all", 0, 5), ("some", 1, 3), ("some", 4, 1)]:
        given = case.randn(4, 6), case.randint(7, 4, count), first
        case.call(label, inputs, *given)
        case.expect(label, gradients(inputs, *given))

# %% [markdown]
r"""
In training we know the whole step, so teacher forcing works down the depth as it does along time,
and all the places run at once. The trap is the same too: a place that is shown the token that it
must predict learns to copy it, gets a splendid loss, and can't speak.

### Exercise: scoring the later tokens

`depth_scores` · 3 points · 1 to 3 lines

`frames` holds all $K$ tokens of each step. Return the scores for tokens 1 to $K - 1$. `depth` has
three parts to call in turn: `depth.inputs(z, previous)`, which is your last function;
`depth.stack(x)`; and `depth.heads(x)`, which gives each place's raw scores.

<details><summary>A nudge</summary>

Which of the $K$ tokens does no place read?
</details>
"""


# %% answer="depth_scores" needed_by=["speak"]
def depth_scores(depth: Any, z: Tensor, frames: Tensor) -> Tensor:
    """z: (n, size). frames: (n, K) ids. Returns (n, K - 1, codes)."""
    ### BEGIN SOLUTION
    return depth.heads(depth.stack(depth.inputs(z, frames[:, :-1])))
    ### END SOLUTION


# %% check="depth_scores"
with check("depth_scores", any_device=True) as case:
    scored = functools.partial(depth_scores, case.inject(examples.ToyDepth(3, 6)))
    z, frames = case.randn(2, 3), case.randint(6, 2, 4)
    sight = who_sees(lambda tokens: scored(z, tokens), frames)
    case.expect("the tokens seen in predicting tokens 1, 2 and 3", sight)
    case.call("the scores", scored, z, frames)
    case.expect("the gradient of z", gradients(scored, z, frames))

# %% hidden="depth_scores"
with check("depth_scores", hidden=True, tolerance=1e-3) as case:
    scored = functools.partial(depth_scores, case.inject(examples.ToyDepth(5, 7)))
    for label, streams in [("two streams", 2), ("more", 6)]:
        step = case.randn(3, 5), case.randint(7, 3, streams)
        case.call(label, scored, *step)
        case.expect(label, gradients(scored, *step))

# %% [markdown]
r"""
### Exercise: the whole model

`frame_scores` · 4 points · about 5 lines

Join the parts. `model.context(grid)` gives $z$ for every step, and `model.first_head(z)` the scores
of the first token. `model.depth(z, frames)` is your last function, so it wants batch and time
merged into one axis; part them again in its result.

One thing more. In 5.3 the grid will also hold what the *user* says, which the model reads but
doesn't write. So the context gets **all** the streams, and the depth model only the first
`model.spoken` of them.

<details><summary>A nudge</summary>

`flatten(0, 1)` merges two axes, and `unflatten(0, (batch, time))` parts them.
</details>
"""


# %% answer="frame_scores" needed_by=["speak"]
def frame_scores(model: Any, grid: Tensor) -> tuple[Tensor, Tensor]:
    """grid: (batch, time, streams) ids.

    Returns scores for stream 0, (batch, time, its vocabulary), and for the other spoken streams,
    (batch, time, spoken - 1, codes).
    """
    ### BEGIN SOLUTION
    z = model.context(grid)
    later = model.depth(z.flatten(0, 1), grid[:, :, : model.spoken].flatten(0, 1))
    return model.first_head(z), later.unflatten(0, grid.shape[:2])
    ### END SOLUTION


# %% check="frame_scores"
with check("frame_scores", any_device=True) as case:
    model = case.inject(examples.ToyMoshi(spoken=3))
    whole = functools.partial(frame_scores, model)
    case.call("every stream is spoken", whole, case.randint(5, 2, 4, 3))
    case.call("two more are only heard", whole, case.randint(5, 1, 2, 5))
    results = whole(case.randint(5, 2, 4, 3))
    case.expect("both results teach the context", [reaches(part, model)[0] for part in results])

# %% hidden="frame_scores" points=3
with check("frame_scores", hidden=True, tolerance=1e-3) as case:
    model = case.inject(examples.ToyMoshi(spoken=4))
    for label, streams in [("all spoken", 4), ("some only heard", 7)]:
        results = frame_scores(model, case.randint(5, 3, 5, streams))
        case.expect(label, (results, [reaches(part, model)[0] for part in results]))

# %% [markdown]
r"""
The two classes below only hold the weights. Every line of their work is yours. (`leading` only sets
how large some embeddings are at the start; 5.3 says why.)
"""


# %%
class Depth(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.places = config.spoken - 1
        own = functools.partial(PerCodebookLinear, self.places)
        linear: Any = SharedLinear if config.shared_depth else own
        self.into = linear(config.size, config.depth_size)
        read = config.vocabularies[: self.places]
        self.tables = embedding_tables(read, config.depth_size, leading=range(self.places))
        self.stack = Stack(config.depth_size, config.depth_layers, linear, rotary=False)
        self.heads = own(config.depth_size, config.vocabularies[1])

    def inputs(self, z: Tensor, previous: Tensor, first: int = 0) -> Tensor:
        return depth_inputs(self.into, self.tables, z, previous, first)

    def forward(self, z: Tensor, frames: Tensor) -> Tensor:
        return depth_scores(self, z, frames)


class Moshi(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.spoken = config.spoken
        self.tables = embedding_tables(config.vocabularies, config.size, config.leading)
        self.start = nn.Parameter(torch.randn(config.size) / 10)
        self.temporal = Stack(config.size, config.layers)
        self.first_head = nn.Linear(config.size, config.vocabularies[0])
        self.depth: nn.Module = Depth(config)

    def embed(self, grid: Tensor) -> Tensor:
        return sum_embeddings(self.tables, grid)

    def context(self, grid: Tensor) -> Tensor:
        return temporal_context(self.temporal, self.start, self.embed(grid))

    def forward(self, grid: Tensor) -> tuple[Tensor, Tensor]:
        return frame_scores(self, grid)


# %% [markdown]
r"""
Is it causal along both axes? This widget doesn't read your masks. It changes each token of a grid
in turn, runs your model, and ticks those that moved the prediction marked `?`. You should find all
of the earlier steps, the tokens above it in its own step, and nothing else.
"""

# %% tags=["experiment"]
MODEL = ["sum_embeddings", "temporal_context", "per_codebook_linear", "depth_inputs"]
MODEL += ["depth_scores", "frame_scores"]
mine = my_work(*MODEL)
sight_explorer(mine.Moshi(Config((9,) * 6, 6, size=32, layers=2)), torch.randint(9, (5, 6)))

# %% [markdown]
r"""
## The loss

A wrong semantic token can change the word, while a wrong last acoustic token can hardly be heard.
And those fine tokens are close to noise, so their losses are large and would take most of the
model's effort. Moshi therefore gives the streams **weights** $\alpha_k$: 100 for the semantic
token, and 1 for each acoustic one. If $L_k$ is the mean cross-entropy of stream $k$,

$$\text{loss} = \frac{\sum_k \alpha_k L_k}{\sum_k \alpha_k} .$$

With losses of 1, 4 and 4 and weights of 8, 1 and 1, that is $16 / 10 = 1.6$.

### Exercise: the weighted loss

`weighted_loss` · 4 points · about 5 lines

`first` and `later` are the raw scores from `frame_scores`. There is a weight for each spoken
stream, and `grid` may have further streams, which are not scored. Every step counts: there is no
padding, since silence is something that the model must learn to say. Return a tensor with no axes.
You may call `cross_entropy`.

<details><summary>A nudge</summary>

Stream `k` is scored by `first` if `k` is 0, and otherwise by `later[:, :, k - 1]`. Nothing is
shifted here: `temporal_context` did that.
</details>
"""


# %% answer="weighted_loss" needed_by=["speak"]
def weighted_loss(first: Tensor, later: Tensor, grid: Tensor, weights: Tensor) -> Tensor:
    """first: (batch, time, words). later: (batch, time, spoken - 1, codes). weights: (spoken,)."""
    ### BEGIN SOLUTION
    losses = [
        nn.functional.cross_entropy(scores.flatten(0, 1), grid[:, :, k].flatten())
        for k, scores in enumerate([first, *later.unbind(2)])
    ]
    return (weights * torch.stack(losses)).sum() / weights.sum()
    ### END SOLUTION


# %% check="weighted_loss"
with check("weighted_loss", any_device=True) as case:
    triple = case.randn(2, 4, 7), case.randn(2, 4, 2, 5), case.randint(5, 2, 4, 3)
    case.call("equal weights", weighted_loss, *triple, torch.ones(3))
    case.call("unequal weights", weighted_loss, *triple, torch.tensor([8.0, 3, 1]))
    triple = case.randn(1, 2, 4), case.randn(1, 2, 1, 3), case.randint(3, 1, 2, 4)
    case.call("streams that are only heard", weighted_loss, *triple, torch.tensor([2.0, 1]))
    case.expect("gradients", gradients(weighted_loss, *triple, torch.ones(2))[:2])

# %% hidden="weighted_loss" points=3
with check("weighted_loss", hidden=True) as case:
    for label, streams in [("all spoken", 4), ("some only heard", 7)]:
        triple = case.randn(2, 5, 8), case.randn(2, 5, 3, 6), case.randint(6, 2, 5, streams)
        weights = case.randn(4).abs() + 0.1
        case.call(label, weighted_loss, *triple, weights)
        case.expect(label, gradients(weighted_loss, *triple, weights)[:2])

# %% [markdown]
r"""
## Does depth matter?

Here are the two rivals. Both have the same temporal network as yours, and return the same pair of
scores. We will compare likelihoods, so for now all the streams weigh the same.
"""


# %%
class Independent(Moshi):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.depth = nn.Linear(config.size, sum(config.vocabularies[1:]))

    def forward(self, grid: Tensor) -> tuple[Tensor, Tensor]:
        z = self.context(grid)
        return self.first_head(z), self.depth(z).unflatten(2, (self.spoken - 1, -1))


class Flat(Moshi):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.depth = PerCodebookLinear(config.spoken - 1, config.size, config.vocabularies[1])

    def forward(self, grid: Tensor) -> tuple[Tensor, Tensor]:
        each = torch.stack([table(grid[:, :, k]) for k, table in enumerate(self.tables)], dim=2)
        z = temporal_context(self.temporal, self.start, each.flatten(1, 2)).view(each.shape)
        later = self.depth(z[:, :, 1:].flatten(0, 1))
        return self.first_head(z[:, :, 0]), later.view(*grid.shape[:2], *later.shape[1:])


DESIGNS = {"independent heads": Independent, "time and depth": Moshi, "flattened": Flat}
SMALL = Config((128,) * 8, spoken=8, size=96, layers=2, depth_size=48)


def train_design(
    name: str, config: Config, batches: Iterator[Any], steps: int, data: object, seed: int = 0
) -> Trained[Moshi]:
    def loss(model: Moshi, grid: Tensor) -> Tensor:
        first, later = model(grid)
        return weighted_loss(first, later, grid, torch.ones(config.spoken, device=grid.device))

    design, steps = DESIGNS[name], by_scale(quick=5, standard=steps, full=steps)
    options: Any = {"learning_rate": 6e-3, "made_by": [design, config, data], "seed": seed}
    return train(name, lambda: design(config), batches, loss, steps=steps, **options)


# %% [markdown]
r"""
On real data nobody knows the best possible loss, so a small gap could mean a weak model or an easy
problem. We start with a source that we made, and so know completely.

In `Chain`, each of a step's 8 tokens is one of 16 codes, and depends only on the token just before
it. It takes one of three values, with chances 0.7, 0.2 and 0.1. No model can beat the **entropy**
of that choice, $-\sum p \ln p = 0.80$ nats. (A *nat* is the unit of our losses: a bit, but with
natural logarithms.) Independent heads must guess token 3 without seeing tokens 0 to 2, four such
choices in a row, and we can compute the best that they could ever do as well.

**Predict:** on which stream will the three designs agree?
"""

# %% tags=["experiment"]
mine = my_work(*MODEL, "weighted_loss", recorded="chain_losses")
chain, tiny = Chain(), Config((16,) * 8, spoken=8, size=64, layers=2, depth_size=32)
fresh = chain.sample(1000, 6, seed=0)
on_chain = {"the entropy": [chain.entropy] * 8, "bound for independent": chain.independent_bounds()}
for name in DESIGNS:
    run = mine.train_design(name, tiny, chain.batches(), 300, chain)
    on_chain[name] = stream_losses(run.model, fresh)[:, 1:].mean(dim=(0, 1)).tolist()
table = pd.DataFrame(on_chain, [f"stream {k}" for k in range(8)]).T
table["mean"] = table.mean(axis=1)
show_table(table, "Nats a token, on fresh samples of the chain", record="chain_losses", digits=2)

# %% [markdown]
r"""
They agree on stream 0, which depends only on the past. From there the independent heads do worse
with each stream, and sit on their bound: they have learned all that they ever can. The depth model
is within about 1% of the true entropy, and so is the flat one. (A figure a hair under the entropy
is the luck of the sample.)

Now real speech, through your codec. Each design trains on the same batches for the same number of
steps. The loss is all that a dev recording costs, its ending included, over its number of tokens.
Guessing blindly among 128 codes would cost 4.85.

**Predict:** will the gap be as wide?
"""

# %% tags=["experiment"]
mine = my_work(*MODEL, "weighted_loss", recorded="speech_losses")
tokens = earlier_work("05_moshi/1_speech_tokens", recorded="speech_losses")
corpus = load_digits()
speech = TokenisedSpeech(tokens.fit_codec(corpus.train), corpus.train, corpus.dev)
on_speech = {}
for name in DESIGNS:
    run = mine.train_design(name, SMALL, speech.batches(), 800, speech)
    losses = speech.dev_losses(run.model).tolist()
    on_speech[name] = [*losses, sum(losses) / 8, run.seconds]
table = pd.DataFrame(on_speech, [*(f"stream {k}" for k in range(8)), "mean", "training (s)"]).T
show_table(table, f"Nats a token; {corpus.name}, dev set", record="speech_losses", digits=2)

# %% [markdown]
r"""
Nothing like it. On the Free Spoken Digits, depth saves about 0.3 nats a token where on the chain it
saved 1.4, and flattening adds almost nothing to that for twice the training time.

The columns say why. The gain is largest on stream 1, the first acoustic level, which describes the
same sound as the semantic token. It fades down the levels, because each quantises what the others
could not explain, and by the last there is little to predict from anything. On the real recordings
the independent model is worse even on stream 0, where it has the same information. So some of the
gap comes from how the models train in 800 steps, and not from what they can see.

One run can mislead, so the next table is **recorded** from three seeds. It adds a depth model whose
places share their weights. It also repeats everything with the acoustic streams *delayed* by one
step, so that each frame's semantic token is already in the past when its acoustic tokens are
predicted. You will build that delay in 5.3. The bars show what each design saves over independent
heads with no delay.
"""

# %% tags=["experiment"]
seeds, source = recorded_table("benchmarks/depth_designs")
gains = seeds["mean"].iloc[0] - seeds["mean"].iloc[1:]
plot(gains.to_frame(), "barh", x="design", y="nats a token saved", source=source)
show_recorded("benchmarks/depth_designs")

# %% [markdown]
r"""
The seeds differ by much less than most of the gaps. Separate weights beat shared ones every time,
by about 0.07. The delay gives independent heads more than half of what depth would, by moving the
strongest dependence into time, and then a shared depth model has next to nothing left to add. For
the depth models the delay is no help here at all: they could already see the semantic token.

And the cost? This is recorded too: the time to generate one frame, with a key-value cache in both
models and the same temporal network, the one that you will train in 5.3.
"""

# %% tags=["experiment"]
show_recorded("benchmarks/flat_speed")

# %% [markdown]
r"""
With 8 codebooks, time and depth is about three times as fast, and its lead grows with the length,
as the flat model's cache is eight times as long. Our networks are so small that much of each call
is Python's overhead, which favours the flat model: in arithmetic the gap is wider.

### Question: what the heads can't learn

`independent_limit` · 2 points · three or four sentences

On the chain, independent heads stay far above the entropy. Would a temporal network a thousand
times larger close the gap? Say why, and what would be wrong with the frames that it generates.
"""

# %% [markdown] written="independent_limit"
r"""
No. The later tokens of a step depend on random choices made earlier in the same step, and those are
not in the past that the temporal network reads, so no amount of capacity can recover them. The best
that each head can give is its token's marginal distribution, and the model is already at that
bound. When it samples, each token is plausible alone, but the combination is mostly one that the
source could never produce.

**Marking guide.** 1 point: no, because the missing information is within the step, not a matter of
capacity. 1 point: samples have the right marginals but inconsistent combinations.
"""

# %% [markdown]
r"""
### Question: a small depth model

`small_depth` · 2 points · two or three sentences

Moshi's Temporal Transformer has 32 layers of size 4,096, and its Depth Transformer 6 of size 1,024.
Why *must* the depth model be the small one, and why *can* it be?
"""

# %% [markdown] written="small_depth"
r"""
It must be small because it runs once for every token, eight times in each 80 ms, one run after
another, while the temporal model runs once; at the same size it would cost as much as flattening.
It can be small because its task is local: the context vector already sums up the conversation and
what to say, and it only has to keep a handful of tokens consistent with that and with each other.

**Marking guide.** 1 point: it runs for each codebook in sequence, so its cost is multiplied. 1
point: the long-range work is already done in the context vector.
"""

# %% [markdown]
r"""
## What you learned

- Summed embeddings let one temporal step stand for any number of streams.
- A depth model keeps the chain rule inside a step, at a fraction of the cost of flattening.
- At best it gains as much as a step's tokens depend on each other, given the past. Test a model on
  a source that you know before you trust it on one that you don't.

**Stretch.** Try `Chain(chances=(1.0,))`, in which nothing is random. Predict the two bounds before
you run it. Then make a source on which a depth model beats independent heads by as much as
possible.

**Read.** Défossez et al. (2024), section 3.4.1. Lee et al. (2022), *Autoregressive image generation
using residual quantization*. Su et al. (2021), *RoFormer*, for rotary positions.

**Next.** Your model can score speech. In [5.3](3_streaming.ipynb) it listens and talks.
"""
