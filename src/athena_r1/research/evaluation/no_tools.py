"""A model that answers from its own knowledge, in the same graph."""

from dataclasses import replace
from typing import Any

from athena_r1.models.conversation import output_of
from athena_r1.models.reasoner import Reasoner, Situation, Step


class WithoutTools:
    """None is offered, and none runs: the published model calls tools that it was not shown."""

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reasoner, name)

    async def think(self, situation: Situation) -> Step:
        step = await self._reasoner.think(replace(situation, offered=(), retrieved=()))
        thought = step.thought
        if thought["calls"]:
            problem = "There are no tools. Answer from your own knowledge."
            return Step({**thought, "calls": []}, problem=problem)
        if step.problem or thought["answer"]:
            return step
        # With nothing to wait for, text needs no marker to be the answer.
        return Step({**thought, "answer": output_of(thought).text or None})
