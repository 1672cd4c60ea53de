# %% [markdown]
r"""
# 4.1 Self-attention

RNNsearch's decoder can reach any source word in one step. But inside the encoder, news still
travels from word to word along a GRU, and no position can be computed until the one before it is
done. **What if every word simply attended to every other, and there were no recurrence at all?**

That is the Transformer of Vaswani et al. (2017). In this notebook you build its one new part,
multi-head attention, with the masks and positions that it needs. With the same weights, yours will
give the same numbers as PyTorch's own. The next two notebooks assemble the model and train it.

It takes about 90 minutes, and nothing here needs training.
"""

# %%
import math
import timeit

import pandas as pd
import torch
from torch import Tensor, nn

from autograder import check
from nlpcourse.plots import plot
from nlpcourse.transformer.examples import key_mask, no_future, unchanged
from nlpcourse.transformer.widgets import attention_playground
from nlpcourse.translation import PAD, examples
from nlpcourse.work import my_work

# %% [markdown]
r"""
## Three ways to mix a sentence

Every encoder has the same job: take a vector for each of $n$ tokens, and return vectors that know
their context. In "the dog that chased the cats **is** tired", *is* has to hear from *dog*. Compare
three layers that can carry the news, with vectors of size $d$. (A convolution is a small network
that slides along the sentence, and reads a window of it at each place.)

| Layer | A token hears from | Steps between the two ends | Steps that must wait for each other | Work |
|---|---|---|---|---|
| Recurrence | the state before it | $n$ | $n$ | $n d^2$ |
| Convolution | a window of $k$ neighbours | about $n / k$ layers | 1 | $k n d^2$ |
| Self-attention | every token | 1 | 1 | $n^2 d + n d^2$ |

The **path length**, in the third column, is how many times a signal and its gradient are
transformed on the way. The fourth column says whether a processor can do the whole layer at once.
Self-attention is the only one that does well on both, and pays with a term in $n^2$, which stays
the smaller one for as long as $n < d$.

## Queries, keys and values

In chapter 3 the decoder's state was the query, and the source's tokens had keys and annotations. In
**self-attention** each token plays all three parts. Three linear layers turn its vector into

- a **query**: what it is looking for, such as "a subject";
- a **key**: what it can be found by, such as "a noun, early in the sentence";
- a **value**: what it hands over if it is found, such as "singular".

The score is Luong's dot product. Put the queries, keys and values in the rows of three matrices,
and the whole layer is

$$\mathrm{attention}(Q, K, V) = \mathrm{softmax}\!\left(\frac{Q K^\top}{\sqrt{d_k}}\right) V ,$$

where $d_k$ is the size of a key, and the softmax goes along each row. For one query,
$(2, 0, 2, 0)$, with $\sqrt{d_k} = 2$:

| Key | Value | Dot product | Divided by 2 | Weight |
|---|---|---|---|---|
| (1, 0, 1, 0) | 10 | 4 | 2 | 0.665 |
| (0, 1, 0, 1) | 20 | 0 | 0 | 0.090 |
| (1, 1, 0, 0) | 30 | 2 | 1 | 0.245 |

The output is $0.665 \cdot 10 + 0.090 \cdot 20 + 0.245 \cdot 30 = 15.8$.

The **mask** now has an entry for each pair: `mask[i, j]` is true if query $i$ *may* look at key
$j$. That raises a case that chapter 3 never met. If a query may look at nothing, all its scores are
$-\infty$, and the softmax is $0/0$. It takes only an empty sentence in a batch, or a batch padded
on the left, as chat models' are. And one NaN, even in a row that nobody reads, spreads through the
gradients to every weight of the model.

### Exercise: scaled dot-product attention

`dot_product_attention` · 4 points · about 4 lines

Return the outputs and the weights. There may be any number of leading axes, and `mask` broadcasts
against the weights. A masked pair has weight 0. A query that may look at nothing has all weights 0
and an output of 0, and neither the results nor their gradients may be NaN. Don't call torch's
`scaled_dot_product_attention`.

<details><summary>A nudge</summary>

Use `.mT`, which swaps the last two axes, and count axes from the end, so that the leading ones take
care of themselves.
</details>
<details><summary>Avoiding the NaN</summary>

Fill with the most negative *finite* number, `torch.finfo(scores.dtype).min`, in place of $-\infty$.
A row with nothing allowed then comes out uniform, and multiplying the weights by the mask makes it
0 without touching the other rows.
</details>
"""


