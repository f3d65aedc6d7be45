"""Whether a recipe fits this machine, and how long it would take, from one step of each trainer."""

import gc
import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tokenizers
import torch
import transformers

from athena_r1.core.errors import InputError
from athena_r1.models.athena.model_files import adapter_base, require_model
from athena_r1.models.athena.weights import cannot_load
from athena_r1.research.training import memory, trials
from athena_r1.research.training.grpo import grpo_config
from athena_r1.research.training.memory import GIB
from athena_r1.research.training.policy import (
    Policy,
    adapted,
    full_name,
    has_gpu,
    load_policy,
    training_dtype,
)
from athena_r1.research.training.recipe import Recipe
from athena_r1.research.training.sft import sft_config

# Of the device's memory: for fragmentation, and for exchanging gradients between GPUs.
_SPARE = 0.05
_END = "<end>"


@dataclass(frozen=True)
class Trial:
    row_tokens: int
    steps: int
    vllm_gib: float
    peak_gib: float | None  # None where the step did not finish
    tokens_a_second: float | None
    seconds_a_step: float | None
    hours: float | None
    problem: str | None  # why it does not fit


@dataclass(frozen=True)
class Preflight:
    fits: bool
    device: str
    memory_gib: float
    gpus: int
    sft: Trial
    grpo: Trial


def preflight(
    model: str,
    recipe: Recipe,
    *,
    random_weights: bool = False,
    gpus: int = 1,
    chat_template: str | None = None,
    on_start: Callable[[str], None] = lambda trainer: None,
) -> Preflight:
    """One process is tried, and hours are projected for `gpus` of them."""
    if Path(model).expanduser().is_file() and not random_weights:
        raise InputError(f"{model} is one file. Give a model's folder, or add --random-weights.")
    # Libraries print, and standard output is for results.
    with TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        sft, grpo = sft_config(recipe, Path(folder), 0), grpo_config(recipe, Path(folder), 0)
        shape, total = _on_device(_config_of(model), "meta"), memory.device_bytes()
        context = getattr(shape.config, "max_position_embeddings", None)

        def policy() -> Policy:
            if memory.weight_bytes(shape) > total:  # A CPU's process would be killed for trying.
                raise MemoryError
            if random_weights:
                return _random_policy(model, recipe)
            return load_policy(model, chat_template, recipe.lora)

        on_start("SFT")
        longest = _longest("max_length", sft.max_length, context)
        steps = _steps(sft, recipe.data.questions, gpus)
        mend = _mend(sft, "max_length")
        tuning = _trial(lambda: trials.try_sft(policy(), sft, longest), longest, steps, mend)

        gc.collect()  # A trainer and its model refer to each other.
        on_start("GRPO")
        longest = _longest("max_trained_tokens", recipe.runs.max_trained_tokens, context)
        rows = recipe.data.questions * grpo.num_generations * grpo.num_iterations
        share = int(total * grpo.vllm_gpu_memory_utilization) if grpo.use_vllm else 0
        needed = memory.vllm_bytes(shape, grpo.vllm_max_model_length or context or longest)
        learning = _trial(
            lambda: trials.try_grpo(policy(), grpo, recipe.runs, longest),
            longest,
            _steps(grpo, rows, gpus),
            _mend(grpo, "max_trained_tokens"),
            (share, needed) if grpo.use_vllm else (0, 0),
        )
    fits = not tuning.problem and not learning.problem
    return Preflight(fits, memory.device_name(), total / GIB, gpus, tuning, learning)


def report_of(found: Preflight) -> str:
    """Markdown that ends with the verdict."""
    titles = {
        "row_tokens": ("Tokens a row", ",d"),
        "peak_gib": ("Peak memory, GiB", ".1f"),
        "vllm_gib": ("Set aside for vLLM, GiB", ".1f"),
        "tokens_a_second": ("Tokens a second", ",.0f"),
        "seconds_a_step": ("Seconds a step", ",.1f"),
        "steps": ("Steps", ",d"),
        "hours": ("Hours" if found.gpus == 1 else f"Hours on {found.gpus} GPUs", ",.2f"),
    }
    tried = {"SFT": found.sft, "GRPO": found.grpo}
    rows = [["", *tried], ["---"] * 3]
    for name, (title, form) in titles.items():
        values = (getattr(trial, name) for trial in tried.values())
        rows.append([title, *("–" if value is None else format(value, form) for value in values)])
    lines = [*(f"| {' | '.join(row)} |" for row in rows), ""]
    lines.append("Hours take every row to be this long, and leave out the time that tools take.")
    if found.grpo.vllm_gib:
        lines.append("vLLM was not started, so GRPO's hours also leave out writing the rollouts.")
    verdict = "fits" if found.fits else "does not fit"
    lines.append(f"The recipe {verdict} in the {found.memory_gib:.1f} GiB of {found.device}.")
    lines += [f"{name}: {trial.problem}" for name, trial in tried.items() if trial.problem]
    return "\n".join(lines)


