"""Stage two of the open-ended protocol: who says which option an answer matches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from athena_r1.core.configuration import load_settings
from athena_r1.core.errors import ContextOverflowError, DeclinedError, InputError
from athena_r1.core.settings import Backend, Settings
from athena_r1.core.trace import Turn
from athena_r1.models.language import build_reasoner
from athena_r1.models.quotes.lexical_mapper import closest_option
from athena_r1.models.reasoner import Reasoner, Sampling
from athena_r1.nodes.workbench import Workbench

_AZURE = {"azure_endpoint", "azure_api_key", "azure_api_version"}


@dataclass(frozen=True)
class MapperChoice:
    kind: str | None  # "self", "lexical", "gpt" or a server's address; None suits the backend
    model: str | None = None
    key: str | None = None  # for that server alone


@dataclass(frozen=True)
class Mapper:
    name: str
    reasoner: Reasoner | None  # None for the lexical mapper

    async def choose(
        self, answer: str, conversation: Sequence[Turn], options: Mapping[str, str], seed: int
    ) -> str | None:
        if self.reasoner is None:
            return closest_option(answer, options)
        as_published = Sampling(seed=seed, published={"temperature": 0.6, "max_new_tokens": 1024})
        try:
            return await self.reasoner.map_to_option(conversation, options, as_published)
        except ContextOverflowError:
            # The agent read its results shortened; whole, they may not fit.
            if len(conversation) <= 2:
                raise
            return await self.choose(answer, [conversation[0], conversation[-1]], options, seed)
        except DeclinedError:
            return None


async def open_mapper(choice: MapperChoice, bench: Workbench) -> Mapper:
    """A mapper on another server is reached now, so that no answer is made in vain."""
    settings = bench.settings
    is_quoting = settings.backend is Backend.QUOTES
    kind = choice.kind or ("lexical" if is_quoting else "self")
    if kind in {"lexical", "self"}:
        if choice.model:
            raise InputError("--mapper-model needs --mapper gpt, or a server's address there.")
        if kind == "lexical" or is_quoting:
            return Mapper("lexical", None)
        own = await bench.reasoner(settings.backend)
        return Mapper(f"self: {await own.name()}", own)
    theirs = _settings_of(kind, choice, settings)
    reasoner = build_reasoner(theirs.backend, theirs)
    await reasoner.check()
    return Mapper(f"{theirs.backend}: {await reasoner.name()}", reasoner)


def _settings_of(kind: str, choice: MapperChoice, agent: Settings) -> Settings:
    """Built from nothing, so that no key or model name passes from one server to another."""
    layer: dict[str, Any] = {"model": choice.model, "model_timeout": agent.model_timeout}
    if kind == "gpt":
        return load_settings([layer | agent.model_dump(include=_AZURE) | {"backend": kind}])
    try:
        return load_settings([layer | {"base_url": kind, "model_key": choice.key}])
    except InputError:
        raise InputError(
            "--mapper is self, lexical, gpt, or an address such as http://127.0.0.1:8001/v1. "
            "That server's key goes in ATHENA_MAPPER_KEY."
        ) from None
