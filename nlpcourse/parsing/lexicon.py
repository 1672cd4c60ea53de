"""Numbers for words, tags and labels, since an embedding table is indexed by numbers."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from nlpcourse.treebank import Sentence

__all__ = ["NONE_ID", "ROOT_ID", "UNKNOWN_ID", "Encoded", "Lexicon"]

NONE_ID, ROOT_ID, UNKNOWN_ID = 0, 1, 2


class Encoded(NamedTuple):
    """ROOT's id, one for each word, then NONE's: index 0 is ROOT, i is word i, and -1 is NONE."""

    words: list[int]
    tags: list[int]


def _numbered(items: Iterable[str]) -> dict[str, int]:
    return {item: number for number, item in enumerate(["<none>", "<root>", "<unknown>", *items])}


def _ending(word: str) -> str:
    return f"<rare {'X' if word[:1].isupper() else 'x'} {word[-2:].lower()}>"


class Lexicon:
    """A word seen only once counts as its capitalisation and ending, as unseen words will."""

    def __init__(self, sentences: list[Sentence]) -> None:
        words = [word for sentence in sentences for word in sentence.words]
        counts = Counter(map(str.lower, words))
        endings = Counter(_ending(word) for word in words if counts[word.lower()] == 1)
        self.words = _numbered(sorted(key for key, n in (counts + endings).items() if n > 1))
        self.tags = _numbered(sorted({tag for sentence in sentences for tag in sentence.tags}))
        self.labels = _numbered(sorted({label for s in sentences for label in s.labels}))

    def encode(self, sentence: Sentence) -> Encoded:
        words = [
            self.words.get(word.lower()) or self.words.get(_ending(word), UNKNOWN_ID)
            for word in sentence.words
        ]
        tags = [self.tags.get(tag, UNKNOWN_ID) for tag in sentence.tags]
        return Encoded([ROOT_ID, *words, NONE_ID], [ROOT_ID, *tags, NONE_ID])