def _trial(
    step: Callable[[], trials.Timing],
    longest: int,
    steps: int,
    mend: str,
    vllm: tuple[int, int] = (0, 0),  # the bytes that it is given, and those that it needs
) -> Trial:
    timing, total, (share, needed) = None, memory.device_bytes(), vllm
    with memory.watching() as peak:
        timing = step()
    problems = []
    if timing is None:
        problems.append(f"It ran out of memory. {mend}")
    elif (taken := peak.bytes + share) > (1 - _SPARE) * total:
        beside = " with vLLM's share" if share else ""
        problems.append(
            f"It takes {taken / GIB:.1f} GiB{beside}, and {_SPARE * total / GIB:.1f} should stay "
            f"free. {mend}"
        )
    if needed > share:
        problems.append(
            f"vLLM needs about {needed / GIB:.1f} GiB for the weights and one longest run, and is "
            f"given {share / GIB:.1f}. Raise vllm_gpu_memory_utilization, or lower "
            "vllm_max_model_length."
        )
    return Trial(
        row_tokens=longest,
        steps=steps,
        vllm_gib=share / GIB,
        peak_gib=peak.bytes / GIB if timing else None,
        tokens_a_second=timing.tokens / timing.seconds if timing else None,
        seconds_a_step=timing.seconds if timing else None,
        hours=steps * timing.seconds / 3600 if timing else None,
        problem=" ".join(problems) or None,
    )


def _mend(config: Any, length: str) -> str:
    offloads = (config.activation_checkpointing_kwargs or {}).get("offload")
    helps = {
        "set activation_checkpointing = true": not config.activation_checkpointing,
        "set activation_checkpointing_kwargs = { offload = true }": has_gpu() and not offloads,
        "lower per_device_train_batch_size": config.per_device_train_batch_size > 1,
        "lower vllm_gpu_memory_utilization": getattr(config, "use_vllm", False),
        f"lower {length}": True,
    }
    return f"In the recipe, {', or '.join(way for way, can in helps.items() if can)}."


def _longest(name: str, *limits: int | None) -> int:
    longest = min(filter(None, limits), default=0)
    if longest < trials.SHORTEST_ROW:
        raise InputError(f"Set {name} in the recipe, to at least {trials.SHORTEST_ROW}.")
    return longest


def _steps(config: Any, rows: int, gpus: int) -> int:
    if config.max_steps > 0:
        return int(config.max_steps)
    a_step = trials.rows_a_step(config) * gpus
    return math.ceil(float(config.num_train_epochs) * math.ceil(rows / a_step))


def _config_of(model: str) -> Any:
    """Of a hub name, a folder, an adapter's base, or a config.json."""
    path = Path(model).expanduser()
    require_model(path)
    source = adapter_base(path) or (str(path) if path.exists() else model)
    try:
        return transformers.AutoConfig.from_pretrained(source)
    except Exception as error:  # transformers lets through the errors of many libraries.
        raise cannot_load(model, error) from error


def _on_device(config: Any, device: str) -> Any:
    try:
        with torch.device(device):
            return transformers.AutoModelForCausalLM.from_config(config, dtype=training_dtype())
    except ValueError as error:
        raise InputError(f"A {config.model_type} model does not write text.") from error


def _random_policy(name: str, recipe: Recipe) -> Policy:
    """TRL asks for a tokenizer, of which a trial uses only the end token."""
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({_END: 0}, unk_token=_END))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token=_END)
    config = _config_of(name)
    config.eos_token_id = tokenizer.eos_token_id
    model = _on_device(config, "cuda" if has_gpu() else "cpu")
    return Policy(full_name(name), tokenizer, adapted(model, recipe.lora))
