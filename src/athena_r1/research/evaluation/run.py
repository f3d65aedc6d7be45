"""A file of questions through the agent, into a folder from which the run can go on."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from athena_r1.core.errors import InputError, ModelError, SourceUnavailableError
from athena_r1.core.files import write_private
from athena_r1.core.text import checked_question
from athena_r1.models.reasoner import Reasoner
from athena_r1.nodes.workbench import Workbench, off_loop
from athena_r1.research.evaluation.answering import Examiner, with_options
from athena_r1.research.evaluation.mappers import MapperChoice, open_mapper
from athena_r1.research.evaluation.no_tools import WithoutTools
from athena_r1.research.evaluation.plan import Plan, conditions
from athena_r1.research.evaluation.scores import ASKED, STAGE, Run, summarise
from athena_r1.research.evaluation.selection import sample, shuffled, with_known_drugs
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import OnTally, Record, Stage, open_stage

_KEPT_OF_A_QUESTION = set(Question.model_fields) - {"explanation", "reference_calls"}


def to_ask(questions: Sequence[Question], plan: Plan, bench: Workbench) -> list[Question]:
    if plan.known_drugs:
        questions = with_known_drugs(questions, bench.labels())
    asked = sample(questions, plan.limit, plan.seed)
    for question in asked:
        try:
            checked_question(with_options(question))
        except InputError as error:
            raise InputError(f"{question.id}, with its options: {error}") from None
    return [shuffled(question, plan.seed) for question in asked] if plan.shuffle else asked


async def evaluate(
    bench: Workbench,
    plan: Plan,
    mapper_choice: MapperChoice,
    asked: Sequence[Question],
    folder: Path,
    *,
    concurrency: int,
    on_tally: OnTally,
) -> Record:
    """The run's summary. It has an `error` while any question has failed."""
    reasoner = await bench.reasoner(bench.settings.backend)
    mapper = await open_mapper(mapper_choice, bench.settings, reasoner)
    await reasoner.check()
    lines = "".join(
        question.model_dump_json(include=_KEPT_OF_A_QUESTION, exclude_defaults=True) + "\n"
        for question in asked
    )
    recipe = {
        "model": await reasoner.name(),
        "mapper": mapper.name,
        **conditions(plan, bench.settings),
        **(await off_loop(_sources, bench) if plan.tools else {}),
        # It follows from several of the above, and sorts after them so that they are named first.
        "which_questions": hashlib.sha256(lines.encode()).hexdigest()[:16],
    }
    if not plan.tools:
        bench = bench.thinking_with(cast(Reasoner, WithoutTools(reasoner)))
    examiner = Examiner(bench, plan, mapper)
    with open_stage(folder, STAGE, recipe) as stage:
        write_private(stage.path(ASKED), lines)
        error = await _work_through(stage, asked, examiner, concurrency, on_tally)
        summary = summarise(Run.read(folder)) | ({"error": error} if error else {})
        write_private(stage.path("summary.json"), json.dumps(summary, indent=2) + "\n")
    return summary


def _sources(bench: Workbench) -> Record:
    """What is really in use: the default retriever turns lexical where its model is missing."""
    method = bench.search().find("the dosage of a drug", 1).method
    return {"labels_scope": bench.labels().scope(), "tool_search": method}


async def _work_through(
    stage: Stage, asked: Sequence[Question], examiner: Examiner, concurrency: int, on_tally: OnTally
) -> str | None:
    """Why the run is not whole, if it is not."""
    # Earlier failures go last, so that those that always fail hold up no other question.
    failed_before = {failure["id"] for failure in stage.failures()}
    ordered = sorted(asked, key=lambda question: question.id in failed_before)
    try:
        tally = await stage.run(
            ((question.id, question) for question in ordered),
            examiner.examine,
            concurrency=concurrency,
            in_order=False,
            on_tally=on_tally,
        )
    except (ModelError, SourceUnavailableError) as error:
        return str(error)
    if not tally.failed:
        return None
    return (
        f"{tally.failed:,} of {len(asked):,} questions failed, and count as wrong. The same "
        f"command tries only those again. The first failure: {next(stage.failures())['reason']}"
    )
