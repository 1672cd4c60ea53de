"""Sentences with dependency trees, and the CoNLL-U files that hold them.

Limits: 500 MB a file (also after gunzip) and 1,000 words a sentence.
"""

import graphlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import InputError
from nlpcourse.text_files import read_lines, write_text

ROOT = 0
NONE = -1
MAX_SENTENCE_WORDS = 1000
BLANK = "_"

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_ID, _FORM, _UPOS, _HEAD, _DEPREL = 0, 1, 3, 6, 7
# Faster than int(), and stricter: int() also takes "+1", "1_0" and the digits of other scripts.
_WORD_IDS = {str(number): number for number in range(MAX_SENTENCE_WORDS + 2)}
_MULTIWORD_ID = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE_ID = re.compile(r"([0-9]{1,9})\.[1-9][0-9]*")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*(.*)")


@dataclass(frozen=True)
class Sentence:
    """Word ids start at 1, because 0 is ROOT: word i is at position i - 1 of each list.

    `heads` and `labels` are empty until the sentence is parsed. `lines` keeps its CoNLL-U, so
    that comments, multiword tokens and the other columns survive into the output.
    """

    words: list[str]
    tags: list[str]
    heads: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    lines: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        count = len(self.words)
        sizes = {
            "tags": len(self.tags),
            "heads": len(self.heads) or count,
            "labels": len(self.labels) or count,
        }
        for name, size in sizes.items():
            if size != count:
                raise InputError(
                    f"A sentence of {count} words needs {count} {name}, one for each word and "
                    f"none for ROOT, but got {size}."
                )

    def __len__(self) -> int:
        return len(self.words)

    def word(self, i: int) -> str:
        if i > 0:
            return self.words[i - 1]
        return "<root>" if i == ROOT else "<none>"

    def tag(self, i: int) -> str:
        if i > 0:
            return self.tags[i - 1]
        return "<root>" if i == ROOT else "<none>"

    @property
    def text(self) -> str:
        """The sentence as it was written, or its words between spaces if that is not known."""
        for line in self.lines:
            if comment := _TEXT_COMMENT.match(line):
                return comment[1]
        return " ".join(self.words)

    @classmethod
    def from_text(
        cls, text: str, heads: Sequence[int] = (), labels: str | Sequence[str] = ()
    ) -> "Sentence":
        """`Sentence.from_text("I/PRON ate/VERB", heads=[2, 0], labels="nsubj root")`."""
        words, tags = [], []
        for token in text.split():
            word, _, tag = token.rpartition("/")
            is_tagged = bool(word) and (tag.isupper() or tag == BLANK)
            words.append(word if is_tagged else token)
            tags.append(tag if is_tagged else BLANK)
        names = labels.split() if isinstance(labels, str) else list(labels)
        return cls(words, tags, list(heads), names or [BLANK] * len(heads))


def read_treebank(path: str | Path, need_heads: bool = False) -> list[Sentence]:
    """Read a CoNLL-U file. With `need_heads`, a sentence without a tree is an error."""
    return read_conllu_lines(read_lines(path), path, need_heads)


def read_conllu_lines(
    lines: Sequence[str], path: str | Path, need_heads: bool = False
) -> list[Sentence]:
    """Like `read_treebank`, for lines already read; `path` only names them in errors."""
    try:
        sentences = [
            _read_sentence(comments, rows, need_heads) for comments, rows in _blocks(lines)
        ]
    except _BrokenLine as broken:
        raise InputError(f"{path}, line {broken.number}: {broken.cause}.") from None
    if not sentences:
        raise InputError(f"{path} holds no sentences: it is empty, or has only comments.")
    return sentences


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


@dataclass
class _BrokenLine(Exception):
    number: int
    cause: str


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


def _read_sentence(comments: list[str], rows: _NumberedRows, need_heads: bool) -> Sentence:
    words, line_numbers = _word_rows(rows)
    heads = _read_heads([columns[_HEAD] for columns in words], line_numbers)
    if need_heads and not heads:
        raise _BrokenLine(
            line_numbers[0], "this sentence has no heads (column 7), and trees are needed here"
        )
    return Sentence(
        [columns[_FORM] for columns in words],
        [columns[_UPOS] for columns in words],
        heads,
        [columns[_DEPREL] for columns in words] if heads else [],
        (*comments, *[line for _, line in rows]),
    )


