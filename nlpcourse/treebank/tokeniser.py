"""Cut plain sentences into words, much as UD English does, and read text or CoNLL-U alike."""

import re
from collections.abc import Sequence
from pathlib import Path

import regex

from autograder.errors import InputError
from nlpcourse.support.text_files import read_lines
from nlpcourse.treebank import BLANK, MAX_SENTENCE_WORDS, Sentence, conllu_lines, read_conllu_lines

_MARK = r"\p{M}\p{Cf}"  # combining marks, and invisible formatting characters
_PLAIN = r"\p{L}\p{N}_"
_NOT_A_DIGIT = r"[\p{L}\p{Nl}\p{No}_]"
_LETTER = rf"[{_PLAIN}{_MARK}]"
_TOKEN = regex.compile(
    rf"""
      (?P<whole>
          (?:https?://|ftp://|www\.) (?:[^\s<>"“”«»()]|\([^\s()]*\))+ (?<![.,;:!?'’\]])  # URL
        | {_LETTER}[{_PLAIN}{_MARK}.+'-]{{0,63}} @ {_LETTER}+ (?:[.-]{_LETTER}+)+  # email
        | (?:[{_PLAIN}]+\.){{1,4}} (?:com|org|net|edu|gov) \b
        | (?: (?:[a-z]\.)+[a-z] | mrs?|ms|dr|prof|st|jr|sr|vs|etc|inc|ltd|ph\.d )
          \.(?![.{_PLAIN}]|\s*$)
        | (?:[a-z]\.)+[a-z] (?!{_LETTER})           # U.S, whose last stop ends the sentence
        | (?-i:[A-Z]+&[A-Z]+\b)                     # AT&T
        | (?-i:[A-HJ-Z]\.(?=\s[A-Z]))               # an initial
        | \d+ (?:-\d+){{2,}} (?!{_LETTER})          # a date or a telephone number
        | (?:v?\d+|(?<![{_PLAIN}.])(?=\.\d)) (?:[.,:/٫٬]\d+)+
        | (?<!\S) ['’](?:s|m|d|re|ve|ll) (?![{_PLAIN}'’-]) # a clitic that is already split off
      )
    | (?P<word>
          (?:[@\#](?={_NOT_A_DIGIT}) | (?:e|co|re|non|pre|anti|mid)-(?={_NOT_A_DIGIT}))?
          {_LETTER}+ (?:['’]{_LETTER}+)*
      )
    | (?<=\.) ['’]s \b
    | \.{{2,}} | [!?]+ | -{{2,}} | [:;]-?[()](?!\S)
    | \p{{Regional_Indicator}}{{2}}                   # a flag
    | [^\s\x1c-\x1f] (?:\u200d[^\s\x1c-\x1f]|(?!\u200d)[{_MARK}\p{{Emoji_Modifier}}])*
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# Where a word breaks: before each of up to three final clitics, and inside "cannot" and "gonna".
_CLITIC = r"(?:n['’]t|['’](?:s|m|d|re|ve|ll))"
_WORD_BREAK = re.compile(
    rf"(?<=.)(?={_CLITIC}{{1,3}}$)|(?<=^can)(?=not$)|(?<=^gon|^wan)(?=na$)|(?<=^got)(?=ta$)",
    re.IGNORECASE,
)

_CONLL_ENDINGS = (".conllu", ".conll", ".conllup", ".conllx", ".cupt")
# Loose on purpose, so that a damaged treebank is reported and not parsed as prose.
_CONLLU_LINE = re.compile(
    r"""
      \#\s*(?:sent_id|text)\s*=
    | \s*[0-9][0-9.-]* (?:\t[^\t]*){3}\t
    | (?:[^\t]*\t){9}
    | \s*[0-9]+ (?:[\s,;]+[^\s,;]+){2} [\s,;]+(?:[A-Z]+|_) (?:[\s,;]+[^\s,;]+){2}  # tabs lost
      [\s,;]+(?:[0-9]+|_) [\s,;]+[a-z:_]+ [\s,;]+(?:_|[0-9.]+:)
    """,
    re.VERBOSE,
)


def tokenize(text: str, sent_id: str | None = None) -> Sentence:
    """One sentence, without tags or heads. Every character but white space is kept as typed."""
    words: list[str] = []
    for token in _TOKEN.finditer(text):
        words += _WORD_BREAK.split(token[0]) if token["word"] else [token[0]]
        if len(words) > MAX_SENTENCE_WORDS:
            raise InputError(
                f"A sentence may have at most {MAX_SENTENCE_WORDS:,} words; "
                "give one sentence a line."
            )
    if not words:
        raise InputError("The sentence is empty; type at least one word.")
    return Sentence(words, [BLANK] * len(words), lines=conllu_lines(words, text, sent_id))


def read_sentences(path: str | Path) -> list[Sentence]:
    """Read CoNLL-U, or plain text with one sentence a line, whose line number is its sent_id."""
    lines = read_lines(path)
    return read_conllu_lines(lines, path) if is_conll(lines, path) else plain_sentences(lines, path)


def is_conll(lines: Sequence[str], path: str | Path) -> bool:
    name = str(path).lower().removesuffix(".gz")
    return name.endswith(_CONLL_ENDINGS) or any(map(_CONLLU_LINE.match, lines))


def plain_sentences(lines: Sequence[str], path: str | Path) -> list[Sentence]:
    sentences = []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                sentences.append(tokenize(line, sent_id=str(number)))
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not sentences:
        raise InputError(f"{path} is empty; give one sentence a line, or CoNLL-U.")
    return sentences
