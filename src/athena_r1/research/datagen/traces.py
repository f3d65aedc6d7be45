"""The stage `traces`: each question through the product's graph, and then through the filters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import (
    ContextOverflowError,
    DeclinedError,
    InputError,
    ModelError,
    SourceUnavailableError,
)
from athena_r1.core.ledger import results_in
from athena_r1.core.options import RunOptions
from athena_r1.core.records import ToolSpec
from athena_r1.core.settings import Backend
from athena_r1.core.text import checked_question
from athena_r1.core.trace import Entry
from athena_r1.models.wording import load_prompts
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.filters import HeldOut, require_fit
from athena_r1.research.datagen.guiding import GuidedRoles
from athena_r1.research.datagen.keys import asked
from athena_r1.research.datagen.provider import initial_tools
from athena_r1.research.datagen.quoting import QUOTES, QuotingRoles
from athena_r1.research.datagen.teaching import TeacherRoles
from athena_r1.research.datagen.tracegen import Roles, Solver, TraceGen
from athena_r1.research.episodes import Episodes
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import OnTally, Record, RejectedError, Stage, Tally, open_stage
from athena_r1.research.stored import records_as
from athena_r1.research.teacher import find_teacher

MAX_STEPS = 15

# So many questions in a row whose teacher was not understood mean that it never will be.
_PATIENCE = 25
_NOT_UNDERSTOOD = ("unusable teacher reply", "unusable step")


class TraceRecord(BaseModel):
    """A trace, with all else that shaped its prompts."""

    id: str
    question: Question
    trace: list[Annotated[Entry, Field(discriminator="kind")]]
    teacher: str
    offered: list[ToolSpec]
    system_prompt: str
    question_prompt: str


async def generate_traces(
    bench: Workbench,
    folder: Path,
    *,
    seed: int,
    concurrency: int,
    limit: int | None = None,
    on_tally: OnTally = lambda tally: None,
) -> Tally:
    """One try at a trace for each of the folder's first `limit` questions."""
    questions = Stage(folder, "questions")
    if not questions.path().is_file():
        raise InputError(f"{folder} holds no questions. Run `athena-r1 datagen questions` first.")
    held_out = await off_loop(HeldOut, bench, questions.recipe() or {})
    roles = await _roles(bench, seed)
    settings = bench.settings
    recipe = {"seed": seed, "teacher": roles.name, "questions": questions.recipe()}
    recipe |= settings.model_dump(include={"result_budget", "rag_model"})
    writer = _Writer(bench, roles, TraceGen(bench, roles), held_out)
    with open_stage(folder, "traces", recipe) as stage:
        items = writer.while_understood(islice(questions_in(questions), limit))
        return await stage.run(items, writer.write, concurrency=concurrency, on_tally=on_tally)


async def _roles(bench: Workbench, seed: int) -> Roles:
    if (teacher := await find_teacher(bench)) is None:
        return QuotingRoles(bench, await bench.reasoner(Backend.QUOTES))
    return GuidedRoles(teacher, seed) if teacher.is_small else TeacherRoles(teacher, seed)


@dataclass
class _Writer:
    bench: Workbench
    roles: Roles
    tracegen: TraceGen
    held_out: HeldOut
    wasted_in_a_row: int = 0

    def while_understood(
        self, items: Iterator[tuple[str, Question]]
    ) -> Iterator[tuple[str, Question]]:
        for item in items:
            if self.wasted_in_a_row >= _PATIENCE:
                raise ModelError(
                    f"The teacher {self.roles.name} gave no usable reply for {_PATIENCE} questions "
                    "in a row. Delete the folder's traces.* files, and use a better model or none."
                )
            yield item

    async def write(self, question: Question) -> Record:
        tools = await off_loop(initial_tools, question, self.bench)
        solver = Solver(self.tracegen, self.roles.reasoner, question, tools)
        try:
            trace = await self._solve(question, solver)
            await off_loop(require_fit, trace, solver.offered, self.held_out)
            await self.roles.judge(question, trace)
        except ContextOverflowError as error:
            raise RejectedError("too long for the teacher") from error
        except DeclinedError as error:
            raise RejectedError("declined by the teacher") from error
        except RejectedError as error:
            _blame_an_outage(solver.seen)
            is_wasted = error.reason in _NOT_UNDERSTOOD
            self.wasted_in_a_row = self.wasted_in_a_row + 1 if is_wasted else 0
            raise
        self.wasted_in_a_row = 0
        prompts = load_prompts("athena", self.bench.settings)
        return TraceRecord(
            id=question.id,
            question=question,
            trace=trace,
            teacher=self.roles.name,
            offered=list(solver.offered),
            system_prompt=prompts.system,
            question_prompt=prompts.question,
        ).model_dump()

    async def _solve(self, question: Question, solver: Solver) -> list[Entry]:
        text = asked(question, with_options=self.roles.shows_options(question))
        options = RunOptions(
            max_round=MAX_STEPS, call_agent=False, verify=self.roles.name != QUOTES
        )
        try:
            checked_question(text)
        except InputError as error:
            raise RejectedError("unusable question", str(error)) from error
        return (await Episodes(self.bench.thinking_with(solver)).run(text, options)).trace


def _blame_an_outage(trace: Sequence[Entry]) -> None:
    """A question whose source was down is not unfit: the next sitting tries it again."""
    for result in results_in(trace):
        if result["status"] == "unavailable":
            raise SourceUnavailableError(result["content"])


def questions_in(stage: Stage) -> Iterator[tuple[str, Question]]:
    return ((question.id, question) for question in records_as(Question, stage))


def traces_in(stage: Stage) -> Iterator[TraceRecord]:
    return records_as(TraceRecord, stage)
