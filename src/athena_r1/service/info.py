"""What `info` reports."""

from typing import Any

from athena_r1.core.given_model import GivenModel
from athena_r1.core.settings import Backend
from athena_r1.service.service import Service

_REPORTED = {
    "model",
    "vllm_url",
    "base_url",
    "tool_server",
    "backend",
    "nested_backend",
    "labels",
    "rag_model",
    "max_round",
    "max_token",
    "max_agent_level",
    "init_rag_num",
    "step_rag_num",
    "cache_tool",
    "enable_rag",
    "tool_categories",
    "home",
    "retention_days",
}


def describe(service: Service) -> dict[str, Any]:
    settings, tools_loaded = service.settings, 0
    if service.is_open:
        from athena_r1.tools.catalogue import offered_catalogue

        tools_loaded = len(offered_catalogue(settings))
    given = settings.chat_model
    return settings.model_dump(mode="json", include=_REPORTED) | {
        "chat_model": given.name if isinstance(given, GivenModel) else given,
        "option_mapper": "lexical" if settings.backend is Backend.QUOTES else "model",
        "tools_loaded": tools_loaded,
        "initialized": service.is_open,
    }
