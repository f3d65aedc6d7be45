"""How much memory the training device has, how much a step took, and what vLLM needs of it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psutil
import torch

from athena_r1.research.training.policy import has_gpu

GIB = 1 << 30
# An allowance for vLLM's activations and CUDA graphs.
_VLLM_WORKSPACE = 2 * GIB
_SECONDS_BETWEEN_LOOKS = 0.02


@dataclass
class Peak:
    bytes: int = 0


def device_name() -> str:
    return str(torch.cuda.get_device_name()) if has_gpu() else "the CPU"


def device_bytes() -> int:
    return int(torch.cuda.mem_get_info()[1] if has_gpu() else psutil.virtual_memory().total)


def weight_bytes(model: Any) -> int:
    return sum(weight.numel() * weight.element_size() for weight in model.parameters())


def vllm_bytes(model: Any, tokens: int) -> int:
    """The least with which it starts: the weights, and the keys and values of one sequence."""
    config = model.config.get_text_config(decoder=True)
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    a_token = 2 * config.num_hidden_layers * heads * width * model.dtype.itemsize
    return int(weight_bytes(model) + tokens * a_token + _VLLM_WORKSPACE)


@contextmanager
def watching() -> Iterator[Peak]:
    """Running out of memory ends the block, and is not raised."""
    peak = Peak()
    with (_on_gpu if has_gpu() else _on_cpu)(peak):
        try:
            yield peak
        except Exception as error:
            if not _is_lack_of_memory(error):
                raise


def _is_lack_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    # The CPU's allocator, CUDA's libraries and the decoder each have only their words for it.
    said = any(words in str(error) for words in ("can't allocate memory", "out of memory"))
    return said or bool(error.__cause__ and _is_lack_of_memory(error.__cause__))


@contextmanager
def _on_gpu(peak: Peak) -> Iterator[None]:
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    yield
    free, total = torch.cuda.mem_get_info()
    outside_torch = total - free - torch.cuda.memory_reserved()
    peak.bytes = torch.cuda.max_memory_allocated() + outside_torch


@contextmanager
def _on_cpu(peak: Peak) -> Iterator[None]:
    process, ended = psutil.Process(), threading.Event()

    def look() -> None:
        while True:
            peak.bytes = max(peak.bytes, process.memory_info().rss)
            if ended.wait(_SECONDS_BETWEEN_LOOKS):
                return

    watcher = threading.Thread(target=look, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
