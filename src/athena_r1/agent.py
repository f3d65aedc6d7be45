"""`AthenaR1`, the Python API."""

import asyncio
import os
import re
import threading
from collections.abc import AsyncGenerator, Generator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from athena_r1.core.caller import awaited, note_caller
from athena_r1.core.errors import InputError
from athena_r1.core.events import RoundEvent
from athena_r1.core.result import AnswerResult, CheckResult
from athena_r1.core.settings import Backend
from athena_r1.core.trace import Turn
from athena_r1.service import Service
from athena_r1.service.checking import check
from athena_r1.service.info import describe
from athena_r1.service.mapping import lettered, map_to_option, turns_of
from athena_r1.service.reporting import chunks, report_on
from athena_r1.service.streams import Start, async_events, events, ignore, wait
from athena_r1.tools.own import layers_with_tools

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

_FILE_NAME = re.compile(
    r"[^\n]{1,500}\.(?:(?:nd)?json|jsonl|ya?ml|csv|tsv|txt|xlsx)", re.IGNORECASE
)


class AthenaR1:
    """Answers treatment questions. One agent may serve many threads and event loops at once.

    An argument left at None is read from the environment, or takes its default. Failures raise
    `AthenaError`; bad arguments raise one that is also a `ValueError`.
    """

    def __init__(
        self,
        model: str | None = None,
        vllm_url: str | None = None,
        tool_server: str | None = None,
        backend: Backend | str | None = None,
        nested_backend: Backend | str | None = None,
        azure_endpoint: str | None = None,
        azure_api_key: str | None = None,
        azure_api_version: str | None = None,
        rag_model: str | None = None,
        tool_categories: Sequence[str] | None = None,
        max_round: int = 40,
        max_token: int = 36864,
        init_rag_num: int = 0,
        step_rag_num: int = 5,
        presence_penalty: float = 0.0,
        force_finish: bool = True,
        enable_summary: bool = False,
        cache_tool: bool = False,
        max_agent_level: int | None = None,
        **kwargs: Any,
    ) -> None:
        self._service = Service(layers_with_tools(_arguments(locals())))
        note_caller()

    def answer(
        self,
        question: str,
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        top_k: int | None = None,
        min_p: float | None = None,
        max_round: int | None = None,
        max_new_tokens: int | None = None,
        call_agent: bool = False,
        wrap_prompt: bool = True,
        timeout: float | None = None,
        thread_id: str | None = None,
        patient: Any = None,
        interactive: bool = False,
        review: bool = False,
        **kwargs: Any,
    ) -> AnswerResult:
        """Run until the answer, a pause, or a wait for the clinician; `status` tells which.

        A `thread_id` that is already in use makes the question a follow-up. Sampling left at None
        is the published one for `athena`, and the model's own for the others.
        """
        return wait(self._ask(**_arguments(locals()))(ignore))

    def answer_streaming(self, question: str, **options: Any) -> Generator[RoundEvent, None, None]:
        """As `answer`, event by event. Closing the iterator stops the run.

        Setting the `threading.Event` given as `external_cancel_event` forces an answer instead.
        """
        return events(self._ask(question, **options))

    async def aanswer(self, question: str, **options: Any) -> AnswerResult:
        """The async form of `answer`."""
        start = self._ask(question, **options)
        with awaited():
            run = start(ignore)
        return await asyncio.wrap_future(run)

    def astream(self, question: str, **options: Any) -> AsyncGenerator[RoundEvent, None]:
        """The async form of `answer_streaming`."""
        return async_events(self._ask(question, **options))

    def note(self, thread_id: str, text: str) -> None:
        """Tell every agent of an unfinished run something, before its next thought."""
        wait(self._service.note(thread_id, text))

    def pause(self, thread_id: str) -> None:
        """Ask a run to stop once the calls under way have returned."""
        wait(self._service.pause(thread_id))

    def resume(
        self,
        thread_id: str,
        reply: str | None = None,
        decisions: Any = None,
        *,
        request_id: str | None = None,
    ) -> AnswerResult:
        """Go on with a run that paused, failed, crashed, or waits for a reply or a review.

        With `request_id`, which is `pending["id"]`, a response that comes too late is refused.
        """
        start = self._service.resume(thread_id, reply, decisions, request_id=request_id)
        return wait(start(ignore))

    def fork(self, thread_id: str, round: int, note: str | None = None) -> AnswerResult:
        """Answer again on a new thread that shares the first `round` rounds and hears `note`."""
        return wait(self._service.fork(thread_id, round, note)(ignore))

    def check(self, text: str, *, patient: Any = None) -> CheckResult:
        """Each statement of a text from anywhere, against the labels of the drugs that it names.

        With a `patient`, also the serious findings that the text leaves out.
        """
        return wait(check(self._service, text, _as_given(patient)))

    def as_tool(self, **options: Any) -> "BaseTool":
        """This agent as the LangChain tool `consult`, with options of `answer` for every call.

        Its text has the status, marks and gaps, and its artifact has the same as data.
        """
        from athena_r1.service.as_tool import consult_tool

        return consult_tool(self._service, {"call_agent": False, **options})

    def map_to_option(
        self,
        conversation: Sequence[Turn],
        options: Mapping[str, str] | Sequence[str],
        *,
        backend: Backend | str | None = None,
        temperature: float | None = None,
        max_new_tokens: int | None = None,
        top_p: float | None = None,
        top_k: int | None = None,
        min_p: float | None = None,
        question: str | None = None,
    ) -> str:
        """The letter of the option that the conversation's answer matches, or "Error".

        The agent's own backend maps unless another is named. The mapper of `quotes` is lexical.
        """
        sampling = {
            "temperature": temperature,
            "max_new_tokens": max_new_tokens,
            "top_p": top_p,
            "top_k": top_k,
            "min_p": min_p,
        }
        turns, letters = turns_of(conversation, question), lettered(options)
        return wait(map_to_option(self._service, backend, turns, letters, sampling)) or "Error"

    def generate_report(
        self,
        result_or_conversation: AnswerResult | Sequence[Turn],
        *,
        stream: bool = False,
        temperature: float | None = None,
        max_new_tokens: int | None = None,
        format: Literal["markdown", "html"] = "markdown",
    ) -> str | Iterator[str]:
        """Recommendation, Key Evidence, Reasoning and Caveats, with every statement checked.

        With `stream`, chunks that add up to the same text. None comes before the check is done.
        """
        if format not in ("markdown", "html"):
            raise InputError('format must be "markdown" or "html".')
        sampling = {"temperature": temperature, "max_new_tokens": max_new_tokens}
        report = wait(report_on(self._service, result_or_conversation, sampling))
        text = report.html() if format == "html" else report.markdown()
        return chunks(text) if stream else text

    def info(self) -> dict[str, Any]:
        """The settings in force, without keys. It opens nothing."""
        return describe(self._service)

    def init(self) -> Self:
        """Open the database, labels and tools now, so that a fault shows before any question."""
        self._service.open()
        return self

    def close(self) -> None:
        """Pause the runs under way and release everything. The agent can be used again."""
        self._service.close()

    def __enter__(self) -> Self:
        return self.init()

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return await asyncio.to_thread(self.init)

    async def __aexit__(self, *exception: object) -> None:
        await asyncio.to_thread(self.close)

    def _ask(
        self,
        question: str,
        thread_id: str | None = None,
        patient: Any = None,
        external_cancel_event: threading.Event | None = None,
        **options: Any,
    ) -> Start:
        return self._service.ask(
            question,
            {"call_agent": False, **options},
            thread_id=thread_id,
            patient=_as_given(patient),
            cancel=external_cancel_event,
        )


def _as_given(patient: Any) -> Any:
    """In a program's own hands, a string that names a file means that file."""
    if isinstance(patient, str) and (os.path.isfile(patient) or _FILE_NAME.fullmatch(patient)):  # noqa: PTH113
        return Path(patient)
    return patient


def _arguments(local_names: dict[str, Any]) -> dict[str, Any]:
    """A method's arguments by name, from its `locals()`."""
    named = {name: value for name, value in local_names.items() if name not in {"self", "kwargs"}}
    return named | dict(local_names["kwargs"])
