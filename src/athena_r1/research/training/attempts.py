"""A question and what the agent did with it: all that rewards and measures look at."""

from dataclasses import dataclass

from athena_r1.core.ledger import results_in
from athena_r1.core.options import RunOptions
from athena_r1.core.trace import CONTROL_TOOLS, Entry, ResultEntry
from athena_r1.models.markup import read_output
from athena_r1.research.datagen import faults
from athena_r1.research.datagen.keys import asked
from athena_r1.research.episodes import Episode
from athena_r1.research.questions.question import Question
from athena_r1.research.training.recipe import Runs
from athena_r1.tools.catalogue import Catalogue


@dataclass(frozen=True)
class Attempt:
    question: Question
    trace: list[Entry]
    forced: bool = False

    @classmethod
    def of(cls, question: Question, episode: Episode | None) -> "Attempt":
        return cls(question, episode.trace, episode.result.forced) if episode else cls(question, [])

    @property
    def answer(self) -> str | None:
        """The model's own: not one forced from it, nor the program's note that it gave none."""
        thoughts = faults.thoughts_in(self.trace)
        if self.forced or not thoughts or not read_output(thoughts[-1]["raw"]).text:
            return None
        return thoughts[-1]["answer"]

    @property
    def lookups(self) -> list[ResultEntry]:
        return [r for r in results_in(self.trace) if r["call"]["name"] not in CONTROL_TOOLS]

    @property
    def readings(self) -> list[ResultEntry]:
        """The lookups that were valid and brought evidence."""
        invalid = faults.invalid_calls(self.trace)
        return [r for r in self.lookups if r["evidence"] and r["call"] not in invalid]

    def concerns_the_question(self, result: ResultEntry) -> bool:
        """It holds a passage of a label that the question was written from, if any was."""
        wanted, passages = self.question.set_ids, self.question.reference_evidence
        # A demo digest's evidence has no set id, so only the very passage tells it.
        return any(
            not wanted or item["set_id"] in wanted or item["id"] in passages
            for item in result["evidence"]
        )

    @property
    def invalid(self) -> int:
        return len(faults.invalid_calls(self.trace)) + faults.unreadable_replies(self.trace)

    def label_lookups(self, catalogue: Catalogue) -> list[ResultEntry]:
        tools = ((result, catalogue.get(result["call"]["name"])) for result in self.lookups)
        return [result for result, tool in tools if tool and tool.reads_labels]

    def outage(self, catalogue: Catalogue) -> str | None:
        """Why the labels could not be read, which says nothing about the model."""
        results = self.label_lookups(catalogue)
        return next((r["content"] for r in results if r["status"] == "unavailable"), None)


def shows_options(question: Question) -> bool:
    """Open-ended, as published, unless only the options name the drugs to choose from."""
    return question.kind == "disease"


def text_of(question: Question) -> str:
    return asked(question, with_options=shows_options(question))


def options_for(runs: Runs, seed: int, **sampling: float) -> RunOptions:
    limits = {"max_round": runs.max_round, "max_new_tokens": runs.max_new_tokens}
    return RunOptions.model_validate({**limits, **sampling, "seed": seed})
