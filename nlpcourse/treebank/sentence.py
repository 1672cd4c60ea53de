"""A sentence with its dependency tree."""

import graphlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.errors import InputError

ROOT = 0
NONE = -1
MAX_SENTENCE_WORDS = 1000
BLANK = "_"
_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*(.*)")


@dataclass(frozen=True)
class Sentence:
    """Word ids start at 1, because 0 is ROOT: word i is at position i - 1 of each list.

    `heads` and `labels` are empty until the sentence is parsed. `lines` keeps its CoNLL-U, so
    that comments, multiword tokens and the other columns survive into the output.
    """

    words: list[str]
    tags: list[str]
    heads: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    lines: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        count = len(self.words)
        sizes = {
            "tags": len(self.tags),
            "heads": len(self.heads) or count,
            "labels": len(self.labels) or count,
        }
        for name, size in sizes.items():
            if size != count:
                raise InputError(
                    f"A sentence of {count} words needs {count} {name}, one for each word and "
                    f"none for ROOT, but got {size}."
                )

    def __len__(self) -> int:
        return len(self.words)

    def word(self, i: int) -> str:
        if i > 0:
            return self.words[i - 1]
        return "<root>" if i == ROOT else "<none>"

    def tag(self, i: int) -> str:
        if i > 0:
            return self.tags[i - 1]
        return "<root>" if i == ROOT else "<none>"

    @property
    def text(self) -> str:
        """The sentence as it was written, or its words between spaces if that is not known."""
        for line in self.lines:
            if comment := _TEXT_COMMENT.match(line):
                return comment[1]
        return " ".join(self.words)

    @classmethod
    def from_text(
        cls, text: str, heads: Sequence[int] = (), labels: str | Sequence[str] = ()
    ) -> "Sentence":
        """`Sentence.from_text("I/PRON ate/VERB", heads=[2, 0], labels="nsubj root")`."""
        words, tags = [], []
        for token in text.split():
            word, _, tag = token.rpartition("/")
            is_tagged = bool(word) and (tag.isupper() or tag == BLANK)
            words.append(word if is_tagged else token)
            tags.append(tag if is_tagged else BLANK)
        names = labels.split() if isinstance(labels, str) else list(labels)
        return cls(words, tags, list(heads), names or [BLANK] * len(heads))


def tree_fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """A word that the official scorer would refuse the heads for, and the reason."""
    order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for word_id, head in enumerate(heads, 1):
        if not ROOT <= head <= len(heads):
            return word_id, f"head {head} is out of range: it must be from 0 to {len(heads)}"
        order.add(word_id, head)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        return min(cycle), "the heads form a cycle, " + " -> ".join(map(str, cycle))
    first, *others = [word_id for word_id, head in enumerate(heads, 1) if head == ROOT]
    if others:
        return others[0], f"several roots: words {first} and {others[0]} both have head 0"
    return None
