"""Questions from a store of labels, as a resumable stage."""

from collections.abc import Iterator
from pathlib import Path

from athena_r1.core.records import ToolCall
from athena_r1.evidence.names.profile import profile_of
from athena_r1.nodes.workbench import Workbench, off_loop
from athena_r1.research.questions.draft import DRUG
from athena_r1.research.questions.drugs import Split, split_drugs
from athena_r1.research.questions.facts import templates, write_fact
from athena_r1.research.questions.question import TEMPLATES, Question
from athena_r1.research.seeds import random_for
from athena_r1.research.stage import OnTally, Record, RejectedError, Tally, open_stage
from athena_r1.tools.context import CallContext


async def generate_questions(
    bench: Workbench,
    folder: Path,
    *,
    limit: int | None,
    seed: int,
    concurrency: int,
    on_tally: OnTally = lambda tally: None,
    cutoff: int | None = None,
    held_out: bool = False,
) -> Tally:
    """Keep `limit` questions on one side of the cut-off, or as many as the labels give."""
    split = await off_loop(lambda: split_drugs(bench.labels(), cutoff))

    def plans() -> Iterator[tuple[str, tuple[str, str]]]:
        drugs, names = split.side(held_out), list(templates())
        for turn in range(len(names)):
            for drug in random_for(seed, turn).sample(drugs, len(drugs)):
                name = random_for(seed, drug.set_id).sample(names, len(names))[turn]
                yield f"{drug.set_id}-{name}", (drug.set_id, name)

    async def work(plan: tuple[str, str]) -> Record:
        return await off_loop(_write, bench, split, *plan, seed, held_out)

    recipe = {"seed": seed, "cutoff": cutoff, "held_out": held_out, "writer": TEMPLATES}
    with open_stage(folder, "questions", recipe) as stage:
        return await stage.run(
            plans(), work, concurrency=concurrency, limit=limit, on_tally=on_tally
        )


def _write(
    bench: Workbench, split: Split, set_id: str, topic: str, seed: int, held_out: bool
) -> Record:
    rng, label = random_for(seed, set_id, topic), bench.labels().label(set_id)
    draft = write_fact(label, templates()[topic], rng)
    profile = profile_of(label)
    names = [label.name.partition(" (")[0], " and ".join(profile.ingredients)]
    name = rng.choice(names)
    question, (source,) = draft.question.replace(DRUG, name), draft.sources
    tool = min(
        (t for t in bench.toolbox().catalogue if source.field in t.returned_fields),
        key=lambda tool: len(tool.returned_fields),
    )
    result = bench.toolbox().run(tool.name, {"drug_name": name}, CallContext(question))
    if source.passage.evidence(label, tool.name) not in result["evidence"]:
        raise RejectedError("the tool does not return the passage")
    if not held_out and split.named_in(f"{question} {draft.explanation}"):
        raise RejectedError("names a held-out drug")
    options = rng.sample([draft.answer, *draft.wrong], len(draft.wrong) + 1)
    return Question(
        id=f"{set_id}-{topic}",
        question=question,
        options=dict(zip("ABCD", options, strict=True)),
        correct_answer="ABCD"[options.index(draft.answer)],
        category=draft.category,
        writer=TEMPLATES,
        kind="drug",
        explanation=draft.explanation,
        drugs=[name],
        set_ids=[set_id],
        reference_calls=[ToolCall(id="1", name=tool.name, arguments={"drug_name": name})],
    ).model_dump()