def _word_rows(rows: _NumberedRows) -> tuple[list[list[str]], list[int]]:
    """The columns and line number of each syntactic word, after checking every row's id."""
    words: list[list[str]] = []
    line_numbers: list[int] = []
    multiword_end = multiword_line = 0
    for number, line in rows:
        columns = line.split("\t")
        if len(columns) != len(_COLUMNS) or "" in columns or "\r" in line:
            raise _BrokenLine(number, _column_fault(line))
        if columns[_FORM].isspace():
            raise _BrokenLine(number, "the FORM column holds only spaces")
        row_id, next_id = columns[_ID], len(words) + 1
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
    if len(columns) == len(_COLUMNS):
        return f"the {_COLUMNS[columns.index('')]} column is empty; write _ for a missing value"
    cause = f"expected {len(_COLUMNS)} columns separated by tabs, but found {len(columns)}"
    if len(columns) < len(_COLUMNS) <= len(line.split()) and line.lstrip()[0].isdigit():
        return f"{cause}; this row seems to have spaces where CoNLL-U needs tabs"
    if len(columns) > len(_COLUMNS) and line.endswith("\t"):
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
        raise _BrokenLine(
            line_numbers[position],
            "this word has no head, though others in its sentence do"
            if cell == BLANK
            else f"bad head {cell[:20]!r}: it must be a number from 0 to {len(cells)}",
        )
    if fault := _tree_fault(heads):
        word_id, cause = fault
        if heads[word_id - 1] > len(heads):
            cause += f" (the sentence ends after line {line_numbers[-1]}; is it cut short?)"
        raise _BrokenLine(line_numbers[word_id - 1], cause)
    return heads


def _tree_fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """A word that the official scorer would refuse the heads for, and the reason."""
    order: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for word_id, head in enumerate(heads, 1):
        if not ROOT <= head <= len(heads):
            return word_id, f"head {head} is out of range: it must be from 0 to {len(heads)}"
        order.add(word_id, head)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        return min(cycle), "the heads form a cycle, " + " -> ".join(map(str, cycle))
    first, *others = [word_id for word_id, head in enumerate(heads, 1) if head == ROOT]
    if others:
        return others[0], f"several roots: words {first} and {others[0]} both have head 0"
    return None


def _format_sentence(sentence: Sentence, number: int) -> str:
    if cause := _unwritable(sentence):
        start = " ".join(sentence.words)[:40]
        raise InputError(f"Sentence {number} ({start!r}) cannot be written as CoNLL-U: {cause}.")
    rows, word_rows = _split_rows(sentence.lines)
    if [columns[_FORM] for columns in word_rows] != sentence.words:
        lines = conllu_lines(sentence.words, " ".join(sentence.words), str(number))
        rows, word_rows = _split_rows(lines)
    for position, columns in enumerate(word_rows):
        columns[_UPOS] = sentence.tags[position] or BLANK
        columns[_HEAD] = str(sentence.heads[position]) if sentence.heads else BLANK
        columns[_DEPREL] = (sentence.labels[position] or BLANK) if sentence.labels else BLANK
    return "".join("\t".join(columns) + "\n" for columns in rows) + "\n"


def _split_rows(lines: Sequence[str]) -> tuple[list[list[str]], list[list[str]]]:
    rows = [line.split("\t") for line in lines]
    return rows, [columns for columns in rows if columns[_ID].isdigit()]


def _unwritable(sentence: Sentence) -> str | None:
    if not sentence.words or not all(map(str.strip, sentence.words)):
        return "it has no words, or an empty one"
    if re.search(r"[\t\r\n]", "".join([*sentence.words, *sentence.tags, *sentence.labels])):
        return "a word, tag or label holds a tab or a line break"
    fault = _tree_fault(sentence.heads) if sentence.heads else None
    return fault[1] if fault else None
