"""Bytes to text, for every file that a user gives us."""

import codecs
import json
import logging
from typing import NamedTuple

from autograder.errors import InputError

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every empty file


class Decoded(NamedTuple):
    text: str
    encoding: str

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")


def decoded(data: bytes, legacy: str | None = None) -> Decoded:
    """Unicode if it is that; else in the `legacy` encoding, or in the one that fits it best."""
    from bs4 import UnicodeDammit

    result = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), legacy or "utf-8"])
    text = result.unicode_markup or ""
    is_lossy = text and result.contains_replacement_characters
    encoding = (
        "an unknown encoding" if is_lossy else codec_name(result.original_encoding or "utf-8")
    )
    return Decoded(text.lstrip("\ufeff"), encoding)


def decode(data: bytes) -> str:
    return decoded(data).text


def codec_name(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding, as cp1252, cp949 or gbk are.") from None
    return codecs.lookup(encoding).name
