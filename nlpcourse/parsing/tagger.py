"""A part-of-speech tagger, for text that comes without tags: nltk's averaged perceptron."""

import random
from collections.abc import Callable
from dataclasses import replace

from nltk.tag.perceptron import PerceptronTagger

from nlpcourse.model_cache import Saved, cached
from nlpcourse.settings import by_scale
from nlpcourse.treebank import Sentence

__all__ = ["Tagger", "train_tagger"]

Tagger = Callable[[list[Sentence]], list[Sentence]]


def train_tagger(sentences: list[Sentence]) -> Tagger:
    tagged = [list(zip(sentence.words, sentence.tags, strict=True)) for sentence in sentences]
    passes = by_scale(quick=1, standard=3, full=8)

    def learn() -> Saved:
        outside = random.getstate()
        random.seed(0)  # nltk shuffles with the global generator
        fresh = PerceptronTagger(load=False)
        fresh.train(tagged, nr_iter=passes)
        random.setstate(outside)
        return Saved(info={"model": fresh.encode_json_obj()})

    saved = cached("tagger", learn)
    tagger = PerceptronTagger.decode_json_obj(saved.info["model"])

    def tag(untagged: list[Sentence]) -> list[Sentence]:
        return [replace(s, tags=[tag for _, tag in tagger.tag(s.words)]) for s in untagged]

    return tag