# %% answer="dot_product_attention" needed_by=["transformer"]
def dot_product_attention(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor
) -> tuple[Tensor, Tensor]:
    """queries: (..., steps, d_k). keys: (..., time, d_k). values: (..., time, d_v).

    Returns the outputs, (..., steps, d_v), and the weights, (..., steps, time).
    """
    ### BEGIN SOLUTION
    scores = queries @ keys.mT / math.sqrt(keys.shape[-1])
    scores = scores.masked_fill(~mask, torch.finfo(scores.dtype).min)
    weights = scores.softmax(dim=-1) * mask
    return weights @ values, weights
    ### END SOLUTION


# %% check="dot_product_attention"
with check("dot_product_attention", any_device=True) as case:
    q, k = (
        torch.tensor([[2.0, 0, 2, 0]]),
        torch.tensor([[1.0, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0]]),
    )
    v = torch.tensor([[10.0], [20], [30]])
    case.call("the example", dot_product_attention, q, k, v, torch.tensor([[True, True, True]]))
    case.call("a masked key", dot_product_attention, q, k, v, torch.tensor([[False, True, True]]))
    case.call("nothing allowed", dot_product_attention, q, k, v, torch.zeros(1, 3).bool())
    q, k, v = case.randn(2, 1, 3, 6), case.randn(2, 1, 4, 6), case.randn(2, 1, 4, 5)
    case.call("leading axes", dot_product_attention, q, k, v, key_mask([4, 2]))
    slopes = examples.gradients(dot_product_attention, q, k, v, key_mask([4, 0]))
    case.expect("gradients, where one sentence is all padding", slopes)
    case.forbid(dot_product_attention, "scaled_dot_product_attention")

# %% hidden="dot_product_attention" points=3
with check("dot_product_attention", hidden=True) as case:
    q, k, v = case.randn(3, 2, 4, 7), case.randn(3, 2, 5, 7), case.randn(3, 2, 5, 6)
    case.call("nothing masked", dot_product_attention, q, k, v, key_mask([5, 5, 5]))
    case.call("masks", dot_product_attention, q, k, v, key_mask([2, 5, 3]))
    case.call("masks", dot_product_attention, q[0], k[0], v[0], no_future(5)[:4])
    case.call("nothing allowed", dot_product_attention, q, k, v, mask := key_mask([0, 5, 3]))
    case.expect("nothing allowed", examples.gradients(dot_product_attention, q, k, v, mask))
    for label in ("nothing masked", "masks", "nothing allowed"):
        case.forbid(dot_product_attention, "scaled_dot_product_attention", label=label)

# %% [markdown]
r"""
### Why divide?

If the numbers in a query and a key are independent, with mean 0 and variance 1, their dot product
is a sum of $d_k$ terms of variance 1. So it is typically of size $\sqrt{d_k}$: about 8 for keys
of 64. Scores that far apart give one key nearly all the weight, and the softmax has become the hard
pick of 3.1, which had no gradient.

**Predict:** how large can the keys be before the gradient is gone? Below we compute the slope of
the softmax over 16 random keys: how fast its weights move when their scores do.
"""

