"""Translation memories, as OPUS and translators' programs export them."""

import io
from pathlib import Path
from xml.etree import ElementTree

from autograder.errors import InputError

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_MARKUP = {"bpt", "ept", "it", "ph", "ut"}  # these hold the original's formatting codes


def tmx_records(path: Path, text: str) -> list[dict[str, str]]:
    """Each unit's text by language, with the header's source language first."""
    if "<!ENTITY" in text:  # they can unpack to any size
        raise InputError(f"{path} defines XML entities, which TMX forbids. Export it again.")
    records, source = [], ""
    try:
        for _, element in ElementTree.iterparse(io.StringIO(text)):
            if _name(element) == "header":
                source = element.get("srclang", "").lower()
            elif _name(element) == "tu":
                sides = {
                    (side.get(_LANGUAGE) or side.get("lang", "")).lower(): _text(segment)
                    for side in element.iterfind("{*}tuv")
                    for segment in side.iterfind("{*}seg")
                }
                first = sorted(sides, key=lambda code: code.split("-")[0] != source.split("-")[0])
                records.append({code: sides[code] for code in first})
                element.clear()
    except (ElementTree.ParseError, RecursionError) as error:
        raise InputError(f"{path} is not well-formed XML ({error}). Export it again.") from None
    if not records:
        raise InputError(f"{path} is XML, but has none of the <tu> units of TMX. Export it as TMX.")
    return records


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: ElementTree.Element) -> str:
    inner = (("" if _name(e) in _MARKUP else _text(e)) + (e.tail or "") for e in element)
    return (element.text or "") + "".join(inner)
