"""What a model's folder holds, and its chat template: from the settings, the folder or the hub."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from athena_r1.core.errors import InputError, ModelError

_JINJA_FILE = "chat_template.jinja"
_CONFIG_FILE = "tokenizer_config.json"
_TRAINING_FILE = "training.recipe.json"  # A trainer writes it first.
_MEND = "Give --model the model's folder, or chat_template= its template as text or as a path."


def find_template(given: str | None, model: str) -> str:
    """This reads files and may use the network, so call it off the event loop."""
    if given is not None:
        return given if "{%" in given or "{{" in given else _given_path(Path(given).expanduser())
    if (folder := Path(model).expanduser()).is_dir():
        if template := _first_template(partial(_in_folder, folder)):
            return template
        if not (base := adapter_base(folder)):
            _refuse_training_folder(folder)
            raise InputError(f"The folder {folder} holds no chat template. {_MEND}")
        return find_template(None, base)
    return _from_hub(model)


def require_model(folder: Path) -> None:
    """Name what a folder lacks, where transformers would blame its tokenizer."""
    if folder.is_dir() and not _holds_model(folder):
        _refuse_training_folder(folder)
        raise ModelError(
            f"Cannot load {folder}: it holds no config.json and no adapter_config.json. Give "
            "--model a folder of weights or a name on the model hub."
        )


def _holds_model(folder: Path) -> bool:
    return any(_in_folder(folder, name) for name in ("config.json", "adapter_config.json"))


def _refuse_training_folder(folder: Path) -> None:
    if _holds_model(folder):
        return
    if _in_folder(folder, _TRAINING_FILE):
        raise InputError(
            f"{folder} holds a training run that has not finished, and so no model yet. If it "
            "failed or was stopped, give its `athena-r1 train` command again, which goes on."
        )
    for stage in (folder / "grpo", folder / "sft"):
        if _holds_model(stage):
            raise InputError(f"{folder} holds the stages of `train all`. Give --model {stage}.")
    if _in_folder(folder / "sft", _TRAINING_FILE):
        _refuse_training_folder(folder / "sft")


def adapter_base(folder: Path) -> str | None:
    """The model that a folder's PEFT adapter was trained on, if it holds one."""
    config = _in_folder(folder, "adapter_config.json")
    return _read_json(config).get("base_model_name_or_path") if config else None


def adapter_digest(model: str) -> str | None:
    """Tells an adapter from one that was later trained into the same folder."""
    if not (path := _in_folder(Path(model).expanduser(), "adapter_model.safetensors")):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _given_path(path: Path) -> str:
    if template := _first_template(partial(_in_folder, path)) if path.is_dir() else _read(path):
        return template
    raise InputError(f"{path} holds no chat template. {_MEND}")


def _from_hub(model: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def cached(name: str) -> Path | None:
        path = try_to_load_from_cache(model, name)
        return Path(path) if isinstance(path, str) else None

    try:
        # The config first: every model has one, and a mirror reports a missing file as an outage.
        template = (
            _first_template(cached)
            or _read(Path(hf_hub_download(model, _CONFIG_FILE)))
            or _read(Path(hf_hub_download(model, _JINJA_FILE)))
        )
    except Exception as error:  # The hub's client raises errors of several libraries.
        raise ModelError(
            f"The chat template of {model} is needed, but that is no folder here and the model "
            f"hub did not give it ({type(error).__name__}). {_MEND}"
        ) from error
    if not template:
        raise InputError(f"{model} has no chat template. {_MEND}")
    return template


def _in_folder(folder: Path, name: str) -> Path | None:
    return folder / name if (folder / name).is_file() else None


def _first_template(locate: Callable[[str], Path | None]) -> str | None:
    for name in (_JINJA_FILE, _CONFIG_FILE):
        if (path := locate(name)) and (template := _read(path)):
            return template
    return None


def _read(path: Path) -> str | None:
    if path.suffix != ".json":
        return _read_text(path)
    match _read_json(path).get("chat_template"):
        case str(template):
            return template
        case list(variants):
            named = {v.get("name"): v.get("template") for v in variants if isinstance(v, dict)}
            return named.get("tool_use") or named.get("default")
    return None


def _read_json(path: Path) -> dict[str, Any]:
    text = _read_text(path)
    try:
        value = json.loads(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    return value if isinstance(value, dict) else {}


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_MEND}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
