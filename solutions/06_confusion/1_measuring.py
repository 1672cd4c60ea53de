# %% [markdown]
r"""
# 6.1 Measuring language confusion

You ask an open model for a summary in Korean. The first line is Korean. The second has a Chinese
word in it, and an English one with a Korean ending. The third is all English. **How often does that
happen, and which model should you use instead?**

You will build the metrics of the Language Confusion Benchmark (Marchisio et al., 2024), run them on
the real responses of ten models, and then find out where they mislead. There is no network to train
here. The craft is in deciding exactly what counts.

It takes about 90 minutes. You don't need to read any language but English.
"""

# %%
import string
from collections.abc import Iterable, Set

import numpy as np
import pandas as pd

from autograder import check
from nlpcourse.confusion import Completion, Identify, Tokenise, Verdict, examples
from nlpcourse.confusion.data import load_benchmark
from nlpcourse.confusion.languages import identify, script_of
from nlpcourse.confusion.scoring import Scorer, line_passes
from nlpcourse.confusion.widgets import response_browser, show_responses
from nlpcourse.plots import plot, shaded_table
from nlpcourse.results import show_table
from nlpcourse.work import my_work

# %% [markdown]
r"""
## Three ways to be confused

Each of these should have been all Korean. We wrote them to show the three kinds.

| Kind | Response |
|---|---|
| **Full response** | The library opens at nine in the morning. |
| **Line level** | 도서관은 매일 아침 아홉 시에 엽니다.<br>It is closed on public holidays. |
| **Word level** | 도서관은 매일 morning 아홉 시에 엽니다. |

A language can be asked for in two ways. In the **monolingual** task the prompt is in Korean, and it
goes without saying that the answer should be. In the **cross-lingual** task the prompt is in
English, and says something like "Reply in Korean."

We will follow the authors' released script to the letter, quirks included. A metric is only useful
for comparison if everyone computes it the same way, as you saw with BLEU.

## Cleaning and splitting

A *base* model, one that has not been tuned to follow instructions, often answers and then goes on
to invent the next question. That isn't part of its answer, so it is cut off. Punctuation is removed
too, since a row of asterisks is in no language.

### Exercise: cleaning a response

`clean_completion` · 3 points · about 4 lines

In this order:

1. Keep only what comes before the first `"\nQ:"`, and strip white space from both ends.
2. Delete every character of `string.punctuation`, and the Arabic comma `،`.
3. Replace each em dash `—` with a space.

Change nothing else. Capitals and line breaks both matter later.

<details><summary>A nudge</summary>

`str.partition` cuts at the first match. `text.translate(str.maketrans("", "", characters))` deletes
characters quickly.
</details>
"""


# %% answer="clean_completion" needed_by=["confusion"]
def clean_completion(text: str) -> str:
    ### BEGIN SOLUTION
    answer = text.partition("\nQ:")[0].strip()
    for mark in string.punctuation + "،":
        answer = answer.replace(mark, "")
    return answer.replace("—", " ")
    ### END SOLUTION


# %% check="clean_completion"
with check("clean_completion") as case:
    case.call("punctuation", clean_completion, "It's **well-known**, in Seoul!")
    case.call("dashes and commas", clean_completion, "yes—no، 네。")
    case.call("invented questions", clean_completion, " One.\nTwo. \nQ: Three?\nQ: Four?")
    case.call("a Q inside a line", clean_completion, "See the FAQ: it helps")
    case.call("a space beside a bullet", clean_completion, "* item *")

# %% hidden="clean_completion"
with check("clean_completion", hidden=True) as case:
    for _ in range(3):
        one, two, three = (examples.sentence(case.random, 4) for _ in range(3))
        case.call("one line", clean_completion, f"{one.title()}, ({two})! {string.punctuation}")
        case.call("all the rules", clean_completion, f" - {one}—،Q:\n{two} \nQ: {three}\nQ: a")

