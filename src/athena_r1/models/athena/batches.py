"""Rows that a model reads together, and the keys and values of what each has read."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

_Pair = tuple[Any, Any]  # keys and values, each [head, token, width]
# What models, and versions of transformers, call that argument.
_CACHE_NAMES = ("cache", "past_key_values", "cache_params")


@dataclass(frozen=True)
class Past:
    """What one row has read."""

    tokens: list[int] = field(default_factory=list)
    layers: list[_Pair] = field(default_factory=list)

    def first(self, count: int) -> "Past":
        if not count:
            return Past()
        return Past(self.tokens[:count], [(k[:, :count], v[:, :count]) for k, v in self.layers])

    def copy(self) -> "Past":
        """One that does not keep its whole batch in memory."""
        return Past(self.tokens, [(keys.clone(), values.clone()) for keys, values in self.layers])


def can_regroup(model: Any) -> bool:
    """Not if a layer has a running state, which cannot be cut back or padded."""
    layers = transformers.DynamicCache(config=model.config).layers
    plain = [type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers]
    return plain == [True] * _depth(model)


class Batch:
    """Rows are padded on the left, and have `room` for so many more tokens.

    Without `room`, it is one new row in the model's own kind of cache, and has no `past`.
    """

    def __init__(self, model: Any, pasts: Sequence[Past], room: int | None) -> None:
        self._model, self.room = model, room
        self.tokens = [list(past.tokens) for past in pasts]
        longest = max(map(len, self.tokens))
        padding = [[longest - len(tokens)] for tokens in self.tokens]
        self._padding = torch.tensor(padding, device=model.device)
        self._is_padded = any(count for (count,) in padding)
        if room is None:
            self._cache = transformers.DynamicCache(config=model.config)
        else:
            layers = range(_depth(model))
            by_layer = ([p.layers[n] if p.tokens else None for p in pasts] for n in layers)
            self._cache = transformers.Cache([_Layer(held, longest, room) for held in by_layer])
        plain = model.get_base_model() if hasattr(model, "get_base_model") else model
        taken = inspect.signature(type(plain).forward).parameters
        self._cache_name = next((name for name in _CACHE_NAMES if name in taken), _CACHE_NAMES[0])

    def read(self, tokens: list[list[int]]) -> Any:
        """Equally many for each row. Returns the scores of the token after each row's last."""
        ids = torch.tensor(tokens, device=self._padding.device)
        start, count = max(map(len, self.tokens)), ids.shape[1]
        positions = torch.arange(start + count, device=ids.device) - self._padding
        logits = self._model(
            input_ids=ids,
            attention_mask=positions >= 0 if self._is_padded else None,
            position_ids=positions[:, start:],
            use_cache=True,
            logits_to_keep=1,
            **{self._cache_name: self._cache},
        ).logits
        for read, more in zip(self.tokens, tokens, strict=True):
            read += more
        if self.room is not None:
            self.room -= count
        return logits[:, -1].float()

    def past(self, row: int) -> Past:
        if not (tokens := list(self.tokens[row])):
            return Past()
        return Past(tokens, [layer.of_row(row, len(tokens)) for layer in self._cache.layers])


class _Layer(DynamicLayer):  # type: ignore[misc]
    """It is written in place, where the library's is copied whole for each token.

    It is filled at its first use, so that rows move to a new batch one layer at a time.
    """

    def __init__(self, held: list[_Pair | None], length: int, room: int) -> None:
        super().__init__()
        self._held, self._length, self._room = held, length, room
        self._stores: list[Any] = []

    def update(self, keys: Any, values: Any, *_: Any, **__: Any) -> _Pair:
        if not self._stores:
            self._stores = [self._filled(0, keys), self._filled(1, values)]
            self._held, self.is_initialized = [], True
        start, self._length = self._length, self._length + keys.shape[2]
        self.keys, self.values = (store[:, :, : self._length] for store in self._stores)
        self.keys[:, :, start:], self.values[:, :, start:] = keys, values
        return self.keys, self.values

    def get_seq_length(self) -> int:
        return self._length

    def of_row(self, row: int, count: int) -> Any:
        if not self._stores:
            return self._held[row]
        return self.keys[row, :, -count:], self.values[row, :, -count:]

    def _filled(self, side: int, like: Any) -> Any:
        rows, heads, _, width = like.shape
        store = like.new_zeros(rows, heads, self._length + self._room, width)
        for row, pair in enumerate(self._held):
            if pair:
                store[row, :, self._length - pair[side].shape[1] : self._length] = pair[side]
        return store


def _depth(model: Any) -> int:
    return int(model.config.get_text_config(decoder=True).num_hidden_layers)
