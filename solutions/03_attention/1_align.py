# %% [markdown]
r"""
# 3.1 Learning to align

The encoder-decoder learns a sentence by heart and then recites its translation, and on long
sentences its memory fails. A person would look back at the source, a few words at a time. **Can a
network learn where to look, when nobody tells it which words translate which?**

Bahdanau, Cho and Bengio (2015) found how, and their answer, **attention**, is at the heart of every
large language model. You will build their model, RNNsearch, train it on exactly the last model's
budget, and watch where it looks.

It takes about 80 minutes. On two CPU cores the training adds under five minutes, once. The
experiments use your teacher forcing and beam search, so save the notebooks of chapter 2 first.
"""

# %%
import timeit
from operator import itemgetter
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn

from autograder import check
from nlpcourse.results import show_table
from nlpcourse.translation import State, examples
from nlpcourse.translation.data import ParallelText, load_corpus
from nlpcourse.translation.scoring import bleu
from nlpcourse.translation.training import RECURRENT, Recipe, train_translator
from nlpcourse.translation.translator import Translator
from nlpcourse.translation.widgets import alignment_explorer
from nlpcourse.work import earlier_work, my_work

# %% [markdown]
r"""
## The idea

Keep a vector for *every* source token, and call it that token's **annotation**, $h_j$. Before the
decoder writes token $i$, it does three things:

1. It gives each annotation a **score** $e_{ij}$: how useful is source token $j$ just now?
2. It turns the scores into **weights** $\alpha_{ij}$, which are positive and sum to 1.
3. It takes the weighted average of the annotations. That is its **context vector** $c_i$.

Say that it has written "Un chat" for "A black cat", and that the annotations have two numbers each:

| Source token | Annotation $h_j$ | Score $e_{ij}$ | Weight $\alpha_{ij}$ | $\alpha_{ij} h_j$ |
|---|---|---|---|---|
| A | (1, 0) | 0 | 0.042 | (0.04, 0) |
| black | (0, 2) | 3 | 0.844 | (0, 1.69) |
| cat | (−1, 1) | 1 | 0.114 | (−0.11, 0.11) |
| | | | $c_i$ = | **(−0.07, 1.80)** |

The context is nearly the annotation of "black", which is just what is needed to write "noir". All
the rest is the last chapter's decoder, with a fresh $c_i$ at each step in place of the fixed $c$.
Throughout, $i$ counts target tokens and $j$ source tokens, and $\alpha$ is the paper's letter for a
weight, not our length penalty.

## Annotations

To translate "the" you must know the noun that *follows* it, since French has "le", "la" and "les".
So an annotation should know both sides of its token. As in the parser, one GRU reads forwards and
another backwards, and we join their states:

$$h_j = [\overrightarrow{h}_j;\, \overleftarrow{h}_j].$$

The parser avoided padding, but now we must face it. Flipping a padded row would make the backward
GRU read the padding *first*, and that would taint every state. We have to reverse only the real
tokens:

```text
the row          A     black   cat     <pad>   <pad>
flipped          <pad> <pad>   cat     black   A          wrong
real reversed    cat   black   A       <pad>   <pad>      right
```

### Exercise: reversing the real tokens

`reverse_real` · 3 points · about 4 lines

Return `x` with each sentence's real positions in reverse order. The padded positions stay where
they are, with the values that they had. Doing it twice therefore gives `x` back. A loop over the
sentences will pass, but this runs twice in every step of training, so try to do without one.

<details><summary>A nudge</summary>

Work out, for each place in the result, which position it should be taken from. In a sentence of
length 3, positions 0, 1, 2, 3, 4 are taken from 2, 1, 0, 3, 4.
</details>
<details><summary>The approach</summary>

With `t = torch.arange(time, device=x.device)` and the lengths as a column,
`torch.where(mask, ..., t)` gives a `(batch, time)` table of positions. Index `x` with a column of
row numbers and that table.
</details>
"""


# %% answer="reverse_real" needed_by=["attention"]
def reverse_real(x: Tensor, mask: Tensor) -> Tensor:
    """x: (batch, time, size). mask: (batch, time). Returns (batch, time, size)."""
    ### BEGIN SOLUTION
    rows, t = (torch.arange(count, device=x.device) for count in mask.shape)
    taken_from = torch.where(mask, mask.sum(dim=1, keepdim=True) - 1 - t, t)
    return x[rows[:, None], taken_from]
    ### END SOLUTION


