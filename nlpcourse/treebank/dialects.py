"""Rewrites the other CoNLL layouts as CoNLL-U, each row on the line where it was."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from autograder.errors import InputError
from nlpcourse.support.text_files import listed
from nlpcourse.treebank.columns import COLUMNS
from nlpcourse.treebank.sentence import BLANK

_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")
_ALSO_CALLED = {
    **dict.fromkeys(("WORD", "TOKEN"), "FORM"),
    **dict.fromkeys(("UPOSTAG", "CPOSTAG", "POS"), "UPOS"),
    **dict.fromkeys(("XPOSTAG", "POSTAG"), "XPOS"),
    "FEAT": "FEATS",
}
_CONLL_X = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL PHEAD PDEPREL"
_CONLL_2009 = "ID FORM LEMMA PLEMMA POS PPOS FEAT PFEAT HEAD PHEAD DEPREL PDEPREL"


class Layout(NamedTuple):
    name: str
    columns: list[str]
    may_be_wider: bool = False  # CoNLL-2009 has a column for each of a sentence's predicates


def given_layout(names: str, option: str) -> Layout:
    return Layout(f"the columns of {option}", names.upper().replace(",", " ").split())


def layout_of(lines: Sequence[str]) -> Layout | None:
    """None for CoNLL-U itself, and for what is not recognised."""
    first_row = next((n for n, line in enumerate(lines) if line.strip() and line[0] != "#"), 0)
    if declared := next(filter(None, map(_DECLARATION.match, lines[:first_row])), None):
        names = declared[1].upper().split()
        return None if tuple(names) == COLUMNS else Layout("CoNLL-U Plus", names)
    rows = [line.split("\t") for line in lines if _is_row(line)]
    widths = set(map(len, rows))

    def are_heads(column: int) -> bool:
        cells = {row[column] for row in rows}
        return "0" in cells and all(cell.isdecimal() or cell == BLANK for cell in cells)

    def are_blank(column: int) -> bool:
        return all(row[column] == BLANK for row in rows)

    if not rows or not all(row[0].isdecimal() for row in rows):
        if widths in ({3}, {4}) and are_heads(2) and not any(" " in row[0] for row in rows):
            return Layout("Malt-TAB", ["FORM", "UPOS", "HEAD", "DEPREL"][: min(widths)])
        return None
    if min(widths) >= 12 and not are_heads(6) and (are_heads(8) or are_blank(8)):
        return Layout("CoNLL-2009", _CONLL_2009.split(), may_be_wider=True)
    if (widths == {10} and are_heads(8)) or (widths == {8} and (are_heads(6) or are_blank(6))):
        return Layout("CoNLL-X", _CONLL_X.split()[: min(widths)])
    if widths == {7} and are_heads(5):
        return Layout("CoreNLP's CoNLL", ["ID", "FORM", "LEMMA", "UPOS", "NER", "HEAD", "DEPREL"])
    return None


def as_conllu(lines: Sequence[str], layout: Layout, path: Path) -> tuple[list[str], str]:
    """The lines, and a description of what they were."""
    names = [_ALSO_CALLED.get(name, name) for name in layout.columns]
    if "FORM" not in names:
        raise InputError(f"{path} has no FORM, the words, among {layout.name}: {listed(names)}.")
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise InputError(f"{path} has {twice[0]} twice among {layout.name}. Rename one.")
    has_tabs, result, word_id = any("\t" in line for line in lines), [], 0
    for number, line in enumerate(lines, 1):
        cells = line.rstrip("\t").split("\t") if has_tabs else line.split()
        # Where the word comes first, "#" can be one.
        is_hash = "ID" not in names and cells[:1] == ["#"] and len(cells) == len(names)
        if not (_is_row(line) or is_hash) or cells[:1] == ["-DOCSTART-"]:
            word_id *= bool(line.strip())
            result.append(line if line[:1] == "#" and not _DECLARATION.match(line) else "")
            continue
        if len(cells) < len(names) or (len(cells) > len(names) and not layout.may_be_wider):
            raise InputError(
                f"{path}, line {number}: expected {len(names)} columns ({' '.join(names)}), "
                f"but found {len(cells)}."
            )
        word_id += 1
        row = {"ID": str(word_id), **dict(zip(names, cells, strict=False))}
        result.append("\t".join(row.get(name, BLANK) for name in COLUMNS))
    unused = [name for name in names if name not in (*COLUMNS, BLANK)]
    return result, layout.name + (f", without {listed(unused)}" if unused else "")


def _is_row(line: str) -> bool:
    return bool(line.strip()) and line[0] != "#"
