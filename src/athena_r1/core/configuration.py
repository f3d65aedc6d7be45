"""Settings from their layers: arguments, the environment, `.env`, launched servers, defaults."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import BaseModel, ValidationError

from athena_r1.core.errors import InputError
from athena_r1.core.settings import HUB_FILE, PUBLISHED_VLLM_URL, Backend, Settings

Layer = Mapping[str, Any]
ModelT = TypeVar("ModelT", bound=BaseModel)

# Where two variables give one setting, the later wins.
VARIABLES = {
    "ATHENA_BACKEND": "backend",
    "ATHENA_MODEL_PATH": "model",
    "ATHENA_OTHER_MODELS": "other_models",
    "VLLM_URL": "vllm_url",
    "ATHENA_BASE_URL": "base_url",
    "ATHENA_CHAT_MODEL": "chat_model",
    "ATHENA_MODEL_KEY": "model_key",
    "ATHENA_CHAT_TEMPLATE": "chat_template",
    "AZURE_OPENAI_ENDPOINT": "azure_endpoint",
    "AZURE_OPENAI_API_KEY": "azure_api_key",
    "AZURE_API_KEY": "azure_api_key",
    "AZURE_OPENAI_API_VERSION": "azure_api_version",
    "INFER_REPETITION_PENALTY": "repetition_penalty",
    "ATHENA_LABELS": "labels",
    "ATHENA_DOCUMENTS": "documents",
    "ATHENA_OPENFDA_URL": "openfda_url",
    "ATHENA_OPENTARGETS_URL": "opentargets_url",
    "ATHENA_MONARCH_URL": "monarch_url",
    "FDA_API_KEY": "fda_api_key",
    "ATHENA_RAG_MODEL": "rag_model",
    "TOOLUNIVERSE_API": "tool_server",
    "TOOLUNIVERSE_API_TOKEN": "tool_server_key",
    "ATHENA_READ_FIRST": "read_first",
    "ATHENA_SHARE_NOTES": "share_notes",
    "ATHENA_MAX_AGENT_LEVEL": "max_agent_level",
    "ATHENA_R1_PARALLEL_CALLAGENT_MAX": "max_parallel_agents",
    "ATHENA_HOME": "home",
    "ATHENA_DATABASE": "database",
    "ATHENA_RETENTION_DAYS": "retention_days",
}
_CHOOSE_THE_BACKEND = {"backend", "vllm_url", "base_url", "chat_model", "local"}
_PLACE_OF_CHAT = {"base_url", "chat_model"}
_KEPT_WITH_A_THREAD = _CHOOSE_THE_BACKEND | {
    "nested_backend",
    "model",
    "azure_endpoint",
    "chat_template",
    "system_prompt",
    "question_prompt",
    "labels",
    "documents",
    "openfda_url",
    "result_budget",
    "tool_server",
    "tools",
    "rag_model",
    "max_agent_level",
    "read_first",
}
_SERVERS_OF_KEYS = {
    "model_key": ("base_url", "vllm_url"),
    "azure_api_key": ("azure_endpoint",),
    "tool_server_key": ("tool_server",),
}
_NAMED_LABEL_SOURCES = {"live", "local", "demo", "tooluniverse"}
_log = logging.getLogger(__name__)


def read_layers(arguments: Layer, *, dotenv: Path | None = None) -> list[Layer]:
    """The settings that the user gave, strongest first."""
    given = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in arguments.items()
        if value is not None
    }
    layers = [given, _from_variables(os.environ)]
    if dotenv is not None:
        layers.append(_from_file(dotenv))
        layers.append(_from_file(launched_file(layers)))
    return layers


def launched_file(layers: Sequence[Layer]) -> Path:
    """Where the launch scripts leave the addresses of the servers that they started."""
    home = next((layer["home"] for layer in layers if "home" in layer), Settings().home)
    return Path(home).expanduser().absolute() / "launch" / "servers.env"


def load_settings(layers: Sequence[Layer]) -> Settings:
    merged: dict[str, Any] = {}
    for layer in reversed(layers):
        merged.update(layer)
    # One layer says where `chat` runs, or a forgotten variable would redirect it.
    chosen = next((layer for layer in layers if layer.keys() & _PLACE_OF_CHAT), {})
    if "chat_model" in chosen and "base_url" in merged.keys() - chosen.keys():
        _log.warning("chat_model goes to its provider. A base_url set elsewhere is unused.")
    for name in _PLACE_OF_CHAT - chosen.keys():
        merged.pop(name, None)
    merged["backend"] = _choose_backend(layers, merged)
    if isinstance(merged["backend"], str):
        merged["backend"] = merged["backend"].lower()
    return _completed(validated(Settings, merged))


def validated(model: type[ModelT], values: Layer) -> ModelT:
    """Build a model, or refuse in one line. Values stay out of it, since one may be a key."""
    if unknown := sorted(set(values) - set(model.model_fields)):
        raise InputError(f"Unknown option: {', '.join(unknown)}.")
    try:
        return model(**values)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
        )
        raise InputError(f"Bad value for {'; '.join(faults)}.") from None


def thread_layer(settings: Settings) -> dict[str, Any]:
    """What a later process needs to go on with the same model and sources. It holds no key."""
    return settings.model_dump(mode="json", include=_KEPT_WITH_A_THREAD, exclude_defaults=True) | {
        "backend": settings.backend.value
    }


def require_model(settings: Settings) -> None:
    """And the user's own tools, which a model may have called or be about to."""
    absent = [tool.name for tool in settings.tools if tool.identity is None]
    if absent and {settings.backend, settings.nested_backend} - {Backend.QUOTES, None}:
        raise InputError(
            f"This thread ran with tools of your own, which are never stored: {', '.join(absent)}. "
            "Pass them again as tools=, or pass tools=[] to go on without any."
        )
    if name := settings.absent_model:
        raise InputError(
            f"This thread ran on a chat model object ({name}), which is never stored. "
            "Pass it again as chat_model=, or name a model with --chat-model provider:name."
        )


