"""A translator with no network: a dictionary, made by counting."""

import itertools
import re
from collections import Counter

from nlpcourse.translation.data import ParallelText

__all__ = ["word_for_word"]

_WORD = re.compile(r"\w+")


def word_for_word(text: ParallelText, lines: list[str]) -> list[str]:
    """Replaces each word by the target word whose sentences overlap most with its own (Dice)."""
    needed = {word for line in lines for word in _WORD.findall(line)}
    sources = [needed.intersection(_WORD.findall(line)) for line in text.source]
    targets = [set(_WORD.findall(line)) for line in text.target]
    in_source, in_target = Counter(itertools.chain(*sources)), Counter(itertools.chain(*targets))
    together = Counter(itertools.chain.from_iterable(map(itertools.product, sources, targets)))
    best: dict[str, tuple[float, str]] = {}
    for (word, other), count in together.items():
        overlap = count / (in_source[word] + in_target[other]), other
        best[word] = max(best.get(word, overlap), overlap)
    return [_WORD.sub(lambda at: best.get(at[0], (0, at[0]))[1], line) for line in lines]
