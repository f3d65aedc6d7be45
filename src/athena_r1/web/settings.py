"""The server's own settings, from the environment."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, Field, field_validator

from athena_r1.core.configuration import validated
from athena_r1.core.errors import InputError
from athena_r1.service.service import new_thread_id

_PAIR = re.compile(r"([\w.@-]{1,40}) *: *([!-~]+)", re.ASCII)
_ORIGIN = re.compile(r"https?://[^/\s*]+")


@dataclass(frozen=True)
class User:
    """A named user's thread ids begin with `name:`. The only user of a server has no name."""

    prefix: str = ""

    @property
    def name(self) -> str:
        return self.prefix.removesuffix(":")

    def thread(self, thread_id: str) -> str:
        """Whatever id is given, the answer names one of this user's own threads."""
        return self.prefix + thread_id.removeprefix(self.prefix)

    def new_thread(self) -> str:
        return self.thread(new_thread_id())


class ServerSettings(BaseModel):
    """Each field is named for its variable, so that a refusal names what to mend."""

    ATHENA_API_KEY: dict[bytes, User] = Field({}, repr=False)  # by the digest of the key
    ATHENA_ALLOWED_ORIGINS: tuple[str, ...] = ()
    ATHENA_MAX_RUNS: int = Field(128, gt=0)
    ATHENA_WORKERS: int | None = Field(None, gt=0, le=64)
    ATHENA_MAX_BODY_MB: int = Field(32, gt=0)
    ATHENA_MODEL_ID: str = "athena-r1"

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> Self:
        given = {name: variables.get(name, "").strip() for name in cls.model_fields}
        return validated(cls, {name: value for name, value in given.items() if value})

    @field_validator("ATHENA_API_KEY", mode="before")
    @classmethod
    def _read_keys(cls, text: str) -> dict[bytes, User]:
        if re.fullmatch(r"[!-~]+", text) and not re.search("[,:]", text):
            return {_digest(text): User()}
        pairs = [_PAIR.fullmatch(entry.strip()) for entry in text.split(",") if entry.strip()]
        users = {_digest(pair[2]): User(f"{pair[1]}:") for pair in pairs if pair}
        if not users or len(users) < len(pairs):
            raise ValueError(
                "give one key, or user:key pairs with commas between them and a different key in "
                "each. Keys are ASCII without spaces; names are letters, digits and . @ _ -"
            )
        return users

    @field_validator("ATHENA_ALLOWED_ORIGINS", mode="before")
    @classmethod
    def _read_origins(cls, text: str) -> Any:
        origins = [entry.strip().rstrip("/").lower() for entry in text.split(",") if entry.strip()]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("name each origin in full, such as http://localhost:3000")
        return origins

    def user_of(self, key: str) -> User | None:
        """Digests are compared, and all of them, so that timing tells nothing of any key."""
        given = _digest(key)
        found = [u for known, u in self.ATHENA_API_KEY.items() if hmac.compare_digest(known, given)]
        return found[0] if found else None

    def check_bind(self, host: str) -> None:
        if not (self.ATHENA_API_KEY or _is_loopback(host)):
            raise InputError(
                f"The host {host!r} (--host or HOST) is open to other machines, so it needs a key. "
                "Set ATHENA_API_KEY, or bind 127.0.0.1."
            )


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
