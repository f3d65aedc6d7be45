"""`eval`, `sheet`, `rescore` and `compare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from athena_r1.cli.invocation import Invocation
from athena_r1.cli.output import FAILED
from athena_r1.cli.research.evaluate_text import comparison_text, summary_text
from athena_r1.cli.research.running import Concurrency, Out, Seed, progress, resumable, run_with
from athena_r1.cli.serve import server_variables
from athena_r1.core.errors import InputError, require_extra

Mapper = Annotated[
    str | None,
    typer.Option(help="Who scores an answer: self, lexical, gpt, or a server's address."),
]
MapperModel = Annotated[
    str | None, typer.Option(help="That server's model, or the Azure deployment.")
]


@resumable
def evaluate(
    call: Invocation,
    file: Annotated[Path, typer.Argument(help="Questions as JSON lines, CSV or xlsx.")],
    out: Out,
    protocol: Annotated[
        str | None, typer.Option(help="open-ended, which hides the options, or multiple-choice.")
    ] = None,
    mapper: Mapper = None,
    mapper_model: MapperModel = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Set all that no flag sets as published.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Ask a sample of so many.")] = None,
    known_drugs: Annotated[
        bool, typer.Option("--known-drugs", help="Ask only about drugs that --labels holds.")
    ] = False,
    votes: Annotated[int | None, typer.Option(help="Traces that vote on each question.")] = None,
    shuffle: Annotated[bool | None, typer.Option(help="Shuffle the options.")] = None,
    tools: Annotated[bool | None, typer.Option(help="Let the model call tools.")] = None,
    rag: Annotated[bool | None, typer.Option(help="Let it search for tools.")] = None,
    verify: Annotated[bool | None, typer.Option(help="Check its statements.")] = None,
    max_round: Annotated[
        int | None, typer.Option(help="Rounds before an answer is forced.")
    ] = None,
    temperature: Annotated[
        float | None, typer.Option(help="The model's sampling temperature.")
    ] = None,
    max_new_tokens: Annotated[int | None, typer.Option(help="Tokens of one reply.")] = None,
    seed: Seed = 0,
    concurrency: Concurrency = 8,
) -> int:
    """Measure accuracy on a file of questions. The same command goes on after a stop."""
    from athena_r1.research.evaluation import run
    from athena_r1.research.evaluation.mappers import MapperChoice
    from athena_r1.research.evaluation.plan import configure, workbench_for

    flags = {
        "protocol": protocol,
        "paper": paper,
        "limit": limit,
        "known_drugs": known_drugs,
        "votes": votes,
        "shuffle": shuffle,
        "tools": tools,
        "enable_rag": rag,
        "verify": verify,
        "max_round": max_round,
        "temperature": temperature,
        "max_new_tokens": max_new_tokens,
        "seed": seed,
    }
    questions = run.read_exam(file, lambda doubt: call.out.aside(f"Warning: {doubt}"))
    plan, settings = configure(flags, call.service.layers, run.begun_in(out))
    choice = MapperChoice(mapper, mapper_model, server_variables().get("ATHENA_MAPPER_KEY"))
    bench = workbench_for(plan, settings)
    exam = run.set_exam(questions, plan, bench)
    with progress(call, "Questions", len(exam.asked)) as on_tally:
        summary = run_with(
            bench,
            lambda: run.evaluate(
                bench, plan, choice, exam, out, concurrency=concurrency, on_tally=on_tally
            ),
        )
    return _report(call, summary, file.name)


def sheet(
    call: Invocation,
    runs: Annotated[list[Path], typer.Argument(help="Folders that `eval` wrote.")],
    out: Annotated[Path, typer.Option("--out", help="The CSV file to write.")],
) -> None:
    """Write the answers to open consults, blinded, for a reader to grade."""
    from athena_r1.research.evaluation.sheets import write_sheet

    count = write_sheet(runs, out)
    advice = "Fill in `grade` with right, wrong or unsettled, and give it to `rescore --grades`."
    call.out.line({"path": str(out), "n": count}, f"{out} has {count:,} answers. {advice}")


@resumable
def rescore(
    call: Invocation,
    run: Annotated[Path, typer.Argument(help="A folder that `eval` wrote.")],
    out: Out,
    mapper: Mapper = None,
    mapper_model: MapperModel = None,
    grades: Annotated[Path | None, typer.Option(help="A `sheet` that has been filled in.")] = None,
    grader: Annotated[str | None, typer.Option(help="Who or what filled it in.")] = None,
    concurrency: Concurrency = 8,
) -> int:
    """Score a run again, by another mapper or from a reader's grades. Nothing is asked again."""
    from athena_r1.research.evaluation.mappers import MapperChoice
    from athena_r1.research.evaluation.rescoring import Rescoring

    if bool(mapper) == bool(grades) or bool(grades) != bool(grader):
        raise InputError("Give --mapper, or else --grades with --grader.")
    choice = MapperChoice(mapper, mapper_model, server_variables().get("ATHENA_MAPPER_KEY"))
    rescoring = Rescoring(run, out, concurrency)
    with progress(call, "Answers", len(rescoring.questions)) as on_tally:
        summary = run_with(
            call.bench,
            lambda: (
                rescoring.from_sheet(grades, grader, on_tally)
                if grades and grader
                else rescoring.by_mapper(choice, call.bench, on_tally)
            ),
        )
    return _report(call, summary, str(run))


def _report(call: Invocation, summary: dict[str, Any], source: str) -> int:
    call.out.line(summary, summary_text(summary, source))
    if "error" in summary:
        call.out.aside(f"Error: {summary['error']}")
        return FAILED
    return 0


def compare(
    call: Invocation,
    first: Annotated[Path, typer.Argument(help="A folder that `eval` wrote.")],
    second: Annotated[Path, typer.Argument(help="Another, on the same questions.")],
    more: Annotated[list[Path] | None, typer.Argument(help="Further runs.")] = None,
    plot: Annotated[Path, typer.Option(help="The .png, .svg or .pdf file to draw.")] = Path(
        "comparison.png"
    ),
) -> None:
    """Compare runs of `eval` with the first, question by question, with a test and a plot."""
    require_extra("eval", "scipy", "matplotlib")
    from athena_r1.research.evaluation.comparison import compare_runs, verdict
    from athena_r1.research.evaluation.plot import draw

    comparison = compare_runs(first, second, *more or ()) | {"plot": str(plot)}
    draw(comparison, plot)
    call.out.line(comparison, comparison_text(comparison, verdict))
