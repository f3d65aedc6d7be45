"""Generating with transformers. Importing this loads torch."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

from athena_r1.core.errors import ContextOverflowError, ModelError, require_extra
from athena_r1.core.quiet import hide_transformers_bars
from athena_r1.core.records import Usage
from athena_r1.core.settings import Settings
from athena_r1.models.athena.completer import Completion, Job, OnText
from athena_r1.models.athena.decoding import Decoder, Row
from athena_r1.models.athena.drawing import Penalties, Request
from athena_r1.models.athena.model_files import adapter_base, require_model
from athena_r1.models.reasoner import Sampling

# Further prompts wait, since each row holds the keys and values of its whole run.
_MOST_ROWS = 16


def load_pretrained(name: str, dtype: Any, *, trainable: bool = False) -> tuple[Any, Any]:
    """The tokenizer and the model of a folder or a hub name, under its adapter if it is one."""
    folder = Path(name).expanduser()
    source = str(folder) if folder.is_dir() else name
    require_model(folder)
    if base := adapter_base(folder):
        require_extra("local", "peft")
        require_model(Path(base))
    hide_transformers_bars()
    has_tokenizer = (folder / "tokenizer_config.json").is_file()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            base if base and not has_tokenizer else source
        )
        model = transformers.AutoModelForCausalLM.from_pretrained(base or source, dtype=dtype)
        if base:
            import peft

            model = peft.PeftModel.from_pretrained(model, source, is_trainable=trainable)
    except Exception as error:  # transformers and peft let through the errors of many libraries.
        raise cannot_load(name, error) from error
    return tokenizer, model


def cannot_load(name: str, error: Exception) -> ModelError:
    reason = str(error).strip().partition("\n")[0][:300]
    return ModelError(
        f"Cannot load {name} ({reason}). Give --model a folder of weights or a name on "
        "the model hub, and check that the model fits in memory."
    )


def end_tokens(tokenizer: Any, model: Any) -> list[int]:
    ends = model.generation_config.eos_token_id
    ends = [tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
    return [end for end in ends if end is not None]


def reply_limit(given: list[int], context: int | None, sampling: Sampling) -> int:
    """How many tokens may follow this prompt."""
    limit: int = sampling.or_published()["max_new_tokens"]
    room = context - len(given) if context else limit
    if room <= 0:
        raise ContextOverflowError(
            f"The prompt has {len(given)} tokens, and the model's context holds {context}. "
            "Lower max_token."
        )
    return min(room, limit)


def completion_of(given: list[int], made: list[int], tokenizer: Any, ends: list[int]) -> Completion:
    return Completion(
        text=tokenizer.decode(made, skip_special_tokens=True),
        cut_off=made[-1] not in ends,
        usage=Usage(prompt_tokens=len(given), completion_tokens=len(made)),
    )


class Weights:
    """Only one thread may use it, and a job's `on_text` is called in that thread."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        # Most CPUs have no fast 16-bit arithmetic.
        dtype = "auto" if self.device == "cuda" else torch.float32
        self._tokenizer, model = load_pretrained(name, dtype)
        try:
            model = model.to(self.device)
            if hasattr(model, "merge_and_unload"):
                model = model.merge_and_unload()
        except (RuntimeError, ValueError) as error:
            raise cannot_load(name, error) from error
        self._ends = end_tokens(self._tokenizer, model)
        self._context = getattr(model.config, "max_position_embeddings", None)
        penalties = Penalties(settings.presence_penalty, settings.repetition_penalty)
        self._new_decoder = partial(Decoder, model, self._ends, penalties, _MOST_ROWS)
        self._decoder = self._new_decoder()
        self._jobs: dict[Row, tuple[Job, _Streamer | None]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def start(self, job: Job) -> None:
        given = self._tokenizer(job.prompt, verbose=False)["input_ids"]
        request = Request(given, reply_limit(given, self._context, job.sampling), job.sampling)
        streamer = _Streamer(self._tokenizer, job.on_text) if job.on_text else None
        self._jobs[self._decoder.add(request)] = job, streamer

    def step(self) -> None:
        """Bring the jobs a little further, and settle those that end."""
        try:
            for row in [row for row, (job, _) in self._jobs.items() if job.outcome.cancelled()]:
                self._decoder.drop(row)
                del self._jobs[row]
            for row in self._decoder.step() if self._jobs else ():
                self._pass_on(row)
        except Exception as error:  # noqa: BLE001  It is raised in each run that waits.
            for job, _ in self._jobs.values():
                job.settle(error)
            self._jobs, self._decoder = {}, self._new_decoder()

    def _pass_on(self, row: Row) -> None:
        job, streamer = self._jobs[row]
        if streamer and not row.error:
            streamer.follow(row)
        if row.is_done:
            given = row.request.prompt
            job.settle(row.error or completion_of(given, row.tokens, self._tokenizer, self._ends))
            del self._jobs[row]


class _Streamer(transformers.TextStreamer):  # type: ignore[misc]
    def __init__(self, tokenizer: Any, on_text: OnText) -> None:
        super().__init__(tokenizer, skip_special_tokens=True)
        self._on_text, self._passed = on_text, 0

    def follow(self, row: Row) -> None:
        self.put(torch.tensor(row.tokens[self._passed :]))
        self._passed = len(row.tokens)
        if row.is_done:
            self.end()

    def on_finalized_text(self, text: str, stream_end: bool = False) -> None:
        self._on_text(text)
