# %% [markdown]
r"""
# 2.2 The encoder-decoder

A translation has its own length and its own order, so no word of it can be chosen until the source
has been read. **Can a network read a whole sentence into one vector, and then write the translation
from that vector alone?**

In 2014 Cho et al. and Sutskever et al. showed that it can. You will build their model from the
gates upward: two recurrent cells, an **encoder** that reads, a **decoder** that writes, and the
loss that trains them together. Then you will teach it French.

It takes about 90 minutes. On two CPU cores the training adds under five minutes, once.
"""

# %%
from collections.abc import Callable
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from autograder import check
from nlpcourse.plots import plot
from nlpcourse.translation import END, PAD, START, State, Step, examples
from nlpcourse.translation.data import ParallelText, load_corpus
from nlpcourse.translation.training import RECURRENT, Recipe, train_translator
from nlpcourse.translation.translator import Translator
from nlpcourse.translation.widgets import next_token_explorer
from nlpcourse.work import my_work

# %% [markdown]
r"""
## The probability of a translation

We want a model of $P(y \mid x)$: how probable the target sentence $y$ is, given the source $x$.
There are far too many sentences to score them all. But any probability of a sequence can be split
into one factor for each token, given those before it:

$$P(y \mid x) = P(y_1 \mid x)\; P(y_2 \mid y_1, x) \cdots P(y_T \mid y_1, \dots, y_{T-1}, x).$$

Each factor is a choice among 4,000 pieces, and that is a classifier, like the parser's. The last
token $y_T$ is always `END`, so the model also decides when to stop. For $x$ = "A dog", it might
say:

| Written so far | Next token | Probability | Logarithm |
|---|---|---|---|
| | Un | 0.8 | −0.22 |
| Un | chien | 0.9 | −0.11 |
| Un chien | `END` | 0.5 | −0.69 |
| **The whole sentence** | | **0.36** | **−1.02** |

A long product soon becomes too small for a float, so we add logarithms instead.

### Exercise: the probability of a sentence

`sentence_log_prob` · 3 points · about 2 lines

`log_probs[b, t]` holds the log-probability of every token in the vocabulary, at step `t` of
sentence `b`. Return $\log P(y \mid x)$ for each row of `target`. `END` counts, and `PAD` does not.
At a padded step `log_probs` may hold anything, even minus infinity.

<details><summary>A nudge</summary>

Picking one score at each step is the `gather` of the start notebook.
</details>
<details><summary>The approach</summary>

Gather along the last axis, set the padded steps to 0 with `masked_fill`, and sum over time.
Multiplying by the mask won't do: infinity times 0 is NaN.
</details>
"""


# %% answer="sentence_log_prob"
def sentence_log_prob(log_probs: Tensor, target: Tensor) -> Tensor:
    """log_probs: (batch, time, vocabulary). target: (batch, time) ids. Returns (batch,)."""
    ### BEGIN SOLUTION
    picked = log_probs.gather(2, target[..., None])[..., 0]
    return picked.masked_fill(target == PAD, 0).sum(dim=1)
    ### END SOLUTION


# %% check="sentence_log_prob"
with check("sentence_log_prob") as case:
    log_probs, target = case.randn(2, 3, 6).log_softmax(-1), torch.tensor([[4, 5, 2], [5, 2, 0]])
    case.call("one sentence", sentence_log_prob, log_probs[:1], target[:1])
    case.call("a batch with padding", sentence_log_prob, log_probs, target)
    log_probs[..., PAD] = -torch.inf
    case.call("a model that never writes PAD", sentence_log_prob, log_probs, target)

# %% hidden="sentence_log_prob"
with check("sentence_log_prob", hidden=True) as case:
    for label, lengths in [("no padding", [5, 5, 5]), ("padding", [2, 5, 3])] * 2:
        log_probs = case.randn(3, 5, 8).log_softmax(-1)
        log_probs[1:, :, PAD] = -torch.inf
        case.call(label, sentence_log_prob, log_probs, examples.ids(case.random, lengths, 8))

