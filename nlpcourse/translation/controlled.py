"""Starter text for experiments that vary length alone, or need gold word alignments."""

import functools
from dataclasses import dataclass

from nlpcourse import starter
from nlpcourse.settings import by_scale
from nlpcourse.translation import Links
from nlpcourse.translation.data import ParallelText

__all__ = ["BANDS", "AlignedCorpus", "aligned_corpus"]

BANDS = ((5, 9), (10, 14), (15, 19), (20, 29), (30, 40))  # English words, punctuation included


@dataclass(frozen=True, repr=False)
class AlignedCorpus:
    """Words are set apart by spaces, punctuation too, so that the alignments can count them."""

    name: str
    train: ParallelText
    test: ParallelText
    links: list[Links]  # of the test sentences


def aligned_corpus(language: str) -> AlignedCorpus:
    """English to "french" or "korean", with equally many sentences in each band of length."""
    train, test = _examples(*by_scale(quick=(40, 4), standard=(3000, 100), full=(9000, 200)))

    def text(examples: list[starter.Example]) -> ParallelText:
        sides = ([getattr(e, side) for e in examples] for side in ("english", language))
        return ParallelText(*([" ".join(s.words) for s in side] for side in sides))

    links = [example.alignments[language] for example in test]
    return AlignedCorpus(f"Starter English-{language.title()}", text(train), text(test), links)


@functools.cache
def _examples(train: int, test: int) -> tuple[list[starter.Example], list[starter.Example]]:
    held_out = [e for band in BANDS for e in starter.generate(test, 100 + band[0], *band)]
    unseen = {example.english.text for example in held_out}
    drawn = (e for band in BANDS for e in starter.generate(train, 200 + band[0], *band))
    return [example for example in drawn if example.english.text not in unseen], held_out
