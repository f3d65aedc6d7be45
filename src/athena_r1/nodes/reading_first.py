"""The round that is made for a general model, so that it has evidence before an opinion."""

from collections.abc import Sequence

from athena_r1.core.blocking import off_loop
from athena_r1.core.trace import Entry
from athena_r1.models.quotes import reading_step
from athena_r1.models.reasoner import Step
from athena_r1.models.traits import TRAITS
from athena_r1.nodes.workbench import Workbench


async def first_reading(trace: Sequence[Entry], level: int, bench: Workbench) -> Step | None:
    """The look-ups that the clinician's latest words call for and that are still to be made."""
    traits = TRAITS[bench.backend_at(level)]
    if not (bench.settings.read_first and traits.reads_first) or _has_thought_since_told(trace):
        return None
    tools = {tool.name for tool in await bench.catalogue()}
    return await off_loop(
        lambda: reading_step(trace, tools, bench.labels().mentions, traits.is_small)
    )


def _has_thought_since_told(trace: Sequence[Entry]) -> bool:
    for entry in reversed(trace):
        if entry["kind"] in {"question", "note"}:
            return False
        if entry["kind"] == "thought" and not entry.get("by_code"):
            return True
    return False
