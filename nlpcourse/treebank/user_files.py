"""The two files of `parse`: what each is taken to be, and what is left out of it."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.support.text_files import counted, read_lines
from nlpcourse.treebank.dialects import Layout, as_conllu, given_layout, layout_of
from nlpcourse.treebank.reading import read_conllu_lines
from nlpcourse.treebank.sentence import BLANK, Sentence
from nlpcourse.treebank.tokeniser import is_conll, plain_sentences

_NOT_PROSE = {
    "a word and its tags on each line": re.compile(
        r"\S+(\t\S+)*\t[A-Z$.,:_-]+|\S+([ \t]\S+){0,3}[ \t](O|[BI]-\S+)"
    ),
    "bracketed trees": re.compile(r"\s*(\( ?)?\([A-Z.,][A-Z$=\d-]*( \(.*| \S+\)+)?\s*"),
    "JSON": re.compile(r'\s*(\[?\{\s*".*|"\w+": .*|[\[\]{},]+)'),
    "XML": re.compile(r"\s*<[?/]?[A-Za-z].*>\s*"),
}


def read_input(path: Path, columns: str | None = None) -> tuple[list[Sentence], list[str]]:
    """The sentences to parse, and facts on how they were read."""
    lines, recomposed = _composed(path)
    is_text = (columns or "").strip().lower() == "text"
    layout = given_layout(columns, "--columns") if columns else layout_of(lines)
    if is_text or not (layout or is_conll(lines, path)):
        if not is_text:
            _refuse_what_is_not_prose(lines, path)
        sentences = plain_sentences(lines, path)
        return sentences, [f"plain text, a sentence on each line: {_size(sentences)}", recomposed]
    kind, sentences, faults = _read(lines, path, layout, "--columns", need_heads=False)
    textless = len(sentences) - len(_with_text(sentences, path))
    rows = [line.split("\t") for sentence in sentences for line in sentence.lines if line[0] != "#"]
    is_enhanced = any(row[8] != BLANK or "." in row[0] for row in rows)
    return sentences, [
        f"{kind}: {_size(sentences)}",
        recomposed,
        f"{textless:,} with _ for every word" if textless else "",
        f"parsed but not scored: {len(faults):,} with a faulty tree ({faults[0]})"
        if faults
        else "",
        "left out: DEPS and empty nodes, which describe the old trees" if is_enhanced else "",
    ]


def read_training(path: Path, columns: str | None = None) -> tuple[list[Sentence], list[str]]:
    """The sentences that have both words and a tree, and facts on how they were read."""
    lines, recomposed = _composed(path)
    layout = given_layout(columns, "--train-columns") if columns else layout_of(lines)
    kind, sentences, faults = _read(lines, path, layout, "--train-columns", need_heads=True)
    if not (trees := [sentence for sentence in sentences if sentence.heads]):
        raise InputError(f"{path}, {faults[0]}. No sentence in it has a tree to learn from.")
    usable = _with_text(trees, path)
    return usable, [
        f"{kind} to train on: {_size(sentences)}",
        recomposed,
        f"left out: {len(faults):,} with a faulty tree or none ({faults[0]})" if faults else "",
        f"left out: {n:,} whose text was removed" if (n := len(trees) - len(usable)) else "",
    ]


def _composed(path: Path) -> tuple[list[str], str]:
    """UD requires NFC, and a word spelt the other way would be unknown to the parser."""
    given = read_lines(path)
    lines = [unicodedata.normalize("NFC", line) for line in given]
    return lines, "normalised to Unicode NFC" if lines != given else ""


def _read(
    lines: list[str], path: Path, layout: Layout | None, option: str, need_heads: bool
) -> tuple[str, list[Sentence], list[str]]:
    kind, faults = "CoNLL-U", list[str]()
    if layout:
        lines, kind = as_conllu(lines, layout, path)
    try:
        return kind, read_conllu_lines(lines, path, need_heads, faults), faults
    except InputError as error:
        if not re.search("expected 10 columns|bad head|bad id", str(error)):
            raise
        raise InputError(
            f"{error} If the file has other columns, name them in order with {option}, "
            "such as ID,FORM,UPOS,HEAD,DEPREL."
        ) from None


def _with_text(sentences: list[Sentence], path: Path) -> list[Sentence]:
    kept = [s for s in sentences if len(s) == 1 or set(s.words) != {BLANK}]
    if all(set(sentence.words) == {BLANK} for sentence in kept):
        raise InputError(
            f"The text of {path} was removed: every word is _. Some treebanks are published so "
            "for their licence, and their README says how to put the words back."
        )
    return kept


def _refuse_what_is_not_prose(lines: Sequence[str], path: Path) -> None:
    sample = [line[:2000] for line in lines[:500] if line.strip()]
    for kind, pattern in _NOT_PROSE.items():
        if sum(bool(pattern.fullmatch(line)) for line in sample) > 0.8 * len(sample):
            raise InputError(
                f"{path} seems to hold {kind}, and not a sentence on each line. Name its columns, "
                "as in --columns FORM,UPOS, or give --columns text to parse each line as it is."
            )


def _size(sentences: list[Sentence]) -> str:
    return f"{counted(len(sentences), 'sentence')}, {counted(sum(map(len, sentences)), 'word')}"
