"""A chat model behind an OpenAI-compatible server, at an address that the learner gives."""

import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import requests

from nlpcourse.confusion import Message
from nlpcourse.pretrained import ModelUnavailable

__all__ = ["KEY_VARIABLE", "Server"]

KEY_VARIABLE = "NLPCOURSE_API_KEY"  # not OPENAI_API_KEY, which must not go to any other server
_SECONDS = (5, 600)  # to connect, and to answer


@dataclass(frozen=True)
class Server:
    address: str  # up to and including /v1
    name: str  # of the model, as the server knows it

    def answer(self, chat: list[Message], temperature: float, top_p: float, limit: int) -> str:
        if urlsplit(self.address).scheme not in ("http", "https"):
            raise ModelUnavailable(f"{self.address!r} must begin with http:// or https://.")
        body: dict[str, Any] = {"model": self.name, "messages": chat, "max_tokens": limit}
        key = os.environ.get(KEY_VARIABLE, "").strip()
        try:
            response = requests.post(
                f"{self.address.rstrip('/')}/chat/completions",
                json={**body, "temperature": temperature, "top_p": top_p},
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=_SECONDS,
                allow_redirects=False,
            )
        except requests.RequestException as error:
            raise ModelUnavailable(
                f"{self.address} did not answer ({type(error).__name__})."
            ) from None
        if response.status_code != 200:
            said = (response.text.replace(key, "...") if key else response.text)[:200]
            raise ModelUnavailable(f"{self.address} answered {response.status_code}: {said}")
        try:
            return (response.json()["choices"][0]["message"]["content"] or "").rstrip("\ufffd")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ModelUnavailable(
                f"{self.address} did not answer as a chat server does."
            ) from None
