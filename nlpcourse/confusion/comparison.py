"""The closing project: ask several models the Korean prompts, and keep all that they say."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm.auto import tqdm

from autograder.errors import InputError
from nlpcourse.confusion import Completion
from nlpcourse.confusion.generation import ChatModel, Sample
from nlpcourse.confusion.prompts import Prompt
from nlpcourse.confusion.server import Server
from nlpcourse.pretrained import skipped_if_unavailable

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

    A model that can't be had is skipped, with the reason.
    """
    settings = {"temperature": temperature, "top_p": top_p, "limit": limit}
    done, completions = _answers_in(log, settings), []
    for model in models:
        name = model if isinstance(model, str) else model.name
        waiting = [prompt for prompt in prompts if (name, prompt.text) not in done]
        with skipped_if_unavailable(name):
            answers = _answers(model, waiting, sample, temperature, top_p, limit) if waiting else ()
            for prompt, text in zip(waiting, answers, strict=True):
                done[name, prompt.text] = text
                labels = {"language": prompt.language, "task": prompt.task, "source": prompt.source}
                row = {"model": name, **labels, "prompt": prompt.text, "completion": text}
                with log.open("a", encoding="utf-8", errors="replace", newline="\n") as file:
                    print(json.dumps({**row, **settings}, ensure_ascii=False), file=file)
        completions += [
            Completion(done[name, p.text], p.language, name, p.task, p.source)
            for p in prompts
            if (name, p.text) in done
        ]
    return completions


def _answers(
    model: str | Server,
    prompts: Sequence[Prompt],
    sample: Sample,
    temperature: float,
    top_p: float,
    limit: int,
) -> Iterator[str]:
    chats = [[{"role": "user", "content": prompt.text}] for prompt in prompts]
    if isinstance(model, Server):
        for chat in tqdm(chats, f"Asking {model.name}", leave=False):
            yield model.answer(chat, temperature, top_p, limit)
    else:
        for reply in ChatModel(model).reply(chats, sample, temperature, top_p, limit):
            yield reply.text


def _answers_in(log: Path, settings: dict[str, float]) -> dict[tuple[str, str], str]:
    try:
        lines = log.read_text(encoding="utf-8-sig").split("\n") if log.exists() else []
        rows = [json.loads(line) for line in lines if line.strip()]
        same = all(row[name] == value for row in rows for name, value in settings.items())
        done = {(row["model"], row["prompt"]): row["completion"] for row in rows}
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"{log} is not a log of answers, and is left alone. Name another."
        ) from None
    if not same:
        raise InputError(f"{log} holds answers made with other settings. Name another file.")
    return done
