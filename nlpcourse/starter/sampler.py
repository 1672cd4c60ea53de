"""Draw random meanings whose English has a chosen length.

Only `Random.random` is used, whose sequence Python promises to keep from version to version.
"""

import random
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import TypeVar

from nlpcourse.starter import english, lexicon
from nlpcourse.starter.lexicon import Adjective, Adverb, Noun, Preposition, Verb
from nlpcourse.starter.meaning import (
    NUMERALS,
    Circumstance,
    Clause,
    PrepositionalPhrase,
    Pronoun,
    Statement,
    Thing,
)

T = TypeVar("T")

_MAX_DEPTH = 3  # of phrases and clauses inside one another
_PLACES = ("where", "surface")  # senses of a preposition; a verb takes one of them at most
_SHORTEST_ADDED_CLAUSE = 3  # ", she slept"
# The larger, the flatter the frequencies. Nouns get the long tail; common verbs share the work.
_STEEP, _FLAT = 2, 10


class Sampler:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random
        self._used: set[Noun] = set()

    def statement(self, min_words: int, max_words: int) -> Statement:
        """Long statements have more clauses, not harder ones, so length can vary alone."""
        while True:
            if clauses := self._clauses(min_words, max_words):
                return Statement(clauses, "but" if self._chance(0.3) else "and")

    def _clauses(self, min_words: int, max_words: int) -> list[Clause]:
        """Empty if this attempt missed the range."""
        future = self._chance(0.15)
        clauses: list[Clause] = []
        words = 0
        while words < min_words or self._chance(0.1):
            clause = self._main_clause(future)
            # Each clause brings a comma or the full stop, and the second brings the conjunction.
            longer = words + english.count_words(clause) + 1 + (len(clauses) == 1)
            if longer <= max_words:
                clauses.append(clause)
                words = longer
            elif words + _SHORTEST_ADDED_CLAUSE >= max_words or self._chance(0.1):
                break
        return clauses if words >= min_words else []

    def _main_clause(self, future: bool) -> Clause:
        self._used.clear()
        if not future and self._chance(0.1):
            clause = Clause(self._pick(_reporting_verbs()))
            clause.subject = self._subject(clause.verb, depth=2)
            clause.complement = self._full_clause(depth=1)
            return clause
        clause = self._full_clause(depth=0, future=future)
        tense = "future" if future else "past"
        if _can_extrapose(clause) and self._chance(0.35):
            clause.extraposed, clause.phrases = True, []
        if clause.extraposed or self._chance(0.15):
            clause.time = self._pick(_adverbs(tense))
            clause.time_first = not clause.extraposed and self._chance(0.4)
        elif not future and self._chance(0.1):
            conjunction = self._pick(("because", "when"))
            first = conjunction == "when" and self._chance(0.6)
            clause.circumstance = Circumstance(conjunction, self._full_clause(depth=2), first)
        return clause

    def _full_clause(self, depth: int, future: bool = False) -> Clause:
        clause = Clause(self._pick(_verbs(), _FLAT), future=future, negated=self._chance(0.08))
        clause.subject = self._subject(clause.verb, depth + 1)
        self._add_object(clause, depth)
        self._add_modifiers(clause, depth)
        return clause

    def _relative_clause(self, noun: Noun, depth: int) -> Clause | None:
        done_by, done_to = _verbs_done_by(noun), _verbs_done_to(noun)
        is_animate = _shares(noun.classes, ("person", "animal"))
        if is_animate and self._chance(0.7):
            clause = Clause(self._pick(done_by, _FLAT))
            self._add_object(clause, depth)
        elif done_to:
            clause = Clause(self._pick(done_to, _FLAT))
            clause.subject = self._subject(clause.verb, _MAX_DEPTH)
        else:
            return None
        self._add_modifiers(clause, depth)
        return clause

    def _subject(self, verb: Verb, depth: int) -> Thing | Pronoun:
        kind = self._pick(verb.subjects)
        if kind == "person" and self._chance(0.25):
            return Pronoun(self._pick(("I", "she", "he", "we", "they"), _FLAT))
        return self._argument(kind, depth)

    def _add_object(self, clause: Clause, depth: int) -> None:
        if not clause.verb.objects:
            return
        kind = self._pick(clause.verb.objects)
        if kind == "person" and self._chance(0.12):
            clause.object = Pronoun(self._pick(("he", "she", "they"), _FLAT))
        elif clause.negated:  # "did not buy a hat" would need French's "pas de"
            clause.object = self._thing(kind, depth, definite=True)
        else:
            clause.object = self._argument(kind, depth)

    def _add_modifiers(self, clause: Clause, depth: int) -> None:
        senses = list(clause.verb.needs)
        optional = [sense for sense in clause.verb.takes if sense != "manner"]
        is_bare_relative = not (clause.subject or clause.object or senses)  # "the cat that ran"
        for chance in (1,) if is_bare_relative else (0.55, 0.25) if depth < 2 else (0.35,):
            if not optional or not self._chance(chance):
                break
            senses.append(self._pick(optional, _FLAT))
            taken = _PLACES if senses[-1] in _PLACES else senses
            optional = [sense for sense in optional if sense not in taken]
        senses.sort(key=lambda sense: (sense == "when", sense in _PLACES))
        clause.phrases = [
            self._phrase(self._pick(_verb_prepositions(sense)), depth + 1) for sense in senses
        ]
        if "manner" in clause.verb.takes and not clause.negated and self._chance(0.15):
            clause.manner = self._pick(_adverbs("manner"))
            is_heavy = isinstance(clause.object, Thing) and clause.object.relative is not None
            clause.manner_first = is_heavy or self._chance(0.6)

    def _argument(self, kind: str, depth: int) -> Thing:
        def draw(depth: int) -> Thing:
            return self._thing("name" if kind == "person" and self._chance(0.2) else kind, depth)

        if not self._chance(0.06):
            return draw(depth)
        thing = draw(_MAX_DEPTH)
        thing.conjunct = draw(depth + 1)
        return thing

    def _phrase(self, preposition: Preposition, depth: int) -> PrepositionalPhrase:
        return PrepositionalPhrase(preposition, self._thing(self._pick(preposition.objects), depth))

    def _thing(self, kind: str, depth: int, definite: bool = False) -> Thing:
        thing = Thing(self._unused_noun(kind))
        noun = thing.noun
        if kind == "name":
            return thing
        if depth < _MAX_DEPTH:
            prepositions = _noun_prepositions(noun)
            if prepositions and self._chance(0.4 if depth == 0 else 0.22):
                thing.phrase = self._phrase(self._pick(prepositions, _FLAT), depth + 1)
            if self._chance((0.17 if depth == 0 else 0.07) / (2 if thing.phrase else 1)):
                thing.relative = self._relative_clause(noun, depth + 2)
        is_owned = thing.phrase is not None and thing.phrase.preposition.english == "of"
        self._add_determiner(thing, definite or is_owned)
        if (adjectives := _adjectives(noun)) and self._chance(0.25):
            first = self._pick(adjectives)
            thing.adjectives.append(first)
            thing.very = first.kind == "quality" and self._chance(0.1)
            colours = [each for each in adjectives if each.kind == "colour"]
            if colours and first.before_french_noun and self._chance(0.2):
                thing.adjectives.append(self._pick(colours))
        return thing

    def _add_determiner(self, thing: Thing, definite: bool) -> None:
        classes = thing.noun.classes
        choices = ["the"]
        if "single" not in classes:
            is_animate = _shares(classes, ("person", "animal"))
            thing.plural = self._chance(0.2 if is_animate or "fruit" in classes else 0.06)
            choices += [] if definite else ["a"]
            if not thing.phrase and not thing.relative:
                choices += ["my", "this", "our"] if "owned" in classes else ["this"]
            if thing.plural and is_animate and not definite and self._chance(0.3):
                choices = list(NUMERALS)
        thing.determiner = self._pick(choices, flatness=1)

    def _unused_noun(self, kind: str) -> Noun:
        """Avoids "the man saw the man", unless a small class keeps giving the same words."""
        for _ in range(5):
            noun = self._pick(_nouns(kind))
            if noun not in self._used:
                break
        self._used.add(noun)
        return noun

    def _chance(self, probability: float) -> bool:
        return self._random() < probability

    def _pick(self, choices: Sequence[T], flatness: int = _STEEP) -> T:
        totals = _running_weights(len(choices), flatness)
        return choices[bisect(totals, self._random() * totals[-1], hi=len(choices) - 1)]