def with_thread(layers: Sequence[Layer], stored: Layer) -> list[Layer]:
    """A thread's own settings yield to arguments, and outrank the environment."""
    arguments, *ambient = layers
    names_a_first_model = "model" in arguments and stored.get("backend") == Backend.QUOTES
    if names_a_first_model or any(arguments.get(name) for name in _CHOOSE_THE_BACKEND):
        stored = {name: stored[name] for name in stored.keys() - _CHOOSE_THE_BACKEND - {"model"}}
    if given := arguments.get("tools"):
        names = {tool.name for tool in given}
        absent = (tool for tool in stored.get("tools", ()) if tool["object"] not in names)
        arguments = {**arguments, "tools": (*given, *absent)}
    return [arguments, stored, *(_without_keys_of_others(layer, stored) for layer in ambient)]


def _without_keys_of_others(layer: Layer, stored: Layer) -> Layer:
    """A key that stands beside another server's address must not go to the thread's server."""

    def hosts(values: Layer, names: Sequence[str]) -> set[str]:
        return {urlsplit(values[name]).netloc for name in names if values.get(name)}

    foreign = {
        key
        for key, addresses in _SERVERS_OF_KEYS.items()
        if (theirs := hosts(layer, addresses))
        and (ours := hosts(stored, addresses))
        and not theirs & ours
    }
    return {name: value for name, value in layer.items() if name not in foreign}


def _from_file(path: Path) -> Layer:
    try:
        return _from_variables(dotenv_values(path, encoding="utf-8-sig")) if path.is_file() else {}
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path} as UTF-8 text: {error}") from error


def _from_variables(variables: Mapping[str, str | None]) -> Layer:
    layer: dict[str, Any] = {
        name: value.strip()
        for variable, name in VARIABLES.items()
        if (value := variables.get(variable) or "").strip()
    }
    if (variables.get("ATHENA_R1_PARALLEL_CALLAGENT") or "").lower() in {"0", "false", "no"}:
        layer["max_parallel_agents"] = 1
    return layer


def _choose_backend(layers: Sequence[Layer], merged: Layer) -> Any:
    for layer in layers:
        if "backend" in layer:
            return layer["backend"]
        if "vllm_url" in layer and "base_url" in layer:
            raise InputError(
                "Both vllm_url (VLLM_URL) and base_url (ATHENA_BASE_URL) are set. "
                "Give one, or say which to use with backend."
            )
        if "chat_model" in layer and ("vllm_url" in layer or layer.get("local")):
            raise InputError(
                "Both chat_model (ATHENA_CHAT_MODEL) and vllm_url (VLLM_URL) or local are set. "
                "Give one, or say which to use with backend."
            )
        if layer.keys() & _PLACE_OF_CHAT:
            return Backend.CHAT
        if "vllm_url" in layer or layer.get("local"):
            return Backend.ATHENA
    return Backend.ATHENA if "model" in merged else Backend.QUOTES


def _completed(settings: Settings) -> Settings:
    """Refuse a backend that lacks its address, and fill in what follows from the rest."""
    backends = {settings.backend, settings.nested_backend}
    if Backend.CHAT in backends and not (settings.base_url or settings.chat_model):
        raise InputError(
            "The chat backend needs base_url (--base-url or ATHENA_BASE_URL), "
            "or chat_model (--chat-model or ATHENA_CHAT_MODEL)."
        )
    if settings.base_url and not isinstance(settings.chat_model, str | None):
        raise InputError("A chat_model object has its own address. Leave base_url out.")
    if Backend.GPT in backends and not settings.azure_endpoint:
        raise InputError("The gpt backend needs azure_endpoint (AZURE_OPENAI_ENDPOINT).")
    update: dict[str, Any] = {"home": settings.home.expanduser().absolute()}
    if Backend.ATHENA in backends and not settings.local:
        if not settings.vllm_url and not settings.model:
            raise InputError("The athena backend needs model, vllm_url or both.")
        url = settings.vllm_url or PUBLISHED_VLLM_URL
        update["vllm_url"] = url if url.endswith("/v1") else f"{url}/v1"
    if settings.backend is Backend.EMBEDDED and not HUB_FILE.fullmatch(settings.model or ""):
        update["model"] = settings.model and str(Path(settings.model).expanduser().absolute())
    if settings.labels is not None:
        update["labels"] = _label_source(settings.labels)
    if settings.documents is not None:  # "" overrides a folder that is set elsewhere
        folder = settings.documents.strip()
        update["documents"] = folder and str(Path(folder).expanduser().absolute())
    return settings.model_copy(update=update)


def _label_source(labels: str) -> str:
    if not labels.strip():
        raise InputError("labels is empty. Give live, local, demo, or a file or folder of labels.")
    if labels.lower() in _NAMED_LABEL_SOURCES:
        return labels.lower()
    return str(Path(labels).expanduser().absolute())