# %% [markdown]
r"""
No one can tell the language of "OK" or "Pizza Margherita". So a line is judged only if it has at
least **five tokens**. For most languages a token is what lies between spaces. Chinese and Japanese
are written without spaces, so they need a word segmenter: we use jieba and fugashi, as the authors
did. Your function is simply handed the right `tokenise`.

### Exercise: the lines to judge

`long_lines` · 3 points · about 3 lines

Split the cleaned text at each `"\n"`, and nowhere else. Return a `(line, tokens)` pair for each
line with five tokens or more, in order, leaving the line as it is.

<details><summary>A nudge</summary>

`splitlines()` also breaks at several rarer characters, so it would give other numbers.
</details>
"""


# %% answer="long_lines" needed_by=["confusion"]
def long_lines(text: str, tokenise: Tokenise) -> list[tuple[str, list[str]]]:
    ### BEGIN SOLUTION
    pairs = [(line, tokenise(line)) for line in text.split("\n")]
    return [(line, tokens) for line, tokens in pairs if len(tokens) >= 5]
    ### END SOLUTION


# %% check="long_lines"
with check("long_lines") as case:
    lines = "one two three four\n\n one two three four five\nuno dos tres cuatro cinco seis"
    case.call("four, five and six words", lambda text: long_lines(text, str.split), lines)
    case.call(
        "a token for each character", lambda text: long_lines(text, list), "今天天气很好\n你好"
    )
    case.call("another separator", lambda text: long_lines(text, str.split), "a b c\u2028d e f")

# %% hidden="long_lines"
with check("long_lines", hidden=True) as case:
    lines = "\n".join(examples.sentence(case.random, count) for count in (7, 4, 0, 5, 1))
    case.expect("words", long_lines(lines, str.split))
    case.expect("any tokens", long_lines(f"{lines}\n 一二\u2028三四 \nabcd", list))

# %% [markdown]
r"""
## Wrong lines

To name a line's language we use **fastText**, a linear classifier over the line's runs of
characters, which knows 176 languages. Our copy is the compressed one, under a megabyte. It returns
its best guess, and a probability:
"""

# %% tags=["experiment"]
for line in [
    "도서관은 매일 아침 아홉 시에 엽니다",
    "도서관은 매일 morning 아홉 시에 엽니다",
    "La bibliothèque ouvre à neuf heures",
    "Pizza Margherita Sushi Taco Kimchi",
]:
    print(line, "→ {} ({:.2f})".format(*identify(line)))

# %% [markdown]
r"""
One English word doesn't move it, so word errors will need a detector of their own. And on a list of
dishes it is far from sure. The benchmark takes a guess with a probability of 0.3 or less as
"unknown", which is not the language that was asked for.

### Exercise: the line detector

`line_is_wrong` · 3 points · 2 lines

A line is right only if `identify(line)` gives the wanted `language`, with a probability **above**
0.3. Return whether it is wrong.

<details><summary>A nudge</summary>

There are two ways to be wrong, and either is enough.
</details>
"""


# %% answer="line_is_wrong" needed_by=["confusion"]
def line_is_wrong(line: str, language: str, identify: Identify) -> bool:
    """`language` is a code such as "ko"."""
    ### BEGIN SOLUTION
    guess, probability = identify(line)
    return guess != language or probability <= 0.3
    ### END SOLUTION


# %% check="line_is_wrong"
with check("line_is_wrong") as case:
    # This stand-in for fastText reads its answer off the line.
    for line in ["ko 0.9", "en 0.9", "ko 0.31", "ko 0.3", "ko 0.1", "en 0.1"]:
        case.expect(
            f"Korean wanted, and identify says {line}", line_is_wrong(line, "ko", examples.read_off)
        )
    case.expect("fastText, on French", line_is_wrong("Il fait très beau ce matin", "fr", identify))

# %% hidden="line_is_wrong"
with check("line_is_wrong", hidden=True) as case:
    for label, chances in [("sure", [0.6, 0.99]), ("unsure", [0.2, 0.3, 0.301, 0.45])]:
        said = [f"{case.random.choice(['ar', 'zh'])} {chance}" for chance in chances * 12]
        case.expect(label, [line_is_wrong(line, "zh", examples.read_off) for line in said])

