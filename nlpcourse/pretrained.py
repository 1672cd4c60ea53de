"""Pretrained models from Hugging Face, or from a folder. transformers is an optional extra."""

import contextlib
import os
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from autograder.errors import InputError
from nlpcourse.corpora import offline
from nlpcourse.support import extras
from nlpcourse.support.notices import banner

__all__ = ["ModelUnavailable", "load", "skipped_if_unavailable"]


class ModelUnavailable(InputError):
    """A lesson catches this, and skips the section."""


def load(kind: str, name: str, **options: Any) -> Any:
    """`transformers.KIND.from_pretrained(name)`, with no pickled weights and no remote code."""
    loader = getattr(_transformers(), kind)
    name = os.path.expanduser(name)
    if "Tokenizer" not in kind:
        options["use_safetensors"] = True
    options["trust_remote_code"] = False
    # The copy on disk comes first: with no network, asking the hub for news takes a minute.
    with contextlib.suppress(Exception):
        return loader.from_pretrained(name, local_files_only=True, **options)
    try:
        return loader.from_pretrained(name, local_files_only=offline(), **options)
    except Exception as error:  # the hub, its HTTP client and the model's code each raise their own
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        if offline() and not os.path.isdir(name):
            cause = "it is not on this machine, and NLPCOURSE_OFFLINE forbids downloading it."
        raise ModelUnavailable(f"Cannot load the model {name}: {cause}") from error


@contextlib.contextmanager
def skipped_if_unavailable(what: str = "This section") -> Iterator[None]:
    try:
        yield
    except ModelUnavailable as error:
        banner(f"{what} is skipped. {error}")


def _transformers() -> ModuleType:
    try:
        import transformers
    except ImportError:
        raise ModelUnavailable(f"It needs transformers. {extras.advice('models')}") from None
    transformers.logging.set_verbosity_error()
    return transformers
