"""llama.cpp in this process: one copy of a model's weights, and one reply at a time."""

import os
import secrets
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import psutil
import xllamacpp

from athena_r1.core.errors import ContextOverflowError, InputError, ModelError
from athena_r1.core.records import Usage
from athena_r1.models.embedded.model_file import why_it_did_not_load
from athena_r1.models.embedded.runner import Slot

CONTEXT_TOKENS = 6144

_BESIDE_THE_WEIGHTS = 0.35  # of their size, for the context and the buffers
# A reply can be stopped only between batches, and a processor takes seconds over this many tokens.
_CPU_BATCH, _GPU_BATCH = 64, 512
_GPU, _INTEGRATED = "GGML_BACKEND_DEVICE_TYPE_GPU", "GGML_BACKEND_DEVICE_TYPE_IGPU"
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

_loaded: "WeakValueDictionary[Path, Engine]" = WeakValueDictionary()
_loading = threading.Lock()


@dataclass
class Generated:
    text: str = ""
    cut_off: bool = False
    usage: Usage = field(default_factory=lambda: Usage(prompt_tokens=0, completion_tokens=0))
    cached_tokens: int = 0  # of the prompt, which did not have to be read again
    first_tokens: dict[str, float] = field(default_factory=dict)  # log probabilities, if asked for


def engine_for(path: Path) -> "Engine":
    """Agents that name the same file share its weights."""
    with _loading:
        return _loaded.get(path) or _loaded.setdefault(path, Engine(path))


class Engine:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.Lock()
        gpus = [d for d in xllamacpp.get_device_info() if d["type"].name in {_GPU, _INTEGRATED}]
        self.device = " and ".join(gpu["description"] for gpu in gpus) or "the CPU"
        # Metal and an integrated GPU use the system's memory.
        if sys.platform == "darwin" or all(gpu["type"].name == _INTEGRATED for gpu in gpus):
            _require_memory(path)
        # The binding always listens. Its socket is in a private folder, which is then removed.
        with tempfile.TemporaryDirectory(dir="/tmp" if os.name == "posix" else None) as folder:
            parameters = _parameters(path, _GPU_BATCH if gpus else _CPU_BATCH)
            if hasattr(socket, "AF_UNIX"):
                parameters.hostnames = [f"{folder}/model.sock"]
            try:
                self._server = xllamacpp.Server(parameters)
            except RuntimeError:
                raise InputError(why_it_did_not_load(path)) from None

    def generate(
        self, request: Mapping[str, Any], on_text: Callable[[str], None], stop: threading.Event
    ) -> Generated:
        """Blocks until the reply is whole, or `stop` is set."""
        generated, errors = Generated(), list[Mapping[str, Any]]()

        def take(chunk: Mapping[str, Any]) -> bool:
            if "error" in chunk:
                errors.append(chunk["error"])
            elif piece := _add(generated, chunk):
                on_text(piece)
            return stop.is_set()

        streamed = {"stream": True, "stream_options": {"include_usage": True}}
        with self._turn:
            if not stop.is_set():
                self._server.handle_chat_completions(
                    {**request, **streamed, "return_progress": True}, take
                )
        if errors:
            raise self._failure(errors[0])
        return generated

    def wait_until_idle(self) -> None:
        with self._turn:
            pass

    def _failure(self, error: Mapping[str, Any]) -> ModelError:
        if error.get("type") == "exceed_context_size_error":
            return ContextOverflowError(
                f"The prompt is longer than the {error['n_ctx']:,} tokens that the embedded model "
                "reads. Shorten the question, or use a model on a server."
            )
        detail = " ".join(str(error.get("message")).split())[:200].rstrip(".")
        return ModelError(
            f"{self._path.name} wrote no reply ({detail}). Give --model a chat model's GGUF file."
        )


def _add(generated: Generated, chunk: Mapping[str, Any]) -> str:
    if usage := chunk.get("usage"):
        generated.usage = Usage(
            prompt_tokens=usage["prompt_tokens"], completion_tokens=usage["completion_tokens"]
        )
        generated.cached_tokens = usage["prompt_tokens_details"]["cached_tokens"]
    piece = ""
    for choice in chunk["choices"]:
        generated.cut_off |= choice["finish_reason"] == "length"
        for token in ((choice.get("logprobs") or {}).get("content") or [])[:1]:
            rivals = {one["token"]: one["logprob"] for one in token["top_logprobs"]}
            generated.first_tokens = generated.first_tokens or rivals
        piece += choice["delta"].get("content") or ""
    generated.text += piece
    return piece


def _parameters(path: Path, batch: int) -> Any:
    """By default llama.cpp puts as many layers on a GPU as fit there."""
    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(path)
    parameters.n_ctx = CONTEXT_TOKENS
    parameters.n_parallel, parameters.kv_unified = len(Slot), True  # which share the context
    parameters.cache_idle_slots = False
    parameters.n_batch = parameters.n_ubatch = batch
    parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = _threads()
    # Weights are repacked for the processor, so mapping the file as well would hold them twice.
    parameters.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    parameters.cache_ram_mib = 0  # it would keep up to 8 GB of earlier prompts
    parameters.api_keys = [secrets.token_urlsafe()]  # for Windows, where it listens on loopback
    parameters.ui = parameters.endpoint_slots = parameters.warmup = False
    parameters.verbosity = -1
    return parameters


def _threads() -> int:
    """More threads than free cores make llama.cpp many times slower."""
    if (chosen := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(chosen):
        return int(chosen)
    cores: int = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def _require_memory(path: Path) -> None:
    """Past the limit the system kills the process, which could then say nothing."""
    free = psutil.virtual_memory().available
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdecimal():
        free = min(free, int(limit) - psutil.Process().memory_info().rss)
    if (needed := path.stat().st_size * (1 + _BESIDE_THE_WEIGHTS)) > free:
        raise ModelError(
            f"{path.name} needs about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} are "
            "free. Close other programs, or give --model a smaller file."
        )
