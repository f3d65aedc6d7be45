"""`datagen questions` and `datagen benchmark`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from athena_r1.cli.invocation import Invocation
from athena_r1.cli.research.running import Concurrency, Out, Seed, progress, resumable, run_with
from athena_r1.cli.research.totals import show_totals

if TYPE_CHECKING:
    from athena_r1.research.stage import Tally

QuestionKind = StrEnum("QuestionKind", "drug disease chain")
BenchmarkName = StrEnum("BenchmarkName", "drugpc brandpc genericpc descriptionpc treatmentpc all")

Limit = Annotated[int, typer.Option("--limit", min=1, help="How many questions to keep.")]
Cutoff = Annotated[
    int | None,
    typer.Option(
        "--cutoff",
        min=1900,
        max=2100,
        metavar="YEAR",
        help="Drugs first approved after this year, by estimate, are held out of training. "
        "Default: 2023, or one drug in five where none is so new.",
    ),
]

_CONCURRENCY = 4


@resumable
def questions(
    call: Invocation,
    out: Out,
    limit: Limit = 100,
    kind: Annotated[
        list[QuestionKind] | None,
        typer.Option("--kind", help="Only this kind; may be repeated. Default: all three."),
    ] = None,
    seed: Seed = 0,
    cutoff: Cutoff = None,
    concurrency: Concurrency = _CONCURRENCY,
) -> None:
    """Write questions to train on, by the configured model or else by templates."""
    from athena_r1.research.questions.generation import generate_questions
    from athena_r1.research.questions.question import KINDS

    kinds = [each for each in KINDS if not kind or each in kind]
    with progress(call, "Questions", limit, kept_only=True) as on_tally:
        tally = run_with(
            call.bench,
            lambda: generate_questions(
                call.bench,
                out,
                limit=limit,
                seed=seed,
                concurrency=concurrency,
                on_tally=on_tally,
                cutoff=cutoff,
                kinds=kinds,
            ),
        )
    mention_shortfall(call, tally, limit)
    show_totals(call, out)


@resumable
def benchmark(
    call: Invocation,
    out: Out,
    name: Annotated[BenchmarkName, typer.Argument(help="Which to build.")] = BenchmarkName["all"],
    limit: Annotated[
        int | None,
        typer.Option("--limit", min=1, help="Questions in each. Default: as many as the paper's."),
    ] = None,
    seed: Seed = 0,
    cutoff: Cutoff = None,
    concurrency: Concurrency = _CONCURRENCY,
) -> None:
    """Build benchmarks like the paper's on the held-out drugs, for `athena-r1 eval`."""
    from athena_r1.research.questions.benchmarks import (
        BENCHMARKS,
        build_benchmark,
        count_names,
        needed_for,
    )
    from athena_r1.research.questions.drugs import method_of
    from athena_r1.research.questions.generation import NoQuestionsError, open_generator
    from athena_r1.research.stage import Stage

    async def build() -> None:
        generator = await open_generator(call.bench, seed, cutoff, held_out=True)
        method, drugs = method_of(generator.split.cutoff), len(generator.split.side(held_out=True))
        call.out.aside(f"Products held out: {drugs:,} ({method}).")
        for each in needed_for(name):
            title, wanted = BENCHMARKS[each].title, limit or BENCHMARKS[each].size
            try:
                with progress(call, title, wanted, kept_only=True) as show:
                    tally = await build_benchmark(generator, each, out, wanted, concurrency, show)
            except NoQuestionsError as error:
                if name != "all" or each == "drugpc":
                    raise
                call.out.aside(f"{title} is left empty. {error}")
                continue
            mention_shortfall(call, tally, wanted if tally.failed else limit)
            if naming := BENCHMARKS[each].naming:
                swapped, lacking = count_names(generator, Stage(out, each), naming)
                call.out.aside(
                    f"{title}: {swapped:,} of {tally.kept:,} items name the drug otherwise than "
                    f"DrugPC-style. {lacking:,} could not take such a name, and are unchanged."
                )
            path, writer = out / f"{each}.jsonl", generator.writer
            line = {
                "benchmark": title,
                "questions": tally.kept,
                "writer": writer,
                "path": str(path),
            }
            call.out.line(line, f"{path} holds {tally.kept:,} {title} questions, by {writer}.")

    run_with(call.bench, build)


def mention_shortfall(call: Invocation, tally: "Tally", limit: int | None) -> None:
    if limit is None or tally.kept >= limit:
        return
    if tally.failed:
        call.out.aside(f"{tally.failed:,} items failed. The same command tries them again.")
    else:
        call.out.aside(f"These labels give only {tally.kept:,} of the {limit:,} questions.")
