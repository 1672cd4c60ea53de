"""The closing project: ask several models the Korean prompts, and keep all that they say."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from autograder.errors import InputError
from nlpcourse.confusion import Completion, Message
from nlpcourse.confusion.generation import ChatModel, Sample
from nlpcourse.confusion.prompts import Prompt
from nlpcourse.confusion.reasoning import final_answer
from nlpcourse.confusion.server import NoAnswer, Server
from nlpcourse.pretrained import ModelUnavailable, skipped_if_unavailable
from nlpcourse.support.notices import banner

__all__ = ["ask_models"]


def ask_models(
    models: Sequence[str | Server],
    prompts: Sequence[Prompt],
    sample: Sample,
    log: Path,
    temperature: float = 0.3,
    top_p: float = 0.75,
    limit: int = 200,
) -> list[Completion]:
    """Answers are added to the JSON Lines file `log` as they come, and none is asked for twice.

    A model that can't be had, or that fails, is skipped with the reason. The log keeps a model's
    reasoning, and what is returned does not.
    """
    settings = {"temperature": temperature, "top_p": top_p, "limit": limit}
    done, completions = _answers_in(log, settings), []
    for model in models:
        name = model if isinstance(model, str) else model.name
        own = {} if isinstance(model, str) else dict(model.parameters)
        earlier = [row for (who, _), row in done.items() if who == name]
        if any(row.get("parameters", {}) != own for row in earlier):
            banner(f"{name} is skipped. {log} holds its answers with other parameters.")
            continue
        waiting = [prompt for prompt in prompts if (name, prompt.text) not in done]
        with skipped_if_unavailable(name):
            answers = _answers(model, waiting, sample, temperature, top_p, limit) if waiting else ()
            for prompt, text in answers:
                labels = {"language": prompt.language, "task": prompt.task, "source": prompt.source}
                answer = {"model": name, **labels, "prompt": prompt.text, "completion": text}
                row: dict[str, Any] = {**answer, **settings, **_departures(model)}
                done[name, prompt.text] = row
                with log.open("a", encoding="utf-8", errors="replace", newline="\n") as file:
                    print(json.dumps(row, ensure_ascii=False), file=file)
        said = [(p, done[name, p.text]["completion"]) for p in prompts if (name, p.text) in done]
        completions += _without_reasoning(name, said)
    return completions


def _answers(
    model: str | Server,
    prompts: Sequence[Prompt],
    sample: Sample,
    temperature: float,
    top_p: float,
    limit: int,
) -> Iterator[tuple[Prompt, str]]:
    chats = [[{"role": "user", "content": prompt.text}] for prompt in prompts]
    try:
        if isinstance(model, Server):
            yield from _served(model, prompts, chats, temperature, top_p, limit)
        else:
            local = ChatModel(model)
            replies = local.reply(chats, sample, temperature, top_p, limit)
            for prompt, chat, reply in zip(prompts, chats, replies, strict=True):
                yield prompt, local.opening(chat) + reply.text
    except ModelUnavailable:
        raise
    except Exception as error:  # each architecture, template and device fails in its own way
        cause = str(error).strip().partition("\n")[0][:200]
        raise ModelUnavailable(f"It failed with {type(error).__name__}: {cause}") from error


def _served(
    server: Server,
    prompts: Sequence[Prompt],
    chats: list[list[Message]],
    temperature: float,
    top_p: float,
    limit: int,
) -> Iterator[tuple[Prompt, str]]:
    missed = []
    for prompt, chat in zip(
        tqdm(prompts, f"Asking {server.name}", leave=False), chats, strict=True
    ):
        try:
            yield prompt, server.answer(chat, temperature, top_p, limit)
        except NoAnswer as error:
            missed.append(error)
    if missed:
        banner(
            f"{server.name} left {len(missed)} of {len(prompts)} prompts unanswered. They are "
            f"not scored, and the next run asks them again. {missed[0]}"
        )


def _departures(model: str | Server) -> dict[str, Any]:
    """How a server's requests differed from the settings, so that the log tells the truth."""
    if isinstance(model, str):
        return {}
    found = {"parameters": dict(model.parameters), "refused": sorted(model.refused)}
    return {name: value for name, value in found.items() if value}


def _without_reasoning(name: str, said: list[tuple[Prompt, str]]) -> list[Completion]:
    answers = [(prompt, text, final_answer(text)) for prompt, text in said]
    if reasoned := sum(answer != text for _, text, answer in answers):
        cut = sum(answer is None for *_, answer in answers)
        lost = f" {cut} never reached an answer, and are left out: raise the limit." if cut else ""
        banner(f"The reasoning in {reasoned} of {name}'s responses is set aside.{lost}")
    return [
        Completion(answer, prompt.language, name, prompt.task, prompt.source)
        for prompt, _, answer in answers
        if answer is not None
    ]


def _answers_in(log: Path, settings: dict[str, float]) -> dict[tuple[str, str], dict[str, Any]]:
    try:
        lines = log.read_text(encoding="utf-8-sig").split("\n") if log.exists() else []
        rows = [json.loads(line) for line in lines if line.strip()]
        same = all(row[name] == value for row in rows for name, value in settings.items())
        done = {(r["model"], r["prompt"]): {**r, "completion": r["completion"] or ""} for r in rows}
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{log} is not a log of answers, and is left alone. Name another."
        ) from None
    if not same:
        raise InputError(f"{log} holds answers made with other settings. Name another file.")
    return done
