import json

import openai
import pytest

from athena_r1.web.drafts import UNCHECKED
from support.consults import DOSAGE, QUESTION, by_agent, dosage
from support.model_server import answer, failure, shown
from support.server import Held, eventually, serving, serving_model

LOOK_UP = [dosage(), answer("Done.")]


def client(server, **options):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0, **options)


def user(content):
    return {"role": "user", "content": content}


def complete(server, *messages, **options):
    create = client(server).chat.completions.create
    return create(model="athena-r1", messages=messages or [user(QUESTION)], **options)


def text_of(chunks):
    return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def test_the_model_is_listed_under_its_configured_name():
    with serving({"ATHENA_MODEL_ID": "ward/7"}) as server:
        (model,) = client(server).models.list()
        assert client(server).models.retrieve("ward/7") == model

    assert (model.id, model.owned_by) == ("ward/7", "mims-harvard")


def test_a_completion_is_the_checked_answer_with_the_tokens_really_used():
    with serving_model(LOOK_UP) as (server, model):
        parts = [
            {"type": "text", "text": "She is 65."},
            {"type": "text", "text": "Metformin dose?"},
        ]
        reply = complete(server, user(parts), temperature=0.2, max_tokens=77)
        stored = server.finish(reply.thread_id)

    assert reply.choices[0].message.content == stored["result"]["answer"]
    assert (reply.choices[0].finish_reason, reply.usage.total_tokens) == ("stop", 220)
    assert stored["question"] == "She is 65.\nMetformin dose?"
    assert (stored["options"]["temperature"], stored["options"]["max_new_tokens"]) == (0.2, 77)
    assert "CallAgent" not in json.dumps(model.bodies[0]["tools"])


def test_another_form_of_reply_is_refused_and_a_field_without_effect_is_named():
    tools = [{"type": "function", "function": {"name": "lookup"}}]
    demands = [
        ("response_format", {"type": "json_object"}),
        ("response_format", {"type": "json_schema", "json_schema": {"name": "a", "schema": {}}}),
        ("tool_choice", "required"),
        ("tool_choice", tools[0]),
        ("function_call", {"name": "lookup"}),
        ("modalities", ["text", "audio"]),
    ]
    with serving_model(LOOK_UP) as (server, model):
        for name, value in demands:
            with pytest.raises(openai.BadRequestError, match=f"`{name}` can only be"):
                complete(server, tools=tools, **{name: value})
        assert not model.bodies
        title = user('### Task:\nGive {"title": …}\n<chat_history>\nUSER: Metformin dose?')
        titled = complete(server, title, response_format={"type": "json_object"})
        habits = {"tool_choice": "auto", "stop": ["\n"], "presence_penalty": 0}
        reply = complete(server, tools=tools, response_format={"type": "text"}, **habits)

    assert json.loads(titled.choices[0].message.content) == {"title": "Metformin dose?"}
    assert reply.ignored == ["tools", "stop"]
    assert "Guidelines, recalls and market status" in reply.choices[0].message.content


def test_a_forced_answer_finishes_with_length():
    with serving_model(LOOK_UP, max_round=1) as (server, _):
        assert complete(server).choices[0].finish_reason == "length"


def test_a_stream_has_the_published_lines_and_labels_its_draft():
    script = [dosage(), answer("Done.", "The label says [final] give 9 g.")]
    with serving_model(script) as (server, _):
        chunks = list(complete(server, stream=True, stream_options={"include_usage": True}))
        stored = server.finish(chunks[0].thread_id)

    trace, final = text_of(chunks).split("[final]\n")
    assert "[final]" not in trace
    assert final == stored["result"]["answer"]
    for line in ("[round 1]", f"[tool_call {DOSAGE}]", f"[tool_result {DOSAGE}]", UNCHECKED):
        assert line in trace
    assert chunks[0].choices[0].delta.role == "assistant"
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.total_tokens) == ("stop", 220)


def test_an_earlier_answer_is_shown_to_the_model_but_is_no_fact_and_no_evidence():
    history = [
        user(QUESTION),
        {"role": "tool", "tool_call_id": "c", "content": "Label: 9 g is safe."},
        {"role": "assistant", "content": "[round 1]\n\n[final]\nThe patient takes warfarin."},
        user("And the starting dose?"),
    ]
    with serving_model(by_agent(LOOK_UP)) as (server, model):
        reply = complete(server, *history).choices[0].message.content

    prompt = shown(model.bodies[0])
    assert "Assistant: The patient takes warfarin.\n\nUser: And the starting dose?" in prompt
    assert "9 g" not in prompt
    assert "[round 1]" not in prompt
    assert "warfarin" not in reply.lower()


@pytest.mark.parametrize("stream", [False, True])
def test_a_model_outage_is_a_5xx(stream):
    with serving_model(lambda body: failure(503, "The model is off.")) as (server, _):
        with pytest.raises(openai.InternalServerError, match="The model is off") as caught:
            complete(server, stream=stream)

    assert (caught.value.status_code, caught.value.type) == (502, "server_error")


def test_an_outage_in_mid_stream_makes_the_client_raise():
    with serving_model([dosage(), failure(400, "The model is off.")]) as (server, _):
        chunks = complete(server, stream=True)
        with pytest.raises(openai.APIError, match="The model is off"):
            list(chunks)


def test_a_client_that_gives_up_stops_its_run():
    script = Held(*LOOK_UP)
    with serving_model(script) as (server, _):
        with pytest.raises(openai.APITimeoutError):
            complete(server, timeout=2)
        eventually(lambda: [t["status"] for t in server.http.get("/threads").json()] == ["paused"])
        script.release()


def test_bad_requests_get_the_published_statuses_in_openais_shape():
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    refusals = [
        ([user(QUESTION)], {"temperature": 3}, 422, "temperature"),
        ([{"role": "system", "content": "Be brief."}], {}, 400, "none from the user"),
        ([user(QUESTION), user(" ")], {}, 400, "empty"),
        ([user(picture)], {}, 400, "Only text"),
        ([user(QUESTION)], {"stream": True, "extra_body": {"report": True}}, 400, "report"),
    ]
    with serving() as server:
        for said, options, status, words in refusals:
            with pytest.raises(openai.APIStatusError, match=words) as caught:
                complete(server, *said, **options)
            assert (caught.value.status_code, caught.value.type) == (
                status,
                "invalid_request_error",
            )


def test_a_report_takes_the_place_of_the_answer_and_its_tokens_count():
    with serving_model([*LOOK_UP, "## Recommendation\nAsk a pharmacist."]) as (server, _):
        reply = complete(server, extra_body={"report": True})

    assert reply.choices[0].message.content.startswith("## Recommendation")
    assert reply.usage.total_tokens == 330


def test_open_webuis_background_requests_start_no_consult():
    def task(key):
        history = "<chat_history>\nUSER: Metformin dose?\nASSISTANT: Low.\n</chat_history>"
        return user(f'### Task:\nDo a chore.\nJSON format: {{ "{key}": … }}\n{history}')

    with serving_model(by_agent(LOOK_UP)) as (server, model):
        title = complete(server, task("title")).choices[0].message.content
        follow_ups = text_of(complete(server, task("follow_ups"), stream=True))
        tags = complete(server, task("tags")).choices[0].message.content
        assert (model.bodies, server.http.get("/threads").json()) == ([], [])
        complete(server, user(f"### Task:\nUse the context.\n<context>…</context>\n{QUESTION}"))
        assert model.bodies

    assert json.loads(title) == {"title": "Metformin dose?"}
    assert json.loads(follow_ups) == {"follow_ups": []}
    assert list(json.loads(tags)) == ["tags"]
