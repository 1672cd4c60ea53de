"""Say a meaning in French: agreement and word order first, then elision and contraction."""

from itertools import pairwise
from typing import NamedTuple

from nlpcourse.starter.lexicon import Adjective
from nlpcourse.starter.meaning import Clause, PrepositionalPhrase, Pronoun, Statement, Thing
from nlpcourse.starter.phrase import Phrase, Word, coordinate, word


class _Agreement(NamedTuple):
    feminine: bool = False
    plural: bool = False
    speaker: bool = False

    def conjugate(self, forms: tuple[str, str, str, str]) -> str:
        """Choose among the forms for je, il, nous and ils."""
        return forms[2 * self.plural + (not self.speaker)]


_UNMARKED = _Agreement()
_PRONOUNS = {
    "I": ("je", _Agreement(speaker=True)),
    "he": ("il", _UNMARKED),
    "she": ("elle", _Agreement(feminine=True)),
    "we": ("nous", _Agreement(plural=True, speaker=True)),
    "they": ("ils", _Agreement(plural=True)),
}
_OBJECT_PRONOUNS = {"he": "le", "she": "la", "they": "les"}
_NUMERALS = {"two": "deux", "three": "trois", "four": "quatre"}
_DETERMINERS = {  # masculine, feminine, plural
    "the": ("le", "la", "les"),
    "a": ("un", "une", "des"),
    "this": ("ce", "cette", "ces"),
    "my": ("mon", "ma", "mes"),
    "our": ("notre", "notre", "nos"),
}
_AUXILIARIES = {  # by whether it is être, and whether it is reported ("a dit qu'il avait lu")
    (False, False): ("ai", "a", "avons", "ont"),
    (False, True): ("avais", "avait", "avions", "avaient"),
    (True, False): ("suis", "est", "sommes", "sont"),
    (True, True): ("étais", "était", "étions", "étaient"),
}
_FUTURE_ENDINGS = ("ai", "a", "ons", "ont")
_BEFORE_VOWEL = {"ce": "cet", "ma": "mon"} | {
    form: form[:-1] + "'" for form in ("le", "la", "de", "je", "ne", "que")
}
_CONTRACTIONS = {("à", "le"): "au", ("à", "les"): "aux", ("de", "le"): "du", ("de", "les"): "des"}


def say(statement: Statement) -> list[Word]:
    clauses = [_clause(clause) for clause in statement.clauses]
    conjunction = {"and": "et", "but": "mais"}[statement.conjunction]
    return _join_sounds(coordinate(clauses, conjunction, statement).words)


def _clause(clause: Clause, gap: _Agreement = _UNMARKED, reported: bool = False) -> Phrase:
    """`gap` is the noun that a relative clause describes."""
    phrase = _verb_group(clause, gap, reported)
    if isinstance(clause.subject, Pronoun):
        form, _ = _PRONOUNS[clause.subject.name]
        phrase.prepend(word(form, "PRON", clause.subject, "noun"), "nsubj")
    elif clause.subject:
        phrase.prepend(_thing(clause.subject), "nsubj")

    if clause.manner:
        phrase.append(word(clause.manner.french, "ADV", clause, "manner"), "advmod")
    time = word(clause.time.french, "ADV", clause, "time") if clause.time else None
    if time and clause.extraposed:  # French keeps the relative clause by its noun
        phrase.append(time, "advmod")
    if isinstance(clause.object, Thing):
        phrase.append(_thing(clause.object), "obj")
    for modifier in clause.phrases:
        phrase.append(_prepositional(modifier), "obl")
    if time and clause.time_first:
        time.append(word(",", "PUNCT", clause, "comma"), "punct")
        phrase.prepend(time, "advmod")
    elif time and not clause.extraposed:
        phrase.append(time, "advmod")

    if clause.complement:
        complement = _clause(clause.complement, reported=not clause.future)
        complement.prepend(word("que", "SCONJ", clause.complement, "link"), "mark")
        phrase.append(complement, "ccomp")
    if circumstance := clause.circumstance:
        inner = _clause(circumstance.clause)
        forms = ("quand",) if circumstance.conjunction == "when" else ("parce", "que")
        inner.prepend(_fixed(forms, "SCONJ", circumstance.clause, "link"), "mark")
        if circumstance.first:
            inner.append(word(",", "PUNCT", circumstance, "comma"), "punct")
            phrase.prepend(inner, "advcl")
        else:
            phrase.append(inner, "advcl")
    return phrase


def _verb_group(clause: Clause, gap: _Agreement, reported: bool) -> Phrase:
    verb = clause.verb
    subject = _agreement(clause.subject) if clause.subject else gap
    pas = word("pas", "ADV", clause, "not")
    if clause.future:
        form = verb.french_future_stem + subject.conjugate(_FUTURE_ENDINGS)
        phrase = word(form, "VERB", clause, "verb", "tense")
        if clause.negated:
            phrase.append(pas, "advmod")
    else:
        phrase = word(_participle(clause, subject, gap), "VERB", clause, "verb")
        if clause.negated:
            phrase.prepend(pas, "advmod")
        auxiliary = subject.conjugate(_AUXILIARIES[verb.french_takes_etre, reported])
        phrase.prepend(word(auxiliary, "AUX", clause, "tense"), "aux")
    if isinstance(clause.object, Pronoun):
        form = _OBJECT_PRONOUNS[clause.object.name]
        phrase.prepend(word(form, "PRON", clause.object, "noun"), "obj")
    if clause.negated:
        phrase.prepend(word("ne", "ADV", clause, "not"), "advmod")
    return phrase