# %% [markdown]
r"""
## Cells that remember

Every factor depends on a sequence of any length, so we need a **recurrent network**, as in 1.3. It
keeps a vector $h$, its **state**, and a **cell** makes the next state from the old one and an input
$x$ (in this section, one token's embedding). The simplest cell is $h' = \tanh(Wx + Uh)$, where $W$
and $U$ are learned matrices.

That cell forgets. It rewrites all of $h$ at every step, so the trace of an early word is multiplied
by $U$ and squashed again and again. If each step keeps half of it, twenty steps keep a millionth.
The gradient travels back along the same path, and vanishes in the same way, so training hardly
hears of the problem.

The cure is a **gate**: a vector of numbers between 0 and 1, made by the sigmoid
$\sigma(a) = 1/(1 + e^{-a})$, which says how much of each number gets through. The **gated recurrent
unit**, or GRU, has two. Here $\odot$ multiplies number by number, and we leave out the biases.

$$\begin{aligned}
r &= \sigma(W_r x + U_r h) && \text{reset gate: how much of the past to consult} \\
z &= \sigma(W_z x + U_z h) && \text{update gate: how much of the past to keep} \\
n &= \tanh(W_n x + r \odot (U_n h)) && \text{a new candidate state} \\
h' &= z \odot h + (1 - z) \odot n
\end{aligned}$$

Suppose that one number of the state is 0.8 and its candidate is −0.4. With $z = 0.95$ it becomes
0.74: almost untouched, and its gradient passes almost untouched too. With $z = 0.05$ it becomes
−0.34. The network learns, for each number and each word, which to do.

This is PyTorch's form of the GRU. Cho et al. reset before the matrix, $U_n(r \odot h)$, which works
as well but needs a separate matrix product.

### Exercise: a GRU cell

`gru_cell` · 3 points · about 6 lines

Write `forward`. `self.from_input(x)` gives $W_r x$, $W_z x$ and $W_n x$ side by side, in that
order, with their biases. `self.from_state(h)` does the same for $U$. Don't use torch's recurrent
layers.

<details><summary>A nudge</summary>

`.chunk(3, dim=1)` cuts a `(batch, 3 * hidden)` tensor into three. Keep the input's parts and the
state's apart, since the reset gate multiplies only one of them.
</details>
"""


# %% answer="gru_cell"
class GRUCell(nn.Module):
    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(size, 3 * hidden)
        self.from_state = nn.Linear(hidden, 3 * hidden)

    def forward(self, x: Tensor, h: Tensor) -> Tensor:
        """x: (batch, size). h: (batch, hidden). Returns the new h."""
        ### BEGIN SOLUTION
        x_r, x_z, x_n = self.from_input(x).chunk(3, dim=1)
        h_r, h_z, h_n = self.from_state(h).chunk(3, dim=1)
        r, z = (x_r + h_r).sigmoid(), (x_z + h_z).sigmoid()
        n = (x_n + r * h_n).tanh()
        return z * h + (1 - z) * n
        ### END SOLUTION


# %% check="gru_cell"
with check("gru_cell") as case:
    cell = case.inject(GRUCell(size=5, hidden=3))
    case.call("from a state of zeros", cell.forward, case.randn(1, 5), torch.zeros(1, 3))
    case.call("a batch", cell.forward, case.randn(2, 5), case.randn(2, 3))
    case.expect("gradients", examples.gradients(cell, case.randn(2, 5), case.randn(2, 3)))
    case.forbid(GRUCell, "GRU", "GRUCell", "gru_cell", "gru")

# %% hidden="gru_cell"
with check("gru_cell", hidden=True) as case:
    cell = case.inject(GRUCell(size=2, hidden=4))
    for batch in (1, 5):
        case.call("the new state", cell.forward, case.randn(batch, 2), case.randn(batch, 4))
    case.expect("gradients", examples.gradients(cell, case.randn(3, 2), case.randn(3, 4)))
    for label in ("the new state", "gradients"):
        case.forbid(GRUCell, "GRU", "GRUCell", "gru_cell", "gru", label=label)

