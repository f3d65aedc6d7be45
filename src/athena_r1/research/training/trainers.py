"""What the trainers share: their arguments, their progress, and going on after a kill.

A trainer's folder ends up holding the adapter, the tokenizer and `training.jsonl`, the log of each
step. Until then it holds `checkpoints/`.
"""

import hashlib
import json
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, redirect_stdout
from itertools import chain
from pathlib import Path
from typing import Any

import accelerate
import datasets
import torch
import transformers
from datasets.arrow_writer import ArrowWriter

from athena_r1.core.errors import InputError, ModelError
from athena_r1.core.files import private_file, write_private
from athena_r1.research.stage import Record, Stage, open_stage
from athena_r1.research.training.policy import has_fast_bf16, has_gpu

OnStep = Callable[[int, int], None]  # steps done, of how many

CHECKPOINTS = "checkpoints"
_LOG = "training"
# These do not decide what is learnt, so a run goes on under other values.
_FREE_TO_CHANGE = {
    "activation_checkpointing",
    "concurrency",
    "ddp_timeout",
    "save_steps",
    "vllm_gpu_memory_utilization",
}


def arguments(config: Any, table: str, given: Mapping[str, Any], out: Path, **fixed: Any) -> Any:
    """A recipe's table as a trainer's configuration, for the hardware at hand."""
    fixed |= {"output_dir": str(out / CHECKPOINTS), "logging_steps": 1, "bf16": has_fast_bf16()}
    if taken := sorted(fixed.keys() & given.keys()):
        raise InputError(f"Leave {taken[0]} out of the recipe's [{table}]: the command sets it.")
    defaults = {
        "use_cpu": not has_gpu(),
        "dataloader_pin_memory": has_gpu(),
        "ddp_find_unused_parameters": False,
        "save_total_limit": 2,
        "report_to": "none",
    }
    try:
        return config(**defaults | dict(given) | fixed)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use the recipe's [{table}]: {error}") from error


def is_main_process() -> bool:
    return bool(accelerate.PartialState(cpu=not has_gpu()).is_main_process)


def stage_to_learn(data: Path, name: str) -> Stage:
    stage = Stage(data, name)
    stage.recipe()  # refuses a newer format
    if next(stage.records(), None) is None:
        raise InputError(f"{data} holds no {name}. Give a folder that `datagen all` has written.")
    return stage


def has_begun(out: Path) -> bool:
    return next(Stage(out, _LOG).records(), None) is not None


def on_disk(rows: Iterator[Record], out: Path) -> Any:
    """The rows as a data set that is read from disk, so that memory stays flat. None for none."""
    if (first := next(rows, None)) is None:
        return None
    path = out / CHECKPOINTS / f"rows-{accelerate.PartialState().process_index}.arrow"
    with ArrowWriter(path=str(private_file(path)), writer_batch_size=100) as writer:
        for row in chain([first], rows):
            writer.write(row)
        writer.finalize()
    return datasets.Dataset.from_file(str(path))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def train_once(
    out: Path, recipe: Record, build: Callable[[], Any], on_step: OnStep
) -> list[Record]:
    """Train, go on training, or find the work done. Returns the log of each step."""
    log = Stage(out, _LOG)
    # Libraries print, and standard output is for results.
    with ExitStack() as held, redirect_stdout(sys.stderr):
        if is_main_process():
            _require_ours(log)
            held.enter_context(open_stage(out, _LOG, _deciding(recipe)))
        accelerate.PartialState().wait_for_everyone()
        if not any("train_runtime" in line for line in log.records()):
            _train(build(), log, on_step)
        if is_main_process():
            shutil.rmtree(out / CHECKPOINTS, ignore_errors=True)
    return [line for line in log.records() if "loss" in line]


def resume_point(checkpoints: Path) -> str | None:
    """The last checkpoint that a kill did not tear. Its state is the last file to be written."""
    steps = {}
    for state in checkpoints.glob("checkpoint-*/trainer_state.json"):
        try:
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
        except ValueError:
            continue
    return steps[max(steps)] if steps else None


def silent(trainer: Any, on_step: OnStep) -> None:
    """Report steps to `on_step`, in place of printing them."""
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.remove_callback(transformers.ProgressCallback)
    trainer.add_callback(_Progress(on_step))


def _require_ours(log: Stage) -> None:
    """Training overwrites an adapter and a README, and deletes `checkpoints/`."""
    others = (path for path in log.folder.glob("*") if not path.match(f"*{_LOG}.*"))
    if log.recipe() is None and (other := next(others, None)):
        raise InputError(f"{log.folder} already holds {other.name}. Give an empty or new --out.")


def _deciding(recipe: Record) -> Record:
    return {
        name: _deciding(value) if isinstance(value, dict) else value
        for name, value in recipe.items()
        if name not in _FREE_TO_CHANGE
    }


def _train(trainer: Any, log: Stage, on_step: OnStep) -> None:
    silent(trainer, on_step)
    trainer.add_callback(_Logging(log))
    try:
        trainer.train(resume_from_checkpoint=resume_point(log.folder / CHECKPOINTS))
    except torch.OutOfMemoryError as error:
        raise ModelError(
            "Training ran out of memory. Set activation_checkpointing = true in the recipe and go "
            "on, or start in another --out with a smaller batch or shorter lengths. "
            "`athena-r1 train preflight` tries a recipe in one step."
        ) from error
    trainer.save_model(str(log.folder))
    if is_main_process():
        (log.folder / "training_args.bin").unlink(missing_ok=True)  # a pickle
        _write_log(log, trainer.state)  # Its last line marks the work as done.
    trainer.accelerator.wait_for_everyone()


def _write_log(log: Stage, state: Any) -> None:
    write_private(log.path(), "".join(json.dumps(line) + "\n" for line in state.log_history))


class _Progress(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, on_step: OnStep) -> None:
        self._on_step = on_step

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            self._on_step(state.global_step, state.max_steps)

    on_train_begin = on_step_end


class _Logging(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, log: Stage) -> None:
        self._log = log

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            _write_log(self._log, state)
