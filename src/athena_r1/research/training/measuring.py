"""How well a model drives the graph, on questions about drugs that were held out of training."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import ContextOverflowError, InputError, SourceUnavailableError
from athena_r1.core.options import RunOptions
from athena_r1.core.settings import PUBLISHED_MODEL, Backend
from athena_r1.models.athena.model_files import adapter_digest
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen import faults
from athena_r1.research.datagen.traces import questions_in
from athena_r1.research.episodes import Episode, Episodes
from athena_r1.research.intervals import wilson
from athena_r1.research.questions.question import Question
from athena_r1.research.seeds import seed_for
from athena_r1.research.stage import OnTally, Record, Stage, open_stage
from athena_r1.research.training.attempts import Attempt, options_for, text_of
from athena_r1.research.training.recipe import Runs
from athena_r1.research.training.rewards import correctness
from athena_r1.tools.catalogue import Catalogue

MEASURES = {
    "valid_calls": "Valid calls",
    "right_tool": "Right tool",
    "grounded_arguments": "Grounded arguments",
    "finished": "Finished runs",
    "whole_path": "Tool_RAG, label tool, answer",
    "correct": "Answer holds the key",
}

_Run = Callable[[str, RunOptions], Awaitable[Episode | None]]

_log = logging.getLogger(__name__)


def measures_of(attempt: Attempt, catalogue: Catalogue) -> dict[str, bool]:
    """Each is true or false of a whole run, so that making no call passes none of them."""
    trace, finished = attempt.trace, attempt.answer is not None
    calls, invalid = faults.calls_in(trace), faults.invalid_calls(trace)
    wanted = {call["name"] for call in attempt.question.reference_calls}
    tools = (catalogue.get(call["name"]) for call in calls if call not in invalid)
    names = faults.groundings(trace)
    # A label tool's call is valid only after Tool_RAG has found the tool.
    read = (result for result in attempt.label_lookups(catalogue) if result in attempt.readings)
    return {
        "valid_calls": bool(calls) and not attempt.invalid,
        "right_tool": bool(wanted) and wanted <= {tool.name for tool in tools if tool},
        "grounded_arguments": bool(names) and all(name.grounded for name in names),
        "finished": finished,
        "whole_path": finished and any(map(attempt.concerns_the_question, read)),
        "correct": correctness(attempt) == 1,
    }


async def measure(
    bench: Workbench,
    folder: Path,
    name: str,
    runs: Runs,
    *,
    seed: int,
    on_tally: OnTally = lambda tally: None,
) -> Record:
    """Run the bench's model on the folder's questions, as the stage `name`, and sum it up."""
    settings = bench.settings
    catalogue = (await off_loop(bench.toolbox)).catalogue
    reasoner = await bench.reasoner(settings.backend)
    model, questions = await reasoner.name(), Stage(folder, "questions")
    _warn_of_another_split(model, folder)

    async def work(run: _Run, question: Question) -> Record:
        episode = await run(text_of(question), options_for(runs, seed_for(seed, question.id)))
        attempt = Attempt.of(question, episode)
        if outage := attempt.outage(catalogue):
            raise SourceUnavailableError(outage)
        conversation = episode.result.conversation if episode else []
        return {**measures_of(attempt, catalogue), "conversation": conversation}

    same = {"model": model, "adapter": adapter_digest(model), "seed": seed}
    same |= runs.model_dump(include={"max_round", "max_new_tokens"})
    same |= settings.model_dump(mode="json", include={"backend", "rag_model", "result_budget"})
    with open_stage(folder, name, same) as stage:
        if stage.tally().kept < questions.tally().kept:
            run = await _open(bench)
            await stage.run(
                questions_in(questions),
                partial(work, run),
                concurrency=runs.concurrency,
                on_tally=on_tally,
            )
    if failed := stage.tally().failed:
        raise SourceUnavailableError(
            f"{failed} runs failed, and the same command tries them again. The first: "
            f"{next(stage.failures())['reason']}"
        )
    return summary_of(stage)


def split_of(folder: Path) -> Record:
    """What decided which drugs a folder's questions hold out."""
    recipe = Stage(folder, "questions").recipe() or {}
    return {name: recipe[name] for name in ("labels", "cutoff") if name in recipe}


def summary_of(stage: Stage) -> Record:
    counts: Counter[str] = Counter()
    for record in stage.records():
        counts.update(["n", *(name for name in MEASURES if record[name])])
    if not (n := counts["n"]):
        raise InputError("These labels give no question on a held-out drug. Give more labels.")
    shares = {m: {"share": counts[m] / n, "interval": wilson(counts[m] / n, n)} for m in MEASURES}
    return {"n": n, **shares}


def table_of(summaries: Mapping[str, Record]) -> str:
    """Markdown, with a column for each model."""
    n = next(iter(summaries.values()))["n"]
    rows = [[f"% of {n} runs (95 % interval)", *summaries], ["---"] * (len(summaries) + 1)]
    for name, title in MEASURES.items():
        rows.append([title, *(_cell(**summary[name]) for summary in summaries.values())])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(share: float, interval: list[float]) -> str:
    return f"{share * 100:.0f} ({interval[0] * 100:.0f}–{interval[1] * 100:.0f})"


def _warn_of_another_split(model: str, folder: Path) -> None:
    trained_on = (Stage(Path(model).expanduser(), "training").recipe() or {}).get("split")
    if trained_on and trained_on != split_of(folder):
        _log.warning(
            "%s was trained under other --labels or another --cutoff, so it may have seen these "
            "drugs.",
            model,
        )


async def _open(bench: Workbench) -> _Run:
    settings = bench.settings
    has_penalty = settings.presence_penalty or settings.repetition_penalty
    if settings.local and settings.backend is Backend.ATHENA and not has_penalty:
        return _in_batches(bench)
    await (await bench.reasoner(settings.backend)).check()
    episodes = Episodes(bench)

    async def run(question: str, options: RunOptions) -> Episode | None:
        try:
            return await episodes.run(question, options)
        except ContextOverflowError:
            return None

    return run


def _in_batches(bench: Workbench) -> _Run:
    from athena_r1.research.training.policy import has_gpu, load_policy
    from athena_r1.research.training.rollouts import Rollouts, in_process

    policy = load_policy(bench.settings.model or PUBLISHED_MODEL, bench.settings.chat_template)
    policy.model.to("cuda" if has_gpu() else "cpu")
    rollouts = Rollouts(bench, policy, in_process(policy))

    async def run(question: str, options: RunOptions) -> Episode | None:
        return (await rollouts.run(question, options)).episode

    return run
