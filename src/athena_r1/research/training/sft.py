"""Supervised fine-tuning on step-wise samples, with the loss on each step's target alone."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import transformers
import trl

from athena_r1.core.errors import InputError
from athena_r1.models.athena.model_files import adapter_digest
from athena_r1.models.athena.template import ChatTemplate
from athena_r1.research.datagen.sample import rendered
from athena_r1.research.stage import Record
from athena_r1.research.training import trainers
from athena_r1.research.training.measuring import split_of
from athena_r1.research.training.policy import Policy, full_name, load_policy
from athena_r1.research.training.recipe import Recipe
from athena_r1.research.training.sequences import Turn, sequences_of

IGNORED = -100  # the label that bears no loss

_log = logging.getLogger(__name__)


def train_sft(
    data: Path,
    model: str,
    out: Path,
    recipe: Recipe,
    *,
    seed: int,
    chat_template: str | None = None,
    on_step: trainers.OnStep = lambda done, total: None,
) -> list[Record]:
    samples = trainers.stage_to_learn(data, "samples")
    config = sft_config(recipe, out, seed)

    def build() -> Any:
        transformers.set_seed(seed)
        policy = load_policy(model, chat_template, recipe.lora)
        longest = min(filter(None, [config.max_length, policy.context]), default=None)
        rows = trainers.on_disk(rows_of(samples.records(), policy, longest), out)
        if rows is None:
            raise InputError(
                f"Every sample is over {longest:,} tokens. Raise max_length in the recipe's [sft]."
            )
        return sft_trainer(policy, config, rows)

    same = {"model": full_name(model), "samples": trainers.digest(samples.path()), "seed": seed}
    same |= {"adapter": adapter_digest(model), "split": split_of(data)}
    same |= {"lora": recipe.lora, "sft": recipe.sft}
    return trainers.train_once(out, same, build, on_step)


def sft_config(recipe: Recipe, out: Path, seed: int) -> Any:
    prepared = {"skip_prepare_dataset": True}
    return trainers.arguments(
        trl.SFTConfig, "sft", recipe.sft, out, seed=seed, dataset_kwargs=prepared, packing=False
    )


def sft_trainer(policy: Policy, config: Any, rows: Any) -> Any:
    return trl.SFTTrainer(
        policy.model, config, train_dataset=rows, processing_class=policy.tokenizer
    )


def rows_of(samples: Iterable[Record], policy: Policy, longest: int | None) -> Iterator[Record]:
    """A sample that is too long is left out, since a cut one would not be what inference sees."""
    template = ChatTemplate(policy.tokenizer.chat_template)
    left_out = 0
    for _, of_trace in groupby(samples, key=lambda sample: sample.get("trace_id")):
        turns = [_turn(sample, template, policy) for sample in of_trace]
        fitting = [t for t in turns if not longest or len(t.prompt) + len(t.reply) <= longest]
        left_out += len(turns) - len(fitting)
        for sequence in sequences_of(fitting):
            pairs = zip(sequence.ids, sequence.trained, strict=True)
            labels = [token if trained else IGNORED for token, trained in pairs]
            yield {"input_ids": sequence.ids, "labels": labels}
    if left_out:
        _log.warning("%d samples are over %d tokens, and were left out.", left_out, longest)


def _turn(sample: Record, template: ChatTemplate, policy: Policy) -> Turn:
    try:
        prompt, target = rendered(sample, template)
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise InputError(
            f"The sample {sample.get('id')} is not as `datagen samples` writes one: {error!r}."
        ) from error
    reply = policy.tokenizer(target, add_special_tokens=False, verbose=False)["input_ids"]
    return Turn(policy.encode(prompt), [*reply, policy.tokenizer.eos_token_id])
