"""Replies to many prompts at once, from the weights in this process.

`generate` of transformers pads a batch and reads each prompt from its start, though an agent's
next prompt mostly repeats its last. Here each row keeps its own keys and values, and starts from
those of the earlier row with which it shares most.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import torch
import transformers

from athena_r1.core.errors import InputError, ModelError
from athena_r1.models.athena.weights import Sampler
from athena_r1.research.training.policy import Policy
from athena_r1.research.training.rollouts import Request
from athena_r1.research.training.sequences import Turn

_ATTENTION = "athena_r1_rows"


class _Row:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.sampler = Sampler(request.sampling, presence_penalty=0)
        self.reply: list[int] = []
        self.read: list[int] = []  # the tokens whose keys and values are held
        self._layers: dict[int, Any] = {}

    def start_from(self, others: Sequence["_Row"]) -> None:
        # The last token is always read anew, for its logits.
        prompt = self.request.prompt[:-1]
        shared = [(_in_common(prompt, other.read), other) for other in others]
        length, other = max(shared, key=lambda pair: pair[0], default=(0, self))
        for layer, held in other._layers.items():
            self.hold(layer, held[0, :, :length], held[1, :, :length])
        self.read = prompt[:length]

    def hold(self, layer: int, keys: Any, values: Any) -> Any:
        """Add these after what has been read, and return all."""
        heads, count, width = keys.shape
        if layer not in self._layers:
            room = len(self.request.prompt) + self.request.limit
            self._layers[layer] = values.new_empty(2, heads, room, width)
        held = self._layers[layer][:, :, : len(self.read) + count]
        held[0, :, len(self.read) :], held[1, :, len(self.read) :] = keys, values
        return held


class Decoder:
    """Holds keys and values, so build another when the weights have changed."""

    def __init__(self, policy: Policy) -> None:
        self._model, self._ends = policy.model, policy.ends
        self._earlier: list[_Row] = []

    def __call__(self, requests: Sequence[Request]) -> list[Turn]:
        rows = [_Row(request) for request in requests]
        with _attending_by_row(self._model):
            for index, row in enumerate(rows):
                row.start_from([*self._earlier, *rows[:index]])
                self._advance([row], [row.request.prompt[len(row.read) :]])
            self._earlier = rows
            while going := [row for row in rows if not self._is_done(row)]:
                self._advance(going, [row.reply[-1:] for row in going])
        return [Turn(row.request.prompt, row.reply) for row in rows]

    def _is_done(self, row: _Row) -> bool:
        return row.reply[-1] in self._ends or len(row.reply) == row.request.limit

    def _advance(self, rows: list[_Row], tokens: list[list[int]]) -> None:
        ids = torch.tensor(tokens, device=self._model.device)
        positions = torch.tensor([[len(row.read)] for row in rows]) + torch.arange(ids.shape[1])
        logits = self._model(
            input_ids=ids,
            position_ids=positions.to(ids.device),
            use_cache=False,
            logits_to_keep=1,
            rows=rows,
        ).logits
        for row, read, scores in zip(rows, tokens, logits.float(), strict=True):
            row.read += read
            row.reply.append(row.sampler.draw(scores))


def _in_common(first: list[int], second: list[int]) -> int:
    return sum(takewhile(bool, map(int.__eq__, first, second)))


@contextmanager
def _attending_by_row(model: Any) -> Iterator[None]:
    transformers.AttentionInterface.register(_ATTENTION, _attend)
    usual, was_training = model.config._attn_implementation, model.training
    model.set_attn_implementation(_ATTENTION)
    model.eval()
    in_bf16 = model.dtype == torch.bfloat16
    try:
        with torch.no_grad(), torch.autocast(model.device.type, torch.bfloat16, enabled=in_bf16):
            yield
    except torch.OutOfMemoryError as error:
        raise ModelError(
            "The model ran out of memory. Let fewer runs overlap, in the recipe."
        ) from error
    finally:
        model.set_attn_implementation(usual)
        model.train(was_training)


def _attend(
    module: Any, query: Any, key: Any, value: Any, mask: None, *, rows: list[_Row], **options: Any
) -> tuple[Any, None]:
    """Each tensor is [row, head, new token, width]."""
    if options.get("sliding_window") or options.get("softcap"):
        raise InputError("This model's kind of attention needs vLLM: see docs/training.md.")
    _, heads, count, width = query.shape
    outputs = []
    for row, queries, keys, values in zip(rows, query, key, value, strict=True):
        held = row.hold(module.layer_idx, keys, values)
        seen = None
        if count > 1:
            seen = held.new_ones(count, held.shape[2], dtype=torch.bool).tril(len(row.read))
            seen = seen.repeat(heads // len(keys), 1)
        # Heads that share their keys are asked together, which reads those keys once.
        grouped = queries.reshape(1, len(keys), -1, width)
        output = torch.nn.functional.scaled_dot_product_attention(
            grouped, held[:1], held[1:], seen, scale=options.get("scaling")
        )
        outputs.append(output.reshape(heads, count, width))
    return torch.stack(outputs).transpose(1, 2), None
