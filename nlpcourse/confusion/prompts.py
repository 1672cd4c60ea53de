"""The course's own prompts, which are model-written. They are in data/prompts/."""

import tomllib
from typing import Any, NamedTuple

from nlpcourse import settings

__all__ = ["Prompt", "everyday_questions", "korean_prompts", "worked_examples"]


class Prompt(NamedTuple):
    text: str
    language: str  # that the answer should be in
    task: str
    source: str


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((settings.DATA / "prompts" / f"{name}.toml").read_text(encoding="utf-8"))


def everyday_questions() -> dict[str, list[str]]:
    """The same questions in "en", "fr", "es" and "ko"."""
    rows = _read("everyday")["questions"]
    return {language: [row[language] for row in rows] for language in rows[0]}


def worked_examples(language: str) -> list[tuple[str, str]]:
    """(question, answer) pairs, none of them among the everyday questions."""
    return [(question, answer) for question, answer in _read("everyday")["examples"][language]]


def korean_prompts() -> list[Prompt]:
    """Each passage is set twice: with the request in Korean, and with it in English."""
    content = _read("korean")
    return [
        Prompt(f"{request}\n\n{passage}", "ko", task, source)
        for source, part in content.items()
        for task, request in part["requests"].items()
        for passage in part["passages"]
    ]
