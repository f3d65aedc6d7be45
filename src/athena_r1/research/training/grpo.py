"""GRPO on rollouts of the product's own graph, with the loss on the model's own tokens alone."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
import trl

from athena_r1.core.errors import InputError, SourceUnavailableError, require_extra
from athena_r1.models.athena.drawing import Request
from athena_r1.models.athena.model_files import adapter_digest
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.filters import HeldOut
from athena_r1.research.datagen.traces import questions_in
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import seed_for
from athena_r1.research.stage import Record
from athena_r1.research.training import trainers
from athena_r1.research.training.attempts import Attempt, options_for, text_of
from athena_r1.research.training.measuring import split_of
from athena_r1.research.training.policy import Policy, full_name, load_policy
from athena_r1.research.training.recipe import Recipe, Runs
from athena_r1.research.training.rewards import REWARDS
from athena_r1.research.training.rollouts import Rollout, Rollouts, in_process
from athena_r1.research.training.sequences import TokenSequence, Turn, sequences_of

# In its other modes vLLM must be called equally often by every process, and runs differ in length.
_OWN_VLLM = {"vllm_mode": "colocate", "vllm_tensor_parallel_size": 1}
# The loss takes tokens to be drawn from the whole distribution.
_WHOLE_DISTRIBUTION = {"top_p": 1.0, "top_k": 0, "min_p": 0.0}

_log = logging.getLogger(__name__)


def train_grpo(
    bench: Workbench,
    data: Path,
    model: str,
    out: Path,
    recipe: Recipe,
    *,
    seed: int,
    on_step: trainers.OnStep = lambda done, total: None,
) -> list[Record]:
    questions = trainers.stage_to_learn(data, "questions")
    config = grpo_config(recipe, out, seed)

    def build() -> Any:
        if config.use_vllm:
            require_extra("vllm", "vllm")
        held_out = HeldOut(bench, questions.recipe() or {})
        rows = ({"prompt": question.model_dump_json()} for _, question in questions_in(questions))
        prompts = trainers.on_disk(rows, out)
        if len(prompts) < (needed := config.generation_batch_size // config.num_generations):
            raise InputError(f"One step takes {needed} questions, and {data} holds {len(prompts)}.")
        transformers.set_seed(seed)
        policy = load_policy(model, bench.settings.chat_template, recipe.lora)
        rollouts = partial(roll_out, bench, held_out, policy, recipe.runs)
        return grpo_trainer(policy, config, prompts, list(map(_reward, REWARDS)), rollouts)

    same = {"model": full_name(model), "questions": trainers.digest(questions.path()), "seed": seed}
    same |= {"adapter": adapter_digest(model), "split": split_of(data)}
    same |= recipe.model_dump(include={"lora", "grpo", "rewards", "runs"})
    return trainers.train_once(out, same, build, on_step)


def grpo_config(recipe: Recipe, out: Path, seed: int) -> Any:
    return trainers.arguments(
        trl.GRPOConfig,
        "grpo",
        recipe.grpo,
        out,
        seed=seed,
        reward_weights=[getattr(recipe.rewards, name) for name in REWARDS],
        max_completion_length=recipe.runs.max_new_tokens,
        **_OWN_VLLM,
        **_WHOLE_DISTRIBUTION,
    )


def grpo_trainer(
    policy: Policy, config: Any, prompts: Any, rewards: list[Any], rollouts: Callable[..., Record]
) -> Any:
    keep_sequences_apart(policy)
    return trl.GRPOTrainer(
        policy.model,
        rewards,
        config,
        train_dataset=prompts,
        processing_class=policy.tokenizer,
        rollout_func=rollouts,
    )


def row_of(turns: Sequence[Turn], end: int, longest: int) -> TokenSequence:
    """TRL takes one row a rollout, so its sequences stand in a row with two end tokens between.

    Of a run that is too long, as many of the first turns are kept as fit.
    """
    for kept in range(len(turns), 0, -1):
        row = TokenSequence()
        for sequence in sequences_of(turns[:kept]):
            row.add([end, end] if row.ids else [], trained=False)
            row.extend(sequence)
        if len(row.ids) <= longest:
            return row
    return TokenSequence([end, end], [0, 0], [0, 0])  # Its reward still counts in its group.


def keep_sequences_apart(policy: Policy) -> None:
    """Make each sequence of a row start at position 0 and attend to itself alone."""

    def restart(module: Any, args: Any, inputs: dict[str, Any]) -> Any:
        if inputs.get("position_ids") is not None:  # The decoder gives its own.
            return None
        ids = inputs["input_ids"]
        ends = ids == policy.tokenizer.eos_token_id
        starts = torch.zeros_like(ends)
        starts[:, 2:] = ends[:, :-2] & ends[:, 1:-1] & ~ends[:, 2:]
        if not starts.any():
            return None
        places = torch.arange(ids.shape[1], device=ids.device)
        positions = places - (places * starts).cummax(dim=1).values
        # Without a mask, transformers reads the bounds of packed sequences from their positions.
        return args, inputs | {"position_ids": positions, "attention_mask": None}

    policy.model.get_base_model().base_model.register_forward_pre_hook(restart, with_kwargs=True)


def roll_out(
    bench: Workbench,
    held_out: HeldOut,
    policy: Policy,
    runs: Runs,
    prompts: list[str],
    trainer: Any,
) -> dict[str, Any]:
    """TRL repeats each prompt for its group, and hands what it does not know to the rewards."""
    questions = [Question.model_validate_json(prompt) for prompt in prompts]
    rollouts = asyncio.run(_run_all(bench, policy, runs, questions, trainer))
    attempts = [Attempt.of(q, r.episode) for q, r in zip(questions, rollouts, strict=True)]
    outages = [attempt.outage(bench.toolbox().catalogue) for attempt in attempts]
    if all(outages):
        raise SourceUnavailableError(f"No rollout could read the labels. {outages[0]}")

    end = policy.tokenizer.eos_token_id
    rows = [row_of(rollout.turns, end, runs.max_trained_tokens) for rollout in rollouts]
    written = sum(len(turn.reply) for rollout in rollouts for turn in rollout.turns)
    if lost := written - sum(sum(row.trained) for row in rows):
        _log.warning("%d of the %d tokens written lie beyond max_trained_tokens.", lost, written)
    counted = [
        None if outage or held_out.found_in(attempt.trace) else attempt
        for attempt, outage in zip(attempts, outages, strict=True)
    ]
    return {**columns_of(rows, with_logprobs=trainer.args.use_vllm), "attempt": counted}


def columns_of(rows: Sequence[TokenSequence], *, with_logprobs: bool) -> Record:
    # Prompts of one length need no padding, which would keep attention from its fast kernels.
    start = min(row.trained.index(1) if any(row.trained) else 1 for row in rows)
    return {
        "prompt_ids": [row.ids[:start] for row in rows],
        "completion_ids": [row.ids[start:] for row in rows],
        "env_mask": [row.trained[start:] for row in rows],
        "logprobs": [row.logprobs[start:] for row in rows] if with_logprobs else None,
    }


async def _run_all(
    bench: Workbench, policy: Policy, runs: Runs, questions: list[Question], trainer: Any
) -> list[Rollout]:
    config = trainer.args
    if config.use_vllm:
        generate = partial(_from_vllm, trainer.vllm_generation)
        rollouts = Rollouts(bench, policy, generate, config.vllm_max_model_length)
    else:
        rollouts = Rollouts(bench, policy, in_process(policy))
    seeds = partial(seed_for, config.seed, trainer.state.global_step, config.process_index)
    sampling = {"temperature": config.temperature, **_WHOLE_DISTRIBUTION}
    return await asyncio.gather(
        *(
            rollouts.run(text_of(question), options_for(runs, seeds(index), **sampling))
            for index, question in enumerate(questions)
        )
    )


def _from_vllm(engine: Any, requests: Sequence[Request]) -> list[Turn]:
    prompts = [request.prompt for request in requests]
    _, replies, logprobs, *_ = engine.generate(prompts, images=None, num_generations=1)
    return [
        Turn(prompt, list(reply), [drawn[0] for drawn in of_reply])
        for prompt, reply, of_reply in zip(prompts, replies, logprobs, strict=True)
    ]


def _reward(name: str) -> Callable[..., list[float | None]]:
    """TRL leaves a None out of its group's mean, and logs each reward under its function's name."""

    def scores(attempt: list[Attempt | None], **_: Any) -> list[float | None]:
        return [None if one is None else REWARDS[name](one) for one in attempt]

    scores.__name__ = name
    return scores
