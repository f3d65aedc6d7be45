"""The report on a run, for the Python API, the commands and the servers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from athena_r1.core.configuration import validated
from athena_r1.core.errors import InputError
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.core.trace import Turn
from athena_r1.models.reasoner import Sampling
from athena_r1.service.mapping import turns_of
from athena_r1.service.service import Service

if TYPE_CHECKING:
    from athena_r1.graph.runs import Runs
    from athena_r1.nodes.workbench import Workbench
    from athena_r1.report.composing import Report
    from athena_r1.report.dossier import Dossier

MAX_SENT_CHARACTERS = 1_000_000


def report_on(
    service: Service,
    subject: AnswerResult | Sequence[Turn],
    sampling: Mapping[str, Any] | None = None,
) -> "Future[Report]":
    """A result is trusted if the database holds it. Anything else is confirmed or not checked."""
    how = Sampling.of(validated(RunOptions, sampling or {}))

    async def report(runs: "Runs") -> "Report":
        from athena_r1.core.blocking import off_loop
        from athena_r1.report.composing import compose_report
        from athena_r1.report.drafting import draft_report

        bench, dossier = await _stored(runs, subject) or await _sent(runs, subject)
        draft = None
        if not bench.settings.absent_model:
            draft = await draft_report(dossier, await bench.reasoner(bench.settings.backend), how)
        return await off_loop(compose_report, dossier, draft)

    return service.submit(report)


def sent(question: str, answer: str, results: Iterable[tuple[str, str]]) -> list[Turn]:
    """A client's account of a run, as a conversation. A result is a tool's name and its text."""
    return [
        {"role": "user", "content": question},
        *({"role": "tool", "name": name, "content": text} for name, text in results),
        {"role": "assistant", "content": answer},
    ]


def chunks(text: str) -> Iterator[str]:
    """Statements are checked together, so a report streams only once it is whole."""
    return iter(text.splitlines(keepends=True))


async def _stored(runs: "Runs", subject: object) -> "tuple[Workbench, Dossier] | None":
    from athena_r1.graph.archiving import answers_of
    from athena_r1.graph.threads import config_of
    from athena_r1.models.conversation import to_conversation
    from athena_r1.report.dossier import dossier_of

    if not isinstance(subject, AnswerResult) or subject.thread_id is None:
        return None
    if (record := await runs.threads.records.find(subject.thread_id)) is None:
        return None
    bench, graph = runs.engine(record)
    snapshot = await graph.aget_state(config_of(subject.thread_id))
    result = await runs.threads.result(record, snapshot)
    state, trace = snapshot.values, snapshot.values.get("trace", [])
    if _is_same(result, subject):
        return bench, dossier_of(result, trace, state.get("grounds"), snapshot.created_at)
    # A follow-up may have come since.
    for earlier in await answers_of(runs.threads.storage, subject.thread_id):
        then = trace[: earlier["entries"]]
        result = AnswerResult(**earlier["result"], conversation=to_conversation(then))
        if _is_same(result, subject):
            return bench, dossier_of(result, then, earlier["grounds"], earlier["at"])
    return None


def _is_same(stored: AnswerResult, given: AnswerResult) -> bool:
    return (stored.answer, stored.conversation) == (given.answer, given.conversation)


async def _sent(
    runs: "Runs", subject: AnswerResult | Sequence[Turn]
) -> "tuple[Workbench, Dossier]":
    from athena_r1.core.blocking import off_loop
    from athena_r1.report.sent import dossier_of_sent

    given = subject if isinstance(subject, AnswerResult) else None
    turns = [] if given and not given.conversation else turns_of(subject)
    if sum(len(str(turn.get("content"))) for turn in turns) > MAX_SENT_CHARACTERS:
        raise InputError(f"A conversation may have {MAX_SENT_CHARACTERS:,} characters, no more.")
    bench, _ = runs.engine()
    return bench, await off_loop(lambda: dossier_of_sent(turns, given, bench.labels()))