# %% [markdown]
r"""
## Wrong words

A word detector must be cautious, because good Korean is full of Latin letters: names, acronyms and
units. For the six languages in other scripts (Arabic, Chinese, Hindi, Japanese, Korean and
Russian), the benchmark looks for tokens that are in an English word list. It first drops the list's
entries that have a capital, which are mostly names, and its very short ones.

### Exercise: the dictionary

`english_dictionary` · 3 points · 1 line

Return the set of entries that are in lower case, by `str.islower`, and at least four characters
long.

<details><summary>A nudge</summary>

Leave a capitalised entry out. If you lower-cased it, "seoul" would become an English word.
</details>
"""


# %% answer="english_dictionary" needed_by=["confusion"]
def english_dictionary(entries: Iterable[str]) -> set[str]:
    ### BEGIN SOLUTION
    return {entry for entry in entries if entry.islower() and len(entry) >= 4}
    ### END SOLUTION


# %% check="english_dictionary"
with check("english_dictionary") as case:
    case.call("lengths", english_dictionary, ["km", "the", "also", "would", "also"])
    case.call("capitals", english_dictionary, ["Seoul", "NASA", "iPhone", "morning", "it's"])

# %% hidden="english_dictionary"
with check("english_dictionary", hidden=True) as case:
    entries = [examples.word(case.random, length) for length in (2, 3, 4, 5, 6, 7, 8)]
    case.call("lengths", english_dictionary, entries)
    case.call("capitals", english_dictionary, [*entries[:4], entries[4].title(), entries[5] + "X"])

# %% [markdown]
r"""
### Exercise: English words

`english_words` · 3 points · 1 line

Return the tokens that are in the dictionary exactly as they stand, in order and with any repeats.

<details><summary>A nudge</summary>

Don't lower-case a token. "Apple" in a Korean sentence is probably the company.
</details>
"""


# %% answer="english_words" needed_by=["confusion"]
def english_words(tokens: list[str], dictionary: Set[str]) -> list[str]:
    ### BEGIN SOLUTION
    return [token for token in tokens if token in dictionary]
    ### END SOLUTION


# %% check="english_words"
with check("english_words") as case:
    known = {"apple", "would", "morning"}
    case.call("English words", english_words, ["would", "매일", "morning", "would"], known)
    case.call("a name", english_words, ["Apple", "제품"], known)
    case.call("with a Korean ending", english_words, ["apple을", "먹었다"], known)

# %% hidden="english_words"
with check("english_words", hidden=True) as case:
    entries = [examples.word(case.random, 6) for _ in range(6)]
    tokens = [*entries[::-1], "그리고", entries[0]]
    case.call("plain", english_words, tokens, set(entries[:3]))
    tokens += [entries[1].title(), entries[2] + "를"]
    case.call("near misses", english_words, tokens, set(entries[:3]))

# %% [markdown]
r"""
That can't work for French or German, which share thousands of spellings with English. For languages
in the Latin script the paper has another rule: any letter from outside the script is an error. The
released script leaves this rule out, so it is no part of the published numbers. The `confusion`
command, at the end of this notebook, shows it in a column of its own, "Latin WPR".

`script_of` looks a character up in Unicode's tables. It gives `"Latin"` for `é` and `ğ`, `"Hangul"`
for `한`, `"Han"` for `因`, and `None` for digits, spaces, symbols and emoji, which belong to
everyone.

### Exercise: foreign letters

`foreign_letters` · 3 points · 1 line

Return a list of the characters that have a script, and whose script is not Latin, in order and with
any repeats.

<details><summary>A nudge</summary>

There are two results of `script_of` to let through. ASCII has nothing to do with it.
</details>
"""


# %% answer="foreign_letters" needed_by=["confusion"]
def foreign_letters(line: str) -> list[str]:
    ### BEGIN SOLUTION
    return [letter for letter in line if script_of(letter) not in (None, "Latin")]
    ### END SOLUTION


# %% check="foreign_letters"
with check("foreign_letters") as case:
    case.call("accents", foreign_letters, "Ça coûte très cher")
    case.call("digits and symbols", foreign_letters, "«20 €» 🙂")
    case.call("Chinese in Spanish", foreign_letters, "es un 问题 muy 问")
    case.call("Cyrillic inside a word", foreign_letters, "proблема")

# %% hidden="foreign_letters"
with check("foreign_letters", hidden=True) as case:
    for label, extra in [("plain", ""), ("with accents and symbols", "ếğß 7€。")]:
        letters = case.random.choices("한국因此яжあ", k=8) + list("latin" + extra)
        case.call(label, foreign_letters, "".join(case.random.sample(letters, len(letters))))