# %% check="reverse_real"
with check("reverse_real", any_device=True) as case:
    x = torch.tensor([[1.0, 2, 3, 4, 5], [6, 7, 8, 9, 10]])[..., None]
    case.call("no padding", reverse_real, x[:1], examples.mask([5]))
    case.call("a batch with padding", reverse_real, x, examples.mask([5, 3]))
    case.call("vectors", reverse_real, case.randn(2, 4, 3), examples.mask([1, 4]))
    case.expect("gradients", examples.gradients(reverse_real, x, examples.mask([5, 3])))

# %% hidden="reverse_real"
with check("reverse_real", hidden=True) as case:
    for label, lengths in [
        ("no padding", [6, 6, 6]),
        ("padding", [2, 5, 4]),
        ("padding", [1, 3, 6]),
    ]:
        case.call(label, reverse_real, case.randn(3, 6, 2), examples.mask(lengths, width=6))

# %% [markdown]
r"""
### Exercise: the annotations

`annotator` · 3 points · about 3 lines

Write `forward`, using your `reverse_real`. Position $j$ of the result holds the state of
`self.forwards` after it has read tokens 0 to $j$, and then the state of `self.backwards` after it
has read from the last real token down to $j$. What you return at padded positions doesn't matter.
Both are ordinary GRUs, which read whatever they are given from left to right, and return a pair.

<details><summary>A nudge</summary>

The backward GRU's states come out in the order in which it read. Its first state belongs to the
*last* token.
</details>
<details><summary>The approach</summary>

Reverse, run the GRU, and reverse again. Then join with the forward states along the last axis.
</details>
"""


