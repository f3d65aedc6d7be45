"""`train`: fine-tuning, reinforcement learning, measuring, and the whole chain."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from athena_r1.cli.invocation import Invocation, command, group
from athena_r1.cli.output import FAILED
from athena_r1.cli.research.questions import Cutoff
from athena_r1.cli.research.running import Out, Seed, progress, resumable, run_with
from athena_r1.cli.research.totals import totals_of
from athena_r1.core.errors import InputError, require_extra
from athena_r1.core.files import write_private

if TYPE_CHECKING:
    from athena_r1.nodes.workbench import Workbench
    from athena_r1.research.stage import Record
    from athena_r1.research.training.recipe import Recipe

app = group("train", "Train a model or the tool retriever, and measure the result.")

Data = Annotated[Path, typer.Argument(help="A folder that `datagen` has written.")]
RecipeFile = Annotated[
    Path | None, typer.Option("--recipe", help="A TOML file of numbers in place of the defaults.")
]
HeldOut = Annotated[int, typer.Option("--held-out", min=1, help="Questions to measure on.")]

_CONCURRENCY = 8  # of the stages that write data


@command(app)
@resumable
def sft(call: Invocation, data: Data, out: Out, recipe: RecipeFile = None, seed: Seed = 0) -> None:
    """Fine-tune --model on the samples in DATA."""
    numbers, model = _recipe(recipe), _student(call)
    _report(call, data, out, _sft(call, data, model, out, numbers, seed))


@command(app)
@resumable
def grpo(call: Invocation, data: Data, out: Out, recipe: RecipeFile = None, seed: Seed = 0) -> None:
    """Train --model on its own runs of the questions in DATA, under six rewards."""
    numbers, model = _recipe(recipe), _student(call)
    _report(call, data, out, _grpo(call, data, model, out, numbers, seed))


@command(app)
def preflight(
    call: Invocation,
    recipe: RecipeFile = None,
    random_weights: Annotated[
        bool, typer.Option("--random-weights", help="Build --model from its config alone.")
    ] = False,
    gpus: Annotated[int, typer.Option("--gpus", min=1, help="Project hours for so many.")] = 1,
) -> int:
    """Say whether a recipe fits, from one step of SFT and of GRPO at its longest lengths."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("`train preflight` is one process. Start it without a launcher.")
    # A trainer that sees several GPUs would spread its batch over them.
    os.environ["CUDA_VISIBLE_DEVICES"] = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    numbers, model = _recipe(recipe), _student(call)
    from athena_r1.research.training import preflight

    found = preflight.preflight(
        model,
        numbers,
        random_weights=random_weights,
        gpus=gpus,
        chat_template=call.service.settings.chat_template,
        on_start=lambda trainer: call.out.aside(f"Taking one step of {trainer}."),
    )
    call.out.line(asdict(found), preflight.report_of(found))
    return 0 if found.fits else FAILED


@command(app)
@resumable
def toolrag(
    call: Invocation, data: Data, out: Out, recipe: RecipeFile = None, seed: Seed = 0
) -> None:
    """Fine-tune --rag-model on the tool searches in the traces of DATA."""
    trained, table = _toolrag(call, data, out, _recipe(recipe), seed)
    done = f"Trained for {trained['steps']:,} steps. Use it with: --rag-model {out}"
    call.out.line({**totals_of(data), **trained}, f"{table}\n\n{done}")


@command(app)
@resumable
def measure(
    call: Invocation,
    out: Out,
    held_out: HeldOut = 40,
    cutoff: Cutoff = None,
    recipe: RecipeFile = None,
    seed: Seed = 0,
) -> None:
    """Measure how well --model drives the graph, on drugs held out of training."""
    from athena_r1.core.settings import Backend
    from athena_r1.research.training.measuring import table_of
    from athena_r1.research.training.recipe import load_recipe

    numbers, settings = load_recipe(recipe), call.service.settings
    if settings.backend is Backend.QUOTES:
        raise InputError("Name the model to measure: --model with --local, or its server.")
    if settings.local:
        _prepare_libraries()
    _write_held_out(call, out, held_out, numbers, cutoff, seed)
    limits = f"{numbers.runs.max_round} rounds of {numbers.runs.max_new_tokens:,} tokens"
    call.out.aside(
        f"A run may take {limits}. Raise these in --recipe for a model that thinks long."
    )
    summary = _measure(call, _bench(call), out, "runs", numbers, seed)
    call.out.line(summary, table_of({settings.model or "model": summary}))


