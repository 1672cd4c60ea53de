"""Decides which column holds the model's words, and not the prompt or the gold answer."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import regex

from autograder.disk.tables import simplified
from autograder.errors import InputError
from nlpcourse.confusion.replies import as_chat, is_chat, is_models_turn, replies_in, unpacked
from nlpcourse.support.text_files import listed

Record = dict[str, Any]
ABSENT = object()

USUAL = ("completion", "completions", "response", "output")
LAST_RESORTS = ("answer", "text")  # as often the gold answer, or the prompt
_PREDICTED = re.compile(
    r"\b(pred|preds|predict|predicted|predictions?|generations?|generated|hypothesis|hyp|sampled)\b"
    r"|^resps$|\b(model|llm|actual|system|assistant|ai) (answer|output|response|completion|reply)"
)
_WRITTEN = re.compile(r"\b(outputs?|responses?|completions?|resps)\b|^assistant$")
_UNCLEAR = re.compile(r"\b(reply|result|candidate|gen)\b|. answer$")
_NOT_A_RESPONSE = re.compile(
    r"\b(gold|golden|references?|ref|expected|target|labels?|ideal|truth|true|correct|human|gt"
    r"|ids?|at|time|tokens?|length|len|score|judge|reasoning|thinking|prompt|question|format|type"
    r"|lang|language|config|kwargs|params|path|file|by|status)\b"
)
_WORDS = regex.compile(
    r"\p{L}\p{M}*\P{L}{0,3}\s\P{L}{0,3}\p{L}|[\p{Han}\p{Hiragana}\p{Katakana}]{4}"
)
_SAMPLE = 100  # a column is judged on its first so many values, and as many from the rest


def value_at(record: Record, path: str) -> Any:
    """`path` is a heading, or keys and positions between dots. Case and spacing don't matter."""
    if path in record:
        return record[path]
    whole = _child(record, path)
    if whole is not ABSENT or not re.search(r"[.\[]", path):
        return whole
    return functools.reduce(_child, re.findall(r"[^.\[\]]+", path), record)


def _child(value: Any, step: str) -> Any:
    value = unpacked(value)
    if isinstance(value, dict):
        key = step if step in value else _keys(tuple(value)).get(_simple(step))
        return ABSENT if key is None else value[key]
    if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
        return value[int(step)] if -len(value) <= int(step) < len(value) else ABSENT
    return ABSENT


_simple = functools.lru_cache(maxsize=256)(simplified)


@functools.lru_cache(maxsize=256)
def _keys(keys: tuple[Any, ...]) -> dict[str, Any]:
    return {simplified(str(key)): key for key in keys}


def response_columns(records: Sequence[Record]) -> tuple[list[str], list[str]]:
    """The column to score, with any that stand in for it in other rows; and those passed over."""
    layouts = list(dict.fromkeys(map(tuple, records)))
    samples: dict[str, list[Any]] = {name: [] for layout in layouts for name in layout}
    for record in [*records[:_SAMPLE], *records[_SAMPLE :: 1 + len(records) // _SAMPLE]]:
        for name, value in record.items():
            samples[name] += [] if value in (None, "") else [as_chat(value)]
    if (chosen := _choose(samples)) is None:
        return [], []
    beside = {name for layout in layouts if chosen in layout for name in layout}
    others = [name for name in _called(samples, USUAL + LAST_RESORTS) if name not in beside]
    passed = [n for n in samples if n in beside - {chosen} and _is_prose(_strings(samples[n]))]
    return [chosen, *others], passed


def names_a_response(heading: str) -> bool:
    return any(pattern.search(_spaced(heading)) for pattern in (_PREDICTED, _WRITTEN))


def _choose(samples: dict[str, list[Any]]) -> str | None:
    usual, weak = _called(samples, USUAL), _called(samples, LAST_RESORTS)
    predicted = _matching(samples, _PREDICTED)
    if usual:
        # In a set for tuning, `output` is the gold answer. A prediction like "B" is no rival.
        rivals = [name for name in predicted if _is_prose(_texts(samples[name]))]
        return _only([usual[0], *rivals], samples)
    chats = [name for name, values in samples.items() if _holds_replies(name, values, bool(weak))]
    if any(map(is_models_turn, ({"role": role} for role in samples.get("role", ())))):
        chats += _called(samples, ("content",))
    chats = [name for name in chats if not _NOT_A_RESPONSE.search(_spaced(name))]
    groups = [predicted, chats, _matching(samples, _WRITTEN)]
    for group in groups:
        if prose := [name for name in group if _is_prose(_texts(samples[name]))]:
            return _only(prose, samples)
    if weak and (_is_prose(_texts(samples[weak[0]])) or not any(groups)):
        unclear = [n for n in _matching(samples, _UNCLEAR) if _is_prose(_texts(samples[n]))]
        return _only([weak[0], *predicted, *chats, *unclear], samples)
    return next((_only(group, samples) for group in groups if group), None)


def _only(names: list[str], samples: dict[str, list[Any]]) -> str:
    if any(_texts(samples[name]) != _texts(samples[names[0]]) for name in names[1:]):
        raise InputError(
            f"each of {listed(names)} could be the model's response. Choose one with --column."
        )
    return names[0]


def _holds_replies(name: str, values: list[Any], has_rival: bool) -> bool:
    if name in ("choices", "candidates"):
        return any(is_chat({name: value}) for value in values)
    # Turns that end with the user's are only the prompt, if another column can be the answer.
    return any(
        is_chat(value) and not (has_rival and isinstance(value, list) and _ends_asking(value))
        for value in values
    )


def _ends_asking(turns: list[Any]) -> bool:
    return not is_models_turn(turns[-1])


def _called(samples: dict[str, list[Any]], names: Sequence[str]) -> list[str]:
    return [given for name in names for given in samples if _simple(given) == name]


def _matching(samples: dict[str, list[Any]], pattern: re.Pattern[str]) -> list[str]:
    return [
        name
        for name, values in samples.items()
        if pattern.search(_spaced(name))
        and not _NOT_A_RESPONSE.search(_spaced(name))
        and not (values and all(_is_figure(value) for value in values))
    ]


def _spaced(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_figure(value: Any) -> bool:
    return not isinstance(value, list | dict) and not any(map(str.isalpha, str(value)))


def _strings(values: list[Any]) -> list[str]:
    return [value for value in values if isinstance(value, str)]


def _texts(values: list[Any]) -> list[str]:
    try:
        return [text.strip() for value in values for text in replies_in(value)]
    except InputError:
        return _strings(values)


def _is_prose(texts: list[str]) -> bool:
    return any(_WORDS.search(text[:500]) for text in texts)
