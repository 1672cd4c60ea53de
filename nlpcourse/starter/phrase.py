"""Build a dependency tree a phrase at a time, remembering what each word expresses."""

from dataclasses import dataclass

from nlpcourse.treebank import ROOT, Sentence, conllu_lines


@dataclass(eq=False, slots=True)
class Word:
    form: str
    tag: str
    expresses: list[tuple[object, str]]  # a node of the meaning, and which part of it
    head: "Word | None" = None
    label: str = "root"


@dataclass(slots=True)
class Phrase:
    head: Word
    words: list[Word]

    def prepend(self, dependent: "Phrase", label: str) -> None:
        dependent.depend_on(self.head, label)
        self.words[:0] = dependent.words

    def append(self, dependent: "Phrase", label: str) -> None:
        dependent.depend_on(self.head, label)
        self.words += dependent.words

    def depend_on(self, head: Word, label: str) -> None:
        self.head.head, self.head.label = head, label


def word(form: str, tag: str, node: object, *parts: str) -> Phrase:
    """A phrase of one word, which expresses these parts of a node of the meaning."""
    only = Word(form, tag, [(node, part) for part in parts])
    return Phrase(only, [only])


def coordinate(clauses: list[Phrase], conjunction: str, statement: object) -> Phrase:
    """Join clauses as "A, B, and C." under the first, as English and French both do."""
    first, *others = clauses
    for position, clause in enumerate(others, 1):
        if position == len(others):
            clause.prepend(word(conjunction, "CCONJ", statement, "conjunction"), "cc")
        clause.prepend(word(",", "PUNCT", statement, f"comma {position}"), "punct")
        first.append(clause, "conj")
    first.append(word(".", "PUNCT", statement, "stop"), "punct")
    return first


def to_sentence(words: list[Word], sent_id: str) -> Sentence:
    forms = [each.form for each in words]
    forms[0] = forms[0][0].upper() + forms[0][1:]
    text = " ".join(forms).replace(" ,", ",").replace(" .", ".").replace("' ", "'")
    ids: dict[Word | None, int] = {each: i for i, each in enumerate(words, 1)}
    ids[None] = ROOT
    return Sentence(
        forms,
        [each.tag for each in words],
        [ids[each.head] for each in words],
        [each.label for each in words],
        conllu_lines(forms, text, sent_id),
    )


def align(source: list[Word], target: list[Word]) -> set[tuple[int, int]]:
    positions: dict[tuple[object, str], list[int]] = {}
    for j, each in enumerate(target):
        for part in each.expresses:
            positions.setdefault(part, []).append(j)
    return {
        (i, j)
        for i, each in enumerate(source)
        for part in each.expresses
        for j in positions.get(part, ())
    }
