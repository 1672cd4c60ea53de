"""Parallel text: Multi30k, the starter grammar's, or a user's own."""

import functools
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import InputError
from nlpcourse import corpora, starter
from nlpcourse.settings import by_scale, scale
from nlpcourse.support.notices import banner
from nlpcourse.support.text_files import read_lines

__all__ = ["MULTI30K", "Corpus", "ParallelText", "load_corpus", "read_parallel"]

MULTI30K = "Multi30k English-French"
_FILES = ("train", "val", "test_2016_flickr")
_QUICK_SIZES = (300, 20, 20)
_STARTER_SIZES = (20_000, 1000, 1000)


@dataclass(frozen=True, repr=False)
class ParallelText:
    """`target[i]` translates `source[i]`."""

    source: list[str]
    target: list[str]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, part: slice) -> "ParallelText":
        return ParallelText(self.source[part], self.target[part])

    def __repr__(self) -> str:
        return f"<{len(self):,} sentence pairs>"


@dataclass(frozen=True)
class Corpus:
    name: str
    train: ParallelText = field(repr=False)
    dev: ParallelText = field(repr=False)
    test: ParallelText = field(repr=False)

    def __repr__(self) -> str:
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        rows = [f"  {name:5} {len(text):7,} sentence pairs" for name, text in splits.items()]
        return "\n".join([self.name, *rows])


def read_parallel(source: str | Path, target: str | Path) -> ParallelText:
    sources, targets = read_lines(source), read_lines(target)
    if len(sources) != len(targets):
        raise InputError(
            f"{source} has {len(sources)} lines but {target} has {len(targets)}. "
            "Each line of one must translate the same line of the other."
        )
    return ParallelText(sources, targets)


def load_corpus() -> Corpus:
    """Multi30k, English to French, or starter text where that can't be reached."""
    try:
        files = [[corpora.fetch("multi30k", f"{f}.{s}.gz") for s in ("en", "fr")] for f in _FILES]
        name, splits = MULTI30K, [read_parallel(*pair) for pair in files]
    except corpora.CorpusUnavailable as error:
        banner(f"Using the starter translations, which are made up and easier than real. {error}")
        sizes = by_scale(quick=_QUICK_SIZES, standard=_STARTER_SIZES, full=_STARTER_SIZES)
        name, splits = "Starter English-French", _starter_splits(*sizes)
    if scale() == "quick":
        name += " (a small sample)"
        splits = [split[:size] for split, size in zip(splits, _QUICK_SIZES, strict=True)]
    return Corpus(name, *splits)


@functools.cache
def _starter_splits(train: int, dev: int, test: int) -> list[ParallelText]:
    def distinct(count: int, seed: int) -> dict[str, str]:
        return {e.english.text: e.french.text for e in starter.generate(count, seed)}

    held_out = distinct(dev + test, seed=1)
    seen = {english: fr for english, fr in distinct(train, 2).items() if english not in held_out}
    rest = ParallelText(list(held_out), list(held_out.values()))
    return [ParallelText(list(seen), list(seen.values())), rest[0::2], rest[1::2]]
