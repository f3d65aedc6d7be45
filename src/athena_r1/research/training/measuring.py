"""How well a model drives the graph, on questions about drugs that were held out of training."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from pathlib import Path

from athena_r1.core.errors import ContextOverflowError, InputError, SourceUnavailableError
from athena_r1.core.options import RunOptions
from athena_r1.core.settings import PUBLISHED_MODEL, Backend
from athena_r1.models.athena.model_files import adapter_digest
from athena_r1.nodes.workbench import Workbench, off_loop
from athena_r1.research.datagen import faults
from athena_r1.research.datagen.traces import questions_in
from athena_r1.research.episodes import Episode, Episodes
from athena_r1.research.evaluation.scores import wilson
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


def measures_of(attempt: Attempt, catalogue: Catalogue) -> dict[str, bool]:
    """Each is true or false of a whole run, so that making no call passes none of them."""
    trace, finished = attempt.trace, attempt.answer is not None
    invalid = faults.invalid_calls(trace)
    wanted = {call["name"] for call in attempt.question.reference_calls}
    called = {tool.name for call in faults.calls_in(trace) if (tool := catalogue.get(call["name"]))}
    # A label tool's call is valid only after Tool_RAG has found the tool.
    read = [
        r for r in attempt.label_lookups(catalogue) if r["evidence"] and r["call"] not in invalid
    ]
    return {
        "valid_calls": bool(faults.calls_in(trace)) and not attempt.invalid,
        "right_tool": bool(wanted) and wanted <= called,
        "grounded_arguments": bool(attempt.lookups) and not faults.ungrounded_arguments(trace),
        "finished": finished,
        "whole_path": finished and bool(read),
        "correct": bool(correctness(attempt)),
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
    is_here = settings.local and settings.backend is Backend.ATHENA
    run = _in_batches(bench) if is_here else _one_by_one(bench)

    async def work(question: Question) -> Record:
        episode = await run(text_of(question), options_for(runs, seed_for(seed, question.id)))
        attempt = Attempt.of(question, episode)
        if outage := attempt.outage(catalogue):
            raise SourceUnavailableError(outage)
        conversation = episode.result.conversation if episode else []
        return {**measures_of(attempt, catalogue), "conversation": conversation}

    model = await (await bench.reasoner(settings.backend)).name()
    same = {"model": model, "adapter": adapter_digest(model), "seed": seed}
    same |= runs.model_dump(include={"max_round", "max_new_tokens"})
    same |= settings.model_dump(mode="json", include={"backend", "rag_model", "result_budget"})
    with open_stage(folder, name, same) as stage:
        questions = questions_in(Stage(folder, "questions"))
        tally = await stage.run(questions, work, concurrency=runs.concurrency, on_tally=on_tally)
    if tally.failed:
        raise SourceUnavailableError(
            f"{tally.failed} runs failed, and the same command tries them again. The first: "
            f"{next(stage.failures())['reason']}"
        )
    return summary_of(stage)


def summary_of(stage: Stage) -> Record:
    counts: Counter[str] = Counter()
    for record in stage.records():
        counts.update(["n", *(name for name in MEASURES if record[name])])
    if not (n := counts["n"]):
        raise InputError("These labels give no question on a held-out drug. Give more labels.")
    shares = {m: {"share": counts[m] / n, "interval": wilson(counts[m], n)} for m in MEASURES}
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


def _one_by_one(bench: Workbench) -> _Run:
    episodes = Episodes(bench)

    async def run(question: str, options: RunOptions) -> Episode | None:
        try:
            return await episodes.run(question, options)
        except ContextOverflowError:
            return None

    return run


def _in_batches(bench: Workbench) -> _Run:
    """The weights load with the first question, so a stage that is done costs nothing."""
    from athena_r1.research.training.decoding import Decoder
    from athena_r1.research.training.policy import has_gpu, load_policy
    from athena_r1.research.training.rollouts import Rollouts

    @cache
    def rollouts() -> Rollouts:
        policy = load_policy(bench.settings.model or PUBLISHED_MODEL, bench.settings.chat_template)
        policy.model.to("cuda" if has_gpu() else "cpu")
        return Rollouts(bench, policy, Decoder(policy))

    async def run(question: str, options: RunOptions) -> Episode | None:
        return (await rollouts().run(question, options)).episode

    return run
