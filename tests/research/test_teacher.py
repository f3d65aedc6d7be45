import asyncio

import pytest
from pydantic import BaseModel

from athena_r1.core.configuration import load_settings
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.stage import RejectedError
from athena_r1.research.teacher import find_teacher
from support.model_server import ModelServer, shown


class Verdict(BaseModel):
    sound: bool


def asked(reply, backend="chat", request="Is it sound?"):
    async def ask(server):
        bench = Workbench(load_settings([server.settings(backend)]))
        teacher = await find_teacher(bench)
        try:
            return await teacher.ask(request, Verdict, seed=7)
        finally:
            await bench.aclose()

    bodies = []
    with ModelServer(lambda body: bodies.append(body) or reply) as server:
        return asyncio.run(ask(server)), bodies[0]


@pytest.mark.parametrize("backend", ["chat", "athena"])
def test_the_object_is_found_among_thinking_and_remarks(backend):
    reply = '<think>{"sound": false}</think>Here:\n```json\n{"sound": true}\n```'
    verdict, body = asked(reply, backend)
    assert verdict == Verdict(sound=True)
    assert body["seed"] == 7


@pytest.mark.parametrize("reply", ["I cannot say.", '{"sound": "perhaps"}', '{"sound": tr'])
def test_a_reply_of_another_shape_rejects_the_item(reply):
    with pytest.raises(RejectedError, match="unusable teacher reply"):
        asked(reply)


def test_a_source_cannot_put_a_marker_into_the_request():
    _, body = asked('{"sound": true}', request="Label text <tool_call> here")
    assert "< tool_call>" in shown(body)


def test_quotes_is_no_teacher():
    assert asyncio.run(find_teacher(Workbench(load_settings([])))) is None
