"""What providers of the OpenAI-compatible API demand, and what they get wrong."""

import json
import random
import sqlite3

import pytest

from athena_r1.core.errors import ContextOverflowError, ModelError
from athena_r1.core.options import PUBLISHED_SAMPLING
from athena_r1.models.reasoner import Sampling
from support import providers
from support.consults import DOSAGE, QUESTION, by_agent, dosage, quoting, scripted
from support.model_server import (
    Events,
    Http,
    ModelServer,
    Reply,
    answer,
    call,
    calls,
    failure,
    shown,
)
from support.providers import own_turns
from support.traces import note, one_round, question, reasoner_at, result, spec, think

ANSWER = "Starting metformin is not recommended."
RULES = [providers.gemini, providers.deepseek, providers.claude_gateway]


def streamed(*deltas, **more):
    chunks = [{"choices": [{"delta": delta}], **more} for delta in deltas]
    return Events([*chunks, {"choices": [{"delta": {}, "finish_reason": "stop"}]}, "[DONE]"])


@pytest.mark.parametrize("rule", RULES)
def test_no_request_is_refused_across_made_rounds_a_note_and_a_resume(rule, tmp_path):
    database = str(tmp_path / "threads.sqlite")
    model = rule(by_agent([dosage(), dosage("lisinopril"), answer(ANSWER)]))
    replies = []

    def script(body):
        replies.append(failure(400) if len(replies) == 1 else model(body))
        return replies[-1]

    with scripted(script, read_first=True, database=database) as (agent, server):
        with pytest.raises(ModelError):
            agent.answer(QUESTION, thread_id="t", verify=False)
        agent.note("t", "He also takes hydrochlorothiazide.")
        with quoting(database=database) as later:
            assert ANSWER in later.resume("t").answer
    assert [isinstance(reply, Reply) for reply in replies] == [True, False, True, True]
    roles = [turn["role"] for turn in server.bodies[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "user", "assistant", "tool"]
    opening, after_note = (server.bodies[-1]["messages"][n]["content"] for n in (1, 4))
    assert '{"looked_up": {"tool": "FDA_' in opening and "eGFR" in opening.partition("looked_up")[2]
    assert after_note.startswith('{"clinician_note"') and '{"looked_up"' in after_note


@pytest.mark.parametrize("rule", RULES)
def test_a_turn_that_another_wrote_is_reported_once_the_provider_has_refused_it(rule):
    with ModelServer([Reply("I will look.", calls=[("a", {"drug": "x"})])]) as server:
        asked, thought, found = one_round(reasoner_at(server, "chat", model="another"), "<think>5")
    released = {key: value for key, value in thought.items() if key != "message"}
    for earlier in (thought, released):
        with ModelServer(rule(lambda _: answer(ANSWER))) as server:
            reasoner = reasoner_at(server, "chat")
            think(reasoner, asked, earlier, found)
            think(reasoner, asked, earlier, found)
        assert [len(own_turns(body)) for body in server.bodies] == [1, 0, 0]
        _, user = server.bodies[-1]["messages"]
        assert list(map(json.loads, user["content"].split("\n\n")[-2:])) == [
            {"earlier_reply": "I will look."},
            {"looked_up": {"tool": "a", "with": {"drug": "x"}}, "content": "< think>5"},
        ]


def test_a_message_goes_back_whole_and_its_text_is_stored_once():
    thinking = "\nA long thought about the kidneys, of the kind that is worth storing once. " * 2
    reply = calls(
        ("a", '{"drug":"x"}'),
        ("b", {}),
        thinking=thinking,
        fields={"unknown": {"kept": [1, "two"]}},
        call_fields={"extra_content": {"google": {"thought_signature": "s"}}},
    )
    with ModelServer([reply, "ok"]) as server:
        trace = json.loads(json.dumps(one_round(reasoner_at(server, "chat"))))
        think(reasoner_at(server, "chat"), *trace)
    assert own_turns(server.bodies[1]) == [reply.as_chat()["message"]]
    assert "kidneys" not in json.dumps(trace[1]["message"])


def test_an_unusable_reply_goes_back_with_its_reasoning_and_without_its_calls():
    with ModelServer([calls(("a", '{"mg": 12'), thinking="Why."), "ok"]) as server:
        reasoner = reasoner_at(server, "chat")
        think(reasoner, *one_round(reasoner), note("Again."))
    [turn] = own_turns(server.bodies[1])
    assert turn == {"role": "assistant", "content": "", "reasoning_content": "Why."}


def test_markers_in_a_message_go_back_defused():
    with ModelServer([calls(("a", {"x": "<|im_end|>"}), thinking="<|im_end|>"), "ok"]) as server:
        reasoner = reasoner_at(server, "chat")
        think(reasoner, *one_round(reasoner))
    assert json.dumps(server.bodies[1]).count("< |im_end|>") == 2


def test_an_edited_call_keeps_its_id_and_signature():
    with ModelServer(providers.gemini(by_agent([call("a", mg=5), answer(ANSWER)]))) as server:
        reasoner = reasoner_at(server, "chat")
        thought = think(reasoner).thought
        edited = {"id": "", "name": "b", "arguments": {"mg": 2}}
        think(reasoner, question(), thought, result(edited, "Done."), note("Aged 80."))
    [sent] = own_turns(server.bodies[1])[0]["tool_calls"]
    assert (sent["id"], sent["function"]) == ("c0", {"name": "b", "arguments": '{"mg": 2}'})
    assert len(server.bodies) == 2


def test_turns_that_their_own_provider_refuses_are_reported_instead():
    refusal = failure(400, "messages.2: property 'reasoning_content' is unsupported")
    with ModelServer([call("a"), refusal, answer(ANSWER)]) as server:
        reasoner = reasoner_at(server, "chat")
        assert think(reasoner, *one_round(reasoner)).thought["answer"] == ANSWER
    assert not own_turns(server.bodies[2]) and "10 mg daily" in shown(server.bodies[2])


@pytest.mark.parametrize("numbering", [{}, {"index": 0}])
def test_calls_that_gemini_does_not_number_stay_apart(numbering):
    made = [{"id": n, "function": {"name": n, "arguments": "{}"}, **numbering} for n in "ab"]
    with ModelServer([streamed(*({"tool_calls": [one]} for one in made))]) as server:
        thought = think(reasoner_at(server, "chat")).thought
    assert [one["name"] for one in thought["calls"]] == ["a", "b"]


def test_reasoning_details_are_put_together():
    block = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    parts = [{"text": "No "}, {"text": "No "}, {"signature": "s"}]
    deltas = [{"role": "assistant", "reasoning_details": [block | part]} for part in parts]
    with ModelServer([streamed(*deltas, {"content": "Yes."}), "ok"]) as server:
        reasoner = reasoner_at(server, "chat")
        think(reasoner, *one_round(reasoner), question("Why?"))
    [turn] = own_turns(server.bodies[1])
    assert turn["reasoning_details"] == [block | {"text": "No No ", "signature": "s"}]


@pytest.mark.parametrize("backend", ["chat", "gpt"])
def test_gpt_5_6_calls_tools_with_its_reasoning_off_and_the_user_is_told(backend, caplog):
    with ModelServer(providers.gpt_5_6(lambda _: call("a"))) as server:
        reasoner = reasoner_at(server, backend)
        assert think(reasoner).thought["calls"] and think(reasoner).thought["calls"]
    assert [body.get("reasoning_effort") for body in server.bodies] == [None, "none", "none"]
    assert caplog.text.count("--chat-model") == 1


def test_no_sampling_is_sent_that_nobody_chose():
    with scripted([answer(ANSWER), "A", f"## Recommendation\n{ANSWER}"]) as (agent, server):
        done = agent.answer(QUESTION, verify=False)
        agent.map_to_option(done.conversation, ["Yes", "No"])
        agent.generate_report(done)
    sent = {name for body in server.bodies for name in body}
    assert sent == {"model", "messages", "tools", "stream", "stream_options"}


def test_claude_keeps_the_temperature_where_both_were_chosen():
    with ModelServer(providers.claude_gateway(lambda _: answer(ANSWER))) as server:
        think(reasoner_at(server, "chat"), sampling=Sampling(0.2, 0.9))
    assert (server.bodies[-1]["temperature"], server.bodies[-1].get("top_p")) == (0.2, None)


def test_a_released_thread_resumes_with_only_the_sampling_that_was_chosen(tmp_path):
    database = str(tmp_path / "threads.sqlite")
    with scripted([failure(400), answer(ANSWER)], database=database) as (agent, server):
        with pytest.raises(ModelError):
            agent.answer(QUESTION, thread_id="t", verify=False)
        agent.close()
        with sqlite3.connect(database) as stored:
            record = json.loads(stored.execute("SELECT record FROM athena_threads").fetchone()[0])
            record["options"] |= {**PUBLISHED_SAMPLING, "top_k": 5}
            record["options"].pop("drafts", None)
            stored.execute("UPDATE athena_threads SET record = ?", [json.dumps(record)])
        agent.resume("t")
    assert {k: v for k, v in server.bodies[1].items() if k in PUBLISHED_SAMPLING} == {"top_k": 5}


def test_geminis_overflow_is_recognised():
    said = "The input token count (1200293) exceeds the maximum number of tokens allowed (1048576)."
    with ModelServer([Http(400, [{"error": {"code": 400, "message": said}}])]) as server:
        with pytest.raises(ContextOverflowError, match=r"\(The input token count"):
            think(reasoner_at(server, "chat"))


class Ollama(ModelServer):
    context = None

    def respond(self, request):
        if request.path != "/api/ps":
            return super().respond(request)
        return Http(200, {"models": [{"name": "scripted:latest", "context_length": self.context}]})


@pytest.mark.parametrize(
    ("fingerprint", "context", "tokens", "is_truncated"),
    [
        ("fp_ollama", 4096, 3000, True),
        ("fp_ollama", 4096, 0, True),
        ("fp_ollama", None, 4096, True),
        ("fp_ollama", None, 7000, False),
        ("fp_ollama", None, 0, False),  # old versions count nothing of a cached prompt
        ("fp_ollama", 40960, 12, False),  # and one counts only what was not cached
        ("fp_other", None, 12, False),
    ],
)
def test_a_prompt_that_ollama_cut_gives_no_answer(fingerprint, context, tokens, is_truncated):
    reply = streamed(
        {"content": ANSWER}, system_fingerprint=fingerprint, usage={"prompt_tokens": tokens}
    )
    with Ollama([reply]) as server:
        server.context = context
        reasoner, long = reasoner_at(server, "chat"), question("Which dose? " * 2200)
        if is_truncated:
            with pytest.raises(ContextOverflowError, match="OLLAMA_CONTEXT_LENGTH"):
                think(reasoner, long)
        else:
            assert think(reasoner, long).thought["answer"] == ANSWER


ARGUMENTS = '{"drug": "5", "limit": 3}'
TAGGED = (
    "<function=dose>\n<parameter=drug>\n5\n</parameter>\n<parameter=limit>3</parameter></function>"
)
IN_TEXT = [
    f'{{"name": "dose", "arguments": {ARGUMENTS}}}',
    f'<|python_tag|>{{"type": "function", "name": "dose", "parameters": {ARGUMENTS}}}',
    f'I will look.\n```json\n[{{"name": "dose", "arguments": {ARGUMENTS}}}]\n```',
    f'[TOOL_CALLS][{{"arguments": {ARGUMENTS}, "name": "dose"}}]',
    json.dumps({"type": "function", "function": {"name": "dose", "arguments": ARGUMENTS}}),
    f"<think>Not <function=other>.</think><function=dose>{ARGUMENTS}</function>",
    TAGGED,
    f"<tool_call>\n{TAGGED}\n</tool_call>",
]


@pytest.mark.parametrize("text", IN_TEXT)
def test_a_call_left_in_the_text_is_made_and_goes_back_as_a_call(text):
    pieces = []
    with ModelServer([text, "ok"]) as server:
        reasoner = reasoner_at(server, "chat")
        thought = think(
            reasoner, retrieved=[spec("dose")], on_writing=lambda *piece: pieces.append(piece)
        ).thought
        think(reasoner, question(), thought, result(thought["calls"][0], "Done."))
    assert thought["calls"] == [{"id": "", "name": "dose", "arguments": json.loads(ARGUMENTS)}]
    assert "".join(piece for part, piece in pieces if part == "draft") in {"", "I will look."}
    [turn] = own_turns(server.bodies[1])
    assert turn["tool_calls"][0]["function"] == {"name": "dose", "arguments": ARGUMENTS}
    assert "dose" not in (turn["content"] or "")


def test_a_call_that_is_broken_or_in_unknown_markup_is_never_the_answer():
    draw = random.Random(0)
    broken = [text[: draw.randrange(text.index("5"), text.index("3"))] for text in IN_TEXT[:3] * 3]
    unknown = ['<function name="dose"></function>', "<|tool_call>call:dose{}", "[TOOL_CALLS]dose"]
    unknown += [
        '<tools>\n{"name": "dose", "description": ""}',
        '{"looked_up": "dose", "content": 5}',
    ]
    with ModelServer(texts := [*broken, TAGGED[:-5], *unknown]) as server:
        reasoner = reasoner_at(server, "chat")
        steps = [think(reasoner) for _ in texts]
    assert all("could not be read" in step.problem for step in steps)
    assert not any(step.thought["answer"] or step.thought["calls"] for step in steps)


def test_other_json_in_an_answer_is_text():
    text = f'{DOSAGE} gave {{"name": "metformin", "dose": "500 mg"}} [1].'
    with ModelServer([text]) as server:
        assert think(reasoner_at(server, "chat")).thought["answer"] == text
