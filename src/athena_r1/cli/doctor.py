"""`doctor`: is everything that a consult needs in working order?"""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated

import typer

from athena_r1.cli.invocation import Invocation
from athena_r1.cli.output import FAILED
from athena_r1.core.errors import AthenaError

# Some product has a label that holds this word, in any source that works.
_PROBE = "use"
_STALE_DAYS = 90
_MARKS = {True: "ok  ", False: "FAIL", None: "skip"}


class _NotCheckedError(Exception):
    """Nothing failed, and nothing was shown to work."""


def doctor(
    call: Invocation,
    offline: Annotated[
        bool, typer.Option("--offline", help="Contact no host, and skip the checks that would.")
    ] = False,
) -> int:
    """Check the model, sources and stores, and say how to mend each."""
    from athena_r1.cli.doctor_hosts import hosts_by_check

    toolbox = call.bench.toolbox()
    hosts = hosts_by_check(call.bench)
    if not offline:
        call.out.aside(_notice(hosts))
    checks: dict[str, Callable[[], str]] = {
        "Model": lambda: _model(call),
        "Labels": lambda: _labels(call),
        "Local label store": lambda: _local_store(call),
        **({"Documents": toolbox.documents.check} if toolbox.documents else {}),
        "Tool search": lambda: call.bench.search().check(),
        "Threads": lambda: _threads(call),
        **toolbox.checks(),
    }
    outcomes: dict[str, bool | None] = {}
    for name, check in checks.items():
        if offline and name in hosts:
            ok, message = None, f"Not checked: it would contact {' and '.join(hosts[name])}."
        elif name == "Open Targets" and not outcomes["ToolUniverse"]:
            continue  # it is asked through ToolUniverse, whose failure has been told
        else:
            ok, message = _attempt(check)
        outcomes[name] = ok
        call.out.line(
            {"check": name, "ok": ok, "message": message}, f"{_MARKS[ok]}  {name}: {message}"
        )
    return FAILED if False in outcomes.values() else 0


def _notice(hosts: Mapping[str, Sequence[str]]) -> str:
    if not hosts:
        return "These checks contact no host."
    lines = [f"  {name}: {' and '.join(tried)}" for name, tried in hosts.items()]
    return "\n".join(["These checks will try other hosts; --offline skips them.", *lines])


def _attempt(check: Callable[[], str]) -> tuple[bool | None, str]:
    try:
        return True, check()
    except _NotCheckedError as error:
        return None, f"Not checked: {error}"
    except AthenaError as error:
        return False, str(error)


def _model(call: Invocation) -> str:
    import asyncio

    from athena_r1.core.settings import Backend

    async def check() -> str:
        backends = dict.fromkeys(map(call.bench.backend_at, (0, 1)))
        try:
            told = " ".join([await (await call.bench.reasoner(name)).check() for name in backends])
            if Backend.EMBEDDED in backends:
                from athena_r1.models.embedded.reasoner import EmbeddedReasoner

                embedded = await call.bench.reasoner(Backend.EMBEDDED)
                if isinstance(embedded, EmbeddedReasoner) and not embedded.is_downloaded():
                    raise _NotCheckedError(told)
            return told
        finally:
            await call.bench.aclose()

    return asyncio.run(check())


def _labels(call: Invocation) -> str:
    from athena_r1.evidence.source import FieldQuery
    from athena_r1.evidence.sources.openfda.live import LiveLabels

    source = call.bench.labels()
    if isinstance(source, LiveLabels):
        source.check()
    else:
        source.search([FieldQuery(("indications_and_usage",), (_PROBE,))], limit=1)
    return f"Questions are answered from among {source.scope()}."


def _local_store(call: Invocation) -> str:
    from athena_r1.evidence.sources import local_status

    status = local_status(call.bench.settings)
    if status.age_days is None:
        return f"{status.labels:,} imported labels. `labels sync` fetches all of openFDA."
    refresh = " Refresh it with `labels sync`." if status.age_days > _STALE_DAYS else ""
    return f"{status.labels:,} labels, exported {status.age_days} days ago.{refresh}"


def _threads(call: Invocation) -> str:
    count = call.service.submit(lambda runs: runs.threads.records.count()).result()
    return f"The database opens, and holds {count:,} threads."