# %% tags=["experiment"]
mine = my_work("dot_product_attention", recorded="softmax_slopes")
torch.manual_seed(0)
response: dict[str, dict[int, float]] = {"divided": {}, "not divided": {}}
for size in (4, 16, 64, 256, 1024):
    q, k = torch.randn(500, 1, size), torch.randn(500, 16, size)
    for name, undo in [("divided", 1), ("not divided", math.sqrt(size))]:
        _, weights = mine.dot_product_attention(q * undo, k, k, torch.tensor(True))
        # A softmax's weight w moves by w (1 - w) for each unit that its own score moves.
        response[name][size] = (weights * (1 - weights)).sum(dim=-1).median().item()
plot(
    pd.DataFrame(response),
    "bar",
    x="size of a key",
    y="slope of the softmax (median)",
    source="Random queries and keys",
    record="softmax_slopes",
)

# %% [markdown]
r"""
Without the division the typical gradient all but vanishes as the keys grow, before training has
even begun. With it, the size makes no difference.

## Masks

From here on the weights have four axes, `(batch, heads, queries, keys)`; we come to the heads in a
moment. A mask needs only the axes along which it varies, and broadcasts over the rest. We need two.

```text
padding mask                          causal mask
          A  dog END <pad>                      START  Un  chien
any query ✓   ✓   ✓    ·              START       ✓     ·    ·
                                      Un          ✓     ✓    ·
                                      chien       ✓     ✓    ✓
```

The **padding mask** hides padded *keys* from every query. A padded *query* is left to look where it
likes, since nothing will read its output.

### Exercise: the padding mask

`padding_mask` · 3 points · 1 line

Return booleans of shape `(batch, 1, 1, time)`, true at the tokens that are not `PAD`.

<details><summary>A nudge</summary>

Indexing with `None` adds an axis. Time must end up last, where the keys are.
</details>
"""


# %% answer="padding_mask" needed_by=["transformer"]
def padding_mask(tokens: Tensor) -> Tensor:
    """tokens: (batch, time) ids. Returns (batch, 1, 1, time)."""
    ### BEGIN SOLUTION
    return (tokens != PAD)[:, None, None, :]
    ### END SOLUTION


# %% check="padding_mask"
with check("padding_mask", any_device=True) as case:
    case.call("a batch with padding", padding_mask, torch.tensor([[7, 8, 2], [9, 2, PAD]]))
    case.call("one sentence", padding_mask, torch.tensor([[1, 7, 2, PAD]]))

# %% hidden="padding_mask"
with check("padding_mask", hidden=True) as case:
    for label, batch in [("one sentence", 1), ("a batch", 5)] * 3:
        lengths = [9, *case.random.choices(range(1, 9), k=batch)]
        case.call(label, padding_mask, examples.ids(case.random, lengths, 20)[1:])

# %% [markdown]
r"""
The **causal mask** is for the decoder. Under teacher forcing its whole input is there at once, and
position $i + 1$ holds the very token that position $i$ must predict. A GRU couldn't peek, but
attention can, so we must forbid it.

### Exercise: the causal mask

`causal_mask` · 3 points · 1 or 2 lines

Return booleans of shape `(time, time)`, in which each position may look at itself and at those
before it. Only the length of `tokens` matters. Make the mask on `tokens.device`.

<details><summary>A nudge</summary>

Compare a column of query positions with a row of key positions, or look up `torch.tril`.
</details>
"""


# %% answer="causal_mask" needed_by=["transformer"]
def causal_mask(tokens: Tensor) -> Tensor:
    """tokens: (batch, time) ids. Returns (time, time), with a row for each query."""
    ### BEGIN SOLUTION
    places = torch.arange(tokens.shape[1], device=tokens.device)
    return places[:, None] >= places
    ### END SOLUTION


# %% check="causal_mask"
with check("causal_mask", any_device=True) as case:
    case.call("three tokens", causal_mask, torch.tensor([[1, 7, 8], [1, 9, PAD]]))
    case.call("one token", causal_mask, torch.tensor([[1]]))

# %% hidden="causal_mask"
with check("causal_mask", hidden=True) as case:
    for label, batch in [("one sentence", 1), ("a batch", 2)] * 3:
        case.call(label, causal_mask, case.randint(20, batch, case.random.randint(4, 20)))

