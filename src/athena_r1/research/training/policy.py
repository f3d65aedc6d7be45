"""The model that is trained or measured: frozen weights under a LoRA adapter."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peft
import torch

from athena_r1.core.errors import InputError
from athena_r1.models.athena.model_files import find_template
from athena_r1.models.athena.weights import end_tokens, load_pretrained


@dataclass(frozen=True)
class Policy:
    name: str
    tokenizer: Any
    model: Any

    @property
    def ends(self) -> list[int]:
        return end_tokens(self.tokenizer, self.model)

    @property
    def context(self) -> int | None:
        return getattr(self.model.config, "max_position_embeddings", None)

    def encode(self, prompt: str) -> list[int]:
        """As `--local` and vLLM read a prompt."""
        return list(self.tokenizer(prompt, verbose=False)["input_ids"])


def has_gpu() -> bool:
    return bool(torch.cuda.is_available())


def has_fast_bf16() -> bool:
    if has_gpu():
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def full_name(model: str) -> str:
    """An adapter names its base, which must be found from any working folder."""
    folder = Path(model).expanduser()
    return str(folder.resolve()) if folder.is_dir() else model


def training_dtype() -> Any:
    return torch.bfloat16 if has_fast_bf16() else torch.float32


def load_policy(name: str, chat_template: str | None, lora: dict[str, Any] | None = None) -> Policy:
    """With `lora`, ready to train: a folder's own adapter goes on, and a plain model gets one."""
    name = full_name(name)
    tokenizer, model = load_pretrained(name, training_dtype(), trainable=lora is not None)
    if tokenizer.eos_token_id is None:
        raise InputError(f"The tokenizer of {name} has no token that ends a turn.")
    # Saved with the adapter, so that what is trained needs no --chat-template.
    tokenizer.chat_template = find_template(chat_template, name)
    return Policy(name, tokenizer, adapted(model, lora))


def adapted(model: Any, lora: dict[str, Any] | None) -> Any:
    if lora is not None and not isinstance(model, peft.PeftModel):
        try:
            model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", **lora))
        except (TypeError, ValueError) as error:
            raise InputError(f"Cannot use the recipe's [lora]: {error}") from error
    if model.dtype == torch.bfloat16:
        _leave_casting_to_autocast(model)
    return model


def _leave_casting_to_autocast(model: Any) -> None:
    """PEFT would copy each input to the adapter's 32 bits, only for autocast to copy it back."""
    for module in model.modules():
        if isinstance(module, peft.tuners.lora.LoraLayer):
            module.cast_input_dtype_enabled = False
