# %% [markdown]
r"""
# 5.1 Speech as tokens

Your Transformer reads and writes tokens. A voice is a stream of air pressures, thousands of them
every second. **How few tokens can hold a spoken word?**

You will build a *codec*, which turns speech into a grid of whole numbers and back, and listen to
what it keeps. Then you will run your own code on the codebooks of Mimi, the codec of a real talking
model, and get Mimi's own tokens.

It takes about 75 minutes, and you will want headphones.
"""

# %%
import math

import pandas as pd
import torch
from torch import Tensor

from autograder import check
from nlpcourse import model_cache
from nlpcourse.plots import plot
from nlpcourse.pretrained import skipped_if_unavailable
from nlpcourse.results import show_table
from nlpcourse.settings import by_scale
from nlpcourse.speech import CODEBOOKS, FRAME, Quantiser, examples
from nlpcourse.speech.codecs import labelled_latents, split_spaces
from nlpcourse.speech.judge import train_judge
from nlpcourse.speech.mimi import Mimi
from nlpcourse.speech.recordings import Recordings, load_digits
from nlpcourse.speech.spectra import to_latents, to_wave
from nlpcourse.speech.widgets import codec_explorer, play
from nlpcourse.work import my_work

# %% [markdown]
r"""
## Why not just use text?

The usual voice assistant is a chain. One program waits until you have stopped talking, a second
writes down your words, a language model writes a reply, and a fourth program reads it aloud. The
waits add up to seconds, where people answer each other in about a quarter of one. The text drops
your tone. And the chain can only take turns: it can't say "mm-hm" while you talk, or notice that
you have cut in.

**Moshi** (Défossez et al., 2024) is a single model that is **full duplex**: it listens and speaks
at the same time, all the time. Every 80 ms it takes in a slice of your sound and gives out a slice
of its own, which is often silence. Its **latency**, the time from a sound to the earliest reaction,
is 160 ms in theory. Over three notebooks you will build that design at a small size.

Our data is six people saying the ten digits, fifty times each. Above each player is a
**spectrogram**: time runs to the right, pitch runs upwards, and bright means loud.
"""