@command(app, "all")
@resumable
def chain(
    call: Invocation,
    out: Out,
    teacher: Annotated[
        str | None, typer.Option("--teacher", help="The served model that writes the data.")
    ] = None,
    held_out: HeldOut = 40,
    cutoff: Cutoff = None,
    recipe: RecipeFile = None,
    seed: Seed = 0,
) -> None:
    """Write data, train --model by SFT and GRPO, train the retriever, and measure each."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("`train all` is one process. On several GPUs, launch each trainer.")
    numbers, base = _recipe(recipe), _student(call)
    from athena_r1.research.training.grpo import grpo_config
    from athena_r1.research.training.measuring import table_of
    from athena_r1.research.training.trainers import has_begun

    grpo_config(numbers, out, seed)  # so that a mistake in it shows now, and not after SFT
    data, measured = out / "data", out / "held-out"
    if has_begun(out / "sft"):
        call.out.aside(f"Training has begun, so {data} stays as it is.")
    else:
        _write_data(call, data, teacher, numbers, cutoff, seed)
    _write_held_out(call, measured, held_out, numbers, cutoff, seed)
    _sft(call, data, base, out / "sft", numbers, seed)
    _grpo(call, data, str(out / "sft"), out / "grpo", numbers, seed)
    retriever, retrieval = _toolrag(call, data, out / "toolrag", numbers, seed)
    models = {"base": base, "sft": str(out / "sft"), "grpo": str(out / "grpo")}
    summaries = {
        name: _measure(call, _bench_of(call, model), measured, name, numbers, seed)
        for name, model in models.items()
    }
    text = f"{table_of(summaries)}\n\n{retrieval}"
    write_private(out / "results.md", text + "\n")
    call.out.line({**totals_of(data), **summaries, "toolrag": retriever}, text)


def _recipe(path: Path | None) -> "Recipe":
    from athena_r1.research.training.recipe import load_recipe

    recipe = load_recipe(path)
    _prepare_libraries()
    return recipe


def _prepare_libraries() -> None:
    require_extra("train", "torch", "transformers", "peft", "trl", "datasets", "accelerate")
    # TRL otherwise reports each trainer's use to the model hub.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("VLLM_NO_USAGE_STATS", "1")
    os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def _student(call: Invocation) -> str:
    if not (model := call.service.settings.model):
        raise InputError("Give --model: the folder or the hub name of the model to train.")
    return model


def _bench(call: Invocation, **changes: Any) -> "Workbench":
    from athena_r1.nodes.workbench import Workbench

    # A forced answer is never rewarded or counted, so none is written.
    changes |= {"nested_backend": None, "force_finish": False}
    return Workbench(call.service.settings.model_copy(update=changes))


def _bench_of(call: Invocation, model: str) -> "Workbench":
    from athena_r1.core.settings import Backend
    from athena_r1.research.training.policy import full_name

    return _bench(call, backend=Backend.ATHENA, local=True, model=full_name(model))


def _teachers_bench(call: Invocation, teacher: str | None) -> "Workbench":
    from athena_r1.core.settings import Backend

    if teacher is None:
        return _bench(call, backend=Backend.QUOTES)
    return _bench(call, model=teacher, chat_template=None)


def _write_data(
    call: Invocation,
    data: Path,
    teacher: str | None,
    recipe: "Recipe",
    cutoff: int | None,
    seed: int,
) -> None:
    from athena_r1.research.datagen.samples import count_steps, generate_samples
    from athena_r1.research.datagen.traces import generate_traces
    from athena_r1.research.questions.generation import generate_questions

    bench, wanted = _teachers_bench(call, teacher), recipe.data
    shared: dict[str, Any] = {"seed": seed, "concurrency": _CONCURRENCY}

    async def write() -> None:
        with progress(call, "Questions", wanted.questions, kept_only=True) as show:
            questions = await generate_questions(
                bench,
                data,
                limit=wanted.questions,
                kinds=wanted.kinds,
                cutoff=cutoff,
                on_tally=show,
                **shared,
            )
        with progress(call, "Traces", questions.kept) as show:
            traces = await generate_traces(bench, data, on_tally=show, **shared)
        if traces.failed:
            call.out.aside(f"{traces.failed:,} traces failed. Training goes on without them.")
        with ExitStack() as bars:
            # Opened at its first use, when the bar of the rewrites has closed.
            steps = count_steps(data, None)
            bar = cache(lambda: bars.enter_context(progress(call, "Samples", steps)))
            await generate_samples(
                bench,
                data,
                augment=wanted.augment,
                on_tally=lambda tally: bar()(tally),
                rewriting=partial(progress, call, "Rewrites"),
                **shared,
            )

    run_with(bench, write)


def _write_held_out(
    call: Invocation, folder: Path, n: int, recipe: "Recipe", cutoff: int | None, seed: int
) -> None:
    """By templates, so that every model is measured on the same questions."""
    from athena_r1.research.questions.generation import generate_questions

    bench = _teachers_bench(call, None)
    choice: dict[str, Any] = {"limit": n, "cutoff": cutoff, "held_out": True, "seed": seed}
    choice |= {"kinds": recipe.data.kinds, "concurrency": _CONCURRENCY}
    with progress(call, "Held-out questions", n, kept_only=True) as show:
        write = generate_questions(bench, folder, on_tally=show, **choice)
        run_with(bench, lambda: write)


def _sft(
    call: Invocation, data: Path, model: str, out: Path, recipe: "Recipe", seed: int
) -> list["Record"]:
    from athena_r1.research.training.sft import train_sft

    template = call.service.settings.chat_template
    with _steps(call, "SFT") as show:
        return train_sft(data, model, out, recipe, seed=seed, chat_template=template, on_step=show)


def _grpo(
    call: Invocation, data: Path, model: str, out: Path, recipe: "Recipe", seed: int
) -> list["Record"]:
    from athena_r1.research.training.grpo import train_grpo

    bench = _bench_of(call, model)
    with _steps(call, "GRPO") as show, ExitStack() as held:
        held.callback(bench.close_tools)
        return train_grpo(bench, data, model, out, recipe, seed=seed, on_step=show)


def _measure(
    call: Invocation, bench: "Workbench", folder: Path, name: str, recipe: "Recipe", seed: int
) -> "Record":
    from athena_r1.research.stage import Stage
    from athena_r1.research.training import measuring

    with progress(call, f"Measuring {name}", Stage(folder, "questions").tally().kept) as show:
        work = measuring.measure(bench, folder, name, recipe.runs, seed=seed, on_tally=show)
        return run_with(bench, lambda: work)


def _toolrag(
    call: Invocation, data: Path, out: Path, recipe: "Recipe", seed: int
) -> tuple["Record", str]:
    require_extra("train", "sentence_transformers")
    from athena_r1.research.training.retriever import train_retriever
    from athena_r1.research.training.retriever_scores import table_of

    with _steps(call, "Training the retriever") as show:
        trained = train_retriever(data, call.service.settings, out, recipe, seed=seed, on_step=show)
    return trained, table_of(trained["scores"])


@contextmanager
def _steps(call: Invocation, title: str) -> Iterator[Callable[[int, int], None]]:
    """A trainer knows how many steps it has only once it has begun."""
    from athena_r1.research.stage import OnTally, Tally

    bars: list[OnTally] = []
    with ExitStack() as held:

        def show(done: int, total: int) -> None:
            if not bars:
                bars.append(held.enter_context(progress(call, title, total)))
            bars[0](Tally(kept=done))

        yield show


def _report(call: Invocation, data: Path, out: Path, log: list["Record"]) -> None:
    from athena_r1.research.training.trainers import is_main_process

    if is_main_process():
        line = {**totals_of(data), "model": str(out), "steps": len(log)}
        call.out.line(line, f"Trained for {len(log):,} steps. Use it with: --model {out} --local")
