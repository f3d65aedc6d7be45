"""HTTP to an OpenAI-compatible server: retries, and failures that name their cause and mend."""

import asyncio
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, SecretStr, ValidationError

from athena_r1.core.errors import ContextOverflowError, DeclinedError, InputError, ModelError
from athena_r1.core.records import Usage

ATTEMPTS = 3
LONGEST_WAIT_S = 60
CONNECT_TIMEOUT_S = 10

_PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504, 529})
_LOOPBACK = frozenset({"localhost", "127.0.0.1", "0.0.0.0", "::1"})
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|maximum model length|prompt is too long"
    r"|tokens exceed the configured limit",
    re.IGNORECASE,
)
# By a word of the server's complaint.
_MENDS = {
    "max_tokens": "Lower max_new_tokens.",
    "tool": "It must support tool calling (vLLM: --enable-auto-tool-choice --tool-call-parser).",
}

Shape = TypeVar("Shape", bound=BaseModel)


class RefusalError(ModelError):
    """The server answered with an error status."""

    def __init__(self, message: str, status: int, detail: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.detail = detail


class _TokenCounts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Counted(BaseModel):
    """A reply that may say how many tokens it took."""

    usage: _TokenCounts | None = None

    def tokens(self) -> Usage:
        counts = self.usage or _TokenCounts()
        return Usage(
            prompt_tokens=counts.prompt_tokens or 0, completion_tokens=counts.completion_tokens or 0
        )


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    data: list[_Listed]


@dataclass(frozen=True)
class Endpoint:
    """Each request has its own connection, so an endpoint belongs to no event loop."""

    url: str
    setting: str  # where the user gave the address, for messages
    timeout: float
    key: SecretStr | None = None
    key_setting: str = "ATHENA_MODEL_KEY"
    key_header: str = "Authorization"
    query: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not (self._secret.isascii() and self._secret.isprintable()):
            raise InputError(
                f"{self.key_setting} holds a character that no key can. Copy it again."
            )
        try:
            httpx.URL(self.url)
        except httpx.InvalidURL:
            raise InputError(f"{self.setting} is not a valid address.") from None

    @property
    def host(self) -> str:
        return httpx.URL(self.url).host

    async def models(self) -> list[str]:
        return [model.id for model in (await self.request("/models", _Listing)).data]

    async def confirm_model(self, model: str) -> str:
        served = await self.models()
        # Ollama lists "name:latest" and answers to "name".
        if not {model, f"{model}:latest"} & set(served):
            raise ModelError(f"{self._server} does not serve {model}. {choose_among(served)}")
        return f"{model} at {self.url}"

    async def request(
        self, path: str, shape: type[Shape], body: Mapping[str, Any] | None = None
    ) -> Shape:
        for attempt in range(1, ATTEMPTS + 1):
            response = await self._send(path, body)
            if response.status_code not in _PASSING_STATUSES or _OVERFLOW.search(response.text):
                break
            wait = _asked_wait(response)
            if attempt == ATTEMPTS or (wait or 0) > LONGEST_WAIT_S:
                break
            await asyncio.sleep(attempt / 2 if wait is None else wait)
        if not response.is_success:
            raise self._refusal(response)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            raise ModelError(
                f"{self._server} sent something other than a model's reply "
                f"({self._detail(response)}). Check that {self.setting} names an "
                "OpenAI-compatible API."
            ) from None

    def was_cut_off(self, finish_reason: str | None) -> bool:
        """Whether a reply met the token limit. One that the server broke off is a failure."""
        if finish_reason == "content_filter":
            raise DeclinedError(
                f"{self._server} withheld the reply under its content filter. "
                "Reword the question, or have the filter changed."
            )
        if finish_reason in {"abort", "error"}:
            raise ModelError(f"{self._server} broke off its reply. See its log, then try again.")
        return finish_reason == "length"

    @property
    def _secret(self) -> str:
        return self.key.get_secret_value().strip() if self.key else ""

    @property
    def _server(self) -> str:
        return f"The model server at {self.url}"

    async def _send(self, path: str, body: Mapping[str, Any] | None) -> httpx.Response:
        try:
            async with await asyncio.to_thread(self._client) as client:
                async with asyncio.timeout(self.timeout):
                    return await client.request("POST" if body else "GET", path, json=body)
        except TimeoutError:
            raise ModelError(
                f"{self._server} did not reply within {self.timeout:g} s. "
                "Check its load, or raise model_timeout."
            ) from None
        except httpx.HTTPError as error:
            raise ModelError(
                f"{self._server} cannot be reached ({self._tidy(str(error)) or 'no connection'}). "
                f"Start it, or correct {self.setting}."
            ) from None

    def _client(self) -> httpx.AsyncClient:
        scheme = "Bearer " if self.key_header == "Authorization" else ""
        return httpx.AsyncClient(
            base_url=self.url,
            params=dict(self.query),
            headers={self.key_header: scheme + self._secret} if self._secret else {},
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT_S),
            verify=_certificates(),
            # A question for a model on this machine must not leave it through a proxy.
            trust_env=self.host not in _LOOPBACK,
        )

    def _refusal(self, response: httpx.Response) -> ModelError:
        status, detail = response.status_code, self._detail(response)
        if status in {401, 403}:
            # Servers echo part of a wrong key, so their words are left out.
            cause = "refused the key" if self._secret else "needs a key"
            message = f"{self._server} {cause} (HTTP {status}). Set {self.key_setting} to its key."
            return RefusalError(message, status)
        if status == 413 or (status != 429 and _OVERFLOW.search(response.text)):
            return ContextOverflowError(
                f"The prompt does not fit the model's context ({detail}). Lower max_token or "
                "max_new_tokens, or serve the model with a longer context."
            )
        cause, mend = self._cause_and_mend(response, detail)
        message = f"{self._server} {cause} (HTTP {status}: {detail}). {mend}"
        return RefusalError(message, status, detail)

    def _cause_and_mend(self, response: httpx.Response, detail: str) -> tuple[str, str]:
        if response.status_code == 404:
            return "has no such model or path", f"Check --model and {self.setting}."
        if response.status_code == 429:
            return "is limiting requests", "Wait, or check the account's quota."
        if response.is_server_error:
            return "failed", "See its log, then try again."
        if response.is_redirect:
            return "has moved", f"Give its new address as {self.setting}."
        mends = (mend for word, mend in _MENDS.items() if word in detail.lower())
        return "refused the request", next(mends, "Change what it objects to.")

    def _detail(self, response: httpx.Response) -> str:
        try:
            said = response.json()
        except (ValueError, RecursionError):
            said = response.text
        for key in ("error", "message", "detail"):
            if isinstance(said, dict) and said.get(key):
                said = said[key]
        return self._tidy(str(said)).rstrip(".") or "an empty body"

    def _tidy(self, text: str) -> str:
        """One short line, free of secrets and of what a terminal would obey."""
        if self._secret:
            text = text.replace(self._secret, "***")
        printable = "".join(c if c.isprintable() else " " for c in text[:300])
        return " ".join(printable.split())


def choose_among(served: list[str]) -> str:
    if not served:
        return "It lists no model: load one."
    more = f" and {len(served) - 10} more" if len(served) > 10 else ""
    return f"Give --model one of: {', '.join(map(repr, served[:10]))}{more}."


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _asked_wait(response: httpx.Response) -> float | None:
    """Retry-After holds seconds or a date."""
    value = response.headers.get("Retry-After", "")
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