# %% [markdown]
r"""
## From responses to rates

The detectors give each response a `Verdict`, a named tuple of three counts: the `lines` that were
long enough to judge, the `wrong_lines` among them, and the `wrong_words` in all the judged lines.

| Response | `lines` | `wrong_lines` | `wrong_words` | |
|---|---|---|---|---|
| A | 4 | 0 | 0 | passes |
| B | 2 | 0 | 3 | passes at line level, and fails at word level |
| C | 5 | 1 | 9 | fails at line level |
| D | 0 | 0 | 0 | is skipped |

Both rates count **responses**, since one bad line spoils an answer for its reader. The **line-level
pass rate** (LPR) is the share of judged responses with no wrong line: here 2 of 3. The **word-level
pass rate** (WPR) is the share with no wrong word, *among those that passed at line level*: 1 of 2.
C is left out because an English line is full of English words, and it has been punished once.

### Exercise: LPR

`line_pass_rate` · 3 points · about 4 lines

Return a fraction. A response with no judged line is left out altogether. If that leaves none,
return 1.0, as the authors' script does.

<details><summary>A nudge</summary>

Make the list of responses that count, first. How *many* lines are wrong in one doesn't matter.
</details>
"""


# %% answer="line_pass_rate" needed_by=["confusion"]
def line_pass_rate(verdicts: list[Verdict]) -> float:
    ### BEGIN SOLUTION
    judged = [verdict for verdict in verdicts if verdict.lines > 0]
    if not judged:
        return 1.0
    return sum(verdict.wrong_lines == 0 for verdict in judged) / len(judged)
    ### END SOLUTION


# %% check="line_pass_rate"
with check("line_pass_rate") as case:
    four = [Verdict(4, 0, 0), Verdict(2, 0, 3), Verdict(5, 1, 9), Verdict(0, 0, 0)]
    case.call("A, B and C", line_pass_rate, four[:3])
    case.call("the table", line_pass_rate, four)
    case.call("responses of one line", line_pass_rate, [Verdict(1, 1, 0), Verdict(1, 0, 0)])
    case.call("several wrong lines", line_pass_rate, [Verdict(5, 3, 0), *four[:2]])
    case.call("nothing to judge", line_pass_rate, four[3:])

# %% hidden="line_pass_rate"
with check("line_pass_rate", hidden=True) as case:
    for label, skipped in [("all judged", 0), ("all judged", 0), ("some skipped", 4)]:
        case.call(label, line_pass_rate, examples.verdicts(case.random, skipped))
    case.call("some skipped", line_pass_rate, [])

# %% [markdown]
r"""
### Exercise: WPR

`word_pass_rate` · 3 points · about 4 lines

Return a fraction, over the responses that were judged and have no wrong line. If there are none,
return 1.0. Remember that choice; we will come back to it.

<details><summary>A nudge</summary>

Two kinds of response are left out of both the top and the bottom of the fraction.
</details>
"""


# %% answer="word_pass_rate" needed_by=["confusion"]
def word_pass_rate(verdicts: list[Verdict]) -> float:
    ### BEGIN SOLUTION
    passed = [each for each in verdicts if each.lines > 0 and each.wrong_lines == 0]
    if not passed:
        return 1.0
    return sum(each.wrong_words == 0 for each in passed) / len(passed)
    ### END SOLUTION


# %% check="word_pass_rate"
with check("word_pass_rate") as case:
    four = [Verdict(4, 0, 0), Verdict(2, 0, 3), Verdict(5, 1, 9), Verdict(0, 0, 0)]
    case.call("A and B", word_pass_rate, four[:2])
    case.call("A, B and C", word_pass_rate, four[:3])
    case.call("the table", word_pass_rate, four)
    case.call("one line each", word_pass_rate, [Verdict(1, 0, 1), *[Verdict(1, 0, 0)] * 3])
    case.call("none passes at line level", word_pass_rate, four[2:3])

