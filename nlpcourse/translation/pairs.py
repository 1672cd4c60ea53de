"""The training text of `translate`: which two sides, in which direction, and what is left out."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.disk.tables import simplified
from autograder.errors import InputError
from nlpcourse.support.text_files import counted, listed
from nlpcourse.translation.data import ParallelText, read_parallel
from nlpcourse.translation.headings import SOURCES, TARGETS
from nlpcourse.translation.pair_files import Table, read_table

_NOT_A_SENTENCE = re.compile(r"CC[- ]BY.*|CC0.*|https?://\S+|(?=.*\d)[\w.:/#-]+", re.ASCII)
_ABOUT_A_PAIR = re.compile(
    r"(^|[\W_])(id|index|lang|language|score|url|domain|split|notes?|comments?|attribution|author"
    r"|licen[cs]e|date|category|topic)$",
    re.IGNORECASE,
)
_SAMPLE = 2000  # rows on which a column is judged


def read_training(
    files: Sequence[Path], columns: str | None = None, to_translate: Sequence[str] = ()
) -> tuple[ParallelText, list[str]]:
    """The pairs in one file or two, and facts on how they were read."""
    if len(files) == 1:
        text, facts, back = _in_one_file(files[0], columns)
    elif columns:
        raise InputError("--columns is for one file of pairs, but --train names two.")
    else:
        text = read_parallel(*files)
        facts, back = [f"{counted(len(text), 'pair')} of lines, from the first to the second"], ""
    pairs = [(a.split(), b.split()) for a, b in zip(text.source, text.target, strict=True)]
    alike = sum(a == b for a, b in pairs if a)
    if alike and alike == sum(bool(a and b) for a, b in pairs):
        raise InputError(
            f"Both sides of {' and '.join(map(str, files))} are the same text, so a model would "
            "learn to copy. Give a file and its translation, or a file of pairs once."
        )
    if _is_backwards(text, to_translate):
        if back and not columns:
            raise InputError(
                f"The words to translate are those of the second side of {files[0]}. Say which "
                f"way to translate, as in --columns {back}."
            )
        facts.append("the words to translate look like the target's, so check the direction")
    return text, [*facts, f"{alike:,} with both sides the same" if alike else ""]


def _in_one_file(path: Path, columns: str | None) -> tuple[ParallelText, list[str], str]:
    """Also returns the --columns that would turn it round."""
    wanted = [name.strip() for name in columns.split(",")] if columns else []
    if columns and len(wanted) != 2:
        raise InputError("--columns takes two names or numbers, such as en,fr or 2,1.")
    table = read_table(path, wanted)
    if not table.rows:
        raise InputError(f"{path} holds no sentence pairs.")
    names = [name or str(n) for n, name in enumerate(table.names or [""] * len(table.rows[0]), 1)]
    a, b = [_find(name, names, path) for name in wanted] or _sides(table, names, path)
    pairs = [(row[a], row[b]) for row in table.rows if row[a] and row[b]]
    if not pairs:
        raise InputError(f"No row of {path} has both {names[a]!r} and {names[b]!r}.")
    unused = [name for n, name in enumerate(names) if n not in (a, b)]
    halves, ragged = len(table.rows) - len(pairs), table.ragged
    facts = [
        f"{table.kind}: {counted(len(pairs), 'pair')}, from column {names[a]!r} to {names[b]!r} "
        f"(--columns), the first being {pairs[0][0][:40]!r} and {pairs[0][1][:40]!r}",
        f"left out: the columns {listed(unused, 6)}" if unused else "",
        f"left out: {halves:,} with an empty side" if halves else "",
        f"left out: {len(ragged):,} with other columns, from line {ragged[0]}" if ragged else "",
    ]
    text = ParallelText([pair[0] for pair in pairs], [pair[1] for pair in pairs])
    is_plain = re.fullmatch(r"[\w.-]+", names[a] + names[b])
    return text, facts, f"{names[b]},{names[a]}" if is_plain else f"{b + 1},{a + 1}"


def _find(wanted: str, names: list[str], path: Path) -> int:
    found = [n for n, name in enumerate(names) if simplified(name) == simplified(wanted)]
    if not found and wanted.isdecimal() and len(wanted) < 9 and 0 < int(wanted) <= len(names):
        return int(wanted) - 1
    code = wanted.lower().removeprefix("translation.")  # `en` also finds `en-US`
    found = found or [
        n for n, name in enumerate(names) if re.split("[-_]", name.lower())[0] == code
    ]
    if len(found) != 1:
        raise InputError(f"{path} has no one column {wanted!r}. Its columns are {listed(names)}.")
    return found[0]


def _sides(table: Table, names: list[str], path: Path) -> list[int]:
    rows = table.rows[:: 1 + len(table.rows) // _SAMPLE]
    cells = [[row[n] for row in rows if row[n]] for n in range(len(names))]
    able = [n for n, each in enumerate(cells) if 2 * sum(map(_is_sentence, each)) > len(each)]
    if len(names) > 2:
        able = [n for n in able if not (_is_label(cells[n]) or _ABOUT_A_PAIR.search(names[n]))]
    sources, targets = ([n for n in able if simplified(names[n]) in s] for s in (SOURCES, TARGETS))
    if len(sources) == len(targets) == 1:
        return [*sources, *targets]
    if len(able) == 2:
        return able
    shown = "; ".join(
        f"{n!r} begins {cell[:30]!r}" for n, cell in zip(names[:8], rows[0], strict=False)
    )
    raise InputError(
        f"{path} has {counted(len(able), 'column')} of sentences, and two are needed: {shown}. "
        "Choose with --columns SRC,TGT, or give two files with --train SRC TGT."
    )


def _is_label(cells: list[str]) -> bool:
    """A language's code, or the name of a corpus, keeps coming back."""
    distinct = set(cells)
    is_short = all(cell.isascii() and " " not in cell for cell in distinct)
    return len(cells) > 1 and (len(distinct) == 1 or (is_short and 3 * len(distinct) <= len(cells)))


def _is_sentence(cell: str) -> bool:
    return any(map(str.isalpha, cell)) and not _NOT_A_SENTENCE.fullmatch(cell)


def _is_backwards(text: ParallelText, lines: Sequence[str]) -> bool:
    def words(sentences: Sequence[str]) -> list[str]:
        return re.findall(r"[^\W\d]+", " ".join(sentences[:: 1 + len(sentences) // 20_000]).lower())

    given = words(lines)
    in_source, in_target = (
        sum(map(set(words(side)).__contains__, given)) for side in (text.source, text.target)
    )
    return in_target > 2 * in_source and 3 * in_target > len(given)
