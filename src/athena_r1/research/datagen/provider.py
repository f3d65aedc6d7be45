"""The Tool Provider: the tools that a question was written from, and the real way to them."""

from athena_r1.core.records import ToolCall, ToolSpec
from athena_r1.core.trace import TOOL_RAG
from athena_r1.nodes.retrieve import MAX_TOOLS
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import RejectedError

VIRTUAL = "tool"  # the argument of a virtual Tool_RAG call, which names the tool that it is after

_NEAR_THE_TOP = 5


def initial_tools(question: Question, bench: Workbench) -> list[ToolSpec]:
    specs = []
    for name in dict.fromkeys(call["name"] for call in question.reference_calls):
        if (tool := bench.toolbox().catalogue.get(name)) is None:
            raise RejectedError("reference tool is not in the catalogue", name)
        specs.append(tool.spec)
    return specs


def with_virtual_argument(spec: ToolSpec) -> ToolSpec:
    if spec["name"] != TOOL_RAG:
        return spec
    argument = {"type": "string", "description": "The name of the suggested tool that you want."}
    properties = {**spec["parameter"]["properties"], VIRTUAL: argument}
    return {**spec, "parameter": {**spec["parameter"], "properties": properties}}


def purpose_of(spec: ToolSpec) -> str:
    return spec["description"].partition(". ")[0].rstrip(".")


def made_real(call: ToolCall, bench: Workbench) -> ToolCall:
    """A virtual call as one that the real search answers with that tool, at the least `limit`.

    No result is forged, so a description that misses gives way to the tool's own.
    """
    if call["name"] != TOOL_RAG or VIRTUAL not in call["arguments"]:
        return call
    arguments = {name: value for name, value in call["arguments"].items() if name != VIRTUAL}
    tool = bench.toolbox().catalogue.get(str(call["arguments"][VIRTUAL]))
    need = arguments.get("description")
    if tool is None or not isinstance(need, str) or not need.strip():
        return {**call, "arguments": arguments}
    for description, depth in ((need, _NEAR_THE_TOP), (purpose_of(tool.spec), MAX_TOOLS)):
        found = [other.name for other in bench.search().find(description, depth).tools]
        if tool.name in found:
            limit = found.index(tool.name) + 1
            return {**call, "arguments": {"description": description, "limit": limit}}
    raise RejectedError("Tool_RAG does not find the tool", tool.name)
