"""Drawing the next token of many replies at once, on the device that holds their scores.

The sampling of transformers draws on torch's global random state, so that a reply would depend on
the others in its batch, and it has no presence penalty.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
import transformers

from athena_r1.models.reasoner import Sampling

_SHAPING = ("temperature", "top_k", "top_p", "min_p")


@dataclass(frozen=True)
class Request:
    prompt: list[int]
    limit: int
    sampling: Sampling


@dataclass(frozen=True)
class Penalties:
    presence: float = 0  # of a token of the reply, unless the request has its own
    repetition: float | None = None  # of a token of the prompt or the reply


class Reply:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.tokens: list[int] = []
        self.random = Random(request.sampling.seed)


class Sampler:
    """For one batch: the scores have a row for each of `replies`."""

    def __init__(self, replies: Sequence[Reply], penalties: Penalties, scores: Any) -> None:
        self.replies = list(replies)
        settings = [reply.request.sampling.or_published() for reply in replies]
        alike = defaultdict(list)
        for row, chosen in enumerate(settings):
            alike[tuple(chosen[name] for name in _SHAPING)].append(row)
        self._groups = [
            (torch.tensor(rows, device=scores.device), shaping) for shaping, rows in alike.items()
        ]
        presence = [[chosen.get("presence_penalty", penalties.presence)] for chosen in settings]
        self._presence, self._repetition = scores.new_tensor(presence), penalties.repetition
        self._written = self._prompted = None
        if self._repetition or any(penalty for (penalty,) in presence):
            self._written = _marked([reply.tokens for reply in replies], scores)
            self._prompted = _marked([reply.request.prompt for reply in replies], scores)

    def draw(self, scores: Any) -> None:
        """Add a token to each reply. Only those tokens leave the device."""
        scores = self._penalised(scores)
        chances = [[reply.random.random()] for reply in self.replies]
        chance = torch.tensor(chances, dtype=torch.float64, device=scores.device)
        tokens = torch.empty_like(chance, dtype=torch.long)
        for rows, shaping in self._groups:
            tokens[rows] = _drawn(scores[rows], chance[rows], *shaping)
        if self._written is not None:
            self._written.scatter_(1, tokens, True)
        for reply, token in zip(self.replies, tokens.tolist(), strict=True):
            reply.tokens += token

    def _penalised(self, scores: Any) -> Any:
        if self._written is None:
            return scores
        if factor := self._repetition:
            lowered = torch.where(scores < 0, scores * factor, scores / factor)
            scores = torch.where(self._written | self._prompted, lowered, scores)
        return scores - self._presence * self._written


def _marked(rows: list[list[int]], scores: Any) -> Any:
    marks = torch.zeros_like(scores, dtype=torch.bool)
    for row, tokens in enumerate(rows):
        marks[row, tokens] = True
    return marks


def _drawn(
    scores: Any, chance: Any, temperature: float, top_k: int, top_p: float, min_p: float
) -> Any:
    """For each row, the token at which its cumulative probability passes `chance`."""
    if temperature == 0:
        return scores.argmax(-1, keepdim=True)
    tokens = None
    if 0 < top_k < scores.shape[-1]:
        # First, so that top-p sorts a few scores and not the whole vocabulary.
        scores, tokens = scores.topk(top_k)
    scores = scores.double() / temperature
    if min_p > 0:
        scores = transformers.MinPLogitsWarper(min_p)(None, scores)
    if top_p < 1:
        scores = transformers.TopPLogitsWarper(top_p)(None, scores)
    cumulative = scores.softmax(-1).cumsum(-1)
    places = torch.searchsorted(cumulative, chance * cumulative[:, -1:], right=True)
    places = places.clamp(max=scores.shape[-1] - 1)
    return places if tokens is None else tokens.gather(1, places)
