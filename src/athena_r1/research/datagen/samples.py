"""The stage `samples`: one for each step of each trace."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import InputError
from athena_r1.core.records import ToolSpec
from athena_r1.core.trace import CONTROL_TOOLS, Entry
from athena_r1.models.wording import Prompts, load_prompts
from athena_r1.nodes import compaction
from athena_r1.nodes.offer import retrieved_tools
from athena_r1.nodes.state import Compaction
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.augmenting import augmented, distractors_for
from athena_r1.research.datagen.card import write_card
from athena_r1.research.datagen.faults import groundings_of, thoughts_in
from athena_r1.research.datagen.rewrites import Progress, Rewrites, write_rewrites
from athena_r1.research.datagen.sample import sample_of
from athena_r1.research.datagen.traces import TraceRecord, traces_in
from athena_r1.research.seeds import random_for
from athena_r1.research.stage import OnTally, Record, RejectedError, Stage, Tally, open_stage
from athena_r1.research.teacher import find_teacher

BY_RULE = "rules"  # stands in place of the name of a teacher that rewrites tools


@dataclass(frozen=True)
class _Step:
    record: TraceRecord
    number: int  # from 1
    trace: Sequence[Entry]  # up to and with the step
    distractors: Sequence[ToolSpec] | None  # None for a sample that is not augmented

    @property
    def id(self) -> str:
        return f"{self.record.id}/{self.number}"


async def generate_samples(
    bench: Workbench,
    folder: Path,
    *,
    seed: int,
    augment: float,
    max_token: int | None = None,
    limit: int | None = None,
    concurrency: int = 4,
    on_tally: OnTally = lambda tally: None,
    rewriting: Progress = lambda total: nullcontext(lambda tally: None),
) -> Tally:
    """Samples of the first `limit` traces, of which the share `augment` is augmented."""
    traces = Stage(folder, "traces")
    if traces.recipe() is None:
        raise InputError(f"{folder} holds no traces. Run `athena-r1 datagen traces` first.")
    if not 0 <= augment <= 1:
        raise InputError(f"--augment is a share from 0 to 1, not {augment}.")
    catalogue = [tool.spec for tool in (await off_loop(bench.toolbox)).catalogue] if augment else []
    teacher = await find_teacher(bench) if augment else None
    if teacher and teacher.is_small:  # five rewrites of a tool do not fit in its reply
        teacher = None
    prompts, max_token = (
        load_prompts("athena", bench.settings),
        max_token or bench.settings.max_token,
    )

    def steps() -> Iterator[_Step]:
        for record in islice(traces_in(traces), limit):
            yield from _steps_of(record, catalogue, augment, seed)

    async def work(step: _Step) -> Record:
        return _sample(step, prompts, rewrites, max_token, seed)

    recipe = {"seed": seed, "augment": augment, "max_token": max_token}
    made_from = {"teacher": teacher.name if teacher else BY_RULE, "traces": traces.recipe()}
    with open_stage(folder, "samples", {**recipe, **made_from}) as stage:
        rewrites = Rewrites(seed)
        if teacher:
            tools = list(_tools_in(steps()))
            rewrites = await write_rewrites(
                teacher, tools, folder, seed=seed, concurrency=concurrency, progress=rewriting
            )
        items = ((step.id, step) for step in steps())
        tally = await stage.run(items, work, concurrency=concurrency, on_tally=on_tally)
        write_card(folder)
    return tally


def count_steps(folder: Path, limit: int | None = None) -> int:
    records = islice(traces_in(Stage(folder, "traces")), limit)
    return sum(len(thoughts_in(record.trace)) for record in records)


def _steps_of(
    record: TraceRecord, catalogue: Sequence[ToolSpec], augment: float, seed: int
) -> Iterator[_Step]:
    trace = record.trace
    places = (at for at, entry in enumerate(trace) if entry["kind"] == "thought")
    for number, at in enumerate(places, 1):
        rng, distractors = random_for(seed, record.id, number), None
        if rng.random() < augment:
            distractors = distractors_for(trace, record.offered, catalogue, rng)
        yield _Step(record, number, trace[: at + 1], distractors)


def _tools_in(steps: Iterable[_Step]) -> Iterator[ToolSpec]:
    """Those that augmented samples show, each once, so that no other is paid for."""
    seen = set(CONTROL_TOOLS)
    for step in steps:
        if step.distractors is not None:
            for spec in (*step.record.offered, *step.distractors, *retrieved_tools(step.trace)):
                if spec["name"] not in seen:
                    seen.add(spec["name"])
                    yield spec


def _sample(step: _Step, prompts: Prompts, rewrites: Rewrites, max_token: int, seed: int) -> Record:
    record, trace, tools = step.record, step.trace, step.record.offered
    if step.distractors is not None:
        rng = random_for(seed, step.id)
        trace, tools = augmented(trace, [*tools, *step.distractors], rewrites, rng)
    *before, target = trace
    assert target["kind"] == "thought"
    shown = _fitted(before, compaction.room_in(max_token, tools))
    if not all(one.grounded for call in target["calls"] for one in groundings_of(call, shown)):
        raise RejectedError("too long", "Shortening took away a name or an id that the step uses.")
    prompts = replace(prompts, system=record.system_prompt, question=record.question_prompt)
    return {
        "trace_id": record.id,
        "step": step.number,
        "teacher": record.teacher,
        "augmented": step.distractors is not None,
        **sample_of(shown, target, tools, prompts),
    }


def _fitted(trace: Sequence[Entry], room: int) -> list[Entry]:
    """The view that the graph would have by now, which shortens the earliest results first."""
    marks = Compaction(shortened_before=0, folded_before=0)
    rounds = [at for at, entry in enumerate(trace) if entry["kind"] == "thought"]
    for end in (*rounds, len(trace)):
        marks = compaction.moved(trace[:end], marks, {}, room)
    shown = compaction.view(trace, marks, {}, room)
    unread = list(trace[rounds[-1] :]) if rounds else list(trace)
    # A step that rests on results which its sample lacks would teach a model to invent.
    if compaction.size(shown) > room or shown[-len(unread) :] != unread:
        raise RejectedError("too long", "The latest results do not fit whole.")
    return shown
