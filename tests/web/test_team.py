import re

import pytest

from athena_r1.core.errors import InputError
from athena_r1.web.settings import ServerSettings
from support.consults import QUESTION
from support.model_server import answer
from support.server import Client, Held, serving, serving_model

TEAM = {"ATHENA_API_KEY": "ann:key-a, anna:key-b"}
CHAT = {"messages": [{"id": "1", "role": "user", "content": QUESTION}]}


def done(body):
    return answer("Done.")


def test_a_stranger_gets_only_the_public_pages_and_no_settings():
    with serving(TEAM) as server:
        paths = server.http.get("/openapi.json").json()["paths"]
        routes = [(verb, re.sub("{.*?}", "x", path)) for path in paths for verb in paths[path]]
        wrong = Client(server.url, "key-").http
        let_in = [route for route in routes if wrong.request(*route).status_code != 401]
        health = server.http.get("/health").json()
        own_health = Client(server.url, "key-a").http.get("/health").json()
        refusal = server.http.get("/v1/models").json()
        assert server.http.get("/demo").status_code == 200

    assert (len(routes), let_in) == (24, [("get", "/health")])
    assert set(health) == {"status", "version", "uptime_s", "initialized"}
    assert (own_health["model"], own_health["agent"]["max_agent_level"]) == ("athena-r1", 1)
    assert refusal["error"]["code"] == "invalid_api_key"


def test_each_user_sees_only_their_own_threads_even_under_one_id():
    with serving_model(done, TEAM) as (server, _):
        ann, anna = Client(server.url, "key-a"), Client(server.url, "key-b")
        ann.finish(private := ann.start(QUESTION))
        for user in (ann, anna):
            user.http.post("/", json={"threadId": "same", "runId": "r", **CHAT})
        paths = server.http.get("/openapi.json").json()["paths"]
        statuses = {
            anna.http.request(verb, path.format(thread_id=private, evidence_id="e")).status_code
            for path in paths
            if "{thread_id}" in path
            for verb in paths[path]
        }
        follow_up = anna.http.post("/threads", json={"question": "And?", "thread_id": private})
        entry = {"interruptId": f"{private}#0", "status": "cancelled"}
        resumed = anna.http.post(
            "/", json={"threadId": private, "runId": "r", "resume": [entry], **CHAT}
        )

        assert (statuses, follow_up.status_code) == ({404}, 404)
        assert "Resume one interrupt" in resumed.text
        assert [row["thread_id"] for row in anna.http.get("/threads").json()] == ["anna:same"]
        assert [row["thread_id"] for row in ann.http.get("/threads").json()] == [
            "ann:same",
            private,
        ]
        assert ann.http.get("/threads/same").json()["thread_id"] == "ann:same"


@pytest.mark.parametrize(
    "keys",
    ["a:secret,b:secret", "secret,other", "a:secret,other", "a:", ":secret", "secret é", ","],
)
def test_ambiguous_keys_are_refused_without_being_shown(keys):
    with pytest.raises(InputError, match="ATHENA_API_KEY") as caught:
        ServerSettings.of({"ATHENA_API_KEY": keys})

    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "ward.example"])
def test_only_loopback_may_be_bound_without_a_key(host):
    ServerSettings.of({"ATHENA_API_KEY": "key"}).check_bind(host)
    with pytest.raises(InputError, match="ATHENA_API_KEY"):
        ServerSettings.of({}).check_bind(host)


def test_a_foreign_page_cannot_drive_a_server_without_a_key():
    friend = "http://localhost:3000"
    with serving({"ATHENA_ALLOWED_ORIGINS": f"{friend}/"}) as server:
        for headers in (
            {"Origin": "https://foreign.example"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Host": "foreign.example", "Origin": "http://foreign.example"},
            {"Host": "localhost.foreign.example"},
        ):
            response = server.http.post("/threads", json={"question": QUESTION}, headers=headers)
            assert response.status_code == 403
            assert "access-control-allow-origin" not in response.headers
            assert "agent" not in server.http.get("/health", headers=headers).json()

        assert server.http.get("/threads", headers={"Origin": server.url}).json() == []
        asking = {"Origin": friend, "Access-Control-Request-Method": "POST"}
        for response in (
            server.http.options("/", headers=asking),
            server.http.get("/threads", headers={"Origin": friend}),
        ):
            assert response.status_code == 200
            assert response.headers["access-control-allow-origin"] == friend


def test_the_pages_load_nothing_from_elsewhere():
    with serving() as server:
        for path in ("/", "/docs"):
            page = server.http.get(path)
            links = re.findall(r'(?:src|href)="([^"#]+)"', page.text)
            assert links
            assert all(link.startswith("/") for link in links)
            assert {server.http.get(link).status_code for link in links} == {200}
            assert "default-src 'none'" in page.headers["content-security-policy"]


def test_a_body_over_the_limit_is_refused_however_it_is_sent():
    json_type = {"Content-Type": "application/json"}
    with serving({"ATHENA_MAX_BODY_MB": "1"}) as server:
        whole = server.http.post("/threads", content=b" " * (2**20 + 1), headers=json_type)
        pieces = iter([b" " * 2**16] * 17)
        chunked = server.http.post("/v1/chat/completions", content=pieces, headers=json_type)

    assert (whole.status_code, chunked.status_code) == (413, 413)
    assert "1 MB" in chunked.json()["error"]["message"]


def test_runs_over_the_limit_are_told_to_retry():
    script = Held(answer("Done."))
    with serving_model(script, {"ATHENA_MAX_RUNS": "1"}) as (server, _):
        thread = server.start(QUESTION)
        refusals = [
            server.http.post("/threads", json={"question": QUESTION}),
            server.http.post("/", json={"threadId": "t", "runId": "r", **CHAT}),
            server.http.post("/v1/chat/completions", json=CHAT),
            server.http.post("/report", json={"question": QUESTION}),
        ]
        script.release()
        server.finish(thread)
        assert server.finish(server.start(QUESTION))["status"] == "answered"

    assert {(r.status_code, r.headers["retry-after"]) for r in refusals} == {(429, "5")}
