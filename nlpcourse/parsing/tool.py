"""`nlpcourse parse`: the chapter's best parser, run from its notebooks."""

from dataclasses import replace
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.support.notices import banner
from nlpcourse.support.text_files import announce, check_output
from nlpcourse.treebank import BLANK, Sentence, write_treebank
from nlpcourse.treebank.user_files import read_input, read_training
from nlpcourse.treebank.valid_output import as_valid_conllu
from nlpcourse.work import lesson_for

__all__ = ["parse_file"]


def parse_file(
    source: Path,
    train: Path,
    out: Path,
    answers: Path | None = None,
    columns: str | None = None,
    train_columns: str | None = None,
) -> tuple[float, float] | None:
    """Returns UAS and LAS, if `source` has trees to compare with."""
    sentences, facts = read_input(source, columns)
    announce(source, *facts)
    treebank, facts = read_training(train, train_columns)
    check_output(out, source, train)
    transitions = lesson_for("parse", "01_parsing/2_transitions", answers)
    neural = lesson_for("parse", "01_parsing/3_neural", answers)
    system = transitions.ArcStandard(treebank)
    crossing = sum(map(_has_crossing_arcs, treebank))
    announce(train, *facts, f"left out: {crossing:,} with crossing arcs" if crossing else "")
    if crossing == len(treebank):
        raise InputError(f"Every tree in {train} has crossing arcs, so there is nothing to learn.")
    tagged = _with_tags(sentences, treebank)
    parsed = neural.train_bilstm(treebank, system).parse(tagged)
    if not any(map(_has_tags, treebank)):  # the input's own tags were only hidden from the parser
        parsed = [replace(p, tags=s.tags) for p, s in zip(parsed, sentences, strict=True)]
    write_treebank(as_valid_conllu(parsed), out)
    pairs = [(gold, guess) for gold, guess in zip(sentences, parsed, strict=True) if gold.heads]
    if 0 < len(pairs) < len(sentences):
        banner(f"Scoring the {len(pairs)} of {len(sentences)} sentences that have heads.")
    return transitions.attachment_scores(*map(list, zip(*pairs, strict=True))) if pairs else None


def _has_crossing_arcs(sentence: Sentence) -> bool:
    """Quicker than asking the oracle for the moves of every tree."""
    arcs = sorted((min(arc), -max(arc)) for arc in enumerate(sentence.heads, 1))
    open_until: list[int] = []
    for start, negated_end in arcs:
        while open_until and open_until[-1] <= start:
            open_until.pop()
        if open_until and open_until[-1] < -negated_end:
            return True
        open_until.append(-negated_end)
    return False


def _has_tags(sentence: Sentence) -> bool:
    return any(tag != BLANK for tag in sentence.tags)


def _with_tags(sentences: list[Sentence], treebank: list[Sentence]) -> list[Sentence]:
    """Keeps the tags that are there, and predicts the rest."""
    examples = list(filter(_has_tags, treebank))
    if not examples:
        return [replace(sentence, tags=[BLANK] * len(sentence)) for sentence in sentences]
    known = {tag for sentence in examples for tag in sentence.tags} | {BLANK}
    if strange := sorted({tag for sentence in sentences for tag in sentence.tags} - known):
        banner(f"The treebank never uses these tags of the input: {', '.join(strange[:10])}.")
    if not any(BLANK in sentence.tags for sentence in sentences):
        return sentences
    from nlpcourse.parsing.tagger import train_tagger

    banner("Some words have no tag, so a tagger trained on the treebank predicts them.")
    return [
        replace(
            s, tags=[new if old == BLANK else old for old, new in zip(s.tags, g.tags, strict=True)]
        )
        for s, g in zip(sentences, train_tagger(examples)(sentences), strict=True)
    ]
