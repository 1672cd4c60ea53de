"""Sentences with dependency trees, and the CoNLL-U files that hold them."""

from nlpcourse.treebank.reading import read_conllu_lines, read_treebank
from nlpcourse.treebank.sentence import BLANK, MAX_SENTENCE_WORDS, NONE, ROOT, Sentence
from nlpcourse.treebank.writing import conllu_lines, format_treebank, write_treebank

__all__ = [
    "BLANK",
    "MAX_SENTENCE_WORDS",
    "NONE",
    "ROOT",
    "Sentence",
    "conllu_lines",
    "format_treebank",
    "read_conllu_lines",
    "read_treebank",
    "write_treebank",
]
