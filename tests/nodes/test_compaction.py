from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1 import AthenaError
from athena_r1.core.records import tool_result
from athena_r1.nodes import compaction
from athena_r1.nodes.results import result_entry
from support.consults import QUESTION, dosage, scripted
from support.model_server import Reply, answer, call, overflow, shown

DRUGS = ["metformin", "lisinopril", "warfarin", "simvastatin", "apixaban", "spironolactone"]
TOOLS = ["FDA_get_warnings_and_cautions_by_drug_name", "FDA_get_drug_interactions_by_drug_name"]
LOOKUPS = [call(tool, drug_name=drug) for drug in DRUGS for tool in TOOLS]


@pytest.mark.parametrize("backend", ["athena", "chat"])
def test_a_long_trace_is_compacted_to_fit_and_its_evidence_survives(backend):
    with scripted([*LOOKUPS, answer("Done.")], backend) as (agent, roomy):
        whole = agent.answer(QUESTION)
    with scripted([*LOOKUPS, answer("Done.")], backend, max_token=3000) as (agent, tight):
        compacted = agent.answer(QUESTION)

    assert len(shown(roomy.bodies[-1])) > 3000 * 3.5
    assert max(len(shown(body)) for body in tight.bodies) < 3000 * 3.5
    assert all(QUESTION in shown(body) for body in tight.bodies)
    assert compacted.evidence == whole.evidence
    assert compacted.conversation == whole.conversation


def test_most_prompts_only_grow_at_their_end():
    with scripted([*LOOKUPS * 3, answer("Done.")], max_token=8000) as (agent, server):
        agent.answer(QUESTION)

    kept = [later.startswith(earlier) for earlier, later in pairwise(map(shown, server.bodies))]
    assert 0.6 < sum(kept) / len(kept) < 1


def test_enable_summary_has_the_model_write_the_shortened_results():
    script = iter([*LOOKUPS[:8], answer("Done.")])

    def model(body):
        return next(script) if body.get("tools") else Reply("The gist.")

    with scripted(model, max_token=4500, enable_summary=True) as (agent, server):
        agent.answer(QUESTION)

    assert "[Summarized Tool Output]: The gist." in shown(server.bodies[-1])


def test_a_servers_overflow_is_met_with_a_shorter_prompt():
    with scripted([*LOOKUPS[:4], overflow(), answer("Done.")]) as (agent, server):
        assert agent.answer(QUESTION).status == "answered"

    assert len(shown(server.bodies[-1])) < 0.75 * len(shown(server.bodies[-2]))


def test_an_overflow_that_shortening_cannot_mend_is_an_error():
    with scripted([dosage(), *[overflow()] * 5]) as (agent, _):
        with pytest.raises(AthenaError, match="context"):
            agent.answer(QUESTION)


def test_a_question_that_cannot_fit_is_never_sent():
    with scripted([], max_token=500) as (agent, server):
        with pytest.raises(AthenaError, match="max_token"):
            agent.answer("word " * 2000)

    assert server.bodies == []


def trace_of(rounds):
    trace = [{"kind": "question", "text": "q"}]
    for number, lengths in enumerate(rounds):
        calls = [{"id": f"{number}.{n}", "name": "t", "arguments": {}} for n in range(len(lengths))]
        trace.append({"kind": "thought", "raw": "r" * 50, "reasoning": "", "calls": calls})
        trace += [
            result_entry(call, tool_result("ok", "a " * length))
            for call, length in zip(calls, lengths, strict=True)
        ]
        trace.append({"kind": "note", "text": f"note {number}"})
    return trace


@given(
    st.lists(st.lists(st.integers(0, 3000), min_size=1, max_size=3), min_size=1, max_size=8),
    st.integers(0, 60000),
)
def test_compaction_keeps_the_clinicians_words_and_each_call_with_its_result(rounds, excess):
    trace = trace_of(rounds)
    marks = compaction.tighten(trace, {"shortened_before": 0, "folded_before": 0}, excess)
    view = compaction.view(trace, marks, {}, 4000)

    def said(entries):
        return [entry["text"] for entry in entries if entry["kind"] in {"question", "note"}]

    assert said(view) == said(trace)
    asked = [call for entry in view if entry["kind"] == "thought" for call in entry["calls"]]
    assert asked == [entry["call"] for entry in view if entry["kind"] == "result"]
    assert asked[-1] == trace[-2]["call"]


def test_later_strides_are_longer_and_spare_what_the_model_has_not_read():
    whole, room = trace_of([[1500] * 5] * 10), 130_000
    marks, strides = {"shortened_before": 0, "folded_before": 0}, []
    for end in range(8, len(whole) + 1, 7):
        before, marks = marks, compaction.moved(whole[:end], marks, {}, room)
        view = compaction.view(whole[:end], marks, {}, room)
        assert view[-7:] == whole[end - 7 : end]
        strides += [compaction.size(view) / room] * (marks != before)

    first, second = strides
    assert 0.45 < first <= 0.5
    assert second < 0.4
    assert marks["folded_before"] == 0
