"""`datagen`: tools, questions, traces and samples to train on."""

from collections import Counter
from contextlib import ExitStack
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from athena_r1.cli.invocation import Invocation, command, group
from athena_r1.cli.research import questions, toolgen
from athena_r1.cli.research.running import Concurrency, Out, Seed, progress, resumable, run_with
from athena_r1.cli.research.totals import show_totals
from athena_r1.core.errors import ModelError

if TYPE_CHECKING:
    from athena_r1.research.stage import Stage, Tally

app = group("datagen", "Make tools, questions, traces and samples to train on.")

Augment = Annotated[
    float,
    typer.Option(
        "--augment", min=0, max=1, help="The share of samples with reworded and shuffled tools."
    ),
]
MaxToken = Annotated[
    int | None,
    typer.Option("--max-token", min=1, help="The context that prompts must fit: the agent's own."),
]

_AUGMENT = 0.5
_CONCURRENCY = 4


@command(app, "all")
@resumable
def every_stage(
    call: Invocation,
    out: Out,
    limit: questions.Limit = 100,
    seed: Seed = 0,
    cutoff: questions.Cutoff = None,
    augment: Augment = _AUGMENT,
    max_token: MaxToken = None,
    concurrency: Concurrency = _CONCURRENCY,
) -> None:
    """Write questions, traces and samples, in order. Run it again to go on."""
    from athena_r1.research.questions.generation import generate_questions

    async def work() -> None:
        with progress(call, "Questions", limit, kept_only=True) as on_tally:
            tally = await generate_questions(
                call.bench,
                out,
                limit=limit,
                seed=seed,
                concurrency=concurrency,
                on_tally=on_tally,
                cutoff=cutoff,
            )
        questions.mention_shortfall(call, tally, limit)
        await _traces(call, out, limit, seed, concurrency)
        await _samples(call, out, None, seed, augment, max_token, concurrency)

    run_with(call.bench, work)
    show_totals(call, out)


command(app)(toolgen.tools)
command(app)(questions.questions)
command(app)(questions.benchmark)


@command(app)
@resumable
def traces(
    call: Invocation,
    out: Out,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, help="Only the first so many questions.")
    ] = None,
    seed: Seed = 0,
    concurrency: Concurrency = _CONCURRENCY,
) -> None:
    """Solve the folder's questions with real tools, and keep the traces that pass the filters."""
    run_with(call.bench, lambda: _traces(call, out, limit, seed, concurrency))
    show_totals(call, out)


@command(app)
@resumable
def samples(
    call: Invocation,
    out: Out,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, help="Only the first so many traces.")
    ] = None,
    seed: Seed = 0,
    augment: Augment = _AUGMENT,
    max_token: MaxToken = None,
    concurrency: Concurrency = _CONCURRENCY,
) -> None:
    """Turn each step of the folder's traces into a sample, and write their card."""
    run_with(call.bench, lambda: _samples(call, out, limit, seed, augment, max_token, concurrency))
    show_totals(call, out)


async def _traces(
    call: Invocation, out: Path, limit: int | None, seed: int, concurrency: int
) -> None:
    from athena_r1.research.datagen.traces import generate_traces
    from athena_r1.research.stage import Stage

    total = sum(1 for _ in islice(Stage(out, "questions").records(), limit))
    with progress(call, "Traces", total) as on_tally:
        tally = await generate_traces(
            call.bench, out, seed=seed, concurrency=concurrency, limit=limit, on_tally=on_tally
        )
    _mention_losses(call, Stage(out, "traces"), tally)


async def _samples(
    call: Invocation,
    out: Path,
    limit: int | None,
    seed: int,
    augment: float,
    max_token: int | None,
    concurrency: int,
) -> None:
    from athena_r1.research.datagen.rewrites import left_to_rules
    from athena_r1.research.datagen.samples import count_steps, generate_samples
    from athena_r1.research.stage import Stage

    with ExitStack() as bars:
        # Opened at its first use, when the bar of the rewrites has closed.
        bar = cache(lambda: bars.enter_context(progress(call, "Samples", count_steps(out, limit))))
        tally = await generate_samples(
            call.bench,
            out,
            seed=seed,
            augment=augment,
            max_token=max_token,
            limit=limit,
            concurrency=concurrency,
            on_tally=lambda tally: bar()(tally),
            rewriting=partial(progress, call, "Rewrites"),
        )
    if count := left_to_rules(out):
        call.out.aside(
            f"{count:,} tools were reworded by rule, as the teacher's replies were unfit."
        )
    _mention_losses(call, Stage(out, "samples"), tally)


def _mention_losses(call: Invocation, stage: "Stage", tally: "Tally") -> None:
    if reasons := Counter(line["reason"] for line in stage.rejections()).most_common():
        listed = "; ".join(f"{reason} ({count:,})" for reason, count in reasons)
        call.out.aside(f"Rejected {stage.name}: {listed}.")
    if not tally.failed:
        return
    said = f"Failed {stage.name}, which the same command tries again: {tally.failed:,}."
    said += f" First: {next(stage.failures())['reason']}"
    if not (tally.kept or tally.rejected):
        raise ModelError(said)
    call.out.aside(said)