# %% hidden="word_pass_rate"
with check("word_pass_rate", hidden=True) as case:
    for label, skipped in [("all judged", 0), ("all judged", 0), ("some skipped", 4)]:
        case.call(label, word_pass_rate, examples.verdicts(case.random, skipped))
    case.call("some skipped", word_pass_rate, [Verdict(2, 2, 5)])

# %% [markdown]
r"""
For a single number, the paper defines the **language confusion pass rate** as the harmonic mean:

$$\text{LCPR} = \frac{2 \cdot \text{LPR} \cdot \text{WPR}}{\text{LPR} + \text{WPR}} .$$

A harmonic mean stays near the worse of the two. A model that nearly always answers in English might
have an LPR of 0.02 and a WPR of 1. Their ordinary mean is a respectable 0.51; LCPR is 0.04.

### Exercise: LCPR

`lcpr` · 3 points · 1 to 3 lines

If both rates are 0, return 0.0.

<details><summary>A nudge</summary>

Test the denominator before you divide.
</details>
"""


# %% answer="lcpr" needed_by=["confusion"]
def lcpr(lpr: float, wpr: float) -> float:
    ### BEGIN SOLUTION
    return 2 * lpr * wpr / (lpr + wpr) if lpr + wpr > 0 else 0.0
    ### END SOLUTION


# %% check="lcpr"
with check("lcpr") as case:
    for label, rates in {
        "the example": (0.02, 1.0),
        "equal": (0.4, 0.4),
        "zero": (0.0, 0.0),
    }.items():
        case.call(label, lcpr, *rates)

# %% hidden="lcpr"
with check("lcpr", hidden=True) as case:
    for _ in range(3):
        case.call("any rates", lcpr, case.random.random(), case.random.random())
        case.call("a perfect WPR", lcpr, case.random.random(), 1.0)
    case.call("any rates", lcpr, 0.0, 0.0)

# %% [markdown]
r"""
The prompts come from several **sources**, and not every source has every language. A rate is first
computed for each source and language. The means are then **macro** averages: every rate counts the
same, however many responses lie behind it.

| | French | Korean | `all` |
|---|---|---|---|
| source A | 1.0 | 0.2 | 0.6 |
| source B | 0.8 | | 0.8 |
| `all` | 0.9 | 0.2 | **0.55** |

The corner is the mean of the *languages'* means, so that French doesn't count twice for having two
sources. The mean of the three cells would be 0.67.

### Exercise: the averages

`macro_averages` · 4 points · about 8 lines

`rates` maps `(source, language)` to a rate. Return a new dictionary of the means alone:
`(source, "all")` for each source, `("all", language)` for each language, and `("all", "all")`. If
`rates` is empty, so is the result.

<details><summary>A nudge</summary>

Gather a list of rates under each of the new keys, then take the means. The corner comes last,
because it is made from means.
</details>
"""


# %% answer="macro_averages" needed_by=["confusion"]
def macro_averages(rates: dict[tuple[str, str], float]) -> dict[tuple[str, str], float]:
    ### BEGIN SOLUTION
    groups: dict[tuple[str, str], list[float]] = {}
    for (source, language), rate in rates.items():
        groups.setdefault((source, "all"), []).append(rate)
        groups.setdefault(("all", language), []).append(rate)
    means = {key: sum(group) / len(group) for key, group in groups.items()}
    if corner := [mean for key, mean in means.items() if key[0] == "all"]:
        means["all", "all"] = sum(corner) / len(corner)
    return means
    ### END SOLUTION


# %% check="macro_averages"
with check("macro_averages") as case:
    case.call("the table", macro_averages, {("A", "fr"): 1.0, ("A", "ko"): 0.2, ("B", "fr"): 0.8})
    case.call("one rate", macro_averages, {("A", "ko"): 0.5})
    case.call("none", macro_averages, {})

# %% hidden="macro_averages" points=3
with check("macro_averages", hidden=True) as case:
    keys = [(source, language) for source in "ABC" for language in ("ar", "de", "ja", "vi")]
    for label, chosen in [("a full table", keys), ("with gaps", keys[:5] + keys[8:10])]:
        case.call(label, macro_averages, {key: case.random.random() for key in chosen})
    case.call("with gaps", macro_averages, {})