# %% answer="annotator" needed_by=["attention"]
class Annotator(nn.Module):
    def __init__(self, size: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(size, hidden, batch_first=True)
        self.backwards = nn.GRU(size, hidden, batch_first=True)

    def forward(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """embedded: (batch, time, size). mask: (batch, time). Returns (batch, time, 2 * hidden)."""
        ### BEGIN SOLUTION
        from_left, _ = self.forwards(embedded)
        from_right, _ = self.backwards(reverse_real(embedded, mask))
        return torch.cat([from_left, reverse_real(from_right, mask)], dim=-1)
        ### END SOLUTION


# %% check="annotator"
with check("annotator", any_device=True) as case:
    annotator, embedded = case.inject(Annotator(size=5, hidden=3)), case.randn(2, 4, 5)
    case.call("one sentence", annotator.forward, embedded[:1], examples.mask([4]))
    mask = examples.mask([4, 2])
    case.call("a batch with padding", annotator.forward, embedded, mask, then=itemgetter(mask))
    case.expect("gradients", examples.gradients(lambda x: annotator(x, mask)[mask], embedded))

# %% hidden="annotator"
with check("annotator", hidden=True) as case:
    annotator = case.inject(Annotator(size=2, hidden=4))
    for label, lengths in [("no padding", [6, 6, 6]), ("padding", [1, 6, 4])]:
        embedded, mask = case.randn(3, 6, 2), examples.mask(lengths)
        case.call(label, annotator.forward, embedded, mask, then=itemgetter(mask))
    case.expect("padding", examples.gradients(lambda x: annotator(x, mask)[mask], embedded))

# %% [markdown]
r"""
## Scores

What does the decoder need next? The best clue is its own state, which sums up what it has written.
It has to look *before* it takes the step, since the context is one of the step's inputs. So the
**query**, the thing that we search with, is the *previous* state $s_{i-1}$. A network with one
hidden layer compares it with each annotation:

$$e_{ij} = v^\top \tanh(W s_{i-1} + U h_j).$$

$W$ and $U$ are matrices, and the vector $v$ turns the hidden layer into one number. Since the two
parts are added, this is called the **additive** score.

$U h_j$ is the same at every step, so we compute it once for the sentence, and call it token $j$'s
**key**. The key is what a token is *found* by, and the annotation is what is *fetched*.

### Exercise: the additive score

`additive_score` · 3 points · about 2 lines

Write `forward`. `keys` already holds $U h_j$. `self.query` is $W$, and `self.vector` is $v^\top$, a
linear layer with one output. Return a score for every position, padded or not, with no softmax.

<details><summary>A nudge</summary>

$W s$ is `(batch, hidden)` and the keys are `(batch, time, hidden)`. Give the first an axis for
time, and it will broadcast.
</details>
<details><summary>The approach</summary>

`self.vector` leaves a last axis of size 1. Say which axis to squeeze: a bare `.squeeze()` would
also remove the batch when it has one sentence.
</details>
"""


# %% answer="additive_score" needed_by=["attention"]
class AdditiveScore(nn.Module):
    def __init__(self, state: int, annotation: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(annotation, hidden)  # U, applied once, before decoding starts
        self.query = nn.Linear(state, hidden, bias=False)
        self.vector = nn.Linear(hidden, 1, bias=False)

    def forward(self, s: Tensor, keys: Tensor) -> Tensor:
        """s: (batch, state). keys: (batch, time, hidden). Returns (batch, time)."""
        ### BEGIN SOLUTION
        return self.vector((self.query(s)[:, None] + keys).tanh()).squeeze(-1)
        ### END SOLUTION


# %% check="additive_score"
with check("additive_score", any_device=True) as case:
    scorer = case.inject(AdditiveScore(state=6, annotation=7, hidden=4))
    case.call("a batch", scorer.forward, case.randn(2, 6), case.randn(2, 3, 4))
    case.call("one sentence", scorer.forward, case.randn(1, 6), case.randn(1, 3, 4))
    case.expect("gradients", examples.gradients(scorer, case.randn(2, 6), case.randn(2, 3, 4)))

# %% hidden="additive_score"
with check("additive_score", hidden=True) as case:
    scorer = case.inject(AdditiveScore(state=2, annotation=7, hidden=5))
    for label, batch, time in [("a batch", 3, 6), ("axes of 1", 1, 4), ("axes of 1", 3, 1)]:
        case.call(label, scorer.forward, case.randn(batch, 2), case.randn(batch, time, 5))
    case.expect("gradients", examples.gradients(scorer, case.randn(3, 2), case.randn(3, 4, 5)))

# %% [markdown]
r"""
## Weights, and the context

A softmax over the source positions turns the scores into weights:

$$\alpha_{ij} = \frac{\exp e_{ij}}{\sum_k \exp e_{ik}}, \qquad c_i = \sum_j \alpha_{ij}\, h_j .$$

Padding must get a weight of exactly 0, and the real tokens must still sum to 1. Setting a padded
*score* to 0 won't do it, since $\exp 0 = 1$. The score that gives no weight is $-\infty$.

### Exercise: a masked softmax

`masked_softmax` · 3 points · 1 line

Return the weights. Every sentence has at least one real token. Scores may be of any size, and you
may use torch's `softmax`.

<details><summary>A nudge</summary>

`scores.masked_fill(condition, value)` returns a *new* tensor, filled where the condition is true.
Our mask is true at the tokens that you want to keep.
</details>
"""


# %% answer="masked_softmax" needed_by=["attention"]
def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """scores, mask: (batch, time). Returns (batch, time) weights; each row sums to 1."""
    ### BEGIN SOLUTION
    return scores.masked_fill(~mask, -torch.inf).softmax(dim=-1)
    ### END SOLUTION


# %% check="masked_softmax"
with check("masked_softmax", any_device=True) as case:
    case.call("a black cat", masked_softmax, torch.tensor([[0.0, 3, 1]]), examples.mask([3]))
    case.call("a batch with padding", masked_softmax, case.randn(2, 4), examples.mask([4, 2]))
    extreme = torch.tensor([[200.0, 201, 500], [-2000, -2001, 0]])
    case.call("extreme scores", masked_softmax, extreme, examples.mask([2, 2], width=3))
    case.expect("gradients", examples.gradients(masked_softmax, extreme, examples.mask([2, 3])))

# %% hidden="masked_softmax"
with check("masked_softmax", hidden=True) as case:
    for label, lengths in [("no padding", [5, 5, 5]), ("padding", [2, 5, 3])]:
        case.call(label, masked_softmax, case.randn(3, 5), mask := examples.mask(lengths))
    case.call("extreme scores", masked_softmax, case.randint(4, 3, 5) - 3000.0, mask)
    case.expect("padding", examples.gradients(masked_softmax, case.randn(3, 5), mask))

# %% [markdown]
r"""
### Exercise: the weighted average

`context_vector` · 3 points · 1 line

Return $c_i$ for each sentence.

<details><summary>A nudge</summary>

A row of weights times a `(time, size)` matrix is a weighted sum of its rows. `@` does that for a
whole batch, if you make the weights `(batch, 1, time)`. Multiplying and summing works too, a little
more slowly.
</details>
"""


# %% answer="context_vector" needed_by=["attention"]
def context_vector(weights: Tensor, annotations: Tensor) -> Tensor:
    """weights: (batch, time). annotations: (batch, time, size). Returns (batch, size)."""
    ### BEGIN SOLUTION
    return (weights[:, None] @ annotations).squeeze(1)
    ### END SOLUTION


# %% check="context_vector"
with check("context_vector", any_device=True) as case:
    weights = torch.tensor([[0.042, 0.844, 0.114]])
    case.call("a black cat", context_vector, weights, torch.tensor([[[1.0, 0], [0, 2], [-1, 1]]]))
    weights, annotations = case.randn(2, 3).softmax(-1), case.randn(2, 3, 4)
    case.call("a batch", context_vector, weights, annotations)
    case.expect("gradients", examples.gradients(context_vector, weights, annotations))

# %% hidden="context_vector"
with check("context_vector", hidden=True) as case:
    for label, batch, time in [("axes of 1", 1, 4), ("axes of 1", 3, 1), ("a batch", 3, 6)]:
        weights, annotations = case.randn(batch, time).softmax(-1), case.randn(batch, time, 5)
        case.call(label, context_vector, weights, annotations)
    case.expect("gradients", examples.gradients(context_vector, weights, annotations))

# %% [markdown]
r"""
### Why an average?

It would seem simpler to *pick* the annotation with the best score. That is **hard** alignment, as
opposed to our **soft** one. Suppose that the decoder wanted (−1, 1), the annotation of "cat", in
the example above.

**Predict:** under each kind of alignment, what is the gradient of the error with respect to the
three scores?
"""

# %% tags=["experiment"]
mine = my_work("masked_softmax", "context_vector")
annotations = torch.tensor([[[1.0, 0], [0, 2], [-1, 1]]], requires_grad=True)
scores = torch.tensor([[0.0, 3, 1]], requires_grad=True)
contexts = {
    "soft": mine.context_vector(mine.masked_softmax(scores, examples.mask([3])), annotations),
    "hard": annotations[:, scores.argmax()],
}
for kind, context in contexts.items():
    error = (context - torch.tensor([-1.0, 1])).square().sum()
    [slope] = torch.autograd.grad(error, scores, allow_unused=True, materialize_grads=True)
    print(kind, dict(zip(["A", "black", "cat"], [f"{g:+.2f}" for g in slope[0]], strict=True)))

# %% [markdown]
r"""
Training moves each number against its gradient. So the soft version is told to lower the score of
"black" and raise that of "cat". The hard version is told nothing: a small change in a score doesn't
change the pick, so its gradient is 0.

That is the whole trick. Nobody supplies alignments. The loss asks only for the right next token,
and because the average is smooth, that is enough to teach the model where to look.

## The decoder

This small class joins your last three pieces.
"""


# %%
class Attention(nn.Module):
    def __init__(self, score: nn.Module) -> None:
        super().__init__()
        self.score = score

    def forward(
        self, query: Tensor, keys: Tensor, annotations: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Returns the context, (batch, annotation size), and the weights, (batch, time)."""
        weights = masked_softmax(self.score(query, keys), mask)
        return context_vector(weights, annotations), weights


# %% [markdown]
r"""
The step is that of 2.2, with one line in front. Since $e$ has become the score, we now let
$y_{i-1}$ stand for the previous token's embedding as well as for the token.

$$c_i = \mathrm{attention}(s_{i-1}, h), \qquad s_i = \mathrm{GRU}([y_{i-1}; c_i],\; s_{i-1}), \qquad
o_i = [s_i;\, c_i;\, y_{i-1}].$$

The context goes to two places. Through the output it helps to choose this token, and through the
state it lets the decoder remember what it has already looked at.

### Exercise: a step with attention

`attentive_step` · 4 points · about 4 lines

Write `forward`. The state is `(s, keys, annotations, mask)`. Call `self.attention` once, as in the
class above, and `self.cell(input, s)`. Return $o_i$ and the new state, in which only `s` has
changed.

<details><summary>A nudge</summary>

Look first, with the $s$ that you were given. Then step. You don't need the weights here.
</details>
"""


# %% answer="attentive_step" needed_by=["attention"]
class AttentiveStep(nn.Module):
    def __init__(self, size: int, annotation: int, hidden: int, attention: nn.Module) -> None:
        super().__init__()
        self.attention = attention
        self.cell = nn.GRUCell(size + annotation, hidden)

    def forward(self, embedded: Tensor, state: State) -> tuple[Tensor, State]:
        """embedded: (batch, size). Returns (batch, hidden + annotation + size) and the state."""
        ### BEGIN SOLUTION
        previous, *source = state
        context, _ = self.attention(previous, *source)
        new = self.cell(torch.cat([embedded, context], dim=1), previous)
        return torch.cat([new, context, embedded], dim=1), (new, *source)
        ### END SOLUTION


# %% check="attentive_step"
with check("attentive_step", any_device=True) as case:
    step = case.inject(AttentiveStep(1, 4, 3, examples.ToyAttention()))  # a made-up attention
    for label, lengths in [("one sentence", [5]), ("a batch with padding", [5, 2])]:
        n = len(lengths)
        embedded, mask = case.randn(n, 1), examples.mask(lengths)
        state = case.randn(n, 3), case.randn(n, 5, 6), case.randn(n, 5, 4), mask
        case.call(label, step.forward, embedded, state)
    case.expect("gradients", examples.gradients(lambda *a: step(*a)[0], embedded, state))

# %% hidden="attentive_step" points=3
with check("attentive_step", hidden=True) as case:
    step = case.inject(AttentiveStep(4, 2, 5, examples.ToyAttention()))
    embedded, mask = case.randn(3, 4), examples.mask([2, 6, 4])
    state = case.randn(3, 5), case.randn(3, 6, 7), case.randn(3, 6, 2), mask
    case.call("the output", step.forward, embedded, state, then=lambda result: result[0])
    case.call("the new state", step.forward, embedded, state, then=lambda result: result[1])
    case.expect("gradients", examples.gradients(lambda *a: step(*a)[0], embedded, state))

# %% [markdown]
r"""
## RNNsearch

`Searching` takes the place of 2.2's `FixedContext`, and all around it stays the same: the
embeddings, the maxout classifier, the loss, the batches and the number of steps. The decoder's
first state comes from the backward GRU at the *first* token, which by then has read the whole
sentence.
"""


# %%
class Searching(nn.Module):
    def __init__(self, size: int, half: int, hidden: int, key: int) -> None:
        super().__init__()
        self.annotator = Annotator(size, half)
        self.bridge = nn.Linear(half, hidden)
        self.score = AdditiveScore(hidden, 2 * half, key)
        self.step = AttentiveStep(size, 2 * half, hidden, Attention(self.score))

    def forward(self, embedded: Tensor, mask: Tensor) -> State:
        """The decoder's first state."""
        annotations = self.annotator(embedded, mask)
        _, backward = annotations[:, 0].chunk(2, dim=1)
        return self.bridge(backward).tanh(), self.score.key(annotations), annotations, mask


def train_attention(text: ParallelText, shell: Any, recipe: Recipe = RECURRENT) -> Translator:
    """`shell` is the class RecurrentTranslator, from 2.2."""

    def build(vocabulary: int) -> nn.Module:
        core = Searching(size=128, half=96, hidden=128, key=64)
        return shell(vocabulary, 128, core, output_size=128 + 192 + 128)

    return train_translator("attention", build, text, recipe, made_by=[shell])


# %% [markdown]
r"""
That is the published model: the same annotations, score, first state, step and maxout layer. Here
is how ours departs from it. Our encoder-decoder departs in the same ways, except that its context
has 256 numbers and it has no keys.

| | The paper | Ours |
|---|---|---|
| Tokens | 30,000 words for each language | 4,000 shared pieces |
| Embeddings | Separate for source, target and scores | One table, scaled on the way in |
| Sizes: embedding, state, annotation, key, maxout | 620, 1000, 2000, 1000, 500 | 128, 128, 192, 64, 128 |
| GRU | Reset before the matrix | torch's form |
| State that the classifier reads | $s_i$ in the text, $s_{i-1}$ in the appendix | $s_i$ |
| Initial weights | Orthogonal in the recurrence, else small | torch's defaults |
| Batches | 80 sentences of similar length | About 1,000 tokens, likewise |
| Optimiser | Adadelta | AdamW, with warm-up and decay |
| Training | 348 million words, about five days | Under a million words, five minutes |

**Predict:** on Multi30k's dev set the encoder-decoder scored about 34. This model has *fewer*
parameters. What will it score?
"""

# %% tags=["experiment"]
MODEL = ["reverse_real", "annotator", "additive_score", "masked_softmax", "context_vector"]
mine = my_work(*MODEL, "attentive_step", recorded="attention_dev")
TEACHING = ["shift_right", "teacher_forcing", "masked_loss"]
recurrent = earlier_work("02_seq2seq/2_encoder_decoder", *TEACHING, recorded="attention_dev")
BEAM = ["best_hypothesis", "freeze_ended", "extend_beams", "follow_parents"]
search = earlier_work("02_seq2seq/3_decoding", *BEAM, recorded="attention_dev").beam_of(5)

corpus = load_corpus()
attentive = mine.train_attention(corpus.train, recurrent.RecurrentTranslator)
print(attentive)
score = bleu(attentive.translate(corpus.dev.source, search), corpus.dev.target)
table = pd.DataFrame({"BLEU": {"with attention": score}})
show_table(table, f"{corpus.name}, dev set, beam of 5", record="attention_dev")

# %% [markdown]
r"""
On Multi30k that is a leap to over 50. The next notebook asks whether to believe it, and where it
comes from. First, let us see the model look. A **hook** is a function that torch calls whenever a
module has run, and this one collects the weights of every step:
"""


# %%
@torch.no_grad()
def attention_weights(model: Any, source: Tensor, target: Tensor) -> Tensor:
    """(batch, target time, source time): where the model looks as it predicts each target token."""
    steps: list[Tensor] = []
    with model.core.step.attention.register_forward_hook(lambda _, __, out: steps.append(out[1])):
        model(source, target)
    return torch.stack(steps, dim=1)


# %% [markdown]
r"""
Each row below is one French token, and shows its weights on the English ones. Most adjectives
*follow* their noun in French, so look for a place where the diagonal breaks, as the model jumps
ahead to the noun and then back.
"""

# %% tags=["experiment"]
mine = my_work(*MODEL, "attentive_step", after="attentive")
sentence = "A woman in a red dress is riding a black horse."
alignment_explorer(attentive, search, mine.attention_weights, sentence)

# %% [markdown]
r"""
### Question: why the tanh?

`why_tanh` · 2 points · three or four sentences

Suppose that we dropped the $\tanh$, and scored with $v^\top (W s_{i-1} + U h_j)$. Show that the
weights would then be the same at every step of the decoder. Which model would we be left with, in
effect?
"""

# %% [markdown] written="why_tanh"
r"""
The score would split into $v^\top W s_{i-1} + v^\top U h_j$. The first term is the same for every
source position $j$, and adding one number to all the scores doesn't change a softmax, so it
cancels. The weights would depend only on the annotations, and the context would be the same vector
at every step. That is the encoder-decoder again, with a fixed weighted average in place of the last
state, and with the same bottleneck.

**Marking guide.** 1 point: the query's term is constant over $j$, and cancels in the softmax. 1
point: the context is then fixed, as in the encoder-decoder.
"""

# %% [markdown]
r"""
## Simpler scores

Soon afterwards Luong, Pham and Manning (2015) showed that the score needs no hidden layer. Two
vectors that point the same way have a large dot product, so that will do:

$$\text{dot:} \quad e_{ij} = s^\top h_j, \qquad\qquad \text{general:} \quad e_{ij} = s^\top W h_j .$$

The first has no parameters, but needs $s$ and $h_j$ to be of one size. With $s = (0, 1.5)$ and the
annotations of "A black cat", it gives 0, 3 and 1.5. (Luong's decoder also steps first and looks
afterwards, with $s_i$.)

### Exercise: Luong's scores

`luong_scores` · 3 points · about 3 lines

Return the general score of every query against every annotation, or the dot score if `matrix` is
`None`. There are several queries for each sentence this time. Matrix products can do it with no
loop.

<details><summary>A nudge</summary>

$s^\top W$ is a row, so compute that first, for all the queries. `x.mT` swaps the last two axes of
`x`.
</details>
"""


# %% answer="luong_scores"
def luong_scores(queries: Tensor, annotations: Tensor, matrix: Tensor | None) -> Tensor:
    """queries: (batch, steps, state). annotations: (batch, time, size). matrix: (state, size).

    Returns (batch, steps, time).
    """
    ### BEGIN SOLUTION
    if matrix is not None:
        queries = queries @ matrix
    return queries @ annotations.mT
    ### END SOLUTION


# %% check="luong_scores"
with check("luong_scores") as case:
    annotations = torch.tensor([[[1.0, 0], [0, 2], [-1, 1]]])
    case.call("a black cat", luong_scores, torch.tensor([[[0, 1.5]]]), annotations, None)
    annotations = case.randn(2, 3, 5)
    case.call("dot", luong_scores, case.randn(2, 4, 5), annotations, None)
    case.call("a square matrix", luong_scores, case.randn(2, 4, 5), annotations, case.randn(5, 5))
    case.call("different sizes", luong_scores, case.randn(2, 4, 6), annotations, case.randn(6, 5))

# %% hidden="luong_scores"
with check("luong_scores", hidden=True) as case:
    for batch in (1, 3):
        annotations = case.randn(batch, 6, 4)
        case.call("dot", luong_scores, case.randn(batch, 2, 4), annotations, None)
        case.call("general", luong_scores, case.randn(batch, 2, 5), annotations, case.randn(5, 4))

# %% [markdown]
r"""
**Predict:** to score 40 queries against 40 annotations, the additive score works through a hidden
layer for each of the 1,600 pairs. How much faster is the general score?
"""

# %% tags=["experiment"]
mine = my_work("additive_score", "luong_scores", recorded="score_speeds")
queries, annotations = torch.randn(2, 64, 40, 128)
additive, matrix = mine.AdditiveScore(128, 128, 128), torch.randn(128, 128)


def all_additive_scores() -> Tensor:
    keys = additive.key(annotations)
    return torch.stack([additive(s, keys) for s in queries.unbind(1)], dim=1)


ways = {
    "additive": all_additive_scores,
    "general": lambda: mine.luong_scores(queries, annotations, matrix),
    "dot": lambda: mine.luong_scores(queries, annotations, None),
}
with torch.no_grad():
    times = {name: 1000 * min(timeit.repeat(way, number=1)) for name, way in ways.items()}
table = pd.DataFrame({"milliseconds": times})
show_table(table, "64 sentences, 40 queries by 40 annotations, size 128", record="score_speeds")

# %% [markdown]
r"""
The products are many times faster. Our decoder can't gain all of that, because each of its queries
waits for the step before. Remember it, though: the Transformer is built so that all the queries are
known at once.

### Question: the price of looking

`attention_cost` · 2 points · three or four sentences

A source has $n$ tokens and its translation has $m$. How does the work of decoding grow with $n$ and
$m$ for the encoder-decoder, and for RNNsearch? What must each keep in memory about the source? Why
did that hardly matter here?
"""

# %% [markdown] written="attention_cost"
r"""
The encoder-decoder takes $n$ steps to read and $m$ to write, so its work grows as $n + m$, and it
keeps one vector. RNNsearch also scores all $n$ annotations at each of $m$ steps, which adds a term
in $nm$, and it keeps $n$ annotations and keys. Our sentences have only about 15 tokens, so those
few small scores cost less than the GRUs and the scoring of 4,000 tokens. On a whole document the
$nm$ term would take over.

**Marking guide.** 1 point: $n + m$ against $nm$, with one vector against $n$. 1 point: the
sentences are short, so other costs are larger.
"""

# %% [markdown]
r"""
## What you learned

- Attention is three steps: score every position against a query, take a softmax, and average.
- Because the average is smooth, the model learns where to look from the translation loss alone.
- Padding has to be kept out twice: from the backward GRU, and from the softmax.

**Stretch.** Write a module with the same `key` and `forward` as `AdditiveScore` that computes
Luong's general score, and put it into `Searching`. Train it with
`Recipe(steps=700, learning_rate=6e-3)`, and the additive model likewise. Which is ahead on the dev
set?

**Read.** Bahdanau, Cho and Bengio (2015), *Neural machine translation by jointly learning to align
and translate*; you now know enough to read all of it, appendix included. Luong, Pham and Manning
(2015), *Effective approaches to attention-based neural machine translation*.

**Next.** One number and one pretty picture are not yet evidence. Save this notebook, and test the
paper's claims in [3.2](2_evidence.ipynb).
"""
