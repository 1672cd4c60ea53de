"""What the columns of a table of sentence pairs are called."""

import re
from collections.abc import Collection

from autograder.disk.tables import simplified

SOURCES = ("source", "src", "original", "input", "sourcetext", "srctext", "sourcesentence")
TARGETS = (
    *("target", "tgt", "trg", "translation", "output", "reference"),
    *("targettext", "tgttext", "targetsentence", "translatedtext"),
)
_LANGUAGES = re.findall(
    r"\w+",
    """arabic ar bengali bn chinese zh czech cs danish da dutch nl english en eng finnish fi
    french fr fra german de deu greek el hebrew he hindi hi hungarian hu indonesian italian it
    japanese ja jpn korean ko kor persian fa polish pl portuguese pt romanian ro russian ru rus
    spanish es spa swahili sw swedish sv tamil ta thai th turkish tr ukrainian uk urdu ur
    vietnamese vi""",
)
KNOWN = (*SOURCES, *TARGETS, *_LANGUAGES, "id", "text", "sentence")
_CODE = re.compile(r"[a-z]{2,3}([_-][A-Za-z]{2,4})?|[A-Z]{2,3}")


def are_headings(cells: list[str], named: Collection[str]) -> bool:
    """A first pair such as "English / Anglais" has only one familiar word, and is not."""
    cells = [cell.strip() for cell in cells if cell.strip()]
    if any(len(cell.split()) > 4 or cell[-1] in ".!?。" or cell.isdecimal() for cell in cells):
        return False
    if {simplified(name) for name in named} & set(map(simplified, cells)):
        return True
    familiar = [
        cell
        for cell in cells
        if simplified(cell) in KNOWN or re.split(r"[\W\d_]", cell.lower())[0] in KNOWN
    ]
    has_code = any(map(_CODE.fullmatch, set(cells) - set(familiar)))
    return len(familiar) + has_code > 1
