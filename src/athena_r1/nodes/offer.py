"""The tools that a backend is offered."""

from collections.abc import Sequence

from athena_r1.core.blocking import off_loop
from athena_r1.core.options import RunOptions
from athena_r1.core.records import ToolSpec
from athena_r1.core.settings import Settings
from athena_r1.core.trace import ASK_CLINICIAN, CALL_AGENT, FINISH, TOOL_RAG, Entry
from athena_r1.models.traits import TRAITS
from athena_r1.nodes.compaction import size
from athena_r1.nodes.state import Agent, Compaction, State
from athena_r1.nodes.workbench import Workbench
from athena_r1.tools.documents import DOCUMENTS_TOOL

# Without Tool_RAG nothing else could reach a tool, so this many are offered from the start.
_PRELOADED_WITHOUT_RAG = 10
_MOST_OWN_OFFERED = 10
# A model's server reads this many characters again in a fraction of a second.
_SHORT_PROMPT = 8000


def _spec(name: str, purpose: str, required: str | None = None, **fields: object) -> ToolSpec:
    parameter = {"type": "object", "properties": fields, "required": [required] if required else []}
    return ToolSpec(name=name, description=purpose, parameter=parameter)


TOOL_RAG_SPEC = _spec(
    TOOL_RAG,
    "Find tools in the toolbox that can supply some information. Call them afterwards.",
    "description",
    description={"type": "string", "description": "What the tool should be able to look up."},
    limit={"type": "integer", "description": "How many tools to return."},
)
_CALL_AGENT = _spec(
    CALL_AGENT,
    "Hand one part of the question to another agent, which looks it up and reports back.",
    "solution",
    solution={"type": "string", "description": "The plan that the agent should carry out."},
)
_ASK_CLINICIAN = _spec(
    ASK_CLINICIAN,
    "Ask the clinician for one fact about the patient on which the answer depends.",
    "question",
    question={"type": "string", "description": "One short question."},
)
FINISH_SPEC = _spec(FINISH, "End the reasoning, once the final answer has been given.")


def may_delegate(agent: Agent, options: RunOptions, bench: Workbench) -> bool:
    return options.call_agent and agent["level"] < bench.settings.max_agent_level


def may_ask(agent: Agent, options: RunOptions) -> bool:
    """Children pass missing facts up instead, so that the clinician is asked once."""
    return options.interactive and agent["level"] == 0


async def offered_tools(state: State, options: RunOptions, bench: Workbench) -> list[ToolSpec]:
    agent, settings = state["agent"], bench.settings
    traits = TRAITS[bench.backend_at(agent["level"])]
    delegating = may_delegate(agent, options, bench)
    if delegating and traits.only_delegates:
        return [_CALL_AGENT, FINISH_SPEC]  # all that the published checkpoint expects then

    offered = [TOOL_RAG_SPEC] if settings.enable_rag else []
    preloaded = settings.init_rag_num or (0 if settings.enable_rag else _PRELOADED_WITHOUT_RAG)
    if preloaded:
        question = _first_question(state["trace"])
        found = await off_loop(lambda: bench.search().find(question, preloaded))
        offered += [tool.spec for tool in found.tools]
    offered += [spec for spec in own_tools(bench.settings) if spec not in offered]
    if settings.documents and not agent["level"] and DOCUMENTS_TOOL.spec not in offered:
        offered.append(DOCUMENTS_TOOL.spec)
    if delegating:
        offered.append(_CALL_AGENT)
    if may_ask(agent, options) and traits.asks:
        offered.append(_ASK_CLINICIAN)
    return [*offered, FINISH_SPEC]


def own_tools(settings: Settings) -> list[ToolSpec]:
    """A model would not think of searching for them. Many would crowd its prompt."""
    specs = [given.spec for given in settings.tools if given.spec]
    return specs if len(specs) <= _MOST_OWN_OFFERED or not settings.enable_rag else []


def retrieved_tools(trace: Sequence[Entry]) -> list[ToolSpec]:
    specs = (spec for entry in trace if entry["kind"] == "result" for spec in entry["tools"])
    return list({spec["name"]: spec for spec in specs}.values())


def tools_found_late(trace: Sequence[Entry], marks: Compaction) -> set[str]:
    """Those first retrieved after much text, and after an earlier retrieval or a made round.

    Their specs stand only in Tool_RAG's result, so they cease to be late once that is folded away.
    """
    lateness: dict[str, bool] = {}
    characters, is_late, was_read_to = 0, False, False
    for index, entry in enumerate(trace):
        if entry["kind"] == "question":
            characters = 0
        if entry["kind"] == "thought":
            was_read_to |= entry.get("by_code", False)
            is_late = bool(lateness or was_read_to) and characters > _SHORT_PROMPT
        if entry["kind"] == "result" and entry["tools"]:
            names = (spec["name"] for spec in entry["tools"])
            lateness = dict.fromkeys(names, is_late and index >= marks["folded_before"]) | lateness
        elif characters <= _SHORT_PROMPT:
            characters += size([entry])
    return {name for name, late in lateness.items() if late}


def _first_question(trace: Sequence[Entry]) -> str:
    return next(entry["text"] for entry in trace if entry["kind"] == "question")