# %% [markdown]
r"""
Try your three functions together. Turn the division off and raise the size. Turn the causal mask
on. Then take the number of real tokens down to 0.
"""

# %% tags=["experiment"]
mine = my_work("dot_product_attention", "padding_mask", "causal_mask")
attention_playground(mine)

# %% [markdown]
r"""
### Question: a loss too good to be true

`leaking_future` · 2 points · three or four sentences

A friend forgets the causal mask. Describe their training loss and their translations, and say why.
Then describe a test that would catch the bug on an untrained model.
"""

# %% [markdown] written="leaking_future"
r"""
The loss falls almost to zero, since each position can learn to copy the next input token, which is
its own answer. In translation there is no next token to copy, so the output is nonsense, although
training looked perfect. To catch it, run the decoder on two inputs that differ only from some
position on, with any weights. The outputs before that position must be the same.

**Marking guide.** 1 point: a very low loss from copying the next token, and bad translations
because it is absent then. 1 point: change later tokens and require earlier outputs to stay the same
(or require their gradient to be zero).
"""

# %% [markdown]
r"""
## Many heads

One softmax gives one average, so a token can fetch only one blend of things. But a verb may want
its subject *and* its object, kept apart. So we run several attentions side by side, called
**heads**, each looking at the sentence in its own way.

This costs no more than one. We project as before, and then *cut* each query, key and value into
equal slices, one for each head. With a size of 4 and two heads:

```text
            one sentence                     head 0        head 1
token 0     a b c d                          a b           c d
token 1     e f g h           →              e f           g h
token 2     i j k l                          i j           k l

            (batch, time, size)              (batch, heads, time, size / heads)
```

The letters here are the *projected* vector. Each of its numbers was made from the whole of the
token's vector, so a head doesn't see half a token: it has its own half of the projection matrix.
With the heads as a leading axis, your `dot_product_attention` already treats them separately.

### Exercise: splitting into heads

`split_heads` · 3 points · 1 or 2 lines

Head 0 gets the first `size // heads` numbers of every token, head 1 the next, and so on. `heads`
divides `size`.

<details><summary>A nudge</summary>

Reshaping straight to the final shape gives the right shape and the wrong numbers: head 0 would get
`a b`, `c d` and `e f`. A reshape never reorders anything.
</details>
<details><summary>The approach</summary>

Reshape to `(batch, time, heads, size // heads)`, which only cuts each vector up. Then swap two axes
with `transpose`.
</details>
"""


# %% answer="split_heads" needed_by=["transformer"]
def split_heads(x: Tensor, heads: int) -> Tensor:
    """From (batch, time, size) to (batch, heads, time, size // heads)."""
    ### BEGIN SOLUTION
    return x.unflatten(2, (heads, -1)).transpose(1, 2)
    ### END SOLUTION


# %% check="split_heads"
with check("split_heads", any_device=True) as case:
    case.call("the picture", split_heads, torch.arange(12.0).view(1, 3, 4), 2)
    case.call("a batch", split_heads, case.randn(2, 5, 12), 3)

# %% hidden="split_heads"
with check("split_heads", hidden=True) as case:
    for label, heads in [("one head", 1), ("several heads", 2), ("several heads", 6)]:
        case.call(label, split_heads, case.randn(3, 4, 30), heads)

# %% [markdown]
r"""
### Exercise: merging the heads

`merge_heads` · 3 points · 1 or 2 lines

Undo `split_heads`: give each token its heads' vectors, end to end.

<details><summary>A nudge</summary>

Take the same two steps backwards. After a transpose the numbers are no longer in order in memory,
so `view` refuses; `reshape` and `flatten` copy them.
</details>
"""


# %% answer="merge_heads" needed_by=["transformer"]
def merge_heads(x: Tensor) -> Tensor:
    """From (batch, heads, time, head size) to (batch, time, heads * head size)."""
    ### BEGIN SOLUTION
    return x.transpose(1, 2).flatten(2)
    ### END SOLUTION


