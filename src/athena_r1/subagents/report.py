"""What a child returns: its findings with their evidence. Its conversation stays its own."""

from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from athena_r1.core.ledger import Ledger, distinct_gaps, latest_turn, notes_in, results_in
from athena_r1.core.markdown import as_markdown
from athena_r1.core.options import RunOptions
from athena_r1.core.records import Gap, ToolStatus, tool_result
from athena_r1.evidence.layout import as_blocks, gaps_block
from athena_r1.nodes.outcome import stop_gaps
from athena_r1.nodes.results import result_entry
from athena_r1.nodes.runtime import announce
from athena_r1.nodes.state import Arrival, Arrivals, LatestProgress, Messages, State, Update
from athena_r1.nodes.story import whole


class ChildOutput(TypedDict):
    arrivals: Arrivals
    messages: Messages  # for the stream; the parent takes only `arrivals`
    progress: LatestProgress


async def report(state: State, runtime: Runtime[RunOptions]) -> Update:
    """A child's last step."""
    state = whole(state)
    draft = state["draft"]
    agent, ledger = state["agent"], Ledger.of(results_in(state["trace"]))
    assert draft is not None and agent["call"] is not None
    gaps = distinct_gaps([*ledger.gaps, *draft["gaps"], *stop_gaps(state)])
    status: ToolStatus = "ok"
    if failure := draft.get("failure"):
        task = latest_turn(state["trace"])[0].get("task")
        gaps.append(
            Gap(what=f'Agent {agent["id"]} failed at "{task}": {failure}', why="unavailable")
        )
        status = "unavailable"

    content = as_markdown(as_blocks([*draft["warnings"], draft["text"], *gaps_block(gaps)]))
    result = tool_result(
        status,
        content,
        evidence=list(ledger.evidence.values()),
        findings=ledger.findings,
        gaps=gaps,
        remarks=ledger.remarks,
    )
    entry = result_entry(agent["call"], result)
    entry["missing"] = ledger.missing
    entry["notes_heard"] = len(notes_in(state["trace"]))
    announce(
        runtime, agent, "final_answer", content, forced=state["stop"] is not None, checked=False
    )
    announce(runtime, agent, "subagent_end", content, status=status)
    return {"arrivals": [Arrival(result=entry, spent=state["spent"])]}
