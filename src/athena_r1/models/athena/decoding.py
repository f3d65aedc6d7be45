"""Replies to many prompts at once, from the weights in this process.

An agent's next prompt mostly repeats its last, so each row starts from the keys and values of the
row with which it shares most. The continuous batching of transformers has one random state for
all requests, so it could not repeat a run from its seed.
"""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

import torch

from athena_r1.core.errors import ModelError
from athena_r1.models.athena.batches import Batch, Past, can_regroup
from athena_r1.models.athena.drawing import Penalties, Reply, Request, Sampler

# A long prompt is read in pieces, between which a cancellation is noticed.
_CPU_PIECE_TOKENS, _GPU_PIECE_TOKENS = 256, 2048
# A batch has room for so many new tokens, and then moves to a larger one.
_ROOM = 256
_NO_PENALTIES = Penalties()


class Row(Reply):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.is_done = False
        self.error: ModelError | None = None


class Decoder:
    """Rows may come and go between steps. Build another when the weights have changed."""

    def __init__(
        self,
        model: Any,
        ends: Collection[int],
        penalties: Penalties = _NO_PENALTIES,
        most_rows: int = 1024,
    ) -> None:
        self._model, self._ends, self._penalties = model, ends, penalties
        self._regroups = can_regroup(model)
        self._most_rows = self._rows_that_fit = most_rows if self._regroups else 1
        self._piece = _CPU_PIECE_TOKENS if model.device.type == "cpu" else _GPU_PIECE_TOKENS
        self._waiting: list[Row] = []  # for their prompts to be read
        self._writing: list[Row] = []
        self._places: dict[Row, tuple[Batch, int]] = {}
        self._sampler: Sampler | None = None
        self._ended: dict[Row, Past] = {}  # oldest first
        self._most_ended = 2  # or as many as have been written at once

    def replies(self, requests: Sequence[Request]) -> list[list[int]]:
        rows = list(map(self.add, requests))
        while self._waiting or self._writing:
            for row in self.step():
                if row.error:
                    raise row.error
        return [row.tokens for row in rows]

    def add(self, request: Request) -> Row:
        if not self._waiting and not self._writing:
            self._rows_that_fit = self._most_rows
        self._waiting.append(row := Row(request))
        return row

    def drop(self, row: Row) -> None:
        (self._writing if row in self._writing else self._waiting).remove(row)
        self._places.pop(row, None)

    def step(self) -> list[Row]:
        """Read a piece of one prompt, or else write a token. Returns the rows that have news."""
        try:
            with torch.no_grad():
                if not self._waiting or len(self._writing) >= self._rows_that_fit:
                    return self._write()
                self._read(self._waiting[0])
                return []
        except torch.OutOfMemoryError:
            return self._make_room()

    def _read(self, row: Row) -> None:
        # The last token is read with those of the other rows, for its scores.
        tokens = (row.request.prompt + row.tokens)[:-1]
        if row not in self._places:
            past = self._shared_past(row, tokens)
            room = len(tokens) - len(past.tokens) + _ROOM if self._regroups else None
            self._places[row] = Batch(self._model, [past], room), 0
            del past  # so that each layer of it is freed as it is copied
        batch, _ = self._places[row]
        (read,) = batch.tokens
        if piece := tokens[len(read) : len(read) + self._piece]:
            batch.read([piece])
        if len(read) == len(tokens):
            self._writing.append(self._waiting.pop(0))
            self._most_ended = max(self._most_ended, len(self._writing))

    def _shared_past(self, row: Row, tokens: list[int]) -> Past:
        known = {other: past.tokens for other, past in self._ended.items()}
        known |= {other: batch.tokens[at] for other, (batch, at) in self._places.items()}
        shared = {other: _in_common(tokens, read) for other, read in known.items()}
        if not shared:
            return Past()
        other = max(shared, key=shared.__getitem__)
        past = self._past_of(other).first(shared[other])
        if shared[other] >= len(other.request.prompt):  # The same run has gone on.
            self._ended.pop(other, None)
        return past

    def _past_of(self, row: Row) -> Past:
        if row in self._ended:
            return self._ended[row]
        batch, at = self._places[row]
        return batch.past(at)

    def _write(self) -> list[Row]:
        rows = list(self._writing)
        scores = self._together().read([(row.tokens or row.request.prompt)[-1:] for row in rows])
        if self._sampler is None or self._sampler.replies != rows:
            self._sampler = Sampler(rows, self._penalties, scores)
        self._sampler.draw(scores)
        for row in rows:
            row.is_done = row.tokens[-1] in self._ends or len(row.tokens) == row.request.limit
        ended = [row for row in rows if row.is_done]
        for row in ended if self._regroups else ():
            self._keep(row, is_alone=len(rows) == 1)
        for row in ended:
            self.drop(row)
        return rows

    def _together(self) -> Batch:
        batch, _ = self._places[self._writing[0]]
        members = [row for row in self._writing if self._places[row][0] is batch]
        if batch.room == 0 or not len(members) == len(self._writing) == len(batch.tokens):
            batch = Batch(self._model, list(map(self._past_of, self._writing)), _ROOM)
            self._places |= {row: (batch, at) for at, row in enumerate(self._writing)}
        return batch

    def _keep(self, row: Row, *, is_alone: bool) -> None:
        past = self._past_of(row)
        self._ended[row] = past if is_alone else past.copy()
        for old in list(self._ended)[: -min(self._most_ended, self._rows_that_fit + 1)]:
            del self._ended[old]

    def _make_room(self) -> list[Row]:
        """Forget all keys and values, and go on with half as many rows at a time."""
        rows = self._writing + self._waiting
        under_way = max(1, len(self._places))
        if under_way == 1 and not self._ended and not rows[0].is_done:
            rows[0].is_done = True
            rows[0].error = ModelError("The model ran out of memory. Lower max_token.")
        self._rows_that_fit = max(1, under_way // 2)
        self._waiting, self._writing = [row for row in rows if not row.is_done], []
        self._places, self._ended, self._sampler = {}, {}, None
        return [row for row in rows if row.is_done]


def _in_common(first: list[int], second: list[int]) -> int:
    return sum(takewhile(bool, map(int.__eq__, first, second)))
