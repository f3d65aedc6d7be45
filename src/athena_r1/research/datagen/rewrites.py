"""Other words for a tool, so that a model learns to read specs and not to recall names."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from random import Random
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from athena_r1.core.errors import ModelError
from athena_r1.core.package_data import toml_reader
from athena_r1.core.records import ToolSpec
from athena_r1.research.seeds import random_for, seed_for
from athena_r1.research.stage import OnTally, Record, RejectedError, Stage, open_stage
from athena_r1.research.stored import records_as
from athena_r1.research.teacher import Teacher, prompt

REWRITES = 20  # of each tool, as published

# One request for each, since twenty rewrites would not fit in a reply.
_STYLES = ("terse", "plain and explicit", "formal, with camelCase names", "a clinician's words")
_PART_OF_A_NAME = re.compile(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])")
_data = toml_reader("athena_r1.research.datagen")

Progress = Callable[[int], AbstractContextManager[OnTally]]  # given how many items there are


class Wording(BaseModel):
    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,199}$")]
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Rewrite(Wording):
    arguments: dict[str, Wording]  # by the present name


class _Reply(BaseModel):
    rewrites: list[Rewrite]


class _Stored(_Reply):
    tool: str


class Rewrites:
    """The teacher's where it gave some, and otherwise by rule."""

    def __init__(self, seed: int, stage: Stage | None = None) -> None:
        self._seed = seed
        self._failures = _reasons_by_tool(stage.failures()) if stage else {}
        # By name and arguments, since a tool may have changed since a trace found it.
        self._by_tool: dict[tuple[str, ...], list[Rewrite]] = defaultdict(list)
        for record in records_as(_Stored, stage) if stage else ():
            for rewrite in record.rewrites:
                self._by_tool[record.tool, *sorted(rewrite.arguments)].append(rewrite)

    def of(self, spec: ToolSpec) -> list[Rewrite]:
        rewrites = self._by_tool[spec["name"], *sorted(spec["parameter"].get("properties", {}))]
        if not rewrites:
            if reason := self._failures.get(spec["name"]):  # so that the sample waits for it
                raise ModelError(f"{spec['name']} could not be rewritten: {reason}")
            rng = random_for(self._seed, spec["name"])
            rewrites += (_by_rule(spec, rng) for _ in range(REWRITES))
        return rewrites


async def write_rewrites(
    teacher: Teacher,
    specs: Sequence[ToolSpec],
    folder: Path,
    *,
    seed: int,
    concurrency: int,
    progress: Progress,
) -> Rewrites:
    """The stage `rewrites`, for tools that are each given once."""
    count = REWRITES // len(_STYLES)

    async def work(item: tuple[ToolSpec, str]) -> Record:
        spec, style = item
        request = prompt(__package__, "rewrite", spec=json.dumps(spec), count=count, style=style)
        reply = await teacher.ask(request, _Reply, seed=seed_for(seed, spec["name"], style))
        arguments = spec["parameter"].get("properties", {}).keys()
        whole = [one.model_dump() for one in reply.rewrites if one.arguments.keys() == arguments]
        if not whole:
            raise RejectedError("rewrites with other arguments")
        return {"tool": spec["name"], "rewrites": whole[:count]}

    items = (
        (f"{spec['name']}/{number}", (spec, style))
        for spec in specs
        for number, style in enumerate(_STYLES, 1)
    )
    with open_stage(folder, "rewrites", {"seed": seed, "teacher": teacher.name}) as stage:
        with progress(len(specs) * len(_STYLES)) as on_tally:
            await stage.run(items, work, concurrency=concurrency, on_tally=on_tally)
        return Rewrites(seed, stage)


def left_to_rules(folder: Path) -> int:
    """How many tools the teacher answered for, and never usably."""
    stage = Stage(folder, "rewrites")
    others = {record.tool for record in records_as(_Stored, stage)}
    others.update(_reasons_by_tool(stage.failures()))
    return len(_reasons_by_tool(stage.rejections()).keys() - others)


def _reasons_by_tool(lines: Iterable[Record]) -> Mapping[str, str]:
    return {line["id"].rpartition("/")[0]: line["reason"] for line in lines}


def _by_rule(spec: ToolSpec, rng: Random) -> Rewrite:
    """Unchecked, since a name that we did not choose may break the pattern for a teacher's."""
    join = rng.choice([_snake_case, _camel_case])

    def renamed(name: str) -> str:
        parts = [part.lower() for part in _PART_OF_A_NAME.findall(name)]
        chosen = (rng.choice([part, *_data("synonyms")["names"].get(part, ())]) for part in parts)
        return join("_".join(chosen).split("_")) or name

    arguments = {
        name: Wording.model_construct(
            name=renamed(name), description=_reworded(schema.get("description", ""), rng)
        )
        for name, schema in spec["parameter"].get("properties", {}).items()
    }
    description = rng.choice(_data("synonyms")["openings"]) + _reworded(spec["description"], rng)
    return Rewrite.model_construct(
        name=renamed(spec["name"]), description=description, arguments=arguments
    )


def _reworded(text: str, rng: Random) -> str:
    phrases = _data("synonyms")["phrases"]
    pattern = rf"\b(?:{'|'.join(map(re.escape, phrases))})\b"
    return re.sub(pattern, lambda found: rng.choice([found[0], *phrases[found[0]]]), text)


def _snake_case(parts: list[str]) -> str:
    return "_".join(parts)


def _camel_case(parts: list[str]) -> str:
    return parts[0] + "".join(part.capitalize() for part in parts[1:])
