"""Finds each record's language, model, task and source, and remembers where they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.errors import InputError
from nlpcourse.confusion.columns import ABSENT, Record, value_at
from nlpcourse.confusion.languages import language_code
from nlpcourse.confusion.replies import tidy

_LANGUAGE = ("language", "lang", "target_language")
# These count only without --language, since a log may keep the prompt's language there.
_LIKELY_LANGUAGE = (
    *("target_lang", "tgt_lang", "language_code", "lang_code", "locale"),
    *(f"{part}.{name}" for part in ("doc", "vars", "metadata") for name in _LANGUAGE),
)
_LOGGED_MODEL = (
    *("model", "model_id", "modelVersion", "response.body.model", "response.model"),
    *("response.modelVersion", "result.message.model", "output.model", "request.model"),
    "provider.id",
)


@dataclass
class Labels:
    language: str | None  # for records that name none
    model: str  # likewise
    language_column: str | None
    model_column: str | None
    _origins: dict[str, dict[str, None]] = field(default_factory=dict)

    def of(self, record: Record, is_log: bool) -> tuple[str, str, str, str]:
        names = _LANGUAGE if self.language else _LANGUAGE + _LIKELY_LANGUAGE
        name, given = _first(record, [self.language_column] if self.language_column else names)
        language = language_code(given) if given else self.language
        if language is None:
            raise InputError(
                "there is no `language`. Fill in that column, or give --language or "
                "--language-column."
            )
        self._note("language", repr(name) if given else f"--language {language}")
        models = _LOGGED_MODEL if is_log else ("model",)
        name, model = _first(record, [self.model_column] if self.model_column else models)
        self._note("model", repr(name) if model else f"the name {self.model!r}")
        task, source = (_first(record, [name])[1] or "unnamed" for name in ("task", "source"))
        if source == "all":
            raise InputError("the source `all` is kept for the averages. Rename it.")
        return language, model or self.model, task, source

    def facts(self) -> list[str]:
        return [f"{what} from {' or '.join(found)}" for what, found in self._origins.items()]

    def _note(self, what: str, origin: str) -> None:
        self._origins.setdefault(what, {})[origin] = None


def _first(record: Record, names: Sequence[str]) -> tuple[str, str]:
    """The first of `names` that the record has, and its value."""
    for name in names:
        if (value := value_at(record, name)) is not ABSENT:
            return name, tidy(str(value or "")).strip()
    return "", ""
