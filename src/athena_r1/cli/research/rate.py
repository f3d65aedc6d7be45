"""`rate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from athena_r1.cli.invocation import Invocation
from athena_r1.cli.research.running import Out
from athena_r1.cli.serve import serve_until_stopped, server_variables
from athena_r1.core.errors import require_extra

if TYPE_CHECKING:
    from athena_r1.research.rating.answers import System
    from athena_r1.research.rating.study import Study

_MOST_NAMED = 5


def rate(
    call: Invocation,
    out: Out,
    answers: Annotated[
        list[str] | None,
        typer.Argument(
            help="Two or more of PATH or NAME=PATH, the system under study first: an eval folder, "
            "or a file with `question` and `answer`. With none, only the results are given."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Fixes sides and order. Else one is drawn and kept.")
    ] = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs ATHENA_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8091,
    open: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Have experts rate answers blind, side by side in a browser, and give the statistics."""
    require_extra("eval", "scipy", "matplotlib", *(["fastapi", "uvicorn"] if answers else []))
    from athena_r1.research.rating.study import Study

    if answers:
        _collect(call, answers, out, seed, host, port, open)
    _report(call, Study(out))


def _collect(
    call: Invocation,
    answers: list[str],
    out: Path,
    seed: int | None,
    host: str,
    port: int,
    open: bool,
) -> None:
    import uvicorn

    from athena_r1.research.rating.answers import read_systems
    from athena_r1.research.rating.pages import create_app
    from athena_r1.research.rating.study import open_study
    from athena_r1.web.guard import FormGuard
    from athena_r1.web.server import configured, listen
    from athena_r1.web.settings import ServerSettings

    settings = ServerSettings.of(server_variables())
    settings.check_bind(host)
    systems = read_systems(answers)
    with open_study(out, systems, seed) as study, listen(host, port) as listening:
        _describe(call, study, systems)
        web = uvicorn.Server(configured(FormGuard(create_app(study), settings)))
        serve_until_stopped(call, web, listening, "Ctrl-C stops and gives the results.", open)


def _describe(call: Invocation, study: "Study", systems: list["System"]) -> None:
    for system in systems:
        faults = system.skipped[:_MOST_NAMED]
        if more := len(system.skipped) - len(faults):
            faults.append(f"{more:,} more such rows")
        if unshared := len(system.answers) - len(study.cases):
            faults.append(f"{unshared:,} of its questions lack another system's answer")
        if count := len(system.skipped) + unshared:
            share = f"{count:,} of {count + len(study.cases):,}"
            call.out.aside(f"Left out of {system.name}, {share}: {'; '.join(faults)}.")
        if system.without_blocks:
            call.out.aside(
                f"Not blinded in {system.name}: {system.without_blocks:,} answers have no "
                "`blocks`, so this program's headings and verdicts stay in them. Make them again "
                "with `eval` or `ask --batch --json`."
            )
    _warn_of_what_stays(call, study, systems)
    call.out.aside(f"Cases: {len(study.cases):,}. Ratings so far: {len(study.ratings()):,}.")


def _warn_of_what_stays(call: Invocation, study: "Study", systems: list["System"]) -> None:
    from athena_r1.research.rating import blinding

    names: set[str] = set()
    for system in systems:
        shown = (case.answers[system.name] for case in study.cases.values())
        text = "\n".join(f"{side.answer}\n{side.reasoning}" for side in shown)
        names |= blinding.doubtful_names(text)
        for what, places in {
            "its own name, which may be an ordinary word": blinding.own_names_in(text, system),
            "numbers in brackets, which may be data": blinding.bracketed_numbers_in(text),
        }.items():
            if places:
                example = f'"{places[0]}" (1 of {len(places):,})'
                call.out.aside(f"Not hidden in {system.name}: {what}, as in {example}.")
    if names:
        listed = ", ".join(sorted(names))
        call.out.aside(f"Not hidden, since a trial or an enzyme may be meant: {listed}.")


def _report(call: Invocation, study: "Study") -> None:
    from athena_r1.research.rating import plot, results, statistics

    comparisons = statistics.comparisons(study.ratings(), study.systems)
    if rated := [comparison for comparison in comparisons if comparison.n]:
        table, picture = study.stage.path("csv"), study.stage.path("png")
        results.export(study, table)
        plot.draw(rated, picture)
        call.out.aside(f"Wrote {table} and {picture}.")
    for comparison in comparisons:
        call.out.line(results.line_of(comparison), results.table_of(comparison))