# %% check="merge_heads"
with check("merge_heads", any_device=True) as case:
    halves = torch.tensor([[[[0.0, 1], [4, 5], [8, 9]], [[2, 3], [6, 7], [10, 11]]]])
    case.call("the picture", merge_heads, halves)
    case.call("a batch", merge_heads, case.randn(2, 3, 5, 4))

# %% hidden="merge_heads"
with check("merge_heads", hidden=True) as case:
    for label, heads in [("one head", 1), ("several heads", 2), ("several heads", 6)]:
        case.call(label, merge_heads, case.randn(3, heads, 4, 5))

# %% [markdown]
r"""
Now the whole layer. It takes two sequences: `x`, which asks, and `memory`, which is searched. In
self-attention they are the same. When the decoder looks at the source they differ, and that is
called **cross-attention**.

```text
memory ─┬─ self.key ──── split ─┐
        └─ self.value ── split ─┼─ attention, in each head ── merge ── self.output
x ──────── self.query ── split ─┘
```

The last linear layer lets the heads' findings mix. We write the layer in two halves, because in 4.3
we will want to keep the keys and values, and use them again.

### Exercise: multi-head attention

`multi_head_attention` · 4 points · about 5 lines

Write both methods, with your functions above. `remember` returns the keys and the values of
`memory`, split into heads. `look` makes the queries, attends, and returns the output and the
weights. Don't use torch's attention layers or functions.

<details><summary>A nudge</summary>

Follow the diagram: project *before* you split. The scale is that of one head's keys, which
`dot_product_attention` finds by itself.
</details>
"""


