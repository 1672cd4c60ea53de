"""What a sentence says, before any language orders and inflects it.

Nodes compare by identity: two words are aligned when they express the same part of one node.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from nlpcourse.starter.lexicon import Adjective, Adverb, Noun, Preposition, Verb

NUMERALS = ("two", "three", "four")


@dataclass(eq=False)
class Pronoun:
    name: str  # I, he, she, we or they


@dataclass(eq=False)
class Thing:
    noun: Noun
    determiner: str = ""  # the, a, this, my, our or a numeral; a name has none
    plural: bool = False
    adjectives: list[Adjective] = field(default_factory=list)
    very: bool = False  # of the first adjective
    phrase: PrepositionalPhrase | None = None
    relative: Clause | None = None
    conjunct: Thing | None = None


@dataclass(eq=False)
class PrepositionalPhrase:
    preposition: Preposition
    thing: Thing


@dataclass(eq=False)
class Clause:
    """In a relative clause, the subject or the object is None: the noun outside stands for it."""

    verb: Verb
    subject: Thing | Pronoun | None = None
    object: Thing | Pronoun | None = None
    future: bool = False
    negated: bool = False
    phrases: list[PrepositionalPhrase] = field(default_factory=list)
    manner: Adverb | None = None
    manner_first: bool = False  # "slowly ate the cake"
    time: Adverb | None = None
    time_first: bool = False  # "Yesterday, ..."
    extraposed: bool = False  # "met a doctor yesterday who ...", which makes arcs cross
    complement: Clause | None = None
    circumstance: Circumstance | None = None


@dataclass(eq=False)
class Circumstance:
    conjunction: str  # because or when
    clause: Clause
    first: bool


@dataclass(eq=False)
class Statement:
    """Main clauses in a row: "A", "A, but B" or "A, B, and C"."""

    clauses: list[Clause]
    conjunction: str  # and or but