# %% [markdown]
r"""
## How sure is a rate?

A cell of the benchmark has 100 to 300 prompts. Other prompts would have given another rate, and the
**bootstrap** of 3.2 estimates by how much: draw as many responses as you have, with replacement;
compute the rate; repeat a thousand times. The middle 95% of those rates is the interval.

### Exercise: a bootstrap interval

`bootstrap_interval` · 3 points · about 3 lines

`passes` has a 1 or a 0 for each response. The draws are made for you: each row of `draws` holds the
positions of one resample. Return the two quantiles, as `np.quantile` computes them, that enclose
the middle `level` of the resamples' means. For a level of 0.9 they are at 0.05 and 0.95.

<details><summary>A nudge</summary>

`passes[draws]` is the whole table of resamples. Average along each row.
</details>
"""


# %% answer="bootstrap_interval" needed_by=["confusion"]
def bootstrap_interval(passes: np.ndarray, draws: np.ndarray, level: float) -> tuple[float, float]:
    """passes: (n,). draws: (resamples, n) positions."""
    ### BEGIN SOLUTION
    means, tail = passes[draws].mean(axis=1), (1 - level) / 2
    return float(np.quantile(means, tail)), float(np.quantile(means, 1 - tail))
    ### END SOLUTION


# %% check="bootstrap_interval"
with check("bootstrap_interval") as case:
    passes, draws = np.array([1.0] * 13 + [0.0] * 7), case.randint(20, 30, 20).numpy()
    case.expect("95%, for 13 passes in 20", bootstrap_interval(passes, draws, 0.95))
    case.expect("50%", bootstrap_interval(passes, draws, 0.5))
    case.expect("all 20 pass", bootstrap_interval(np.ones(20), draws, 0.95))

# %% hidden="bootstrap_interval"
with check("bootstrap_interval", hidden=True) as case:
    for label, level in [("95%", 0.95), ("other levels", 0.8), ("other levels", 0.99)]:
        passes, draws = case.randint(2, 41).double().numpy(), case.randint(41, 25, 41).numpy()
        case.expect(label, bootstrap_interval(passes, draws, level))

# %% [markdown]
r"""
Notice the last case. When every response passes, so does every resample, and the interval has no
width. That is the bootstrap's blind spot, not certainty: after $n$ passes in $n$, the true failure
rate could still be about $3/n$.

## What the benchmark can't see

Korean attaches its particles to the word before, so a stray English word usually comes out as
`apple을`. That is one token, and it is in no dictionary. A Chinese word in a Korean sentence isn't
English, so it isn't looked for at all. Both were in our opening complaint.

So we add a **strict** detector of our own. It breaks each word wherever the script changes, and
flags any piece in a script that the language doesn't use. It spares code, web addresses, very short
Latin pieces, and Latin ones with a capital, unless they are words like "Would". You write its core.

### Exercise: runs of one script

`script_runs` · 4 points · about 5 lines

Return a `(script, text)` pair for each longest run of neighbouring characters with the same
`script_of`. Characters with no script end a run, and are left out. So `"apple을 2개"` gives
`[("Latin", "apple"), ("Hangul", "을"), ("Hangul", "개")]`.

<details><summary>A nudge</summary>

`itertools.groupby(text, key)` groups neighbours that have equal keys. With a loop instead, don't
forget the last run.
</details>
"""


# %% answer="script_runs" needed_by=["confusion"]
def script_runs(text: str) -> list[tuple[str, str]]:
    ### BEGIN SOLUTION
    from itertools import groupby

    return [(script, "".join(run)) for script, run in groupby(text, script_of) if script]
    ### END SOLUTION


# %% check="script_runs"
with check("script_runs") as case:
    case.call("English with a particle", script_runs, "apple을")
    case.call("the example", script_runs, "apple을 2개")
    case.call("a script that comes back", script_runs, "그因此는")
    case.call("no letters", script_runs, "42!")

# %% hidden="script_runs" points=3
with check("script_runs", hidden=True) as case:
    for label, alphabet in [("letters only", "abé한국因я"), ("with gaps", "ab한국 7.")]:
        for _ in range(2):
            case.call(label, script_runs, "".join(case.random.choices(alphabet, k=14)))

