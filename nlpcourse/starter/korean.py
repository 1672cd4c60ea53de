"""Say a meaning in Korean, in the plain written style: modifiers first, and the verb last."""

from nlpcourse.starter.meaning import Clause, PrepositionalPhrase, Pronoun, Statement, Thing
from nlpcourse.starter.phrase import Phrase, Word, word

_PRONOUNS = {"I": "나", "he": "그", "she": "그녀", "we": "우리", "they": "그들"}
_NUMERALS = {"two": "두", "three": "세", "four": "네"}
_DETERMINERS = {
    "this": ("이", "DET", "det"),
    "my": ("내", "PRON", "nmod:poss"),
    "our": ("우리", "PRON", "nmod:poss"),
}
_AFTER_VOWEL = {"은": "는", "이": "가", "을": "를", "과": "와", "으로": "로"}
_TOPIC, _SUBJECT, _OBJECT = "은", "이", "을"
_ENDINGS = {  # after a past stem, and after the future's 것이
    "final": ("다", "다"),
    "and": ("고", "고"),
    "but": ("지만", "지만"),
    "that": ("다고", "라고"),
    "because": ("기", "기"),
    "when": ("을", ""),
}
# Unicode orders Hangul syllables in runs of 28, one for each final consonant, "none" first.
_FINALS, _NO_FINAL, _NIEUN, _RIEUL = 28, 0, 4, 8


def say(statement: Statement) -> list[Word]:
    clauses = []
    last = len(statement.clauses)
    for position, clause in enumerate(statement.clauses, 1):
        carries_conjunction = position == last - 1
        ending = statement.conjunction if carries_conjunction else "and"
        phrase = _clause(clause, "final" if position == last else ending, _TOPIC)
        if carries_conjunction:
            phrase.words[-1].expresses.append((statement, "conjunction"))
        if position < last:
            phrase.append(word(",", "PUNCT", statement, f"comma {position}"), "punct")
        clauses.append(phrase)
    first, *others = clauses
    for other in others:
        first.append(other, "conj")
    first.append(word(".", "PUNCT", statement, "stop"), "punct")
    return first.words


def with_particle(noun: str, particle: str) -> str:
    """Attach a particle, given in the form that it has after a consonant."""
    final = (ord(noun[-1]) - ord("가")) % _FINALS
    if final == _NO_FINAL or (final == _RIEUL and particle == "으로"):
        particle = _AFTER_VOWEL.get(particle, particle)
    return "내가" if (noun, particle) == ("나", "가") else noun + particle


def _clause(clause: Clause, ending: str, subject_particle: str = _SUBJECT) -> Phrase:
    """Built from the verb leftwards."""
    phrase = _verb_group(clause, ending)
    if clause.manner:
        phrase.prepend(word(clause.manner.korean, "ADV", clause, "manner"), "advmod")
    if clause.complement:
        phrase.prepend(_clause(clause.complement, "that"), "ccomp")
    # Whatever stood just before the object's own modifiers would be read as part of them.
    object_first = isinstance(clause.object, Thing) and bool(
        clause.object.relative or clause.object.phrase
    )
    if clause.object and not object_first:
        phrase.prepend(_argument(clause.object, _OBJECT), "obj")
    for modifier in clause.phrases:
        phrase.prepend(_postpositional(modifier), "obl")
    time = word(clause.time.korean, "ADV", clause, "time") if clause.time else None
    if time and not clause.time_first:
        phrase.prepend(time, "advmod")
    if clause.object and object_first:
        phrase.prepend(_argument(clause.object, _OBJECT), "obj")
    if clause.subject:
        phrase.prepend(_argument(clause.subject, subject_particle), "nsubj")
    if time and clause.time_first:
        phrase.prepend(time, "advmod")
    if circumstance := clause.circumstance:
        inner = _clause(circumstance.clause, circumstance.conjunction)
        form = "때" if circumstance.conjunction == "when" else "때문에"
        inner.append(word(form, "NOUN", circumstance.clause, "link"), "mark")
        phrase.prepend(inner, "advcl")
    return phrase


