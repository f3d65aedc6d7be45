"""A run's answers, scored again into a folder of their own."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from athena_r1.core.errors import InputError, ModelError
from athena_r1.core.settings import Backend
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.evaluation.mappers import MapperChoice, open_mapper
from athena_r1.research.evaluation.marking import Marker, Reply, graded
from athena_r1.research.evaluation.plan import Plan
from athena_r1.research.evaluation.run import Work, write_run
from athena_r1.research.evaluation.scores import STAGE, Run
from athena_r1.research.evaluation.sheets import item_of, read_grades, require_open
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import OnTally, Record, Stage


class Rescoring:
    def __init__(self, source: Path, out: Path, concurrency: int) -> None:
        if source.resolve() == out.resolve():
            raise InputError("Give another folder as --out, so that the first scores are kept.")
        self._source, self._out, self._concurrency = source, out, concurrency
        self._run = Run.read(source)
        self._records = {record["id"]: record for record in Stage(source, STAGE).records()}
        self.questions = self._run.questions

    async def by_mapper(self, choice: MapperChoice, bench: Workbench, on_tally: OnTally) -> Record:
        recipe = self._run.recipe
        mapper = await open_mapper(choice, bench)
        if choice.kind == "self" and mapper.name != f"self: {recipe['model']}":
            raise InputError(f"--mapper self needs the model that answered: {recipe['model']}.")
        plan = Plan(protocol=recipe["protocol"], seed=recipe["seed"])
        marker = Marker(mapper, plan, is_quoting=recipe["backend"] == Backend.QUOTES)

        async def work(question: Question) -> Record:
            record = self._record_of(question)
            replies = list(_replies(record))
            return record | await marker.mark(question, replies, record["identified"])

        return await self._write({"mapper": mapper.name}, work, on_tally)

    async def from_sheet(self, sheet: Path, grader: str, on_tally: OnTally) -> Record:
        require_open(self._run, self._source)
        grades = read_grades(sheet)
        items = {id: item_of(self._records[id]) for id in self._run.records}
        if ungraded := [item for item in items.values() if item not in grades]:
            raise InputError(
                f"{sheet} has no grade for {len(ungraded):,} of this run's answers, such as "
                f"{ungraded[0]}."
            )
        given = {id: grades[item] for id, item in items.items()}

        async def work(question: Question) -> Record:
            record = self._record_of(question)
            return record | graded(given[question.id], record["said"][0])

        # So that corrected grades are refused, and not passed over as already written.
        digest = hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:16]
        return await self._write({"mapper": f"sheet: {grader}", "grades": digest}, work, on_tally)

    def _record_of(self, question: Question) -> Record:
        if question.id not in self._records:
            raise ModelError(f"{self._source} has no answer to it. Go on with `eval` there first.")
        return self._records[question.id]

    async def _write(self, changed: Record, work: Work, on_tally: OnTally) -> Record:
        recipe = {k: v for k, v in self._run.recipe.items() if k != "grades"} | changed
        return await write_run(self._out, recipe, self.questions, work, self._concurrency, on_tally)


def _replies(record: Record) -> Iterator[Reply]:
    """A record holds the conversation of one trace, and only the last words of the others."""
    kept = record["votes"].index(record["choice"])
    for vote, said in enumerate(record["said"]):
        turns = [*record["conversation"][:1], {"role": "assistant", "content": said}]
        conversation = record["conversation"] if vote == kept else turns
        yield Reply(said, conversation, record.get("blocks", []), record["status"])