# %% tags=["experiment"]
corpus = load_digits()
print(corpus)
play({f"“{clip.word}”": clip.wave for clip in corpus.dev[:: len(corpus.dev) // 3]})

# %% [markdown]
r"""
## Frames

A recording, or **waveform**, is a list of *samples*. Ours have 8,000 a second, and Moshi's 24,000.
That is far too many steps for a Transformer, so we cut the waveform into **frames** of 80 ms: 640
samples each, and 12.5 to the second. A word is then about six steps long.

Recordings don't end on a frame's edge, so we fill the last frame with silence, which is zeros. With
frames of 3:

```text
[1, 2, 3, 4, 5, 6, 7]   →   [[1, 2, 3], [4, 5, 6], [7, 0, 0]]
```

### Exercise: cutting frames

`to_frames` · 3 points · 2 or 3 lines

Return the frames, adding as few zeros at the end as will do. A waveform shorter than a frame gives
one frame, and an empty one gives none, with the shape `(0, size)`.

<details><summary>A nudge</summary>

`torch.nn.functional.pad(wave, (0, n))` adds `n` zeros at the end. What should `n` be when the
length is already a multiple of `size`?
</details>
"""


# %% answer="to_frames" needed_by=["speak"]
def to_frames(wave: Tensor, size: int) -> Tensor:
    """wave: (samples,). Returns (frames, size)."""
    ### BEGIN SOLUTION
    count = math.ceil(len(wave) / size)
    return torch.nn.functional.pad(wave, (0, count * size - len(wave))).reshape(count, size)
    ### END SOLUTION


# %% check="to_frames"
with check("to_frames") as case:
    case.call("a frame and a bit more", to_frames, torch.arange(1.0, 8), 3)
    case.call("whole frames", to_frames, torch.arange(1.0, 7), 3)
    case.call("shorter than a frame", to_frames, torch.tensor([0.5]), 4)
    case.call("no sound at all", to_frames, torch.zeros(0), 4)

# %% hidden="to_frames"
with check("to_frames", hidden=True) as case:
    for size in (2, 5, 7):
        case.call("whole frames", to_frames, case.randn(3 * size), size)
        case.call("a part frame", to_frames, case.randn(4 * size + 1), size)
        case.call("a part frame", to_frames, case.randn(size - 1), size)
    case.call("a part frame", to_frames, torch.zeros(0), 3)

# %% [markdown]
r"""
Each frame will become a few tokens, each picked from a *codebook* of its own, as we shall see. A
token that is one of $V$ equally possible **codes** carries $\log_2 V$ bits, so with $K$ tokens to a
frame the **bit rate** is

$$\text{bits a second} = \text{frames a second} \times K \times \log_2 V .$$

Mimi has 12.5 frames a second and 8 tokens of 2,048 codes: $12.5 \times 8 \times 11 = 1{,}100$ bits
a second. The waveform that goes into it, at 24,000 samples of 16 bits, has 384,000.

### Exercise: the bit rate

`bit_rate` · 3 points · 1 line

Return the bits a second, for a frame that lasts `frame_ms` milliseconds. Don't round anything:
`codes` need not be a power of 2.

<details><summary>A nudge</summary>

There are 1,000 milliseconds in a second, and `math.log2` is the logarithm that counts bits.
</details>
"""


# %% answer="bit_rate"
def bit_rate(frame_ms: float, codebooks: int, codes: int) -> float:
    """Each frame has `codebooks` tokens, and each token is one of `codes`."""
    ### BEGIN SOLUTION
    return 1000 / frame_ms * codebooks * math.log2(codes)
    ### END SOLUTION


# %% check="bit_rate"
with check("bit_rate") as case:
    case.call("Mimi", bit_rate, 80, 8, 2048)
    case.call("one codebook, shorter frames", bit_rate, 20, 1, 1024)
    case.call("not a power of 2", bit_rate, 80, 3, 100)

# %% hidden="bit_rate"
with check("bit_rate", hidden=True) as case:
    for _ in range(3):
        sizes = case.random.randint(5, 120), case.random.randint(2, 32)
        case.call("a power of 2", bit_rate, *sizes, 2 ** case.random.randint(2, 12))
        case.call("any size", bit_rate, *sizes, case.random.randint(3, 3000))

# %% [markdown]
r"""
## From a frame to a vector, and from a vector to a token

Two frames that sound alike can have quite different samples: shift a tone by half a wave, and every
sample changes sign. So a codec first **encodes** each frame as a **latent** vector, in which near
means alike. Mimi's encoder is a trained network. Ours, `to_latents`, is the frame's piece of
spectrogram: the log of the loudness in 40 bands of pitch at 8 moments, 320 numbers in all. The
decoder `to_wave` searches for a waveform with that spectrogram. It costs some quality before we
have made a single token, so don't expect studio sound.

Now the step that makes tokens. **Vector quantisation** keeps a **codebook**, a table of $V$
vectors, and replaces a latent $x$ with the number of the nearest entry:

$$\text{code}(x) = \mathrm{argmin}_v \lVert x - c_v \rVert^2 .$$

```text
codebook    c0 = (0, 0)    c1 = (2, 0)    c2 = (0, 3)
x = (1.4, 1)    squared distances   2.96    1.36    5.96    →    code 1
```

To decode, look the entry up. The difference $x - c_1 = (-0.6, 1)$ is lost.

### Exercise: the nearest entry

`nearest_code` · 3 points · 1 to 3 lines

Return each vector's code. The checks have no ties.

<details><summary>A nudge</summary>

You want an `(n, codes)` table of distances. `torch.cdist` makes one. Subtracting with broadcasting
also passes, but it builds an `(n, codes, size)` tensor, which makes the experiments slow.
</details>
"""


# %% answer="nearest_code" needed_by=["speak"]
def nearest_code(vectors: Tensor, book: Tensor) -> Tensor:
    """vectors: (n, size). book: (codes, size). Returns (n,) whole numbers."""
    ### BEGIN SOLUTION
    return torch.cdist(vectors, book).argmin(dim=1)
    ### END SOLUTION


# %% check="nearest_code"
with check("nearest_code") as case:
    book = torch.tensor([[0.0, 0], [2, 0], [0, 3]])
    case.call("the example", nearest_code, torch.tensor([[1.4, 1]]), book)
    vectors = torch.tensor([[0.1, 0.5], [1.8, 2.4], [5, 1], [0.9, 0]])
    case.call("several vectors", nearest_code, vectors, book)
    book = torch.tensor([[3.0, 0], [2, 2], [-4, 0]])
    case.call("distance in a straight line", nearest_code, torch.zeros(1, 2), book)

# %% hidden="nearest_code"
with check("nearest_code", hidden=True) as case:
    book = examples.quantiser(case, 4, 4, 1, 9).books[0]
    case.call("many vectors", nearest_code, case.randn(20, 4), book)
    case.call("entries of different lengths", nearest_code, case.randn(12, 4), book * book[:, :1])

# %% [markdown]
r"""
A good codebook has entries where the data is. **k-means** finds one by repeating two moves: give
every vector its nearest code, then move each entry to the mean of the vectors that chose it.
Neither move can increase the total squared error, so it settles.

### Exercise: moving the entries

`kmeans_step` · 3 points · about 4 lines

Write the second move. `codes[i]` is the entry that `vectors[i]` chose. Return a new codebook, and
leave the old one as it is. An entry that no vector chose stays where it was.

<details><summary>A nudge</summary>

A mean is a sum over a count, and a count of 0 gives NaN. A loop over the entries is fine.
</details>
<details><summary>Without a loop</summary>

`index_add` sums rows into the places that `codes` names, and `bincount(minlength=...)` counts them.
</details>
"""


# %% answer="kmeans_step" needed_by=["speak"]
def kmeans_step(vectors: Tensor, codes: Tensor, book: Tensor) -> Tensor:
    """vectors: (n, size). codes: (n,). book: (codes, size). Returns the same shape as book."""
    ### BEGIN SOLUTION
    sums = torch.zeros_like(book).index_add(0, codes, vectors)
    counts = codes.bincount(minlength=len(book))[:, None]
    return torch.where(counts > 0, sums / counts, book)
    ### END SOLUTION


# %% check="kmeans_step"
with check("kmeans_step") as case:
    vectors = torch.tensor([[0.0, 0], [2, 0], [4, 4], [1, 3]])
    book = torch.tensor([[1.0, 2], [5, 5], [9, 8]])
    case.call("every entry is chosen", kmeans_step, vectors, torch.tensor([0, 0, 2, 1]), book)
    case.call("entry 1 is not", kmeans_step, vectors, torch.tensor([0, 0, 2, 0]), book)
    case.call("the last entry is not", kmeans_step, vectors, torch.tensor([0, 1, 1, 0]), book)

# %% hidden="kmeans_step"
with check("kmeans_step", hidden=True) as case:
    codes = torch.cat([torch.arange(4), case.randint(4, 7)])
    case.call("all chosen", kmeans_step, case.randn(11, 3), codes, case.randn(4, 3))
    case.call("some unused", kmeans_step, case.randn(11, 3), 2 * codes, case.randn(9, 3))

# %% [markdown]
r"""
## Residual quantisation

One token is too coarse for 80 ms of speech, and a bigger codebook is no way out. To spend Mimi's 88
bits on one token would take $2^{88}$ entries.

**Residual vector quantisation** (RVQ) spends them in stages. Quantise $x$; take what was lost, the
**residual**; quantise *that* with a second codebook; and so on. Each stage is a **level**:

$$r_0 = x, \qquad q_k = \text{code}_k(r_k), \qquad r_{k+1} = r_k - c_{k,\,q_k} .$$

It is how you write a number in decimals. With one-number vectors, and $x = 7.3$:

| Level | Codebook | It is given | Nearest | Left over |
|---|---|---|---|---|
| 0 | 0, 5, 10 | 7.3 | 5 (code 1) | 2.3 |
| 1 | −2, 0, 2 | 2.3 | 2 (code 2) | 0.3 |
| 2 | −0.5, 0, 0.5 | 0.3 | 0.5 (code 2) | −0.2 |

The tokens are 1, 2, 2, and they decode to the sum $5 + 2 + 0.5 = 7.5$. Nine stored entries give 27
possible sums.

### Exercise: encoding in stages

`rvq_encode` · 3 points · about 5 lines

Return the code of every level for every vector, using your `nearest_code`. Don't change `vectors`.

<details><summary>A nudge</summary>

Loop over `books`, carrying the residual. `book[codes]` looks up a whole batch. Beware of `-=`,
which would change the caller's tensor.
</details>
"""


# %% answer="rvq_encode" needed_by=["speak"]
def rvq_encode(vectors: Tensor, books: Tensor) -> Tensor:
    """vectors: (n, size). books: (levels, codes, size). Returns (n, levels)."""
    ### BEGIN SOLUTION
    residual, chosen = vectors, []
    for book in books:
        chosen.append(nearest_code(residual, book))
        residual = residual - book[chosen[-1]]
    return torch.stack(chosen, dim=1)
    ### END SOLUTION


# %% check="rvq_encode"
with check("rvq_encode") as case:
    books = torch.tensor([[0, 5, 10], [-2, 0, 2], [-0.5, 0, 0.5]])[:, :, None]
    case.call("the example, and 8.4", rvq_encode, torch.tensor([[7.3], [8.4]]), books)
    case.call("vectors", rvq_encode, case.randn(5, 2), examples.quantiser(case, 2, 2, 4, 6).books)

# %% hidden="rvq_encode"
with check("rvq_encode", hidden=True) as case:
    for label, levels in [("two levels", 2), ("many levels", 5)]:
        books = examples.quantiser(case, 3, 3, levels, 7).books
        case.call(label, rvq_encode, case.randn(9, 3), books)

# %% [markdown]
r"""
### Exercise: decoding

`rvq_decode` · 3 points · about 4 lines

Return the sum of the chosen entries. `codes` may hold **fewer levels** than `books` has: they are
then the first levels, and the result is a rougher copy. With no levels at all, it is zeros.

<details><summary>A nudge</summary>

Start from zeros of the right shape, and loop over the columns of `codes`, not over `books`.
</details>
"""


# %% answer="rvq_decode" needed_by=["speak"]
def rvq_decode(codes: Tensor, books: Tensor) -> Tensor:
    """codes: (n, up to levels). books: (levels, codes, size). Returns (n, size)."""
    ### BEGIN SOLUTION
    total = books.new_zeros(len(codes), books.shape[2])
    for level in range(codes.shape[1]):
        total = total + books[level, codes[:, level]]
    return total
    ### END SOLUTION


# %% check="rvq_decode"
with check("rvq_decode") as case:
    books = torch.tensor([[0, 5, 10], [-2, 0, 2], [-0.5, 0, 0.5]])[:, :, None]
    codes = torch.tensor([[1, 2, 2], [2, 0, 1]])
    case.call("the example, and another", rvq_decode, codes, books)
    case.call("the first two levels", rvq_decode, codes[:, :2], books)
    case.call("no levels", rvq_decode, codes[:, :0], books)
    case.call("vectors", rvq_decode, case.randint(5, 4, 3), case.randn(3, 5, 2))

# %% hidden="rvq_decode"
with check("rvq_decode", hidden=True) as case:
    for label, levels in [("all levels", 4), ("fewer", 2), ("fewer", 1), ("fewer", 0)]:
        codes = case.randint(7, 5, 4)[:, :levels]
        case.call(label, rvq_decode, codes, case.randn(4, 7, 3))

# %% [markdown]
r"""
To fit the codebooks, we run k-means on the latents, then on what that level lost, and so on.
"""


# %%
def fit_books(vectors: Tensor, levels: int, codes: int) -> Tensor:
    generator, books = torch.Generator().manual_seed(0), []
    for _ in range(levels):
        book = vectors[torch.randint(len(vectors), (codes,), generator=generator)]
        book[0] = vectors[-1]  # the last vector is silence, which should have an entry
        for _ in range(by_scale(quick=2, standard=15, full=15)):
            book = kmeans_step(vectors, nearest_code(vectors, book), book)
        vectors = vectors - book[nearest_code(vectors, book)]
        books.append(book)
    return torch.stack(books)


# %% [markdown]
r"""
**Predict:** which loses less, one codebook of 1,024 entries, or two levels of 128? The second
stores a quarter as much.
"""

# %% tags=["experiment"]
mine = my_work(
    *["to_frames", "bit_rate", "nearest_code", "kmeans_step", "rvq_encode", "rvq_decode"],
    recorded="quantiser_errors",
)
known = labelled_latents(corpus.train)[0][-15_000:]
unseen = torch.cat([to_latents(mine.to_frames(wave, FRAME)) for wave in corpus.dev.waves])


def lost(books: Tensor) -> float:
    copy = mine.rvq_decode(mine.rvq_encode(unseen, books), books)
    return 100 * ((copy - unseen) ** 2).mean().item() / unseen.var(dim=0).mean().item()


stages = mine.fit_books(known, 8, 128)
errors = {
    "one codebook, growing": {
        mine.bit_rate(80, 1, codes): lost(mine.fit_books(known, 1, codes))
        for codes in (16, 128, 1024)
    },
    "levels of 128": {mine.bit_rate(80, k, 128): lost(stages[:k]) for k in range(1, 9)},
}
plot(
    pd.DataFrame(errors).sort_index(),
    "line",
    x="bits a second",
    y="variance lost (%)",
    source=f"{corpus.name}, dev set",
    record="quantiser_errors",
)

# %% [markdown]
r"""
On the Free Spoken Digits the two small levels lose a little less than the one large codebook. Bit
for bit the single codebook is the better buy, but its curve stops where we can no longer afford the
entries, and the levels go on. Each gains less than the one before, since what is left over looks
more and more like noise.

## What is said, and how it sounds

k-means spends its codes on whatever varies most, and that may be the speaker's voice or microphone
as much as the word. A model that must decide *what to say* would like one token that is about that.

So Mimi's quantiser is **split**. One level is **semantic**: it is trained to imitate a teacher, the
speech model WavLM, whose vectors follow the sounds of the language. The other seven are an
**acoustic** RVQ, which is free to hold whatever else the ear needs. They work side by side. Both
read the *same* latent, each through its own matrix `into`; each has its own matrix `out`; and their
outputs are added.

```text
          ┌─ @ into ─ 1 level ──→ token 0 ─────── look up ─ @ out ─┐
latent ───┤                                                        + ──→ latent
          └─ @ into ─ 7 levels ─→ tokens 1 to 7 ─ look up ─ @ out ─┘
```

The acoustic side does **not** get the semantic level's residual. If it did, the first level would
have to be a good rough copy of the sound as well as a good summary of the words, and the paper
found that the two jobs conflict.

### Exercise: the split quantiser

`split_encode` · 3 points · about 3 lines

A `Quantiser` has `into`, of shape `(size, inner)`; `books`, `(levels, codes, inner)`; and `out`,
`(inner, size)`. Multiply the latents by each quantiser's `into`, encode with your `rvq_encode`, and
return the semantic tokens followed by the acoustic ones.

<details><summary>A nudge</summary>

The two halves are the same line of code, and neither uses the other's result.
</details>
"""


# %% answer="split_encode" needed_by=["speak"]
def split_encode(latents: Tensor, semantic: Quantiser, acoustic: Quantiser) -> Tensor:
    """latents: (frames, size). semantic has one level. Returns (frames, 1 + acoustic levels)."""
    ### BEGIN SOLUTION
    first = rvq_encode(latents @ semantic.into, semantic.books)
    rest = rvq_encode(latents @ acoustic.into, acoustic.books)
    return torch.cat([first, rest], dim=1)
    ### END SOLUTION


# %% check="split_encode"
with check("split_encode") as case:
    for label, inner in [("spaces of one size", 4), ("spaces of different sizes", 2)]:
        halves = examples.quantiser(case, 4, inner, 1, 6), examples.quantiser(case, 4, 4, 2, 6)
        case.call(label, split_encode, case.randn(5, 4), *halves)

# %% hidden="split_encode"
with check("split_encode", hidden=True) as case:
    for label, inner in [("spaces of one size", 5), ("spaces of different sizes", 3)]:
        halves = examples.quantiser(case, 5, inner, 1, 8), examples.quantiser(case, 5, 5, 3, 8)
        case.call(label, split_encode, case.randn(7, 5), *halves)

# %% [markdown]
r"""
### Exercise: and back

`split_decode` · 3 points · about 3 lines

Decode column 0 with the semantic quantiser and the other columns with the acoustic one, multiply
each by its own `out`, and add. There may be fewer acoustic columns than levels, or none.

<details><summary>A nudge</summary>

`rvq_decode` wants two axes, so take column 0 with a slice. It already copes with no columns.
</details>
"""


# %% answer="split_decode" needed_by=["speak"]
def split_decode(tokens: Tensor, semantic: Quantiser, acoustic: Quantiser) -> Tensor:
    """tokens: (frames, 1 or more). Returns (frames, size)."""
    ### BEGIN SOLUTION
    meaning = rvq_decode(tokens[:, :1], semantic.books) @ semantic.out
    return meaning + rvq_decode(tokens[:, 1:], acoustic.books) @ acoustic.out
    ### END SOLUTION


# %% check="split_decode"
with check("split_decode") as case:
    halves = examples.quantiser(case, 5, 2, 1, 6), examples.quantiser(case, 5, 2, 3, 6)
    for label, columns in [("all levels", 4), ("two columns", 2), ("semantic alone", 1)]:
        case.call(label, split_decode, case.randint(6, 3, columns), *halves)

# %% hidden="split_decode"
with check("split_decode", hidden=True) as case:
    halves = examples.quantiser(case, 6, 2, 1, 7), examples.quantiser(case, 6, 3, 4, 7)
    for label, columns in [("all levels", 5), ("fewer", 3), ("fewer", 1)]:
        case.call(label, split_decode, case.randint(7, 4, columns), *halves)

# %% [markdown]
r"""
## Your codec

Mimi learns its four matrices along with everything else. We compute ours, in `split_spaces`, and
our teacher is the labels: the semantic `into` keeps the 6 directions that best tell which digit a
frame is in, and how far through it. The acoustic `into` keeps 64 directions that complement those.
Both are fixed matrices, so neither side depends on the token that the other chose. With 8 codebooks
of 128, the codec sends 700 bits a second.
"""


# %%
class Codec:
    def __init__(self, semantic: Quantiser, acoustic: Quantiser) -> None:
        self.semantic, self.acoustic, self.codes = semantic, acoustic, semantic.books.shape[1]

    def encode(self, wave: Tensor) -> Tensor:
        return split_encode(to_latents(to_frames(wave, FRAME)), self.semantic, self.acoustic)

    def decode(self, tokens: Tensor) -> Tensor:
        return to_wave(split_decode(tokens, self.semantic, self.acoustic))

    def __repr__(self) -> str:
        return f"<Codec {self.semantic.books.sum():.4f} {self.acoustic.books.sum():.4f}>"


def fit_codec(clips: Recordings, codes: int = 128) -> Codec:
    def fit() -> model_cache.Saved:
        latents, classes = labelled_latents(clips)
        parts: list[Tensor] = []
        spaces = split_spaces(latents, classes)
        for (into, out), levels in zip(spaces, (1, CODEBOOKS - 1), strict=True):
            parts += [into, fit_books(latents @ into, levels, codes), out]
        return model_cache.Saved({str(n): part.contiguous() for n, part in enumerate(parts)})

    saved = model_cache.cached("codec", fit, clips, codes).tensors
    return Codec(*(Quantiser(*(saved[str(first + n)] for n in range(3))) for first in (0, 3)))


# %% [markdown]
r"""
The next cell fits it, and loads the real Mimi beside it. Mimi is a download of 385 MB and needs the
`transformers` package; if either can't be had, the cell says why, and the rest goes on without it.

Mimi's encoder and decoder are networks that we borrow whole. Its quantiser, though, is just what
you have written. So we hand your `split_encode` Mimi's latents and codebooks, and compare.
"""

# %% tags=["experiment"]
mine = my_work()
codecs = {"your codec": mine.fit_codec(corpus.train)}
with skipped_if_unavailable():
    mimi = codecs["Mimi"] = Mimi()
    wave = torch.cat(corpus.dev.waves[:: len(corpus.dev) // 10])
    yours = mine.split_encode(mimi.latents(wave), mimi.semantic, mimi.acoustic)
    print(f"{(yours == mimi.encode(wave)).sum()} of {yours.numel()} tokens equal Mimi's own.")

# %% [markdown]
r"""
Listen with one codebook, then add the others one at a time. At which count can you tell the digit,
and at which the speaker? You can also load a recording of your own. Your codec has only ever heard
digits, so try it on some other word.
"""

# %% tags=["experiment"]
my_work(after="codecs")
codec_explorer(codecs, corpus.dev)

# %% [markdown]
r"""
Ears are the final judge, but they can't score 300 recordings at every change. So we train a small
classifier, the **judge**, on real recordings only, and ask it to name the digit in each decoded
waveform. It will mark your talking model too.

**Predict:** how many codebooks does the judge need?
"""

# %% tags=["experiment"]
my_work(after="codecs", recorded="heard_by_codebooks")
judge = train_judge(corpus.train)
named = {}
for name, codec in codecs.items():
    clips = corpus.dev[:: 5 if name == "Mimi" else 1][:: by_scale(quick=6, standard=1, full=1)]
    grids, words = [codec.encode(clip.wave) for clip in clips], [clip.word for clip in clips]
    named[f"{name}, {len(clips)} clips"] = {
        f"{count} of 8 codebooks": judge.accuracy(
            [codec.decode(g[:, :count]) for g in grids], words
        )
        for count in (1, 2, 4, 8)
    }
real = judge.accuracy(corpus.dev.waves, [clip.word for clip in corpus.dev])
source = f"Digits named rightly (%). {corpus.name}, dev set; on the recordings, {real:.1f}"
show_table(pd.DataFrame(named), source, record="heard_by_codebooks")

# %% [markdown]
r"""
On the Free Spoken Digits the semantic token alone, at 88 bits a second, gives the digit nearly nine
times in ten, and with all eight the judge does almost as well as on the recordings. Most of the
acoustic bits go on how the word sounds, not on which it is.

Don't conclude that you have beaten Mimi. Your codec was fitted to these ten words in these six
voices, with the very labels that the judge is asked for. Mimi is for any speech at all.

### Question: why levels, and why in this order?

`why_residual` · 2 points · three or four sentences

Your codec spends 56 bits on a frame. Why can't it use one codebook for them? And why can you drop
the *last* three acoustic tokens of each frame and still hear the word, when dropping the *first*
three would do much more harm?
"""

# %% [markdown] written="why_residual"
r"""
One codebook of 56 bits would need $2^{56}$ entries, far too many to store, search or fit, whereas
eight codebooks of 128 store 1,024 vectors and reach as many combinations by adding them. The levels
are ordered from coarse to fine, because each was fitted to what the earlier ones left over. The
last levels are small corrections, so without them the sum is just a rougher copy. Without the first
levels, most of the vector is gone, and the rest corrects something that is no longer there.

**Marking guide.** 1 point: a single codebook grows exponentially with the bits, while levels grow
linearly. 1 point: later levels encode the residual of earlier ones, so they are small and mean
little alone.
"""

# %% [markdown]
r"""
## What you learned

- A codec cuts sound into frames, encodes each as a latent, and quantises that to a few tokens.
- Residual quantisation gets many bits from small codebooks, coarse first and fine last.
- Mimi's semantic and acoustic quantisers read the same latent, and their outputs add.

**Stretch.** Fit a codec with 16 codes in each codebook, and one with 512. At an equal bit rate, is
it better to have more levels or larger ones? Count how many entries are never used.

**Read.** Défossez et al. (2024), *Moshi: a speech-text foundation model for real-time dialogue*,
section 3.3. Zeghidour et al. (2021), *SoundStream: an end-to-end neural audio codec*. The
recordings are the Free Spoken Digit Dataset, by Zohar Jackson and contributors.

**Next.** A second of speech is now 100 tokens, in a grid of 12.5 by 8.
[5.2](2_time_and_depth.ipynb) builds a Transformer for grids.
"""
