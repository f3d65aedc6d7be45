import pytest

from athena_r1.core.errors import ThreadStateError
from support.consults import (
    BOXED,
    DOSAGE,
    QUESTION,
    by_agent,
    delegations,
    dosage,
    quoting,
    scripted,
)
from support.model_server import answer, calls, shown

APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}


def edit(name, **args):
    return {"type": "edit", "edited_action": {"name": name, "args": args}}


def approve_all(agent, result):
    seen = []
    while result.pending:
        seen.append(result.pending["action_requests"])
        result = agent.resume(result.thread_id, decisions=[APPROVE] * len(seen[-1]))
    return seen, result


def test_calls_wait_and_can_be_approved_edited_or_rejected(database):
    drugs = ["metformin", "warfarin", "spironolactone"]
    script = [calls(*((DOSAGE, {"drug_name": drug}) for drug in drugs)), answer("Done.")]
    decisions = [
        APPROVE,
        edit(BOXED, drug_name="lisinopril"),
        {"type": "reject", "message": "Stopped."},
    ]
    with scripted(script, database=database) as (agent, server):
        waiting = agent.answer(QUESTION, review=True)
        assert (waiting.status, waiting.pending["kind"], waiting.evidence) == (
            "needs_input",
            "review",
            [],
        )
        assert [
            action["args"]["drug_name"] for action in waiting.pending["action_requests"]
        ] == drugs
        _, result = approve_all(agent, agent.resume(waiting.thread_id, decisions=decisions))

    assert {item["drug"].split()[0] for item in result.evidence} == {"Metformin", "Lisinopril"}
    assert result.tools_used == [DOSAGE, BOXED]
    assert any("rejected" in gap["what"] and gap["why"] == "not_checked" for gap in result.gaps)
    assert "Stopped." in shown(server.bodies[1])


def test_the_answer_waits_and_a_rejection_with_a_reason_sends_it_back():
    with scripted([answer("First."), answer("Second.")]) as (agent, server):
        waiting = agent.answer(QUESTION, review=True)
        (action,) = waiting.pending["action_requests"]
        assert (action["name"], action["args"]) == ("final_answer", {"answer": "First."})
        again = agent.resume(
            waiting.thread_id, decisions=[{"type": "reject", "message": "Too short."}]
        )
        _, result = approve_all(agent, again)

    assert "Too short." in shown(server.bodies[1])
    assert "Second." in result.answer


@pytest.mark.parametrize(
    ("decision", "status", "words"),
    [
        (edit("final_answer", answer="Mine."), "answered", "Edited in review"),
        ({"type": "reject"}, "insufficient_evidence", "rejected the answer"),
    ],
)
def test_the_answer_can_be_replaced_or_withheld(decision, status, words):
    with scripted([answer("The model's.")]) as (agent, _):
        waiting = agent.answer(QUESTION, review=True)
        result = agent.resume(waiting.thread_id, decisions={"decisions": [decision]})

    assert result.status == status
    assert words in result.answer
    assert "The model's." not in result.answer


def test_children_ask_for_review_one_at_a_time(database):
    main = [calls(*delegations("metformin", "warfarin", "spironolactone")), answer("Done.")]
    with scripted(by_agent(main), max_agent_level=1, database=database) as (agent, server):
        seen, result = approve_all(agent, agent.answer(QUESTION, review=True, call_agent=True))

    assert [[action["name"] for action in actions] for actions in seen] == [
        ["CallAgent"] * 3,
        *[[DOSAGE]] * 3,
        ["final_answer"],
    ]
    assert (result.status, len(server.bodies)) == ("answered", 8)


@pytest.mark.parametrize(
    "decisions", [[], [APPROVE] * 2, [{"type": "maybe"}], "yes", [{"type": "edit"}]]
)
def test_bad_decisions_are_refused_and_the_review_stays_pending(decisions):
    with scripted([dosage(), answer("Done.")]) as (agent, _):
        waiting = agent.answer(QUESTION, review=True)
        with pytest.raises(ValueError, match="ecision"):
            agent.resume(waiting.thread_id, decisions=decisions)
        assert agent.resume(waiting.thread_id).pending == waiting.pending


def test_a_decision_that_names_its_request_decides_no_other(database):
    main = [dosage(), dosage(), calls(*delegations("warfarin")), answer("Done.")]
    with scripted(by_agent(main), max_agent_level=1, database=database) as (agent, _):
        result, decided = agent.answer(QUESTION, review=True, call_agent=True), []
        while pending := result.pending:
            decided.append(pending["id"])
            result = agent.resume(result.thread_id, decisions=[APPROVE], request_id=decided[-1])
            with pytest.raises(ThreadStateError, match="Already decided"):
                agent.resume(result.thread_id, decisions=[REJECT], request_id=decided[-1])
            assert agent.resume(result.thread_id).pending == result.pending

    assert (result.status, len(set(decided))) == ("answered", 5)


def test_quotes_does_not_propose_a_rejected_call_again():
    with quoting() as agent:
        waiting = agent.answer(QUESTION, review=True)
        rejections = [{"type": "reject"}] * len(waiting.pending["action_requests"])
        seen, result = approve_all(agent, agent.resume(waiting.thread_id, decisions=rejections))

    assert [actions[0]["name"] for actions in seen] == ["final_answer"]
    assert (result.status, result.evidence) == ("insufficient_evidence", [])
    assert result.rejected
    assert result.bottom_line.startswith("Rejected by you.")
    assert "boxed warning (metformin)" in result.answer
    assert not any(raw in result.answer for raw in ("FDA_", "{", "unavailable"))


def test_an_edited_answer_reaches_the_model_if_a_note_sends_it_back():
    with scripted([answer("First."), answer("Second.")]) as (agent, server):
        waiting = agent.answer(QUESTION, review=True)
        agent.note(waiting.thread_id, "He has gout.")
        mine = [edit("final_answer", answer="My wording.")]
        again = agent.resume(waiting.thread_id, decisions=mine)
        assert "My wording." in agent.resume(waiting.thread_id, decisions=mine).answer

    assert again.pending["edit"] == "My wording."
    assert "not your edit" in again.answer
    assert "My wording." in shown(server.bodies[1])