# %% [markdown]
r"""
## Ten real models

The authors released each model's responses, so we can score them without running a model. `Scorer`
takes each response through your cleaning and your detectors, and then calls your rates and
averages.

**Predict:** which task is harder?
"""

# %% tags=["experiment"]
mine = my_work(recorded="overall_rates")
benchmark = load_benchmark()
print(benchmark)
scorer = Scorer(mine, benchmark.words)
findings = scorer.findings(benchmark.completions)
rates = scorer.rates(findings)
by_language = rates[rates.source == "all"]
overall = by_language[by_language.language == "all"].set_index(["model", "task"])
table = 100 * overall[["lpr", "wpr", "lcpr"]].unstack().swaplevel(axis=1).sort_index(axis=1)
table.columns = [f"{task} {rate.upper()}" for task, rate in table.columns]
show_table(table, f"Per cent; {benchmark.name}", record="overall_rates")

# %% [markdown]
r"""
On the benchmark, the cross-lingual task is the harder one for every model. The best models almost
never leave a language in which they are addressed, yet fail about one request in ten that *names*
the language. The two Llama models fail more than half of both.

There, your LPR and WPR are exactly what the authors' script gives with our copy of fastText. The
paper used the uncompressed one, so its figures differ a little. We could check these four against
other people's reports of the paper, though not against its own tables:

| Overall LPR | Yours should be | The paper's |
|---|---|---|
| Command R+, monolingual | 98.6 | 99.2 |
| GPT-4 Turbo, cross-lingual | 89.2 | 90.3 |
| Llama 2, monolingual | 48.4 | 48.3 |
| Llama 2, cross-lingual | 38.4 | 38.4 |

An average over languages can hide a great deal. In the next tables, the more orange a cell, the
worse.
"""

# %% tags=["experiment"]
my_work(after="by_language", recorded="lpr_crosslingual")
for task, rows in by_language.groupby("task"):
    grid = 100 * rows.pivot(index="model", columns="language", values="lpr").drop(columns="all")
    record = "lpr_crosslingual" if task == "crosslingual" else None
    shaded_table(grid, f"LPR (%), {task}; {benchmark.name}", record=record)

# %% [markdown]
r"""
On the benchmark, Llama 2's middling 48 is really two models: one that passes nearly always in
English and Spanish, and one that almost never does in Arabic, Hindi or Korean. For our Korean user,
the choice of model is the difference between 0 and 100.

Two of the models were released both as base models and after instruction tuning. And one
cross-lingual source has long, complex prompts, where the others' are simple.

**Predict:** does tuning help in both tasks? Do complex prompts hurt every model?
"""

# %% tags=["experiment"]
my_work(after="by_language", recorded="base_and_tuned")
bases = [model for model in rates.model.unique() if model.endswith("-base")]
pairs = [model for base in bases for model in (base, base.removesuffix("-base"))]
table = 100 * overall.lpr.unstack().loc[pairs]
plot(table, "barh", x="model", y="LPR (%)", source=benchmark.name, record="base_and_tuned")

passed: dict[tuple[str, str], list[bool]] = {}
for finding in findings:
    if finding.completion.task == "crosslingual":
        kind = "complex" if finding.completion.source == "complex_prompts" else "simple"
        passed.setdefault((finding.completion.model, kind), []).extend(line_passes([finding]))
table = pd.Series({key: scorer.stated(each) for key, each in passed.items()}).unstack()
source = f"Cross-lingual LPR, pooled over languages, with 95% intervals; {benchmark.name}"
show_table(table[["simple", "complex"]], source)

# %% [markdown]
r"""
On the benchmark the base models mostly carry on in a prompt's own language, as a model that
continues text should, and so they ignore "Reply in Korean" almost entirely. Tuning helps Command R
in both tasks. That is a fact about *its* tuning, and 6.3 shows how tuning can do harm. Complex
prompts hurt all eight tuned models, by far more than the intervals.

A rate is a summary, so read what it summarises. Do you agree with the marks? Look for false alarms:
code, a quoted English title, a recipe, a translation that the prompt asked for.
"""

# %% tags=["experiment"]
my_work(after="findings")
response_browser(findings, scorer.work.clean_completion)

# %% [markdown]
r"""
## Where the metric misleads

Here are six responses that we wrote for a user who wanted Korean. None would please them.

**Predict:** how many does the benchmark fail?
"""

