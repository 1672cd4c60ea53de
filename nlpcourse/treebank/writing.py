"""Writes CoNLL-U."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.support.text_files import write_text
from nlpcourse.treebank.columns import DEPREL, FORM, HEAD, ID, UPOS
from nlpcourse.treebank.sentence import BLANK, Sentence, tree_fault


def format_treebank(sentences: Iterable[Sentence]) -> str:
    """CoNLL-U text. Of a sentence's original lines only UPOS, HEAD and DEPREL are replaced."""
    return "".join(
        _format_sentence(sentence, number) for number, sentence in enumerate(sentences, 1)
    )


def write_treebank(sentences: Iterable[Sentence], path: str | Path) -> None:
    write_text(format_treebank(sentences), path)


def conllu_lines(words: Sequence[str], text: str, sent_id: str | None = None) -> tuple[str, ...]:
    """`Sentence.lines` for words cut in order from `text`, with SpaceAfter=No where they touch."""
    lines = [] if sent_id is None else [f"# sent_id = {sent_id}"]
    lines.append("# text = " + " ".join(text.strip().splitlines()))
    end = 0
    for word_id, word in enumerate(words, 1):
        end = text.index(word, end) + len(word)
        misc = "SpaceAfter=No" if text[end : end + 1].strip() else BLANK
        lines.append(f"{word_id}\t{word}\t_\t_\t_\t_\t_\t_\t_\t{misc}")
    return tuple(lines)


def _format_sentence(sentence: Sentence, number: int) -> str:
    if cause := _unwritable(sentence):
        start = " ".join(sentence.words)[:40]
        raise InputError(f"Sentence {number} ({start!r}) cannot be written as CoNLL-U: {cause}.")
    rows, word_rows = _split_rows(sentence.lines)
    if [columns[FORM] for columns in word_rows] != sentence.words:
        lines = conllu_lines(sentence.words, " ".join(sentence.words), str(number))
        rows, word_rows = _split_rows(lines)
    for position, columns in enumerate(word_rows):
        columns[UPOS] = sentence.tags[position] or BLANK
        columns[HEAD] = str(sentence.heads[position]) if sentence.heads else BLANK
        columns[DEPREL] = (sentence.labels[position] or BLANK) if sentence.labels else BLANK
    return "".join("\t".join(columns) + "\n" for columns in rows) + "\n"


def _split_rows(lines: Sequence[str]) -> tuple[list[list[str]], list[list[str]]]:
    rows = [line.split("\t") for line in lines]
    return rows, [columns for columns in rows if columns[ID].isdigit()]


def _unwritable(sentence: Sentence) -> str | None:
    if not sentence.words or not all(map(str.strip, sentence.words)):
        return "it has no words, or an empty one"
    if re.search(r"[\t\r\n]", "".join([*sentence.words, *sentence.tags, *sentence.labels])):
        return "a word, tag or label holds a tab or a line break"
    fault = tree_fault(sentence.heads) if sentence.heads else None
    return fault[1] if fault else None
