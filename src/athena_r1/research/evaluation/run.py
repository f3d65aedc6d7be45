"""A file of questions through the agent, into a folder from which the run can go on."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import InputError, ModelError, SourceUnavailableError
from athena_r1.core.files import write_private
from athena_r1.models.reasoner import Reasoner
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.evaluation.answering import Examiner
from athena_r1.research.evaluation.mappers import MapperChoice, open_mapper
from athena_r1.research.evaluation.no_tools import WithoutTools
from athena_r1.research.evaluation.plan import Plan, built_in_tools, conditions
from athena_r1.research.evaluation.scores import ASKED, STAGE, Run, summarise
from athena_r1.research.evaluation.selection import sample, shuffled, with_known_drugs
from athena_r1.research.questions.question import Question
from athena_r1.research.questions.reading import read_questions
from athena_r1.research.stage import OnTally, Record, Stage, open_stage

Work = Callable[[Question], Awaitable[Record]]

_KEPT_OF_A_QUESTION = {
    "id",
    "question",
    "options",
    "correct_answer",
    "category",
    "marking",
    "benchmark",
    "writer",
    "set_ids",
    "identities",
}


@dataclass(frozen=True)
class Exam:
    asked: list[Question]  # with their options as shown
    digest: str  # of all that they were drawn from, so that a sample can grow


def begun_in(folder: Path) -> Record | None:
    """The recipe of a run that has answers in the folder already."""
    stage = Stage(folder, STAGE)
    return stage.recipe() if next(stage.records(), None) else None


def read_exam(path: Path, warn: Callable[[str], None]) -> list[Question]:
    """Questions with options, or open consults. In a mixed file some row has lost its options."""
    questions = read_questions(path, warn=warn)
    is_lettered = any(
        one.options or re.fullmatch("[A-Za-z]", one.correct_answer) for one in questions
    )
    if is_lettered and not all(one.options for one in questions):
        read_questions(path, need_options=True)  # which names that row
    return questions


def set_exam(questions: Sequence[Question], plan: Plan, bench: Workbench) -> Exam:
    if not questions[0].options:
        if plan.protocol != "open-ended" or plan.votes > 1:
            raise InputError("These questions have no options, which --protocol and --votes need.")
        plan = plan.model_copy(update={"shuffle": False})
    digest = hashlib.sha256(_as_lines(questions).encode()).hexdigest()[:16]
    if plan.known_drugs:
        questions = with_known_drugs(questions, bench.labels())
    asked = sample(questions, plan.limit, plan.seed)
    return Exam([shuffled(one, plan.seed) for one in asked] if plan.shuffle else asked, digest)


async def evaluate(
    bench: Workbench,
    plan: Plan,
    mapper_choice: MapperChoice,
    exam: Exam,
    folder: Path,
    *,
    concurrency: int,
    on_tally: OnTally,
) -> Record:
    """The run's summary. It has an `error` while any question has failed."""
    reasoner = await bench.reasoner(bench.settings.backend)
    mapper = await open_mapper(mapper_choice, bench)
    await reasoner.check()
    # A run that began with the published sampling goes on with it.
    plan = plan.with_published_sampling(Stage(folder, STAGE).recipe() or {})
    recipe = {
        "model": await reasoner.name(),
        "mapper": mapper.name,
        **conditions(plan, bench.settings),
        **(await off_loop(_sources, bench) if plan.tools else {}),
        "questions": exam.digest,
    }
    if not plan.tools:
        bench = bench.thinking_with(cast(Reasoner, WithoutTools(reasoner)))
    examiner = Examiner(bench, plan, mapper)
    return await write_run(folder, recipe, exam.asked, examiner.examine, concurrency, on_tally)


async def write_run(
    folder: Path,
    recipe: Record,
    asked: Sequence[Question],
    work: Work,
    concurrency: int,
    on_tally: OnTally,
) -> Record:
    with open_stage(folder, STAGE, recipe) as stage:
        write_private(stage.path(ASKED), _as_lines(asked))
        error = await _work_through(stage, asked, work, concurrency, on_tally)
        summary = summarise(Run.read(folder)) | ({"error": error} if error else {})
        write_private(stage.path("summary.json"), json.dumps(summary, indent=2) + "\n")
    return summary


def _as_lines(questions: Sequence[Question]) -> str:
    return "".join(
        question.model_dump_json(include=_KEPT_OF_A_QUESTION, exclude_defaults=True) + "\n"
        for question in questions
    )


def _sources(bench: Workbench) -> Record:
    """What is really in use: the default retriever turns lexical where its model is missing."""
    method = bench.search().find("the dosage of a drug", 1).method
    built_in = built_in_tools(bench.settings)
    approved = [tool.name for tool in bench.toolbox().catalogue if not built_in.get(tool.name)]
    return {
        "labels_scope": bench.labels().scope(),
        "tool_search": method,
        "approved_tools": sorted(approved),
    }


async def _work_through(
    stage: Stage, asked: Sequence[Question], work: Work, concurrency: int, on_tally: OnTally
) -> str | None:
    """Why the run is not whole, if it is not."""
    try:
        tally = await stage.run(
            ((question.id, question) for question in asked),
            work,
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
