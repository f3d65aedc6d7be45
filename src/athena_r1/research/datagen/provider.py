"""The Tool Provider: the tools that a question was written from, and the real way to them."""

import re
from collections.abc import Iterator, Sequence

from athena_r1.core.records import ToolCall, ToolSpec
from athena_r1.core.trace import TOOL_RAG, Entry
from athena_r1.nodes.retrieve import MAX_TOOLS
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.faults import calls_in, groundings_of
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import RejectedError

VIRTUAL = "tool"  # the argument of a virtual Tool_RAG call, which names the tool that it is after
OF_A_DRUG = "a drug's"

_NEAR_THE_TOP = 5


def initial_tools(question: Question, bench: Workbench) -> list[ToolSpec]:
    specs = []
    for name in dict.fromkeys(call["name"] for call in question.reference_calls):
        if (tool := bench.toolbox().catalogue.get(name)) is None:
            raise RejectedError("reference tool is not in the catalogue", name)
        specs.append(tool.spec)
    return specs


def ready_calls(question: Question, trace: Sequence[Entry]) -> Iterator[ToolCall]:
    """The reference calls still to make, of those whose names and ids have come up by now."""
    made = calls_in(trace)
    for call in question.reference_calls:
        is_made = any(
            other["name"] == call["name"]
            and call["arguments"].items() <= other["arguments"].items()
            for other in made
        )
        if not is_made and all(one.grounded for one in groundings_of(call, trace)):
            yield call


def with_virtual_argument(spec: ToolSpec) -> ToolSpec:
    if spec["name"] != TOOL_RAG:
        return spec
    argument = {"type": "string", "description": "The name of the suggested tool that you want."}
    properties = {**spec["parameter"]["properties"], VIRTUAL: argument}
    return {**spec, "parameter": {**spec["parameter"], "properties": properties}}


def purpose_of(spec: ToolSpec) -> str:
    return spec["description"].partition(". ")[0].rstrip(".")


def topic_of(spec: ToolSpec) -> str:
    purpose = purpose_of(spec)
    _, reads_a_label, section = purpose.partition(" FDA label for its ")
    opening = re.split(r"[,:]", section)[0]
    return f"{OF_A_DRUG} {opening}" if reads_a_label else purpose[:1].lower() + purpose[1:]


def made_real(call: ToolCall, bench: Workbench, *, least_limit: bool) -> ToolCall:
    """A virtual call as one that the real search answers with that tool.

    No result is forged, so a description that misses gives way to the tool's own. The least limit
    keeps a trace short, but gives the tool away as the last one listed.
    """
    if call["name"] != TOOL_RAG or VIRTUAL not in call["arguments"]:
        return call
    arguments = {name: value for name, value in call["arguments"].items() if name != VIRTUAL}
    tool = bench.toolbox().catalogue.get(str(call["arguments"][VIRTUAL]))
    need = arguments.get("description")
    if tool is None or not isinstance(need, str) or not need.strip():
        return {**call, "arguments": arguments}
    limits = range(1, MAX_TOOLS + 1) if least_limit else _usual_limits(call, bench)
    near = _NEAR_THE_TOP if least_limit else max(limits[0], _NEAR_THE_TOP)
    for description, depth in ((need, near), (purpose_of(tool.spec), MAX_TOOLS)):
        found = [other.name for other in bench.search().find(description, depth).tools]
        if tool.name in found:
            limit = next(limit for limit in limits if tool.name in found[:limit])
            return {**call, "arguments": {"description": description, "limit": limit}}
    raise RejectedError("Tool_RAG does not find the tool", tool.name)


def _usual_limits(call: ToolCall, bench: Workbench) -> list[int]:
    """The call's own, then larger ones that owe nothing to the tool's rank."""
    own = str(call["arguments"].get("limit"))
    is_valid = own in map(str, range(1, MAX_TOOLS + 1))
    first = int(own) if is_valid else min(bench.settings.step_rag_num, MAX_TOOLS)
    return [first, *range(_NEAR_THE_TOP, MAX_TOOLS + 1, _NEAR_THE_TOP)]
