"""The figures of a run, from its folder. A question with no record has failed, and is wrong."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from athena_r1.core.errors import InputError
from athena_r1.research.evaluation.plan import departures_from_paper
from athena_r1.research.intervals import mean_interval, wilson
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import Record, Stage, read_lines

STAGE = "answers"
ASKED = "asked.jsonl"

_OUTCOMES = ("correct", "wrong", "no_match", "refused", "failed")
COSTS = ("prompt_tokens", "completion_tokens", "rounds", "elapsed_s")
_MARKS = ("outcome", "choice", "identified", "verdicts", "tools_used", "source_unavailable")
_FOR_FIGURES = (*COSTS, *_MARKS, "status")


@dataclass(frozen=True)
class Run:
    recipe: Record
    questions: list[Question]  # with their options as shown
    records: dict[str, Record]  # by id, without the long texts

    @classmethod
    def read(cls, folder: Path) -> "Run":
        stage = Stage(folder, STAGE)
        recipe = stage.recipe()
        try:
            questions = [Question(**line) for line in read_lines(stage.path(ASKED))]
            records = {r["id"]: {name: r[name] for name in _FOR_FIGURES} for r in stage.records()}
        except (KeyError, ValueError) as error:
            raise InputError(f"Cannot read the run in {folder}: {error}") from None
        if recipe is None or not questions:
            raise InputError(f"{folder} holds no run. Give a folder that `eval --out` wrote.")
        # An earlier sitting may have asked a larger sample.
        return cls(recipe, questions, {q.id: records[q.id] for q in questions if q.id in records})

    def outcome(self, question: Question) -> str:
        return str(self.records.get(question.id, {}).get("outcome", "failed"))

    def is_right(self, question: Question) -> bool:
        return self.outcome(question) == "correct"

    def is_wrong_and_answered(self, question: Question) -> bool:
        """An answer that settles nothing counts too, since its status says that it does."""
        status = self.records.get(question.id, {}).get("status")
        return status == "answered" and not self.is_right(question)

    def figures(self, questions: Sequence[Question]) -> Record:
        records = [self.records[one.id] for one in questions if one.id in self.records]
        costs = {cost: [record[cost] for record in records] for cost in COSTS}
        misleading = sum(map(self.is_wrong_and_answered, questions)) / len(questions)
        return {
            **accuracy(map(self.is_right, questions)),
            "wrong_and_answered": {
                "share": misleading,
                "interval": wilson(misleading, len(questions)),
            },
            "categories": {
                name: accuracy(map(self.is_right, group))
                for name, group in by_category(questions).items()
            },
            "mean": {cost: fmean(values) if values else None for cost, values in costs.items()},
            "mean_intervals": {cost: mean_interval(values) for cost, values in costs.items()},
        }


def summarise(run: Run) -> Record:
    questions, recipe, records = run.questions, run.recipe, list(run.records.values())
    outcomes = Counter(map(run.outcome, questions))
    return {
        **run.figures(questions),
        **{outcome: outcomes[outcome] for outcome in _OUTCOMES},
        **{name: recipe[name] for name in ("model", "mapper", "protocol", "paper")},
        "paper_departures": departures_from_paper(recipe) if recipe["paper"] else None,
        "benchmark": _joined(question.benchmark for question in questions),
        "writer": _joined(question.writer for question in questions),
        "baselines": baselines(questions) if questions[0].options else None,
        "description": _description(run),
        "statements": _statements(records) if recipe["backend"] != "quotes" else None,
        "used_tools": sum(bool(record["tools_used"]) for record in records),
        "source_unavailable": sum(record["source_unavailable"] for record in records),
        "settings": recipe,
    }


def accuracy(marks: Iterable[bool]) -> Record:
    counts = Counter(marks)
    n = counts.total()
    return {"n": n, "accuracy": counts[True] / n, "interval": wilson(counts[True] / n, n)}


def by_category(questions: Sequence[Question]) -> dict[str, list[Question]]:
    groups = defaultdict(list)
    if any(question.category for question in questions):
        for question in questions:
            groups[question.category or "uncategorised"].append(question)
    return dict(sorted(groups.items()))


def baselines(questions: Sequence[Question]) -> dict[str, float]:
    keys = Counter(question.correct_answer for question in questions)
    return {
        "chance": fmean(1 / len(question.options) for question in questions),
        "majority_letter": max(keys.values()) / len(questions),
        "longest_option": fmean(
            is_longest(question, question.correct_answer) for question in questions
        ),
    }


def is_longest(question: Question, letter: str) -> float:
    """Options of equal length share the credit."""
    lengths = [len(text) for text in question.options.values()]
    return (len(question.options[letter]) == max(lengths)) / lengths.count(max(lengths))


def _description(run: Run) -> Record | None:
    pairs = [(q, run.records.get(q.id, {})) for q in run.questions if q.identities]
    if not pairs:
        return None
    return {
        "identified": accuracy(bool(record.get("identified")) for _, record in pairs),
        "answer_alone": accuracy(record.get("choice") == q.correct_answer for q, record in pairs),
    }


def _statements(records: Sequence[Record]) -> Record | None:
    verdicts: Counter[str] = Counter()
    for record in records:
        verdicts.update(record["verdicts"])
    n = verdicts.total()
    return {"n": n, "supported": verdicts["supported"] / n} if n else None


def _joined(names: Iterable[str | None]) -> str | None:
    return ", ".join(sorted(set(filter(None, names)))) or None
