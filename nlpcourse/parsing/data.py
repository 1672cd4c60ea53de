"""The treebank that the parsing experiments run on."""

import functools
from dataclasses import dataclass, field

from nlpcourse import corpora, starter
from nlpcourse.settings import scale
from nlpcourse.support.notices import banner
from nlpcourse.treebank import Sentence, read_treebank

__all__ = ["SPLITS", "Treebank", "load_treebank"]

SPLITS = ("train", "dev", "test")
_QUICK_SENTENCES = (300, 60, 60)


@dataclass(frozen=True)
class Treebank:
    name: str
    train: list[Sentence] = field(repr=False)
    dev: list[Sentence] = field(repr=False)
    test: list[Sentence] = field(repr=False)

    def __repr__(self) -> str:
        splits = zip(SPLITS, (self.train, self.dev, self.test), strict=True)
        rows = [f"  {n:5} {len(s):7,} sentences {sum(map(len, s)):9,} words" for n, s in splits]
        return "\n".join([self.name, *rows])


def load_treebank() -> Treebank:
    """UD English-EWT, or the starter treebank where that can't be reached."""
    try:
        files = [corpora.fetch("ud-english-ewt", f"en_ewt-ud-{split}.conllu") for split in SPLITS]
        name, splits = "UD English-EWT", [_read(file) for file in files]
    except corpora.CorpusUnavailable as error:
        banner(f"Using the starter treebank, which is made up and easier than real text. {error}")
        name, splits = "Starter treebank", [starter.treebank(split) for split in SPLITS]
    if scale() == "quick":
        name += " (a small sample)"
        splits = [split[:count] for split, count in zip(splits, _QUICK_SENTENCES, strict=True)]
    return Treebank(name, *splits)


_read = functools.cache(functools.partial(read_treebank, need_heads=True))
