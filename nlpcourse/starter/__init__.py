"""The starter grammar: English, French and Korean sentences with trees and word alignments.

A sampler draws a meaning and each language says it, so the annotation is exact by construction.
The grammar and its lexicon are model-written; data/starter/README.md has the conventions.
"""

from dataclasses import dataclass
from functools import cache

from autograder.errors import InputError
from nlpcourse.starter import english, french, korean
from nlpcourse.starter.meaning import Statement
from nlpcourse.starter.phrase import align, to_sentence
from nlpcourse.starter.sampler import Sampler
from nlpcourse.treebank import Sentence

__all__ = ["SPLIT_SIZES", "Example", "generate", "treebank"]

SPLIT_SIZES = {"train": 4000, "dev": 500, "test": 500}
SHORTEST, LONGEST = 3, 200

_TREEBANK_SEED = 20_140_901


@dataclass(frozen=True)
class Example:
    """One meaning in three languages. Each sentence's `.text` is its detokenised form.

    `alignments["french"]` and `alignments["korean"]` hold 0-based (English, other) positions.
    """

    english: Sentence
    french: Sentence
    korean: Sentence
    alignments: dict[str, set[tuple[int, int]]]


def generate(count: int, seed: int, min_words: int = 3, max_words: int = 40) -> list[Example]:
    """Examples whose English has `min_words` to `max_words` words, punctuation included.

    They are drawn independently, so a short sentence may recur, within a seed or across seeds.
    """
    if count < 0:
        raise InputError(f"Cannot generate {count} sentences; the count must be 0 or more.")
    if max(min_words, SHORTEST) > min(max_words, LONGEST):
        raise InputError(
            f"No starter sentence has from {min_words} to {max_words} words: the grammar makes "
            f"{SHORTEST} to {LONGEST}, and min_words must not exceed max_words."
        )
    sampler = Sampler(seed)
    lengths = max(min_words, SHORTEST), min(max_words, LONGEST)
    return [_example(sampler.statement(*lengths), str(n)) for n in range(1, count + 1)]


def treebank(split: str) -> list[Sentence]:
    """The English "train", "dev" or "test" sentences. No sentence occurs twice, in any split."""
    if split not in SPLIT_SIZES:
        raise InputError(f"There is no split {split!r}; choose one of {', '.join(SPLIT_SIZES)}.")
    return [
        to_sentence(english.say(statement), f"starter-{split}-{number}")
        for number, statement in enumerate(_splits()[split], 1)
    ]


def _example(statement: Statement, sent_id: str) -> Example:
    source, in_french, in_korean = (
        language.say(statement) for language in (english, french, korean)
    )
    return Example(
        to_sentence(source, sent_id),
        to_sentence(in_french, sent_id),
        to_sentence(in_korean, sent_id),
        {"french": align(source, in_french), "korean": align(source, in_korean)},
    )


@cache
def _splits() -> dict[str, list[Statement]]:
    sampler = Sampler(_TREEBANK_SEED)
    by_words: dict[tuple[str, ...], Statement] = {}
    while len(by_words) < sum(SPLIT_SIZES.values()):
        statement = sampler.statement(SHORTEST, 40)
        by_words.setdefault(tuple(word.form for word in english.say(statement)), statement)
    # Dealt in turn, because new short sentences get scarcer as the drawing goes on.
    statements = list(by_words.values())
    train = [statement for n, statement in enumerate(statements) if n % 10 >= 2]
    return {"train": train, "dev": statements[0::10], "test": statements[1::10]}
