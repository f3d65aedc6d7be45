"""Runs of the product's own graph whose prompts are completed together, round by round."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import torch

from athena_r1.core.errors import ContextOverflowError
from athena_r1.core.options import RunOptions
from athena_r1.models.athena.completer import Completion, OnText
from athena_r1.models.athena.decoding import Decoder
from athena_r1.models.athena.drawing import Request
from athena_r1.models.athena.reasoner import AthenaReasoner
from athena_r1.models.athena.weights import completion_of, reply_limit
from athena_r1.models.reasoner import Sampling
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.episodes import Episode, Episodes
from athena_r1.research.seeds import seed_for
from athena_r1.research.training.policy import Policy
from athena_r1.research.training.sequences import Turn

# Time for a run that takes the place of an ended one to be counted in.
_SETTLING_SECONDS = 0.05

Generate = Callable[[Sequence[Request]], list[Turn]]


@dataclass(frozen=True)
class Rollout:
    episode: Episode | None  # None if the run outgrew the model's context
    turns: list[Turn]  # the very tokens that the model read and wrote


def in_process(policy: Policy, ends: list[int] | None = None) -> Generate:
    """It holds keys and values, so make another when the weights have changed."""
    model = policy.model
    decoder = Decoder(model, policy.ends if ends is None else ends)

    def generate(requests: Sequence[Request]) -> list[Turn]:
        was_training, in_bf16 = model.training, model.dtype == torch.bfloat16
        model.eval()
        try:
            with torch.autocast(model.device.type, torch.bfloat16, enabled=in_bf16):
                replies = decoder.replies(requests)
        finally:
            model.train(was_training)
        return list(map(Turn, (request.prompt for request in requests), replies))

    return generate


class Rollouts:
    def __init__(
        self, bench: Workbench, policy: Policy, generate: Generate, context: int | None = None
    ) -> None:
        self._bench, self._policy = bench, policy
        self._context = context or policy.context
        self._batch = _Batch(generate)

    async def run(self, question: str, options: RunOptions) -> Rollout:
        completer = _Completer(self._policy, self._context, self._batch)
        reasoner = AthenaReasoner(completer, self._bench.settings)
        # A run has one prompt under way at a time, so it does not delegate.
        options = options.model_copy(update={"call_agent": False})
        with self._batch.joined():
            try:
                episode = await Episodes(self._bench.thinking_with(reasoner)).run(question, options)
            except ContextOverflowError:
                episode = None
        return Rollout(episode, completer.turns)


class _Batch:
    """Generates when every run waits for a reply, so it holds up nothing on the event loop."""

    def __init__(self, generate: Generate) -> None:
        self._generate = generate
        self._runs = 0
        self._waiting: list[tuple[Request, asyncio.Future[Turn]]] = []

    @contextmanager
    def joined(self) -> Iterator[None]:
        self._runs += 1
        try:
            yield
        finally:
            self._runs -= 1
            asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._reply_if_all_wait)

    async def reply(self, request: Request) -> Turn:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Turn] = loop.create_future()
        self._waiting.append((request, future))
        loop.call_later(_SETTLING_SECONDS, self._reply_if_all_wait)
        return await future

    def _reply_if_all_wait(self) -> None:
        waiting = [pair for pair in self._waiting if not pair[1].cancelled()]
        if not waiting or len(waiting) < self._runs:
            return
        self._waiting = []
        # Rounding depends on the order of rows, which must not depend on the tools' timing.
        waiting.sort(key=lambda pair: (pair[0].prompt, pair[0].sampling.seed))
        try:
            turns = self._generate([request for request, _ in waiting])
        except Exception as error:  # noqa: BLE001  It is raised in each run that waits.
            for _, future in waiting:
                future.set_exception(error)
        else:
            for (_, future), turn in zip(waiting, turns, strict=True):
                if not future.cancelled():  # by Ctrl-C, meanwhile
                    future.set_result(turn)


class _Completer:
    def __init__(self, policy: Policy, context: int | None, batch: _Batch) -> None:
        self._policy, self._context, self._batch = policy, context, batch
        self.turns: list[Turn] = []

    async def model(self) -> str:
        return self._policy.name

    async def complete(
        self, prompt: str, sampling: Sampling, on_text: OnText | None = None
    ) -> Completion:
        given = self._policy.encode(prompt)
        limit = reply_limit(given, self._context, sampling)
        # With one seed for every turn, a reply that failed would be drawn again.
        sampling = replace(sampling, seed=seed_for(sampling.seed or 0, len(self.turns)))
        self.turns.append(turn := await self._batch.reply(Request(given, limit, sampling)))
        return completion_of(given, turn.reply, self._policy.tokenizer, self._policy.ends)

    async def check(self) -> str:
        return self._policy.name

    async def aclose(self) -> None:
        """The policy is its trainer's."""
