"""One question through the product's own graph, with nothing stored."""

from dataclasses import dataclass
from typing import Any, cast

from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.core.trace import Entry
from athena_r1.graph.wiring import wire
from athena_r1.nodes.story import whole
from athena_r1.nodes.workbench import Workbench


@dataclass(frozen=True)
class Episode:
    result: AnswerResult  # its status is "failed" where no source could be read
    trace: list[Entry]


class Episodes:
    """Runs may overlap. For a reasoner of your own, pass `bench.thinking_with(reasoner)`."""

    def __init__(self, bench: Workbench) -> None:
        self._graph = wire(bench, None, None)

    async def run(self, question: str, options: RunOptions) -> Episode:
        """Raises ModelError. Options hold their run's clock, so build them for each run."""
        values = await self._graph.ainvoke(
            {"messages": [("user", question)]},
            context=options,
            output_keys=["result", "trace", "messages", "returned"],
        )
        state = cast(dict[str, Any], values)
        return Episode(AnswerResult(**state["result"]), whole(state)["trace"])
