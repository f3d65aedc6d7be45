import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver

from athena_r1.core.blocks import FindingBlock, Quotation
from athena_r1.evidence.layout import gaps_block
from athena_r1.service.replies import LONGEST_ANSWER, fitted, reply, with_findings
from support.consults import QUESTION, by_agent, dosage, quoting, scripted
from support.model_server import answer, call, failure

FALSE = "Metformin is contraindicated with an eGFR below 60."


class Parent(FakeMessagesListChatModel):
    def bind_tools(self, tools, **_):
        return self


def parent_of(tool, *arguments, **options):
    calls = [{"name": tool.name, "args": one, "id": str(n)} for n, one in enumerate(arguments)]
    model = Parent(responses=[AIMessage("", tool_calls=calls), AIMessage("Done.")])
    return create_agent(model, [tool], **options)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_checkpointed_parent_gets_marks_and_gaps_and_none_of_our_steps(is_async):
    saver, config = InMemorySaver(), {"configurable": {"thread_id": "theirs"}}
    with scripted(by_agent([dosage(), dosage("zorblatin"), answer(FALSE)])) as (agent, _):
        asked = [{"question": QUESTION}, {"question": QUESTION, "patient": "eGFR 22"}]
        parent = parent_of(agent.as_tool(), *asked, checkpointer=saver)
        options = {"stream_mode": "messages", "subgraphs": True}

        async def streamed():
            return [one async for one in parent.astream({"messages": "Hi"}, config, **options)]

        if is_async:
            stream = asyncio.run(streamed())
        else:
            stream = list(parent.stream({"messages": "Hi"}, config, **options))

    first, second = parent.get_state(config).values["messages"][2:4]
    assert first.content.startswith(f"Status: {first.artifact['status']}.")
    assert "[CONTRADICTED" in first.content
    assert "zorblatin" in first.content.partition("**Not found:**")[2]
    assert first.artifact["claims"][0]["verdict"] == "contradicted"
    assert first.artifact["thread_id"] != second.artifact["thread_id"]
    assert {namespace for namespace, _ in stream} == {()}
    assert {one.config["configurable"]["checkpoint_ns"] for one in saver.list(None)} == {""}


def test_a_failure_is_an_error_for_the_parent_to_read_and_a_patient_is_never_a_file(tmp_path):
    (path := tmp_path / "patient.txt").write_text("eGFR 22")
    with scripted([failure(400)]) as (agent, _):
        asked = [{"question": QUESTION}, {"question": QUESTION, "patient": str(path)}]
        outage, refusal = parent_of(agent.as_tool(), *asked).invoke({"messages": "Hi"})["messages"][
            2:4
        ]

    assert (outage.status, refusal.status) == ("error", "error")
    assert outage.content.startswith("Status: failed.")
    assert "file's name" in refusal.content


def test_an_own_tool_runs_on_the_loop_that_awaits_the_consult():
    loops = []

    async def formulary(drug: str) -> str:
        """Whether the hospital lists a drug."""
        loops.append(asyncio.get_running_loop())
        return f"{drug} is listed."

    async def consult(tool):
        await tool.ainvoke({"question": QUESTION})
        return asyncio.get_running_loop()

    script = [call("formulary", drug="metformin"), answer("Metformin is listed.")]
    with scripted(script, tools=[formulary]) as (agent, _):
        assert [asyncio.run(consult(agent.as_tool()))] == loops


def test_an_unknown_option_is_refused_before_any_call():
    with pytest.raises(ValueError, match="Unknown option: thread_id"):
        quoting().as_tool(thread_id="one")


def test_a_long_review_loses_its_last_quotations_and_no_finding_or_gap():
    def finding(n):
        place = {"drug": "a", "place": "", "caption": "", "passages": [], "evidence": []}
        quoted = Quotation(kind="quotation", lines=[f"words{n} " * 100], deciding=[], **place)
        named = {"title": "Avoid", "text": f"drug{n}.", "evidence": [], "essential": True}
        return FindingBlock(kind="finding", severity="serious", quotations=[quoted], **named)

    gaps = gaps_block([{"what": "No reply.", "why": "unavailable"}])
    text = fitted([*map(finding, range(60)), *gaps])

    assert len(text) < LONGEST_ANSWER + 100
    assert all(f"drug{n}." in text for n in range(60))
    assert "words0 " in text and "words59 " not in text
    assert "**Source unavailable:** No reply." in text and "Shortened" in text


def test_only_lesser_findings_are_left_out_of_the_data_and_they_are_counted():
    findings = [{"severity": "serious"}] * 20 + [{"severity": "possible"}] * 20
    told = with_findings(reply("completed", [], [], []), "", findings + [{"severity": "info"}] * 5)

    assert (told["findings"], told["findings_left_out"]) == (findings, 5)