# %% [markdown]
r"""
The **long short-term memory**, or LSTM, is the GRU's older and larger relative, and the cell that
your parser used. It keeps two vectors: a memory $c$, which only gates can change, and $h$, the part
of the memory that it shows.

$$\begin{aligned}
i &= \sigma(W_i x + U_i h) && \text{input gate: how much to write} \\
f &= \sigma(W_f x + U_f h) && \text{forget gate: how much to keep} \\
g &= \tanh(W_g x + U_g h) && \text{what to write} \\
o &= \sigma(W_o x + U_o h) && \text{output gate: how much to show} \\
c' &= f \odot c + i \odot g \\
h' &= o \odot \tanh(c')
\end{aligned}$$

### Exercise: an LSTM cell

`lstm_cell` · 3 points · about 4 lines

Write `forward`, and return `(h, c)`. Each linear layer gives its four parts in the order
$i, f, g, o$. Again, don't use torch's recurrent layers.

<details><summary>A nudge</summary>

No gate comes between $Wx$ and $Uh$ here, so you can add the two layers' results before you cut them
up.
</details>
"""


# %% answer="lstm_cell"
class LSTMCell(nn.Module):
    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.from_input = nn.Linear(size, 4 * hidden)
        self.from_state = nn.Linear(hidden, 4 * hidden)

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        """x: (batch, size). h, c: (batch, hidden). Returns the new h and the new c."""
        ### BEGIN SOLUTION
        i, f, g, o = (self.from_input(x) + self.from_state(h)).chunk(4, dim=1)
        memory = f.sigmoid() * c + i.sigmoid() * g.tanh()
        return o.sigmoid() * memory.tanh(), memory
        ### END SOLUTION


# %% check="lstm_cell"
with check("lstm_cell") as case:
    cell = case.inject(LSTMCell(size=5, hidden=3))
    case.call("from zeros", cell.forward, case.randn(1, 5), *torch.zeros(2, 1, 3))
    case.call("a batch", cell.forward, case.randn(2, 5), *case.randn(2, 2, 3))
    case.expect("gradients", examples.gradients(cell, case.randn(2, 5), *case.randn(2, 2, 3)))
    case.forbid(LSTMCell, "LSTM", "LSTMCell", "lstm_cell", "lstm")

# %% hidden="lstm_cell"
with check("lstm_cell", hidden=True) as case:
    cell = case.inject(LSTMCell(size=2, hidden=4))
    for batch in (1, 5):
        case.call("the new state", cell.forward, case.randn(batch, 2), *case.randn(2, batch, 4))
    case.expect("gradients", examples.gradients(cell, case.randn(3, 2), *case.randn(2, 3, 4)))
    wide = case.inject(LSTMCell(size=3, hidden=7))
    case.call("the new state", wide.forward, case.randn(2, 3), *case.randn(2, 2, 7))
    for label in ("the new state", "gradients"):
        case.forbid(LSTMCell, "LSTM", "LSTMCell", "lstm_cell", "lstm", label=label)

# %% [markdown]
r"""
How far back can each cell reach? We feed it 40 random inputs, and measure the gradient of its last
state with respect to each of them. The cells are untrained. We run the GRU twice: as it is born,
with its update gate near one half, and with a bias of 3 that holds that gate near 0.95. The LSTM's
forget gate gets the same bias.

**Predict:** which of the four curves will stay high?
"""

# %% tags=["experiment"]
mine = my_work("gru_cell", "lstm_cell", recorded="cell_gradients")
torch.manual_seed(0)
plain, gru, open_gru = nn.RNNCell(32, 32), mine.GRUCell(32, 32), mine.GRUCell(32, 32)
open_lstm = mine.LSTMCell(32, 32)
for gated in (open_gru, open_lstm):
    gated.from_input.bias.data[32:64] = 3  # the second part is z in one, and f in the other
cells: dict[str, Callable[..., State]] = {
    "tanh cell": lambda x, h, c: (plain(x, h), c),
    "GRU": lambda x, h, c: (gru(x, h), c),
    "GRU, gate open": lambda x, h, c: (open_gru(x, h), c),
    "LSTM, gate open": open_lstm,
}
reach = {}
for name, advance in cells.items():
    inputs, carried = torch.randn(40, 16, 32, requires_grad=True), tuple(torch.zeros(2, 16, 32))
    for x in inputs:
        carried = advance(x, *carried)
    [gradient] = torch.autograd.grad(carried[0].sum(), inputs)
    reach[name] = gradient.flatten(1).norm(dim=1).log10().flip(0).tolist()
plot(
    pd.DataFrame(reach),
    "line",
    x="steps back",
    y="size of the gradient (power of 10)",
    source="Untrained cells, random inputs",
    record="cell_gradients",
)