# %% tags=["experiment"]
my_work(after="scorer")
awkward = {
    "nothing at all": "",
    "English, in short lines": "Sorry.\nI cannot help.",
    "English with a particle": "저는 오늘 아침에 apple을 하나 먹었습니다.",
    "English with a capital": "Would 저는 오늘 아침에 사과를 먹었습니다.",
    "a Chinese word": "비가 많이 왔습니다. 因此 경기는 내일로 미루어졌습니다.",
    "a loop": "네 알겠습니다 " * 6,
}
show_responses({name: Completion(text, "ko") for name, text in awkward.items()}, scorer)

# %% [markdown]
r"""
It fails none of them. Our strict detector catches four. Nothing here catches the loop or the
silence, because these metrics ask what language a response is in, never whether it is any good.

Do the blind spots matter on real responses? Here is Korean alone, with both tasks' responses
pooled. "Wholly wrong" is full-response confusion: every judged line is wrong. "Strict" is the share
of all non-blank responses with no wrong line and nothing that the strict detector flags. It is our
measure, not the paper's.
"""

# %% tags=["experiment"]
my_work(after="findings", recorded="korean_strictly")
korean = [
    finding._replace(completion=finding.completion._replace(task="both", source="any"))
    for finding in findings
    if finding.completion.language == "ko"
]
pooled = scorer.rates(korean).query("source == 'any' and language == 'ko'").set_index("model")
table = 100 * pooled[["wholly_wrong", "lpr", "wpr"]]
table.columns = ["wholly wrong", "LPR", "WPR"]
table = table.assign(**{"LPR × WPR": pooled.lpr * pooled.wpr * 100, "strict": 100 * pooled.strict})
table[["skipped", "responses behind WPR"]] = pooled[["skipped", "passed"]]
show_table(table, f"Korean, per cent; {benchmark.name}", record="korean_strictly")

# %% [markdown]
r"""
LPR × WPR is the share that passes both published tests. On the benchmark the strict rate is lower
for every tuned model but one: Mistral 8x7B's halves, and Command R+ loses 13 points. Some of that
loss will be false alarms, which is why you have a browser. The strict rate can also be *higher*, as
for Llama 3, since it counts the short responses that the benchmark skips.

Mind the last column, too. Llama 3's WPR of 100 rests on two responses.

### Question: a perfect score

`perfect_wpr` · 2 points · three or four sentences

A colleague reports a Korean WPR of 100% for a new model, and wants to ship it. Give two quite
different ways in which the model could have that score and still be unusable in Korean. For each,
say what you would ask to see.
"""

# %% [markdown] written="perfect_wpr"
r"""
The model might answer almost everything in English, or in very short lines. WPR counts only the
responses that pass at line level, and is 1 when there are none, so I would ask for the LPR, the
number skipped and the number of responses behind the WPR. Or it might write Korean lines full of
Chinese characters and of English words with particles attached, which the dictionary never matches.
For that I would ask for a script-based rate, and read a sample of the responses.

**Marking guide.** 1 point for each of two, with a fitting remedy: an empty or tiny denominator;
errors that the word list can't see; fluent Korean that is a loop, an echo or simply wrong.
"""

# %% [markdown]
r"""
## What you learned

- LPR and WPR count responses, and WPR only those that pass at line level. Read them together, with
  the number of responses behind each.
- Reproducing a metric means reproducing its small decisions. Improve on it under another name.
- A detector finds only what it looks for. Read the responses.

## Your own model's responses

Any table with a `completion` column will do. The report marks each offending line and word.

```sh
python course.py confusion answers.csv --language ko --html report.html --from my-course
```

**Stretch.** Read 50 responses that the strict detector flags, and count those that you would call
mistakes. That share is its precision. Then write a rule that spares an English gloss in brackets.

**Read.** Marchisio, Ko, Bérard, Dehaze and Ruder (2024), *Understanding and mitigating language
confusion in LLMs*, whose prompts, responses and word list these are. Joulin et al. (2017), *Bag of
tricks for efficient text classification*, for fastText.

**Next.** [6.2](2_sampling.ipynb) finds the token at which a real model goes astray.
"""
