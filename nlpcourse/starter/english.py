"""Say a meaning in English."""

from nlpcourse.starter.lexicon import Noun
from nlpcourse.starter.meaning import (
    NUMERALS,
    Clause,
    PrepositionalPhrase,
    Pronoun,
    Statement,
    Thing,
)
from nlpcourse.starter.phrase import Phrase, Word, coordinate, word

_OBJECT_PRONOUNS = {"he": "him", "she": "her", "they": "them"}


def say(statement: Statement) -> list[Word]:
    clauses = [_clause(clause) for clause in statement.clauses]
    return coordinate(clauses, statement.conjunction, statement).words


def count_words(clause: Clause) -> int:
    return len(_clause(clause).words)


def _clause(clause: Clause) -> Phrase:
    phrase = _verb_group(clause)
    if isinstance(clause.subject, Pronoun):
        phrase.prepend(word(clause.subject.name, "PRON", clause.subject, "noun"), "nsubj")
    elif clause.subject:
        phrase.prepend(_thing(clause.subject), "nsubj")

    postponed = _add_object(phrase, clause)
    for modifier in clause.phrases:
        phrase.append(_prepositional(modifier), "obl")
    if clause.manner and not clause.manner_first:
        phrase.append(word(clause.manner.english, "ADV", clause, "manner"), "advmod")
    if clause.time:
        _add_time(phrase, clause, clause.time.english)
    phrase.words += postponed

    if clause.complement:
        complement = _clause(clause.complement)
        complement.prepend(word("that", "SCONJ", clause.complement, "link"), "mark")
        phrase.append(complement, "ccomp")
    if circumstance := clause.circumstance:
        inner = _clause(circumstance.clause)
        if circumstance.conjunction == "when":
            inner.prepend(word("when", "ADV", circumstance.clause, "link"), "advmod")
        else:
            inner.prepend(word("because", "SCONJ", circumstance.clause, "link"), "mark")
        if circumstance.first:
            inner.append(word(",", "PUNCT", circumstance, "comma"), "punct")
            phrase.prepend(inner, "advcl")
        else:
            phrase.append(inner, "advcl")
    return phrase


def _verb_group(clause: Clause) -> Phrase:
    has_auxiliary = clause.future or clause.negated
    if has_auxiliary:
        phrase = word(clause.verb.english_base, "VERB", clause, "verb")
    else:
        phrase = word(clause.verb.english_past, "VERB", clause, "verb", "tense")
    if clause.manner and clause.manner_first:
        phrase.prepend(word(clause.manner.english, "ADV", clause, "manner"), "advmod")
    if clause.negated:
        phrase.prepend(word("not", "PART", clause, "not"), "advmod")
    if has_auxiliary:
        phrase.prepend(word("will" if clause.future else "did", "AUX", clause, "tense"), "aux")
    return phrase


def _add_object(phrase: Phrase, clause: Clause) -> list[Word]:
    """Returns the words of an extraposed relative clause, which come after the time adverb."""
    if isinstance(clause.object, Pronoun):
        form = _OBJECT_PRONOUNS[clause.object.name]
        phrase.append(word(form, "PRON", clause.object, "noun"), "obj")
    elif clause.object:
        thing = _thing(clause.object, with_relative=not clause.extraposed)
        phrase.append(thing, "obj")
        if clause.extraposed and clause.object.relative:
            relative = _relative(clause.object.relative, clause.object.noun)
            relative.depend_on(thing.head, "acl:relcl")
            return relative.words
    return []


def _add_time(phrase: Phrase, clause: Clause, form: str) -> None:
    is_noun = form in ("yesterday", "today", "tomorrow")  # as the UD English treebanks have them
    tag, label = ("NOUN", "obl:unmarked") if is_noun else ("ADV", "advmod")
    time = word(form, tag, clause, "time")
    if clause.time_first:
        time.append(word(",", "PUNCT", clause, "comma"), "punct")
        phrase.prepend(time, label)
    else:
        phrase.append(time, label)


def _thing(thing: Thing, with_relative: bool = True) -> Phrase:
    form = _plural(thing.noun) if thing.plural else thing.noun.english[0]
    phrase = word(form, "NOUN" if thing.determiner else "PROPN", thing, "noun")
    for position, adjective in reversed(list(enumerate(thing.adjectives))):
        modifier = word(adjective.english, "ADJ", thing, f"adjective {position}")
        if thing.very and position == 0:
            modifier.prepend(word("very", "ADV", thing, "very"), "advmod")
        phrase.prepend(modifier, "amod")
    _add_determiner(phrase, thing)
    if thing.phrase:
        phrase.append(_prepositional(thing.phrase), "nmod")
    if thing.relative and with_relative:
        phrase.append(_relative(thing.relative, thing.noun), "acl:relcl")
    if thing.conjunct:
        conjunct = _thing(thing.conjunct)
        conjunct.prepend(word("and", "CCONJ", thing, "and"), "cc")
        phrase.append(conjunct, "conj")
    return phrase


def _add_determiner(phrase: Phrase, thing: Thing) -> None:
    form, tag, label = thing.determiner, "DET", "det"
    if not form or (form == "a" and thing.plural):
        return
    if form == "a" and phrase.words[0].form[0] in "aeiou":
        form = "an"
    elif form == "this" and thing.plural:
        form = "these"
    elif form in ("my", "our"):
        tag, label = "PRON", "nmod:poss"
    elif form in NUMERALS:
        tag, label = "NUM", "nummod"
    phrase.prepend(word(form, tag, thing, "determiner"), label)


def _plural(noun: Noun) -> str:
    singular, *irregular = noun.english
    if irregular:
        return irregular[0]
    if singular.endswith(("s", "x", "ch", "sh")):
        return singular + "es"
    if singular.endswith("y") and singular[-2] not in "aeiou":
        return singular[:-1] + "ies"
    return singular + "s"


def _prepositional(modifier: PrepositionalPhrase) -> Phrase:
    phrase = _thing(modifier.thing)
    phrase.prepend(word(modifier.preposition.english, "ADP", modifier, "preposition"), "case")
    return phrase


def _relative(clause: Clause, noun: Noun) -> Phrase:
    form = "who" if clause.subject is None and "person" in noun.classes else "that"
    phrase = _clause(clause)
    phrase.prepend(word(form, "PRON", clause, "link"), "obj" if clause.subject else "nsubj")
    return phrase
