"""Invented labels and questions for DataGen, and a scripted teacher."""

import json
from dataclasses import dataclass, field

from athena_r1.cli.research.running import run_with
from athena_r1.core.configuration import load_settings, read_layers
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen.samples import generate_samples
from athena_r1.research.datagen.traces import generate_traces
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import Stage
from support.consults import rounds_in
from support.label_files import bulk_json, saved
from support.model_server import answer, calls, shown
from support.pharmacy import record

KINETICS = "FDA_get_pharmacokinetics_by_drug_name"
HINT = "Zebra crossing: the kinetics section is the place where this is settled."
HALF_LIVES = {"velotrazine": 14, "quorafenib": 9, "talmoxetine": 31, "brindolol": 6}
NEW_DRUG = "zuvantinib"


def label_file(folder):
    def made(name, hours, **fields):
        kinetics = f"The elimination half-life of {name} is {hours} hours. It's bound to albumin."
        return record(name, name, pharmacokinetics=[kinetics], **fields)

    records = [made(name, hours) for name, hours in HALF_LIVES.items()]
    records[-1]["drug_interactions"] = [f"Avoid use with {NEW_DRUG}, which raises exposure."]
    new = {"block": {"application_number": ["NDA219500"]}, "effective_time": "20260101"}
    return saved(folder / "labels.json", bulk_json([*records, made(NEW_DRUG, 50, **new)]))


def half_life_question(drug="velotrazine", **changes):
    fields = {
        "id": drug,
        "question": f"How long is the half-life of {drug}?",
        "options": {"A": "2 hours", "B": f"{HALF_LIVES[drug]} hours", "C": "70 hours"},
        "correct_answer": "B",
        "kind": "drug",
        "explanation": "The pharmacokinetics section states this figure for healthy adults.",
        "reference_calls": [{"id": "1", "name": KINETICS, "arguments": {"drug_name": drug}}],
    }
    return Question(**fields | changes)


SEARCH = calls(
    ("Tool_RAG", {"description": "pharmacokinetics of a drug", "tool": KINETICS}),
    thinking="A half-life is a matter of pharmacokinetics.",
)
READ = calls((KINETICS, {"drug_name": "velotrazine"}), thinking=f"Now {KINETICS} can read it.")
RIGHT = answer("The elimination half-life of velotrazine is 14 hours.", "The label gives it.")


@dataclass
class Teaching:
    """A step that is a list gives its next reply at each attempt, and repeats its last."""

    steps: list = field(default_factory=lambda: [SEARCH, READ, RIGHT])
    hint: str = HINT
    afterthought: str = "Its label should give the figure."
    verdict: dict = field(default_factory=dict)

    def __call__(self, body):
        text = shown(body)
        if "You are the Helper" in text:
            return json.dumps({"hint": self.hint})
        if "Write the thought that leads" in text:
            return json.dumps({"thought": self.afterthought})
        if "Judge this record" in text:
            passed = dict.fromkeys(["right_tools", "from_sources", "sound"], True)
            return json.dumps(passed | self.verdict)
        if "The answer to judge" in text:
            return json.dumps({"agrees": "14 hours" in text.partition("The answer to judge")[2]})
        if "Take one step" not in text:
            return "B" if "is 14 hours" in text else "A"
        step = self.steps[min(rounds_in(body), len(self.steps) - 1)]
        attempts = step if isinstance(step, list) else [step]
        return attempts[min(text.count("was deleted:"), len(attempts) - 1)]


class Workshop:
    """A folder of questions over the invented labels."""

    def __init__(self, folder, labels):
        self.folder = folder
        self.settings = {"labels": str(labels), "rag_model": "lexical"}

    def bench(self, **settings):
        return Workbench(load_settings(read_layers(self.settings | settings)))

    def traces(self, *questions, **settings):
        lines = (f"{one.model_dump_json()}\n" for one in questions or [half_life_question()])
        saved(self.folder / "questions.jsonl", "".join(lines))
        bench = self.bench(**settings)
        run_with(bench, lambda: generate_traces(bench, self.folder, seed=0, concurrency=2))
        return self.records("traces")

    def samples(self, augment=0, max_token=None, **settings):
        bench, options = self.bench(**settings), {"augment": augment, "max_token": max_token}
        run_with(bench, lambda: generate_samples(bench, self.folder, seed=0, **options))
        return self.records("samples")

    def records(self, name):
        return list(Stage(self.folder, name).records())

    def reasons(self, name="traces"):
        return [line["reason"] for line in Stage(self.folder, name).rejections()]
