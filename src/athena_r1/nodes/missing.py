"""The deciding facts that the look-ups called for and the clinician has not given."""

from collections.abc import Collection, Sequence

from langgraph.runtime import Runtime

from athena_r1.core.blocking import off_loop
from athena_r1.core.ledger import latest_turn
from athena_r1.core.options import RunOptions
from athena_r1.core.records import Gap, MissingFact
from athena_r1.core.trace import Entry
from athena_r1.evidence.case import patient_in
from athena_r1.evidence.missing_facts import known_of
from athena_r1.evidence.patient.medicines import known_drugs
from athena_r1.nodes.inbox import check_mail


def still_missing(trace: Sequence[Entry]) -> list[MissingFact]:
    """Those on which no note has come since they were found to be missing."""
    missing, called_at = [], 0
    for at, entry in enumerate(latest_turn(trace), len(trace) - len(latest_turn(trace))):
        if entry["kind"] == "thought":
            called_at = at
        elif entry["kind"] == "result":
            wanted = entry.get("missing", [])
            missing += [one for one in wanted if not was_given(one["fact"], trace, called_at)]
    return missing


def was_given(fact: str, trace: Sequence[Entry], since: int) -> bool:
    if not any(entry["kind"] == "note" for entry in trace[since:]):
        return False
    before, now = (patient_in(part, known_drugs) for part in (trace[:since], trace))
    return known_of(fact, before) != known_of(fact, now)


async def fact_to_ask_for(
    trace: Sequence[Entry], asked: Collection[str], runtime: Runtime[RunOptions]
) -> MissingFact | None:
    """A note that has not been heard yet may give it."""
    if await off_loop(_first_to_ask, trace, asked) is None:
        return None
    unread = (await check_mail(runtime)).unread(trace, 0)
    return await off_loop(_first_to_ask, [*trace, *unread], asked)


def _first_to_ask(trace: Sequence[Entry], asked: Collection[str]) -> MissingFact | None:
    wanted = (one for one in still_missing(trace) if one["question"])
    return next((one for one in wanted if one["fact"] not in asked), None)


def missing_fact_gaps(trace: Sequence[Entry]) -> list[Gap]:
    drugs: dict[str, dict[str, None]] = {}
    for missing in still_missing(trace):
        drugs.setdefault(missing["fact"], {})[missing["drug"]] = None
    facts: dict[str, list[str]] = {}
    for fact, names in drugs.items():
        facts.setdefault(" and ".join(names), []).append(fact)
    return [
        Gap(
            what=f"The patient's {' and '.join(alike)}, on which dosing of {names} depends.",
            why="missing_patient_fact",
        )
        for names, alike in facts.items()
    ]