def _verb_group(clause: Clause, ending: str) -> Phrase:
    verb = clause.verb
    if clause.negated:  # 먹지 않았다: the auxiliary is what inflects
        past_stem, adnominal, tag, part = "않았", "않은", "AUX", "not"
    else:
        past_stem, adnominal = verb.korean_past_stem, verb.korean_adnominal
        tag, part = "VERB", "verb"
    if clause.future:  # 먹은 becomes 먹을, and 본 becomes 볼
        prospective = adnominal[:-1] + chr(ord(adnominal[-1]) - _NIEUN + _RIEUL)
        group = [
            word(prospective, tag, clause, part),
            word("것이" + _ENDINGS[ending][1], "AUX", clause, "tense"),
        ]
    else:
        form = adnominal if ending == "relative" else past_stem + _ENDINGS[ending][0]
        group = [word(form, tag, clause, part, "tense")]
    if ending in ("relative", "that"):
        group[-1].head.expresses.append((clause, "link"))
    if clause.negated:
        group.insert(0, word(verb.korean_stem + "지", "VERB", clause, "verb"))
    phrase, *auxiliaries = group
    for auxiliary in auxiliaries:
        phrase.append(auxiliary, "aux")
    return phrase


def _argument(argument: Thing | Pronoun, particle: str) -> Phrase:
    if isinstance(argument, Pronoun):
        return word(with_particle(_PRONOUNS[argument.name], particle), "PRON", argument, "noun")
    if not argument.conjunct:
        return _thing(argument, particle)
    phrase = _thing(argument, "과")
    phrase.head.expresses.append((argument, "and"))
    phrase.append(_thing(argument.conjunct, particle), "conj")
    return phrase


def _thing(thing: Thing, particle: str) -> Phrase:
    counted = thing.determiner in _NUMERALS
    form = thing.noun.korean + ("들" if thing.plural and not counted else "")
    tag = "NOUN" if thing.determiner else "PROPN"
    phrase = word(with_particle(form, particle), tag, thing, "noun")
    for position, adjective in reversed(list(enumerate(thing.adjectives))):
        modifier = word(adjective.korean, "ADJ", thing, f"adjective {position}")
        if thing.very and position == 0:
            modifier.prepend(word("아주", "ADV", thing, "very"), "advmod")
        phrase.prepend(modifier, "amod")
    if counted:
        form = "명의" if "person" in thing.noun.classes else "마리의"
        counter = word(form, "NOUN", thing, "determiner")
        counter.prepend(word(_NUMERALS[thing.determiner], "NUM", thing, "determiner"), "nummod")
        phrase.prepend(counter, "nmod")
    elif thing.determiner in _DETERMINERS:
        form, tag, label = _DETERMINERS[thing.determiner]
        phrase.prepend(word(form, tag, thing, "determiner"), label)
    if thing.phrase:
        modifier = _postpositional(thing.phrase)
        phrase.prepend(modifier, "acl" if modifier.head.tag == "VERB" else "nmod")
    if thing.relative:
        phrase.prepend(_clause(thing.relative, "relative"), "acl:relcl")
    return phrase


def _postpositional(modifier: PrepositionalPhrase) -> Phrase:
    particle = modifier.preposition.korean_particle
    phrase = _thing(modifier.thing, particle)
    if particle not in ("", _OBJECT):
        phrase.head.expresses.append((modifier, "preposition"))
    for tagged in modifier.preposition.korean_words:
        form, tag = tagged.split("/")
        following = word(form, tag, modifier, "preposition")
        if tag == "ADP":
            phrase.append(following, "case")
            continue
        label = "compound" if tag == "NOUN" else "obj" if particle == _OBJECT else "obl"
        following.prepend(phrase, label)
        phrase = following
    return phrase
