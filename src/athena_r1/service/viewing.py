"""Looking at a stored thread while any process may be running it."""

from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from athena_r1.core.blocking import off_loop
from athena_r1.core.blocks import Block
from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.events import RoundEvent
from athena_r1.core.records import Evidence
from athena_r1.core.result import AnswerResult
from athena_r1.core.text import checked_thread_id
from athena_r1.evidence.passages import section_title
from athena_r1.evidence.patient import describe, upgraded
from athena_r1.evidence.source import LabelSource
from athena_r1.graph.records import Record
from athena_r1.graph.runs import Runs
from athena_r1.graph.threads import config_of
from athena_r1.nodes.further import further_evidence
from athena_r1.service.service import Service


@dataclass
class ThreadSummary:
    thread_id: str
    status: str
    question: str
    updated_at: str
    forked_from: str | None


@dataclass
class ThreadView(ThreadSummary):
    patient: str | None
    options: dict[str, Any]
    error: str | None
    result: AnswerResult | None


@dataclass
class PassageView:
    """A piece of evidence among the words that surround it."""

    id: str
    source: str
    product: str | None
    section_title: str | None
    effective_date: str | None
    url: str | None
    passage: str
    before: str = ""
    after: str = ""
    remark: str = ""


def find(service: Service, thread_id: str) -> Future[Record | None]:
    thread = checked_thread_id(thread_id)
    return service.submit(lambda runs: runs.threads.records.find(thread))


def view(service: Service, thread_id: str) -> Future[ThreadView]:
    async def look(runs: Runs) -> ThreadView:
        # Asked first, or a run that ends in between would be taken for a paused one.
        leased = await runs.threads.is_leased(thread_id)
        record = await runs.threads.records.get(thread_id)
        result = None if leased and not record["ended"] else await runs.show(thread_id)
        patient = upgraded(record["patient"]) if record["patient"] else None
        return ThreadView(
            thread_id=thread_id,
            status=result.status if result else "running",
            question=record["question"],
            updated_at=record["updated_at"],
            forked_from=record["forked_from"],
            patient=await off_loop(describe, patient) if patient else None,
            options=record["options"],
            error=record["error"],
            result=result,
        )

    return service.submit(look)


def news(
    service: Service, thread_id: str, after: int
) -> Future[tuple[list[RoundEvent], str | None]]:
    """The events past the first `after`, and the thread's status if no more are coming."""

    async def look(runs: Runs) -> tuple[list[RoundEvent], str | None]:
        status = None
        if not await runs.threads.is_leased(thread_id):
            record = await runs.threads.records.find(thread_id)
            status = record["status"] if record else "deleted"
        return await runs.threads.journal(thread_id).read(after), status

    return service.submit(look)


def writing(service: Service, thread_id: str) -> Future[list[RoundEvent]]:
    """The replies under way, as far as they go. Only a running thread's are current."""
    return service.submit(lambda runs: runs.threads.journal(thread_id).writing())


def original(service: Service, fork_id: str) -> Future[AnswerResult | None]:
    """The answer that a fork's original gave to the same question, whatever it was asked since."""

    async def look(runs: Runs) -> AnswerResult | None:
        fork = await runs.threads.records.get(fork_id)
        asked, result = 0, None
        if origin := fork["forked_from"]:
            for event in await runs.threads.journal(origin).read():
                asked += event.type == "question"
                is_an_answer = event.type == "final_answer" and not event.agent_level
                if is_an_answer and asked == fork["forked_question"]:
                    result = AnswerResult(**event.metadata["result"])
        return result

    return service.submit(look)


def further(service: Service, thread_id: str) -> Future[list[Block]]:
    """What was read for the thread's latest answer, and is not shown in it."""

    async def look(runs: Runs) -> list[Block]:
        record = await runs.threads.records.get(thread_id)
        snapshot = await runs.engine(record)[1].aget_state(config_of(thread_id))
        result, state = await runs.threads.result(record, snapshot), snapshot.values
        added = (state.get("grounds") or {}).get("added", [])
        return await off_loop(further_evidence, result, state.get("trace", []), added)

    return service.submit(look)


def passage(service: Service, thread_id: str, evidence_id: str) -> Future[PassageView | None]:
    async def look(runs: Runs) -> PassageView | None:
        evidence = await _evidence(runs, thread_id, evidence_id)
        if evidence is None:
            return None
        bench, _ = runs.engine(await runs.threads.records.get(thread_id))
        return await off_loop(lambda: in_context(evidence, bench.labels()))

    return service.submit(look)


def in_context(evidence: Evidence, labels: LabelSource) -> PassageView:
    section, start, end = evidence["section"], evidence["start"], evidence["end"]
    alone = PassageView(
        id=evidence["id"],
        source=evidence["source"],
        product=evidence["drug"],
        section_title=section_title(section) if section else None,
        effective_date=evidence["effective_date"],
        url=evidence["url"],
        passage=evidence["text"],
    )
    if not (evidence["set_id"] and section):
        return replace(alone, remark="This is not a passage of a full label, so it stands alone.")
    if section.endswith("_table"):
        return replace(alone, remark="These rows were read from a table of the label.")
    try:
        label = labels.label(evidence["set_id"])
    except SourceUnavailableError as error:
        return replace(alone, remark=f"The rest of the section cannot be shown now. {error}")
    text = label.text(section)
    if label.version != evidence["version"] or text[start:end] != evidence["text"]:
        return replace(alone, remark="The label has changed since this passage was read.")
    return replace(alone, before=text[:start], after=text[end:])


async def _evidence(runs: Runs, thread_id: str, evidence_id: str) -> Evidence | None:
    known = list((await runs.show(thread_id)).evidence)
    if all(item["id"] != evidence_id for item in known):  # an earlier answer may have cited it
        for event in await runs.threads.journal(thread_id).read():
            known += event.metadata.get("result", {}).get("evidence", [])
    return next((item for item in known if item["id"] == evidence_id), None)