# %% answer="multi_head_attention" needed_by=["transformer"]
class MultiHeadAttention(nn.Module):
    def __init__(self, size: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key = nn.Linear(size, size), nn.Linear(size, size)
        self.value, self.output = nn.Linear(size, size), nn.Linear(size, size)

    def remember(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        """memory: (batch, time, size). Returns two of (batch, heads, time, size // heads)."""
        ### BEGIN SOLUTION
        keys, values = self.key(memory), self.value(memory)
        return split_heads(keys, self.heads), split_heads(values, self.heads)
        ### END SOLUTION

    def look(self, x: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """x: (batch, steps, size). Returns the same shape, and (batch, heads, steps, time)."""
        ### BEGIN SOLUTION
        queries = split_heads(self.query(x), self.heads)
        found, weights = dot_product_attention(queries, keys, values, mask)
        return self.output(merge_heads(found)), weights
        ### END SOLUTION

    def forward(self, x: Tensor, memory: Tensor, mask: Tensor) -> Tensor:
        output, weights = self.look(x, *self.remember(memory), mask)
        self.last_weights = weights.detach()  # only for drawing
        return output


# %% check="multi_head_attention"
with check("multi_head_attention", any_device=True) as case:
    layer = case.inject(MultiHeadAttention(size=6, heads=2))
    x, memory, mask = case.randn(2, 4, 6), case.randn(2, 5, 6), key_mask([5, 3])
    case.call("remember", layer.remember, memory)
    case.call("look", layer.look, x, case.randn(2, 2, 5, 3), case.randn(2, 2, 5, 3), mask)
    case.expect("gradients", examples.gradients(layer, x, memory, mask))

    alone = layer(x[1:], memory[1:, :3], key_mask([3]))
    case.expect("padding changes nothing", unchanged(layer(x, memory, mask)[1:], alone))
    early = layer(x[:, :2], x[:, :2], no_future(2))
    case.expect("the future changes nothing", unchanged(layer(x, x, no_future(4))[:, :2], early))
    case.expect("nothing allowed, and no NaN", layer(x, memory, key_mask([5, 0]))[1, 0])
    order, everything = [2, 0, 3, 1], key_mask([4, 4])
    shuffled, straight = layer(x[:, order], x[:, order], everything), layer(x, x, everything)
    case.expect("shuffled tokens give shuffled outputs", unchanged(shuffled, straight[:, order]))
    TORCHS = ["MultiheadAttention", "multi_head_attention_forward", "scaled_dot_product_attention"]
    case.forbid(MultiHeadAttention, *TORCHS)

# %% hidden="multi_head_attention" points=3
with check("multi_head_attention", hidden=True) as case:
    layer = case.inject(MultiHeadAttention(size=12, heads=3))
    x, memory, mask = case.randn(2, 5, 12), case.randn(2, 6, 12), key_mask([2, 6])
    case.call("remember", layer.remember, memory)
    case.call("look", layer.look, x, case.randn(2, 3, 6, 4), case.randn(2, 3, 6, 4), mask)
    case.call("the whole layer", layer.forward, x, x, no_future(5))
    case.call("the whole layer", layer.forward, x, memory, key_mask([6, 0]))
    case.expect("the whole layer", examples.gradients(layer, x, memory, mask))
    TORCHS = ["MultiheadAttention", "multi_head_attention_forward", "scaled_dot_product_attention"]
    for label in ("remember", "look", "the whole layer"):
        case.forbid(MultiHeadAttention, *TORCHS, label=label)

# %% [markdown]
r"""
Let us hold it against PyTorch's layer, by copying the weights across. Beware if you use torch's:
its masks are true where a token is *hidden*, the opposite of ours. Then we time it against a GRU,
on the same number of tokens cut into longer and longer sequences.

**Predict:** from the table at the top, which will be faster on short sequences, and which on long?
"""

# %% tags=["experiment"]
HEADS = ["dot_product_attention", "split_heads", "merge_heads", "multi_head_attention"]
mine = my_work(*HEADS, recorded="layer_speeds")
ours, theirs = mine.MultiHeadAttention(128, 4), nn.MultiheadAttention(128, 4, batch_first=True)
theirs.in_proj_weight.data = torch.cat([ours.query.weight, ours.key.weight, ours.value.weight])
theirs.in_proj_bias.data = torch.cat([ours.query.bias, ours.key.bias, ours.value.bias])
theirs.out_proj.load_state_dict(ours.output.state_dict())
x, mask = torch.randn(2, 9, 128), key_mask([9, 5])
difference = ours(x, x, mask) - theirs(x, x, x, key_padding_mask=~mask[:, 0, 0])[0]
print(f"The largest difference from torch's layer: {difference.abs().max():.0e}")

gru, times = nn.GRU(128, 128, batch_first=True), {}
for length in (8, 32, 128, 512, 2048):
    x = torch.randn(2048 // length, length, 128)
    runs = {"self-attention": lambda x=x: ours(x, x, torch.tensor(True)), "GRU": lambda x=x: gru(x)}
    with torch.no_grad():
        times[length] = {name: 1000 * min(timeit.repeat(f, number=1)) for name, f in runs.items()}
plot(
    pd.DataFrame(times).T,
    "bar",
    x="length of a sequence",
    y="milliseconds for 2,048 tokens",
    source="One layer of size 128, on the CPU",
    record="layer_speeds",
)

# %% [markdown]
r"""
On our two cores attention is somewhat faster on sentences, and the $n^2$ term puts it well behind
by 2,048 tokens. Your own bars will differ. The GRU slows down too, for another reason: with fewer
and longer sequences, it has less to do at once in each step. On a GPU, which can do thousands of
things at once, that waiting costs far more.

## Positions

One of the check's cases should worry you: shuffle the tokens, and the outputs are merely shuffled
too. The layer is **permutation equivariant**. Nothing in it depends on where a token stands, so
"dog bites man" and "man bites dog" give *dog* the same vector. The GRU got order for free, and we
have thrown that away.

So we *add* to each token's embedding a vector that encodes its position $p$. Think of a clock,
whose fast hand tells nearby moments apart and whose slow hand tells distant ones apart. We use
$d/2$ hands. Hand $i$, counting from 0, turns by an angle $\omega_i$ for each token, and we record
where its tip is:

$$\omega_i = 10000^{-2i/d}, \qquad \mathrm{PE}(p)_{2i} = \sin(p\,\omega_i), \qquad \mathrm{PE}(p)_{2i+1} = \cos(p\,\omega_i).$$

With $d = 4$ there are two hands, with $\omega$ = 1 and 0.01:

| $p$ | $\sin p$ | $\cos p$ | $\sin 0.01p$ | $\cos 0.01p$ |
|---|---|---|---|---|
| 0 | 0 | 1 | 0 | 1 |
| 1 | 0.84 | 0.54 | 0.01 | 1.00 |
| 2 | 0.91 | −0.42 | 0.02 | 1.00 |

### Exercise: sinusoidal positions

`sinusoids` · 3 points · about 3 lines

Return a row for each of `positions`, which are whole numbers and need not start at 0. Sines and
cosines alternate, as in the table. `size` is even. Make the result on `positions.device`.

<details><summary>A nudge</summary>

`torch.arange(0, size, 2)` gives every $2i$. A column of positions times a row of $\omega$ is the
table of angles.
</details>
<details><summary>The approach</summary>

To interleave, fill `result[:, 0::2]` and `result[:, 1::2]`. Or stack the sines and cosines on a new
last axis, and flatten it away.
</details>
"""


# %% answer="sinusoids" needed_by=["transformer"]
def sinusoids(positions: Tensor, size: int) -> Tensor:
    """positions: (time,). Returns (time, size)."""
    ### BEGIN SOLUTION
    speeds = 10000 ** (-torch.arange(0, size, 2, device=positions.device) / size)
    angles = positions[:, None] * speeds
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
    ### END SOLUTION


# %% check="sinusoids"
with check("sinusoids", any_device=True) as case:
    case.call("the table", sinusoids, torch.tensor([0, 1, 2]), 4)
    case.call("one late position", sinusoids, torch.tensor([7]), 8)

# %% hidden="sinusoids"
with check("sinusoids", hidden=True) as case:
    case.call("from 0", sinusoids, torch.arange(case.random.randint(4, 12)), 16)
    for size in (2, 10):
        case.call("any positions", sinusoids, case.randint(60, 5), size)

# %% tags=["experiment"]
mine = my_work("sinusoids", recorded="position_waves")
encoded = mine.sinusoids(torch.arange(60), 128)
waves = pd.DataFrame({f"number {n}": encoded[:, n].tolist() for n in (16, 32, 48)})
plot(waves, "line", x="position", y="value", source="Three of 128 numbers", record="position_waves")

# %% [markdown]
r"""
Why waves, and not just the number $p$? Language cares about *relative* position: "the word before
me", wherever I am. Moving on by $k$ tokens turns each hand by $k\omega_i$, whatever $p$ was, and
turning is a linear map. With $a = p\,\omega_i$ and $b = k\omega_i$,

$$\sin(a + b) = \sin a \cos b + \cos a \sin b, \qquad \cos(a + b) = \cos a \cos b - \sin a \sin b .$$

So there is one matrix $M_k$ for which $\mathrm{PE}(p)\, M_k = \mathrm{PE}(p + k)$ at *every* $p$.
Also, the dot product of two positions is $\sum_i \cos((p - q)\,\omega_i)$, which is largest where
$p = q$: a position matches itself best. So if a query's linear layer learned $M_{-1}$, that head
would find the previous token anywhere in a sentence.

### Exercise: the matrix that shifts

`shift_matrix` · 3 points · about 6 lines

Return $M_k$ for $k$ = `offset`, which may be negative. Positions are *rows*, multiplied on the left
of the matrix, so entry `[r, c]` says how much of the old number `r` goes into the new number `c`.

<details><summary>A nudge</summary>

Each hand depends only on itself, so the matrix is 0 apart from a 2 × 2 block for each hand, down
the diagonal.
</details>
<details><summary>The approach</summary>

A block's first column makes the new sine, and its second the new cosine. Read each column off one
of the two formulas: the first row is what multiplies $\sin a$, and the second what multiplies
$\cos a$.
</details>
"""


# %% answer="shift_matrix"
def shift_matrix(offset: int, size: int) -> Tensor:
    """(size, size), such that sinusoids(p) @ matrix equals sinusoids(p + offset)."""
    ### BEGIN SOLUTION
    blocks = []
    for even in range(0, size, 2):
        turn = offset * 10000 ** (-even / size)
        sin, cos = math.sin(turn), math.cos(turn)
        blocks.append(torch.tensor([[cos, -sin], [sin, cos]]))
    return torch.block_diag(*blocks)
    ### END SOLUTION


# %% check="shift_matrix"
with check("shift_matrix") as case:
    case.call("one hand, one step", shift_matrix, 1, 2)
    case.call("no shift", shift_matrix, 0, 4)
    case.call("two hands, backwards", shift_matrix, -3, 4)

# %% hidden="shift_matrix"
with check("shift_matrix", hidden=True) as case:
    for label, size in [("one hand", 2), ("many hands", 6), ("many hands", 12)]:
        for sign in (1, -1):
            case.call(label, shift_matrix, sign * case.random.randint(4, 40), size)

# %% [markdown]
r"""
Here is that head, made by hand with no training. The keys and values are the positions, and the
queries are the positions times $M_{-1}$, magnified to sharpen the softmax.
"""

# %% tags=["experiment"]
mine = my_work("dot_product_attention", "sinusoids", "shift_matrix")
encoded = mine.sinusoids(torch.arange(10), 64)
asking = 20 * encoded @ mine.shift_matrix(-1, 64)
_, weights = mine.dot_product_attention(asking, encoded, encoded, torch.tensor(True))
for position in range(1, 10):
    weight, found = weights[position].max(dim=0)
    print(f"position {position} gives {weight:.0%} of its weight to position {found}")

# %% [markdown]
r"""
### Question: what heads are for

`why_heads` · 2 points · three or four sentences

One head of size 128 and four heads of size 32 have exactly the same parameters. What can the four
do that the one can't? And what would be lost with 128 heads of size 1?
"""

# %% [markdown] written="why_heads"
r"""
One head has one set of weights for each query, so all 128 numbers are fetched from the same tokens
in the same proportions, and attending to two tokens blurs them together. Four heads have four sets,
so a token can fetch one thing from its neighbour and another from a distant subject, and keep them
in separate numbers. With size 1, a score is the product of two single numbers, so every query ranks
the keys in the same order or its reverse. It could not pick out a token by several features, or by
position.

**Marking guide.** 1 point: separate weights let heads fetch from different tokens without blending
them. 1 point: tiny keys make the scores too crude to single out a token.
"""

# %% [markdown]
r"""
## What you learned

- Self-attention joins every pair of tokens in one step, and computes all positions at once, at a
  cost that grows as $n^2$.
- Dividing by $\sqrt{d_k}$ keeps the softmax soft, so that it has a gradient.
- Masks hide *keys*: the padding, and in the decoder the future.
- Attention is blind to order until positions are added.

**Stretch.** Most recent models don't add positions. They *turn* each query and key by its own
$M_p$, which is called a rotary embedding. Use `shift_matrix` to do that to a random query at $p$
and key at $p + 3$, and confirm that their dot product is the same for every $p$.

**Read.** Vaswani et al. (2017), *Attention is all you need*, sections 3.2, 3.5 and 4. Su et al.
(2021), *RoFormer*, for rotary embeddings.

**Next.** Attention only moves information between tokens. Save this notebook; in
[4.2](2_model.ipynb) you add the parts that think about it, and stack them into a Transformer.
"""