def _participle(clause: Clause, subject: _Agreement, gap: _Agreement) -> str:
    """It agrees with the subject after être, and otherwise with an object that comes before it."""
    if clause.verb.french_takes_etre:
        controller = subject
    elif isinstance(clause.object, Pronoun):
        controller = _agreement(clause.object)
    else:
        controller = gap if clause.subject else _UNMARKED
    form = clause.verb.french_participle + ("e" if controller.feminine else "")
    return _plural(form) if controller.plural else form


def _agreement(argument: Thing | Pronoun) -> _Agreement:
    if isinstance(argument, Pronoun):
        return _PRONOUNS[argument.name][1]
    if argument.conjunct:
        return _Agreement(argument.noun.feminine and argument.conjunct.noun.feminine, plural=True)
    return _Agreement(argument.noun.feminine, argument.plural)


def _thing(thing: Thing) -> Phrase:
    own = _Agreement(thing.noun.feminine, thing.plural)
    form, *irregular = thing.noun.french
    if thing.plural:
        form = irregular[0] if irregular else _plural(form)
    phrase = word(form, "NOUN" if thing.determiner else "PROPN", thing, "noun")
    for position, adjective in enumerate(thing.adjectives):
        form = _adjective(adjective, own, next_word=phrase.words[0].form)
        modifier = word(form, "ADJ", thing, f"adjective {position}")
        if thing.very and position == 0:
            modifier.prepend(word("très", "ADV", thing, "very"), "advmod")
        (phrase.prepend if adjective.before_french_noun else phrase.append)(modifier, "amod")
    _add_determiner(phrase, thing)
    if thing.phrase:
        phrase.append(_prepositional(thing.phrase), "nmod")
    if thing.relative:
        relative = _clause(thing.relative, gap=own)
        form, label = ("que", "obj") if thing.relative.subject else ("qui", "nsubj")
        relative.prepend(word(form, "PRON", thing.relative, "link"), label)
        phrase.append(relative, "acl:relcl")
    if thing.conjunct:
        conjunct = _thing(thing.conjunct)
        conjunct.prepend(word("et", "CCONJ", thing, "and"), "cc")
        phrase.append(conjunct, "conj")
    return phrase


def _add_determiner(phrase: Phrase, thing: Thing) -> None:
    if thing.determiner in _NUMERALS:
        phrase.prepend(word(_NUMERALS[thing.determiner], "NUM", thing, "determiner"), "nummod")
    elif thing.determiner:
        form = _DETERMINERS[thing.determiner][2 if thing.plural else thing.noun.feminine]
        if form == "des" and phrase.words[0] is not phrase.head:
            form = "de"  # de petits chats
        phrase.prepend(word(form, "DET", thing, "determiner"), "det")


def _adjective(adjective: Adjective, noun: _Agreement, next_word: str) -> str:
    masculine, feminine, *before_vowel = adjective.french
    form = feminine if noun.feminine else masculine
    if noun.plural:
        return _plural(form)
    if before_vowel and not noun.feminine and _starts_with_vowel(next_word):
        return before_vowel[0]
    return form


def _plural(form: str) -> str:
    if form.endswith(("s", "x")):
        return form
    if form.endswith("al"):
        return form[:-1] + "ux"
    return form + ("x" if form.endswith("eau") else "s")


def _prepositional(modifier: PrepositionalPhrase) -> Phrase:
    phrase = _thing(modifier.thing)
    forms = modifier.preposition.french
    if forms[-1] == "de" and modifier.thing.determiner == "a" and modifier.thing.plural:
        del phrase.words[0]  # "de des" is just "de"
    phrase.prepend(_fixed(forms, "ADP", modifier, "preposition"), "case")
    return phrase


def _fixed(forms: tuple[str, ...], tag: str, node: object, part: str) -> Phrase:
    tags = {"près": "ADV", "côté": "NOUN", "parce": "ADV"}
    first, *others = (word(form, tags.get(form, tag), node, part) for form in forms)
    for other in others:
        first.append(other, "fixed")
    return first


def _starts_with_vowel(form: str) -> bool:
    return form[0].lower() in "aàâeéèêiîoôuh"  # an aspirated h is written *h, so it is not one


def _join_sounds(words: list[Word]) -> list[Word]:
    for current, following in pairwise(words):
        if current.form in _BEFORE_VOWEL and _starts_with_vowel(following.form):
            current.form = _BEFORE_VOWEL[current.form]
    joined: list[Word] = []
    for current in words:
        current.form = current.form.removeprefix("*")
        if joined and (contracted := _CONTRACTIONS.get((joined[-1].form, current.form))):
            joined[-1].form = contracted
            joined[-1].expresses += current.expresses
        else:
            joined.append(current)
    return joined