@cache
def _running_weights(count: int, flatness: int) -> list[float]:
    """The Zipf-Mandelbrot law: a few choices are common, and many are rare."""
    return list(accumulate(1 / (rank + flatness) ** 2 for rank in range(1, count + 1)))


def _can_extrapose(clause: Clause) -> bool:
    thing = clause.object
    has_relative = isinstance(thing, Thing) and thing.relative is not None and not thing.conjunct
    return has_relative and not clause.verb.needs


def _shares(classes: Sequence[str], wanted: Sequence[str]) -> bool:
    return any(kind in wanted for kind in classes)


@cache
def _nouns(kind: str) -> list[Noun]:
    return [noun for noun in lexicon.nouns() if kind in noun.classes]


@cache
def _adjectives(noun: Noun) -> list[Adjective]:
    return [each for each in lexicon.adjectives() if _shares(noun.classes, each.nouns)]


@cache
def _adverbs(kind: str) -> list[Adverb]:
    return [adverb for adverb in lexicon.adverbs() if adverb.kind == kind]


@cache
def _verbs() -> list[Verb]:
    return [verb for verb in lexicon.verbs() if not verb.reports]


@cache
def _reporting_verbs() -> list[Verb]:
    return [verb for verb in lexicon.verbs() if verb.reports]


@cache
def _verbs_done_by(noun: Noun) -> list[Verb]:
    return [verb for verb in _verbs() if _shares(noun.classes, verb.subjects)]


@cache
def _verbs_done_to(noun: Noun) -> list[Verb]:
    return [verb for verb in _verbs() if _shares(noun.classes, verb.objects)]


@cache
def _verb_prepositions(sense: str) -> list[Preposition]:
    return [each for each in lexicon.prepositions() if each.sense == sense]


@cache
def _noun_prepositions(noun: Noun) -> list[Preposition]:
    return [each for each in lexicon.prepositions() if _shares(noun.classes, each.nouns)]
