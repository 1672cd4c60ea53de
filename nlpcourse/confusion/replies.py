"""Finds what the model said inside an API's response, a list of turns or a list of samples."""

import ast
import json
import re
import warnings
from typing import Any

from autograder.errors import InputError

_MODELS = {"assistant", "gpt", "model", "bot", "chatbot", "ai", "chatgpt", "bard", "bing"}
_SPEAKER_KEYS = ("role", "from", "speaker")
# An object's reply is under the first of these that it has. No field of reasoning is among them.
_INSIDE = (
    *("body", "choices", "candidates", "message", "completions", "generations", "outputs"),
    *("generated_text", "prediction", "completion", "response", "result", "output", "content"),
    *("parts", "turns", "messages", "text", "value", "answer"),
)
_FAILURES = {"errored", "canceled", "expired"}  # of an Anthropic batch
_STRUCTURE = re.compile(r"""\s*(\[\s*)?\{""")
_CHAT_KEY = re.compile(r"""["'](role|from|speaker|choices|candidates)["']\s*:""")


def unpacked(value: Any) -> Any:
    """A table's cell may hold JSON, or the repr that pandas and NumPy write."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    for parse in (json.loads, lambda text: ast.literal_eval(text.strip().replace("}\n {", "}, {"))):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(value)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return value


def as_chat(value: Any) -> Any:
    """Unpacks text only if it is a conversation or an API's response: a model may write JSON."""
    if isinstance(value, str) and _STRUCTURE.match(value) and _CHAT_KEY.search(value):
        found = unpacked(value)
        if is_chat(found):
            return found
    return value


def is_chat(value: Any) -> bool:
    """Whether the model has a turn in it, or it is shaped like an API's response."""
    if isinstance(value, list):
        return any(_speaker(turn) in _MODELS for turn in value)
    if not isinstance(value, dict):
        return False
    options = value.get("choices") or value.get("candidates") or value.get("completions")
    if isinstance(options, list) and isinstance(options[0], dict):
        return bool(options[0].keys() & {"message", "content", "turns", "finish_reason", "tokens"})
    inner = (value.get(key) for key in ("body", "message", "output", "messages"))
    return _speaker(value) in _MODELS or any(map(is_chat, inner))


def is_models_turn(value: Any) -> bool:
    return _speaker(value) in _MODELS


def replies_in(value: Any, all_turns: bool = False) -> list[str]:
    """One text for each sample. A failed request, or a call to a tool, has none."""
    if isinstance(value, str):
        return [value]
    if value is None:
        return []
    if isinstance(value, list):
        return _in_list(value, all_turns)
    if not isinstance(value, dict):
        raise InputError(f"the response holds {value!r} where text should be. Give --column.")
    if value.get("error") or str(value.get("type")) in _FAILURES:
        return []
    key = next((key for key in _INSIDE if value.get(key) is not None), None)
    if key in ("content", "parts") and isinstance(value[key], list):
        return _joined(value[key])
    if key:
        return replies_in(value[key], all_turns)
    empty = {*_INSIDE, *_SPEAKER_KEYS, "finishReason", "promptFeedback", "type"}
    if value and not value.keys() & empty:
        raise InputError("the `completion` must be text. Give --column with a path, such as a.b.0.")
    return []


def _in_list(values: list[Any], all_turns: bool) -> list[str]:
    if any(map(_speaker, values)):
        turns = [replies_in(turn) for turn in values if is_models_turn(turn)]
        return [text for turn in (turns if all_turns else turns[-1:]) for text in turn]
    if values and all(isinstance(each, dict) and "type" in each for each in values):
        return _joined(values)
    if len(values) == 2 and str(values[1]) in ("True", "False") and _is_number(values[0]):
        raise InputError("these are the likelihoods of given choices, and no model wrote any text.")
    return [text for each in values for text in replies_in(each, all_turns)]


def _joined(parts: list[Any]) -> list[str]:
    """The visible parts of one message."""
    texts = [
        part.get("text") if isinstance(part, dict) else part
        for part in parts
        if not isinstance(part, dict)
        or (part.get("type") in (None, "text", "output_text") and not part.get("thought"))
    ]
    visible = [text for text in texts if isinstance(text, str)]
    return ["".join(visible)] if visible else []


def _speaker(turn: Any) -> str:
    if not isinstance(turn, dict):
        return ""
    name = next((turn[key] for key in _SPEAKER_KEYS if key in turn), "")
    return name.casefold() if isinstance(name, str) else ""


def _is_number(value: Any) -> bool:
    return bool(re.fullmatch(r"-?(inf|[\d.]+(e[-+]?\d+)?)", str(value)))


def tidy(text: str) -> str:
    """Half of a surrogate pair, left by cutting an emoji in two, can't be encoded."""
    if text.isascii():
        return unix_lines(text)
    return unix_lines(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def unix_lines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text