# %% [markdown]
r"""
The plain cell's gradient falls by many powers of ten, and so does that of the half-open GRU. With
the gate open, both gated cells still feel an input from 40 steps before. So gates don't give a long
memory for free. They make it *learnable*: holding a gate a little more open pays off over two or
three steps, where there is a gradient, and the same change then helps at every distance. The plain
cell has no such dial.

Our translator uses the GRU, as Cho et al. did. From here on we take torch's `nn.GRUCell`, and
`nn.GRU`, which runs a cell along a sequence. They compute just what yours does, with the loop in
C++.

## The encoder

Here is the whole model. The encoder reads the source, and its last state is the **context vector**
$c$. (The letter is traditional, and has nothing to do with the LSTM's memory.) The decoder is a
second GRU, with state $s$. At each step it reads $c$ and the token that came before, and predicts
the next.

```text
                                     Un      chien     END       predicted
                                      ↑        ↑        ↑
   h1  →  h2  →  h3  =  c  →  s0  →  s1   →   s2   →   s3        c also enters every step
   ↑      ↑      ↑                    ↑        ↑        ↑
   A     dog    END                 START     Un      chien      read
   └── encoder ──┘                  └────── decoder ──────┘
```

In a batch there is a trap. A GRU knows nothing of padding, and goes on changing its state as it
reads it. The state in the last *column* is right only for the longest sentence. For the others, the
translation would depend on which sentences they happened to share a batch with.

### Exercise: the context vector

`context_encoder` · 3 points · about 3 lines

Write `forward`. Run `self.gru` over `embedded`, and return each sentence's state at its last
**real** token. The GRU returns a pair, whose first item is its states at every position,
`(batch, time, hidden)`. Every sentence has at least one real token, and its padding comes after
them.

<details><summary>A nudge</summary>

The mask's sum along time is each sentence's length. Where is the last token of a sentence of length
3?
</details>
<details><summary>The approach</summary>

Index the states with two tensors, as in 1.3: `torch.arange(batch)` for the rows, and a position for
each.
</details>
"""


