"""Makes parsed sentences into CoNLL-U that UD's validator accepts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nlpcourse.treebank.columns import DEPS, FORM, ID, MISC
from nlpcourse.treebank.sentence import BLANK, Sentence

_SENT_ID = re.compile(r"#\s*sent_id\s*=\s*(.*)")
_TEXT = re.compile(r"#\s*text\s*=")


def as_valid_conllu(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Each gets an id and a text if it lacks them, and loses the enhanced graph of its old tree."""
    taken = {found[1] for s in sentences for line in s.lines if (found := _SENT_ID.match(line))}
    result = []
    for number, sentence in enumerate(sentences, 1):
        comments = [line.rstrip() for line in sentence.lines if line[0] == "#"]
        rows = [line.split("\t") for line in sentence.lines if line[0] != "#"]
        rows = [[*row[:DEPS], BLANK, row[MISC]] for row in rows if "." not in row[ID]]
        rows = [[cell.strip() or BLANK for cell in row] for row in rows]
        if not any(map(_SENT_ID.match, comments)):
            name = str(number)
            while name in taken:
                name += "b"
            comments.append(f"# sent_id = {name}")
        if not any(map(_TEXT.match, comments)):
            comments.append(f"# text = {_text(rows)}")
        words = [row[FORM] for row in rows if row[ID].isdigit()]
        result.append(replace(sentence, words=words, lines=(*comments, *map("\t".join, rows))))
    return result


def _text(rows: list[list[str]]) -> str:
    text, covered = "", 0  # the last word that a multiword token has spelt
    for row in rows:
        if (last := int(row[ID].rpartition("-")[2])) > covered:
            text += row[FORM] + ("" if "SpaceAfter=No" in row[MISC].split("|") else " ")
            covered = last
    return text.rstrip()
