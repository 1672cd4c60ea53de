"""The words of the starter grammar, read from data/starter, whose README explains the columns."""

import csv
from dataclasses import dataclass
from functools import cache

from nlpcourse.settings import DATA


@dataclass(frozen=True, eq=False)
class Noun:
    english: tuple[str, ...]
    french: tuple[str, ...]
    feminine: bool
    korean: str
    classes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Adjective:
    english: str
    french: tuple[str, ...]
    before_french_noun: bool
    korean: str
    kind: str
    nouns: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Adverb:
    english: str
    french: str
    korean: str
    kind: str


@dataclass(frozen=True, eq=False)
class Verb:
    english_base: str
    english_past: str
    french_participle: str
    french_future_stem: str
    french_takes_etre: bool
    korean_stem: str
    korean_past_stem: str
    korean_adnominal: str
    subjects: tuple[str, ...]
    objects: tuple[str, ...]
    needs: tuple[str, ...]
    takes: tuple[str, ...]

    @property
    def reports(self) -> bool:
        return "clause" in self.objects


@dataclass(frozen=True, eq=False)
class Preposition:
    english: str
    french: tuple[str, ...]
    korean_particle: str
    korean_words: tuple[str, ...]
    objects: tuple[str, ...]
    sense: str
    nouns: tuple[str, ...]


@cache
def nouns() -> tuple[Noun, ...]:
    return tuple(
        Noun(_forms(english), _forms(french), gender == "f", korean, _items(classes))
        for english, french, gender, korean, classes in _rows("nouns")
    )


@cache
def adjectives() -> tuple[Adjective, ...]:
    return tuple(
        Adjective(english, _forms(french), position == "before", korean, kind, _items(classes))
        for english, french, position, korean, kind, classes in _rows("adjectives")
    )


@cache
def adverbs() -> tuple[Adverb, ...]:
    return tuple(Adverb(*row) for row in _rows("adverbs"))


@cache
def verbs() -> tuple[Verb, ...]:
    return tuple(_verb(*row) for row in _rows("verbs"))


@cache
def prepositions() -> tuple[Preposition, ...]:
    return tuple(
        Preposition(
            english, _items(french), particle, _items(korean), _items(objects), sense, _items(heads)
        )
        for english, french, particle, korean, objects, sense, heads in _rows("prepositions")
    )


def _verb(english: str, french: str, korean: str, *frame: str) -> Verb:
    base, past = _forms(english)
    participle, future_stem = _forms(french.removeprefix("est "))
    stem, past_stem, adnominal = _forms(korean)
    etre = french.startswith("est ")
    return Verb(
        base, past, participle, future_stem, etre, stem, past_stem, adnominal, *map(_items, frame)
    )


def _rows(name: str) -> list[list[str]]:
    with (DATA / "starter" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        _header, *rows = csv.reader(file, delimiter="\t")
    return [["" if cell == "-" else cell for cell in row] for row in rows if row]


def _forms(cell: str) -> tuple[str, ...]:
    return tuple(cell.split("/"))


def _items(cell: str) -> tuple[str, ...]:
    return tuple(cell.split())