# %% answer="context_encoder" needed_by=["encdec"]
class ContextEncoder(nn.Module):
    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(size, hidden, batch_first=True)

    def forward(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """embedded: (batch, time, size). mask: (batch, time). Returns (batch, hidden)."""
        ### BEGIN SOLUTION
        states, _ = self.gru(embedded)
        return states[torch.arange(len(states)), mask.sum(dim=1) - 1]
        ### END SOLUTION


# %% check="context_encoder"
with check("context_encoder", any_device=True) as case:
    encoder, embedded = case.inject(ContextEncoder(size=5, hidden=3)), case.randn(2, 4, 5)
    case.call("one sentence", encoder.forward, embedded[:1], examples.mask([4]))
    case.call("a batch with padding", encoder.forward, embedded, examples.mask([4, 2]))
    case.call("all rows padded", encoder.forward, embedded, examples.mask([1, 3], width=4))
    case.expect("gradients", examples.gradients(encoder, embedded, examples.mask([4, 2])))

# %% hidden="context_encoder"
with check("context_encoder", hidden=True) as case:
    encoder = case.inject(ContextEncoder(size=2, hidden=4))
    for label, lengths in [("no padding", [6, 6, 6]), ("padding", [1, 6, 4])]:
        case.call(label, encoder.forward, case.randn(3, 6, 2), examples.mask(lengths))
    case.expect(
        "gradients", examples.gradients(encoder, case.randn(2, 5, 2), examples.mask([3, 5]))
    )

# %% [markdown]
r"""
## The decoder

Write $e_{i-1}$ for the embedding of the previous target token, and $[a; b]$ for two vectors laid
end to end. The decoder starts from $s_0 = \tanh(W c)$, and step $i$ computes

$$s_i = \mathrm{GRU}([e_{i-1}; c],\; s_{i-1}), \qquad o_i = [s_i;\, c;\, e_{i-1}].$$

The **output** $o_i$ holds everything that the step knows, and a classifier will turn it into a
score for each token. Notice that $c$ comes in twice: the decoder needn't spend its own state on
remembering the source.

All our decoders will have the same shape, `step(embedded, state)`, which returns an output and a
new state. We call that type `Step`. A `State` is a tuple of whatever tensors the decoder carries
along; here, $(s, c)$.

### Exercise: one step of the decoder

`decoder_step` · 3 points · about 3 lines

Write `forward`. Return $o_i$ and the new state $(s_i, c)$. Call the cell as `self.cell(input, s)`,
and join the vectors in the order that the equations give.

<details><summary>A nudge</summary>

The output holds the *new* $s$, and so does the state that you return. $c$ never changes.
</details>
"""


# %% answer="decoder_step" needed_by=["encdec"]
class DecoderStep(nn.Module):
    def __init__(self, size: int, context: int, hidden: int) -> None:
        super().__init__()
        self.cell = nn.GRUCell(size + context, hidden)

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """embedded: (batch, size). state: s (batch, hidden) and c (batch, context).

        Returns the output, (batch, hidden + context + size), and the new state.
        """
        ### BEGIN SOLUTION
        s, c = state
        s = self.cell(torch.cat([embedded, c], dim=1), s)
        return torch.cat([s, c, embedded], dim=1), (s, c)
        ### END SOLUTION


# %% check="decoder_step"
with check("decoder_step", any_device=True) as case:
    step = case.inject(DecoderStep(size=1, context=4, hidden=3))
    for label, batch in [("one sentence", 1), ("a batch", 2)]:
        embedded, state = case.randn(batch, 1), (case.randn(batch, 3), case.randn(batch, 4))
        case.call(label, step.forward, embedded, state)
    case.expect("gradients", examples.gradients(step, embedded, state))

# %% hidden="decoder_step"
with check("decoder_step", hidden=True) as case:
    step = case.inject(DecoderStep(size=3, context=2, hidden=5))
    embedded, state = case.randn(4, 3), (case.randn(4, 5), case.randn(4, 2))
    case.call("the output", step.forward, embedded, state, then=lambda result: result[0])
    case.call("the new state", step.forward, embedded, state, then=lambda result: result[1])
    case.expect("gradients", examples.gradients(step, embedded, state))

# %% [markdown]
r"""
## Teacher forcing

When it translates, the decoder reads its own last token. In training we do something simpler:
whatever it predicted, we hand it the *reference's* previous token. This is **teacher forcing**, and
it is just what the factors of $P(y \mid x)$ ask for. So the decoder's input is the target, one step
late:

```text
target (to predict)     Un      chien   court   END
input  (to read)        START   Un      chien   court
```

Get this wrong, and the decoder is shown the very token that it must predict. The loss then falls
wonderfully, and the model has learned only to copy.

### Exercise: the decoder's input

`shift_right` · 3 points · about 2 lines

Return a tensor of the same shape: a column of `START`, then `target` without its last column. In a
padded row that leaves an `END` in the input. That is fine, since nothing is scored at that step.

<details><summary>A nudge</summary>

`torch.full_like(target[:, :1], START)` is a column of the right type, on the right device.
</details>
"""


# %% answer="shift_right" needed_by=["encdec", "attention"]
def shift_right(target: Tensor) -> Tensor:
    """target: (batch, time) ids. Returns (batch, time) ids."""
    ### BEGIN SOLUTION
    return torch.cat([torch.full_like(target[:, :1], START), target[:, :-1]], dim=1)
    ### END SOLUTION


# %% check="shift_right"
with check("shift_right", any_device=True) as case:
    case.call("one sentence", shift_right, torch.tensor([[7, 8, 9, END]]))
    case.call("a batch with padding", shift_right, torch.tensor([[7, 8, END], [9, END, PAD]]))
    case.call("an empty sentence", shift_right, torch.tensor([[END]]))

# %% hidden="shift_right"
with check("shift_right", hidden=True) as case:
    for label, lengths in [("no padding", [5, 5]), ("padding", [2, 6, 4])] * 2:
        case.call(label, shift_right, examples.ids(case.random, lengths, 90))

# %% [markdown]
r"""
### Exercise: teacher forcing

`teacher_forcing` · 3 points · about 5 lines

`embedded` holds the embeddings of the shifted target. Call `step` on each position in turn, giving
it the state that the call before returned. Return all the outputs in one tensor. Assume nothing
about what is inside `state`: the next chapter will use this function with another decoder.

<details><summary>A nudge</summary>

`embedded.unbind(1)` gives the `(batch, size)` slices in order. Collect the outputs in a list.
</details>
<details><summary>The approach</summary>

`torch.stack` joins a list along a *new* axis. The batch comes first, so which axis is time?
</details>
"""


# %% answer="teacher_forcing" needed_by=["encdec", "attention"]
def teacher_forcing(step: Step, embedded: Tensor, state: State) -> Tensor:
    """embedded: (batch, time, size). Returns (batch, time, output size)."""
    ### BEGIN SOLUTION
    outputs = []
    for previous in embedded.unbind(1):
        output, state = step(previous, state)
        outputs.append(output)
    return torch.stack(outputs, dim=1)
    ### END SOLUTION


# %% check="teacher_forcing"
with check("teacher_forcing", any_device=True) as case:
    step = examples.running_total  # its output is the sum of the state and the inputs so far
    embedded, first = torch.tensor([[[1.0], [2.0], [4.0]]]), (torch.tensor([[10.0]]),)
    case.call("one sentence", teacher_forcing, step, embedded, first)
    embedded, first = case.randn(2, 3, 4), (case.randn(2, 4),)
    case.call("a batch", teacher_forcing, step, embedded, first)
    case.expect("gradients", examples.gradients(teacher_forcing, step, embedded, first))

# %% hidden="teacher_forcing"
with check("teacher_forcing", hidden=True) as case:
    for label, time in [("one step", 1), ("many steps", 6)]:
        embedded, state = case.randn(3, time, 2), (case.randn(3, 2), case.randn(3, 2))
        case.call(label, teacher_forcing, examples.leapfrog, embedded, state)
    case.expect(
        "gradients", examples.gradients(teacher_forcing, examples.leapfrog, embedded, state)
    )

# %% [markdown]
r"""
## The loss

We train the model to make the references probable. The loss is the cross-entropy of the start
notebook: $-\log P(y_i \mid y_1, \dots, y_{i-1}, x)$, averaged over all the real tokens in the
batch.

Scoring 4,000 tokens at every step is the dearest part of the model, and at a padded step it is
wasted. So we drop the padding *before* we score. Indexing with a mask keeps only the true places,
and merges the batch and time axes into one:
"""

# %%
torch.randn(2, 3, 8)[torch.tensor([[True, True, True], [True, False, False]])].shape

# %% [markdown]
r"""
### Exercise: the masked loss

`masked_loss` · 3 points · about 2 lines

`score` turns outputs, `(tokens, size)`, into raw scores, `(tokens, vocabulary)`. Call it once, on
the outputs at real tokens only, and return the mean cross-entropy of those tokens as a tensor with
no axes. `END` is real. You may use `nn.functional.cross_entropy`, which takes raw scores and ids.

<details><summary>A nudge</summary>

Index both `outputs` and `target` with the same mask. Every token then weighs the same, whichever
sentence it is in.
</details>
"""


# %% answer="masked_loss" needed_by=["encdec", "attention"]
def masked_loss(score: Callable[[Tensor], Tensor], outputs: Tensor, target: Tensor) -> Tensor:
    """outputs: (batch, time, size). target: (batch, time) ids."""
    ### BEGIN SOLUTION
    real = target != PAD
    return nn.functional.cross_entropy(score(outputs[real]), target[real])
    ### END SOLUTION


# %% check="masked_loss"
with check("masked_loss", any_device=True) as case:
    scorer, outputs = examples.Scorer(case.randn(4, 6)), case.randn(2, 3, 4)
    target = torch.tensor([[4, 5, END], [5, END, PAD]])
    case.call("one sentence", lambda o, t: masked_loss(scorer, o, t), outputs[:1], target[:1])
    case.call("a batch with padding", lambda o, t: masked_loss(scorer, o, t), outputs, target)
    case.expect("the number of tokens scored in each of those calls", scorer.tokens_scored)
    case.expect("gradients", examples.gradients(masked_loss, scorer, outputs, target))

# %% hidden="masked_loss"
with check("masked_loss", hidden=True) as case:
    scorer = examples.Scorer(case.randn(2, 9))
    for label, lengths in [("no padding", [5, 5, 5]), ("padding", [5, 1, 3])]:
        outputs, target = case.randn(3, 5, 2), examples.ids(case.random, lengths, 9)
        case.call(label, lambda o, t: masked_loss(scorer, o, t), outputs, target)
    case.expect("padding", scorer.tokens_scored)
    case.expect("gradients", examples.gradients(masked_loss, scorer, outputs, target))

# %% [markdown]
r"""
## The whole model

Two supplied classes put your pieces together. The first holds what any recurrent translator needs,
and the next chapter reuses it. Three things in it are new.

- **Maxout.** The classifier's hidden layer computes two numbers for each unit and keeps the larger,
  where the parser used a ReLU. This is the papers' choice.
- **Tied embeddings.** A token's score is the dot product of that hidden layer with the token's own
  embedding. So one table serves the source, the target and the scores, and there is far less to
  learn.
- That table starts small, so that the first scores are mild. We scale it up by $\sqrt{\text{size}}$
  on the way *in*, so that the GRUs get inputs of about 1.

A translator offers two methods to the outside: `start` reads the source, and `advance` takes one
token and returns the log-probabilities of the next.
"""


# %%
class RecurrentTranslator(nn.Module):
    """`core(embedded, mask)` reads the source into a first state, and `core.step` is a `Step`."""

    def __init__(self, vocabulary: int, size: int, core: Any, output_size: int) -> None:
        super().__init__()
        self.table = nn.Embedding(vocabulary, size)
        nn.init.normal_(self.table.weight, std=size**-0.5)
        self.core = core
        self.hidden = nn.Linear(output_size, 2 * size)
        self.bias = nn.Parameter(torch.zeros(vocabulary))

    def embed(self, tokens: Tensor) -> Tensor:
        return self.table(tokens) * self.table.embedding_dim**0.5

    def score(self, outputs: Tensor) -> Tensor:
        maxout = torch.maximum(*self.hidden(outputs).chunk(2, dim=-1))
        return nn.functional.linear(maxout, self.table.weight, self.bias)

    def start(self, source: Tensor) -> State:
        return self.core(self.embed(source), source != PAD)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        output, state = self.core.step(self.embed(tokens), state)
        return self.score(output).log_softmax(dim=-1), state

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return teacher_forcing(self.core.step, self.embed(shift_right(target)), self.start(source))

    def loss(self, source: Tensor, target: Tensor) -> Tensor:
        return masked_loss(self.score, self(source, target), target)


# %%
class FixedContext(nn.Module):
    def __init__(self, size: int, context: int, hidden: int) -> None:
        super().__init__()
        self.encoder = ContextEncoder(size, context)
        self.bridge = nn.Linear(context, hidden)
        self.step = DecoderStep(size, context, hidden)

    def forward(self, embedded: Tensor, mask: Tensor) -> State:
        """The decoder's first state."""
        context = self.encoder(embedded, mask)
        return self.bridge(context).tanh(), context


def train_encdec(text: ParallelText, recipe: Recipe = RECURRENT) -> Translator:
    def build(vocabulary: int) -> RecurrentTranslator:
        core = FixedContext(size=128, context=256, hidden=128)
        return RecurrentTranslator(vocabulary, 128, core, output_size=128 + 256 + 128)

    return train_translator("encoder-decoder", build, text, recipe)


# %% [markdown]
r"""
`train_translator` makes the tokeniser and the bucketed batches, and runs the same loop as for the
parser. As then, you can interrupt it and go on later.

**Predict:** a model that knows nothing gives each of 4,000 tokens the same probability. At what
loss would it start? And if its loss falls to 1, between how many tokens is it hesitating?
"""

# %% tags=["experiment"]
MODEL = ["context_encoder", "decoder_step", "shift_right", "teacher_forcing", "masked_loss"]
mine = my_work(*MODEL)
corpus = load_corpus()
encdec = mine.train_encdec(corpus.train)
print(encdec)

# %% [markdown]
r"""
Knowing nothing costs $\log 4000 = 8.3$; the curve starts lower, because its first point is already
the mean of many steps. $e^{\text{loss}}$ is called the **perplexity**: the model is as unsure as if
it were choosing evenly among that many tokens. A loss of 1 is a perplexity of 2.7.

Has it learned French, or how to *translate*? A model that ignored the source could still get a fair
loss from French grammar alone. So let us score some candidates for one sentence.

**Predict** their order. Which is the worse fault: good French that says something else, or the
right words in the wrong order?
"""

# %% tags=["experiment"]
mine = my_work("sentence_log_prob", after="encdec")
english = "A woman is reading a red book."
candidates = {
    "Une femme lit un livre rouge.": "right",
    "Une femme lit un livre bleu.": "a blue book",
    "Un femme lit une livre rouge.": "wrong genders",
    "Une femme lit un rouge livre.": "English word order",
    "Un garçon joue de la guitare sous un arbre.": "a boy plays the guitar under a tree",
    "Une femme lit.": "cut short",
}
source, target = encdec.batch([english] * len(candidates)), encdec.batch(list(candidates))
with torch.no_grad():
    log_probs = encdec.model.score(encdec.model(source, target)).log_softmax(dim=-1)
totals = mine.sentence_log_prob(log_probs, target).tolist()
for total, french in sorted(zip(totals, candidates, strict=True), reverse=True):
    print(f"{total:6.1f}  {french:44} {candidates[french]}")

# %% [markdown]
r"""
On Multi30k the right translation comes first, and the fluent sentence about a guitar comes last,
far behind even the bad grammar. The decoder is listening to $c$.

Now be the search yourself. The buttons are the model's likeliest next tokens. Build a translation
by always pressing the first; then start again, force a wrong word on it, and see how it carries on.
"""

# %% tags=["experiment"]
my_work(*MODEL, after="encdec")
next_token_explorer(encdec, "A woman is reading a red book.")

# %% [markdown]
r"""
### Question: training is not translating

`exposure` · 2 points · three or four sentences

A model can have a low loss under teacher forcing and still write poor translations. What does its
input look like when it translates that it never did in training, and why does that do harm? You met
the same problem in the parser: where?
"""

# %% [markdown] written="exposure"
r"""
In training, everything that the decoder has read is a correct prefix. When it translates it reads
its own tokens, so after one slip it is in a state unlike any that it was trained on; its next
predictions are worse, and the errors build up, for instance into a repeated phrase. The loss never
measures that. The parser had the same problem: it was trained only on the oracle's states, and
never on those that follow a wrong move.

**Marking guide.** 1 point: it reads its own, possibly wrong, tokens, and errors compound. 1 point:
the parser was trained only on the oracle's states.
"""

# %% [markdown]
r"""
### Question: a silent bug

`padded_context` · 2 points · three or four sentences

A friend takes the context vector from the last column of the batch. Their training batches are
bucketed, and the loss looks fine. When would the bug show itself? Describe a test that would catch
it without any training.
"""

# %% [markdown] written="padded_context"
r"""
Bucketed batches have little padding, so the last column is nearly always at or close to the true
end. The bug shows when a short sentence is translated in a batch with a long one: the encoder reads
many padding tokens, which it has hardly seen, and the context drifts. To catch it, encode one
sentence alone and again with padding after it, using random weights, and require the two vectors to
be equal.

**Marking guide.** 1 point: it shows in batches of mixed lengths, which training rarely had. 1
point: compare the same sentence with and without padding, or in two different batches.
"""

# %% [markdown]
r"""
## What you learned

- The probability of a sentence is a product of next-token probabilities, so a translator is a
  classifier run in a loop.
- Gates give the state, and the gradient, a path on which they can pass unchanged.
- Teacher forcing feeds the decoder the target one step late, and the loss counts only real tokens.
- Padding must never reach a result.

**Stretch.** Sutskever et al. found that reversing the source helped a great deal, because the first
words of the two sentences end up close together. Reverse the words of each line of
`corpus.train.source`, train again, and compare the loss. Our decoder sees $c$ at every step and
theirs did not: does the trick still help?

**Read.** Cho et al. (2014), *Learning phrase representations using RNN encoder-decoder for
statistical machine translation*. Sutskever, Vinyals and Le (2014), *Sequence to sequence learning
with neural networks*. Hochreiter and Schmidhuber (1997), *Long short-term memory*.

**Next.** The model can score any translation, but it has yet to write one by itself. Save this
notebook, and go on to [2.3](3_decoding.ipynb).
"""
