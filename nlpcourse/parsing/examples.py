"""Seeded inputs for the parsing chapter's checks."""

from random import Random

from nlpcourse.parsing import Arc, Sentence, State

__all__ = [
    "LABELS",
    "TAGS",
    "WORDS",
    "bracketed",
    "noun_phrase",
    "projective_tree",
    "random_sentence",
    "random_state",
    "random_tree",
    "random_treebank",
    "sentence_with_phrases",
    "with_errors",
]

WORDS = ("the", "cat", "saw", "a", "bird", "with", "old", "fish", "ran", "not", "binds")
TAGS = ("NOUN", "VERB", "DET", "ADP", "PUNCT", "AUX")
LABELS = ("nsubj", "obj", "det", "nmod", "nmod:poss", "obl", "obl:agent")


def random_tree(rng: Random, length: int) -> list[int]:
    """The heads of any tree; long ones nearly always have crossing arcs."""
    order = rng.sample(range(1, length + 1), length)
    heads = [0] * length
    for done, word in enumerate(order[1:], 1):
        heads[word - 1] = rng.choice(order[:done])
    return heads


def projective_tree(rng: Random, length: int) -> list[int]:
    heads = [0] * length

    def grow(first: int, last: int, head: int) -> None:
        while first <= last:
            end = rng.randint(first, last) if head else last
            word = rng.randint(first, end)
            heads[word - 1] = head
            grow(first, word - 1, word)
            grow(word + 1, end, word)
            first = end + 1

    grow(1, length, 0)
    return heads


def random_sentence(rng: Random, heads: list[int]) -> Sentence:
    """Nonsense words, tags and labels on the given tree."""
    words, tags = rng.choices(WORDS, k=len(heads)), rng.choices(TAGS, k=len(heads))
    return Sentence(words, tags, heads, [rng.choice(LABELS) if h else "root" for h in heads])


def random_treebank(rng: Random, count: int, longest: int = 9) -> list[Sentence]:
    return [random_sentence(rng, random_tree(rng, rng.randint(2, longest))) for _ in range(count)]


def with_errors(rng: Random, gold: Sentence) -> Sentence:
    """`gold` as a poor parser might have parsed it."""
    heads = [h if rng.random() < 0.7 else rng.randint(0, len(gold)) for h in gold.heads]
    labels = [label if rng.random() < 0.6 else rng.choice(LABELS) for label in gold.labels]
    return Sentence(gold.words, gold.tags, heads, labels)


def random_state(rng: Random, stack: int, buffer: int, attached: int) -> State:
    """A state with so many words on the stack beside ROOT, in the buffer, and already attached."""
    sizes = [1] * stack
    for _ in range(attached if stack else 0):
        sizes[rng.randrange(stack)] += 1
    tops, arcs, seen = [0], [], 0
    for size in sizes:
        for word, head in enumerate(projective_tree(rng, size), 1):
            if head:
                arcs.append(Arc(seen + head, rng.choice(LABELS), seen + word))
            else:
                tops.append(seen + word)
        seen += size
    # A parser attaches a word's dependents from the inside out, and deeper ones first.
    arcs.sort(key=lambda arc: (arc.head in tops, abs(arc.head - arc.dependent)))
    return State(tops, list(range(seen + 1, seen + buffer + 1)), arcs)


def noun_phrase(rng: Random) -> str:
    return f"{rng.choice(['the', 'a'])} {rng.choice(['man', 'dog', 'park', 'telescope', 'hill'])}"


def sentence_with_phrases(rng: Random, phrases: int) -> str:
    """Such as "I saw a dog in the park", with so many prepositional phrases."""
    ends = [f"{rng.choice(['with', 'in', 'on'])} {noun_phrase(rng)}" for _ in range(phrases)]
    subject = rng.choice(["I", noun_phrase(rng)])
    return " ".join([subject, rng.choice(["saw", "walked"]), noun_phrase(rng), *ends])


def bracketed(rng: Random, depth: int, label: str = "S") -> str:
    """A phrase-structure tree of no real grammar, with a PP at the top and perhaps more below."""
    if depth == 0:
        return f"(N {rng.choice(WORDS)})"
    labels = rng.choices(["NP", "VP", "PP"], k=rng.randint(1, 3)) + ["PP"] * (label == "S")
    children = (bracketed(rng, rng.randint(depth // 2, depth - 1), child) for child in labels)
    return f"({label} {' '.join(children)})"
