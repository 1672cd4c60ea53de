"""Sentences with dependency trees, and the CoNLL-U files that hold them.

Limits: 500 MB a file (also after gunzip) and 1,000 words a sentence.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.support.text_files import read_lines
from nlpcourse.treebank.columns import COLUMNS, DEPREL, FORM, HEAD, ID, UPOS
from nlpcourse.treebank.sentence import BLANK, MAX_SENTENCE_WORDS, NONE, Sentence, tree_fault

# Faster than int(), and stricter: int() also takes "+1", "1_0" and the digits of other scripts.
_WORD_IDS = {str(number): number for number in range(MAX_SENTENCE_WORDS + 2)}
_MULTIWORD_ID = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE_ID = re.compile(r"([0-9]{1,9})\.[1-9][0-9]*")


def read_treebank(path: str | Path, need_heads: bool = False) -> list[Sentence]:
    """Read a CoNLL-U file. With `need_heads`, a sentence without a tree is an error."""
    return read_conllu_lines(read_lines(path), path, need_heads)


def read_conllu_lines(
    lines: Sequence[str],
    path: str | Path,
    need_heads: bool = False,
    faults: list[str] | None = None,
) -> list[Sentence]:
    """Like `read_treebank`, for lines already read; `path` only names them in errors.

    Given `faults`, a sentence whose heads are no tree is read without them, and the reason added.
    """
    try:
        sentences = [
            _read_sentence(comments, rows, need_heads, faults) for comments, rows in _blocks(lines)
        ]
    except _BrokenLine as broken:
        raise InputError(f"{path}, line {broken.number}: {broken.cause}.") from None
    if not sentences:
        raise InputError(f"{path} holds no sentences: it is empty, or has only comments.")
    return sentences


@dataclass
class _BrokenLine(Exception):
    number: int
    cause: str


class _NotATree(_BrokenLine):
    pass


_NumberedRows = list[tuple[int, str]]


def _blocks(lines: Sequence[str]) -> Iterator[tuple[list[str], _NumberedRows]]:
    """Each sentence's comments and rows. Stray comments join the nearest sentence's own."""
    last_row = next((n for n in range(len(lines), 0, -1) if _is_row(lines[n - 1])), 0)
    comments: list[str] = []
    rows: _NumberedRows = []
    for number, line in enumerate(lines, 1):
        if _is_row(line):
            rows.append((number, line))
        elif line.startswith("#"):
            comments.append(line.replace("\r", " "))
        elif rows and number < last_row:
            yield comments, rows
            comments, rows = [], []
    if rows:
        yield comments, rows


def _is_row(line: str) -> bool:
    return bool(line) and line[0] != "#" and not line.isspace()


def _read_sentence(
    comments: list[str], rows: _NumberedRows, need_heads: bool, faults: list[str] | None
) -> Sentence:
    words, line_numbers = _word_rows(rows)
    try:
        heads = _read_heads([columns[HEAD] for columns in words], line_numbers)
        if need_heads and not heads:
            raise _NotATree(
                line_numbers[0], "this sentence has no heads (column 7), and trees are needed here"
            )
    except _NotATree as fault:
        if faults is None:
            raise
        faults.append(f"line {fault.number}: {fault.cause}")
        heads = []
    return Sentence(
        [columns[FORM] for columns in words],
        [columns[UPOS] for columns in words],
        heads,
        [columns[DEPREL] for columns in words] if heads else [],
        (*comments, *[line for _, line in rows]),
    )


def _word_rows(rows: _NumberedRows) -> tuple[list[list[str]], list[int]]:
    """The columns and line number of each syntactic word, after checking every row's id."""
    words: list[list[str]] = []
    line_numbers: list[int] = []
    multiword_end = multiword_line = 0
    for number, line in rows:
        columns = line.split("\t")
        if len(columns) != len(COLUMNS) or "" in columns or "\r" in line:
            raise _BrokenLine(number, _column_fault(line))
        if columns[FORM].isspace():
            raise _BrokenLine(number, "the FORM column holds only spaces")
        row_id, next_id = columns[ID], len(words) + 1
        if _WORD_IDS.get(row_id) == next_id:
            if next_id > MAX_SENTENCE_WORDS:
                raise _BrokenLine(
                    number, f"a sentence may have at most {MAX_SENTENCE_WORDS:,} words; split it"
                )
            words.append(columns)
            line_numbers.append(number)
        elif span := _MULTIWORD_ID.fullmatch(row_id):
            first, last = int(span[1]), int(span[2])
            if first != next_id or last <= first or first <= multiword_end:
                raise _BrokenLine(
                    number,
                    f"bad multiword range {row_id}: it must start at the next word ({next_id}), "
                    "cover two words or more, and overlap no other range",
                )
            multiword_end, multiword_line = last, number
        elif not (node := _EMPTY_NODE_ID.fullmatch(row_id)) or int(node[1]) != len(words):
            raise _BrokenLine(number, _id_fault(row_id, next_id))
    if multiword_end > len(words):
        raise _BrokenLine(
            multiword_line,
            f"bad multiword range: it ends at word {multiword_end}, "
            f"but the sentence has {len(words)} words",
        )
    if not words:
        raise _BrokenLine(rows[0][0], "this sentence has only empty nodes, and no word")
    return words, line_numbers


def _column_fault(line: str) -> str:
    columns = line.split("\t")
    if "\r" in line:
        return "a carriage return inside the row; save the file with one kind of line ending"
    if len(columns) == len(COLUMNS):
        return f"the {COLUMNS[columns.index('')]} column is empty; write _ for a missing value"
    cause = f"expected {len(COLUMNS)} columns separated by tabs, but found {len(columns)}"
    if len(columns) < len(COLUMNS) <= len(line.split()) and line.lstrip()[0].isdigit():
        return f"{cause}; this row seems to have spaces where CoNLL-U needs tabs"
    if len(columns) > len(COLUMNS) and line.endswith("\t"):
        return f"{cause}; the row ends in a tab"
    return f"{cause} in {line[:60]!r}"


def _id_fault(row_id: str, next_id: int) -> str:
    if row_id == "1":
        return f"expected word id {next_id}, but found 1; is a blank line missing before it?"
    if row_id in _WORD_IDS or _EMPTY_NODE_ID.fullmatch(row_id):
        return f"id {row_id} is out of order: the next word is {next_id}"
    return f"bad id {row_id[:20]!r}: expected {next_id}, a range like 1-2 or an empty node like 1.1"


def _read_heads(cells: list[str], line_numbers: list[int]) -> list[int]:
    if cells.count(BLANK) == len(cells):
        return []
    heads = [_WORD_IDS.get(cell, NONE) for cell in cells]
    if NONE in heads:
        position = heads.index(NONE)
        cell = cells[position]
        # Anything but a number there means that the columns are not CoNLL-U's.
        kind = _NotATree if re.fullmatch(r"_|-?[0-9]+", cell) else _BrokenLine
        raise kind(
            line_numbers[position],
            "this word has no head, though others in its sentence do"
            if cell == BLANK
            else f"bad head {cell[:20]!r}: it must be a number from 0 to {len(cells)}",
        )
    if fault := tree_fault(heads):
        word_id, cause = fault
        if heads[word_id - 1] > len(heads):
            cause += f" (the sentence ends after line {line_numbers[-1]}; is it cut short?)"
        raise _NotATree(line_numbers[word_id - 1], cause)
    return heads
