"""One step of each trainer on random tokens, in rows as long as the recipe allows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import datasets
import torch
import transformers

from athena_r1.models.athena.drawing import Request
from athena_r1.models.reasoner import Sampling
from athena_r1.research.stage import Record
from athena_r1.research.training import grpo, trainers
from athena_r1.research.training.policy import Policy
from athena_r1.research.training.recipe import Runs
from athena_r1.research.training.rollouts import Generate, in_process
from athena_r1.research.training.sequences import Turn
from athena_r1.research.training.sft import sft_trainer

# A short first turn and the two end tokens after it, with which a rollout's row begins.
_OPENING_TOKENS = 4
SHORTEST_ROW = _OPENING_TOKENS + 2
_SAMPLING = Sampling(temperature=1, top_p=1, top_k=0, seed=0)


@dataclass(frozen=True)
class Timing:
    tokens: int
    seconds: float


def rows_a_step(config: Any) -> int:
    """In one process."""
    return int(config.per_device_train_batch_size * config.gradient_accumulation_steps)


def try_sft(policy: Policy, config: Any, longest: int) -> Timing:
    """Every token bears loss."""
    noise = _Noise(policy)
    count = rows_a_step(config)
    rows = [noise.tokens(longest) for _ in range(count)]
    dataset = datasets.Dataset.from_dict({"input_ids": rows, "labels": rows})
    return Timing(count * longest, _one_step(sft_trainer(policy, config, dataset)))


def try_grpo(policy: Policy, config: Any, runs: Runs, longest: int) -> Timing:
    """Each row holds two sequences, as after compaction, which takes a mask of its length squared.

    vLLM is not started. Where the recipe uses it, replies are noise and take no time.
    """
    noise, uses_vllm = _Noise(policy), config.use_vllm
    config.use_vllm = False
    lengths: list[int] = []

    def roll_out(prompts: list[str], trainer: Any) -> Record:
        generate = noise.replies if uses_vllm else in_process(policy, ends=[])
        rollouts = _rollouts(len(prompts), runs, longest, noise, generate)
        rows = [grpo.row_of(turns, policy.tokenizer.eos_token_id, longest) for turns in rollouts]
        lengths.extend(len(row.ids) for row in rows)
        if uses_vllm and config.vllm_importance_sampling_correction:
            for row in rows:  # TRL scores each row once more, to compare with vLLM's scores.
                ids = torch.tensor([row.ids], device=policy.model.device)
                with torch.no_grad(), trainer.accelerator.autocast():
                    trainer.model(input_ids=ids, labels=ids, fused_lm_head=True)
        return grpo.columns_of(rows, with_logprobs=False)

    def reward(prompts: list[str], **_: Any) -> list[float]:
        return [index % 2 for index in range(len(prompts))]

    prompts = datasets.Dataset.from_dict({"prompt": ["?"] * config.generation_batch_size})
    rewards = [reward] * len(config.reward_weights)
    seconds = _one_step(grpo.grpo_trainer(policy, config, prompts, rewards, roll_out))
    return Timing(sum(lengths[: rows_a_step(config)]), seconds)


class _Noise:
    def __init__(self, policy: Policy) -> None:
        size = policy.model.get_input_embeddings().num_embeddings
        self._vocabulary = sorted(set(range(size)) - set(policy.ends))
        self._random = Random(0)

    def tokens(self, count: int) -> list[int]:
        return self._random.choices(self._vocabulary, k=count)

    def replies(self, requests: Sequence[Request]) -> list[Turn]:
        return [Turn(request.prompt, self.tokens(request.limit)) for request in requests]


def _rollouts(
    count: int, runs: Runs, longest: int, noise: _Noise, generate: Generate
) -> list[list[Turn]]:
    """Each takes every round, and writes all that it may. Results fill what is left."""
    room = longest - _OPENING_TOKENS
    rounds = min(runs.max_round, room // 2)
    limit = min(runs.max_new_tokens, room // rounds - 1)
    rollouts = [[Turn(noise.tokens(1), noise.tokens(1))] for _ in range(count)]
    read: list[list[int]] = [[] for _ in range(count)]
    for round in range(1, rounds + 1):
        length = room * round // rounds - limit
        prompts = [tokens + noise.tokens(length - len(tokens)) for tokens in read]
        turns = generate([Request(prompt, limit, _SAMPLING) for prompt in prompts])
        read = [turn.prompt + turn.reply for turn in turns]
        for rollout, turn in zip(rollouts, turns, strict=True):
            rollout.append(turn)
    return rollouts


def _one_step(trainer: Any) -> float:
    """Returns its seconds."""
    trainers.silent(trainer, lambda done, total: None)
    trainer.add_callback(watch := _OneStep())
    trainer.train()
    return watch.seconds


class _OneStep(transformers.TrainerCallback):  # type: ignore[misc]
    seconds = 0.0

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        """An optimiser's state is made at the end of the first step, and weighs on all others."""
        optimiser = given["optimizer"]
        for group in optimiser.param_groups:
            for weight in group["params"]:
                weight.grad = torch.zeros_like(weight)
        optimiser.step()
        optimiser.zero_grad()
        self._began = time.perf_counter()

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        self.seconds = time.perf_counter() - self._began
        control.should_training_stop, control.should_save = True, False
