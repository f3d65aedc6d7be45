"""The stage `samples`: one for each step of each trace."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from athena_r1.core.errors import InputError
from athena_r1.models.wording import load_prompts
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.sample import sample_of
from athena_r1.research.stage import OnTally, Record, Stage, Tally, open_stage


async def generate_samples(
    bench: Workbench,
    folder: Path,
    *,
    seed: int,
    augment: float,
    concurrency: int = 4,
    on_tally: OnTally = lambda tally: None,
) -> Tally:
    """`augment` is the share of samples whose tools are rewritten, added to and shuffled."""
    traces = Stage(folder, "traces")
    if traces.recipe() is None:
        raise InputError(f"{folder} holds no traces. Run `athena-r1 datagen traces` first.")

    def steps() -> Iterator[tuple[str, Record]]:
        for record in traces.records():
            prompts = replace(
                load_prompts("athena", bench.settings),
                system=record["system_prompt"],
                question=record["question_prompt"],
            )
            trace = record["trace"]
            places = [at for at, entry in enumerate(trace) if entry["kind"] == "thought"]
            for step, at in enumerate(places, 1):
                yield (
                    f"{record['id']}/{step}",
                    {
                        "trace_id": record["id"],
                        "step": step,
                        "teacher": record["teacher"],
                        "augmented": False,
                        **sample_of(trace[:at], trace[at], record["offered"], prompts),
                    },
                )

    async def work(sample: Record) -> Record:
        return sample

    with open_stage(
        folder, "samples", {"seed": seed, "augment": augment, "max_token": bench.settings.max_token}
    ) as stage:
        return await stage.run(steps(), work, concurrency=concurrency, on_tally=on_tally)
