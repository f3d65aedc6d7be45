"""A consult as a LangChain tool, for someone else's agent."""

import asyncio
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException

from athena_r1.core.caller import awaited
from athena_r1.core.configuration import validated
from athena_r1.core.errors import AthenaError
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.service.replies import (
    CONSULT,
    ConsultReply,
    Question,
    consult_reply,
    failure_text,
)
from athena_r1.service.service import Service
from athena_r1.service.streams import ignore, wait


def consult_tool(service: Service, options: Mapping[str, Any]) -> BaseTool:
    validated(RunOptions, options)

    def start(question: str, patient: Any) -> Future[AnswerResult]:
        # Under the caller's config, LangGraph would take our graph for a subgraph of theirs: store
        # it in their checkpoints, and stream our model's unchecked words to their user.
        context = copy_context()
        context.run(var_child_runnable_config.set, None)
        return context.run(service.ask(question, options, patient=patient), ignore)

    def consult(question: str, patient: Any = None) -> tuple[str, ConsultReply]:
        with _as_tool_failure():
            return _told(wait(start(question, patient)), patient)

    async def aconsult(question: str, patient: Any = None) -> tuple[str, ConsultReply]:
        with _as_tool_failure():
            with awaited():
                run = start(question, patient)
            return _told(await asyncio.wrap_future(run), patient)

    return StructuredTool(
        name="consult",
        description=CONSULT,
        args_schema=Question,
        func=consult,
        coroutine=aconsult,
        response_format="content_and_artifact",
        handle_tool_error=True,
    )


def _told(result: AnswerResult, patient: Any) -> tuple[str, ConsultReply]:
    reply = consult_reply(result, patient)
    return reply["answer"], reply


@contextmanager
def _as_tool_failure() -> Iterator[None]:
    try:
        yield
    except AthenaError as error:
        text = consult_reply(error.result, None)["answer"] if error.result else failure_text(error)
        raise ToolException(text) from error
