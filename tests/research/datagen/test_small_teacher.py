"""The embedded backend as teacher, with a script in llama.cpp's place."""

import json
from dataclasses import dataclass, field

import pytest

from athena_r1.cli.research.running import run_with
from athena_r1.core.errors import ModelError
from athena_r1.research.datagen.faults import calls_in, thoughts_in
from athena_r1.research.questions.generation import NoQuestionsError, generate_questions
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import Stage
from support.datagen import KINETICS, Workshop, half_life_question
from support.formulary import FORMULARY, OLD, product, write_labels
from support.shared import require_module

QUESTION = "What is the half-life of velotrazine?"
ANSWER = "The elimination half-life of velotrazine is 14 hours."
REPLIES = {
    "question, wrong_options": {
        "question": QUESTION,
        "wrong_options": ["20 hours", "35 hours", "48 hours", "60 hours"],
    },
    "answer": {"answer": "14 hours"},
    "thought, description": {"thought": "I need its half-life.", "description": "pharmacokinetics"},
    "thought": {"thought": "I will read the label of velotrazine."},
    "thought, answer": {"thought": "Pharmacokinetics settles it.", "answer": ANSWER},
}


@dataclass
class Script:
    """Replies by the fields that the request's grammar enforces."""

    settings: dict
    changes: dict = field(default_factory=dict)
    prompts: list = field(default_factory=list)
    device = "a script"

    def generate(self, request, on_text, stop):
        from athena_r1.models.embedded.engine import Generated

        if "grammar" not in request:
            return Generated("OK")
        self.prompts.append(request["messages"][-1]["content"])
        fields = ", ".join(json.loads(request["grammar"].partition("%json")[2])["properties"])
        return Generated(json.dumps(REPLIES[fields] | self.changes.get(fields, {})))

    def wait_until_idle(self):
        pass


@pytest.fixture
def small(tmp_path, monkeypatch):
    require_module("xllamacpp")
    (path := tmp_path / "small.gguf").write_bytes(b"GGUF")
    script = Script({"backend": "embedded", "model": str(path)})
    monkeypatch.setattr("athena_r1.models.embedded.runner._load", lambda path: script)
    return script


def written(tmp_path, small, records, kind="drug"):
    shop = Workshop(tmp_path / "data", write_labels(tmp_path / "labels.json", records))
    bench, how = shop.bench(**small.settings), {"limit": 1, "seed": 0, "concurrency": 1}
    try:
        run_with(bench, lambda: generate_questions(bench, shop.folder, kinds=[kind], **how))
    except (NoQuestionsError, ModelError):
        assert shop.records("questions") == []
    return shop


def label(kinetics=ANSWER):
    others = {"dosage_and_administration": "Take with food.", "pharmacokinetics": kinetics}
    return [product("Velotrazine", "velotrazine", OLD, **others)]


def test_code_takes_the_key_from_the_label_and_the_check_does_not_show_it(tmp_path, small):
    shop = written(tmp_path, small, label())
    (question,) = shop.records("questions")
    assert question["options"][question["correct_answer"]] == "14 hours"
    assert question["explanation"] == f'The label says: "{ANSWER}"'
    writing, checking = small.prompts
    assert "Answer: 14 hours" in writing
    assert "Answer: 14 hours" not in checking
    assert "schema" not in writing
    assert checking.startswith(writing.partition("\nAnswer: 14 hours")[0])


@pytest.mark.parametrize(
    "kinetics",
    [
        "The half-life of velotrazine is not 14 hours.",
        "The half-life of velotrazine is at least 14 hours.",
        "The half-life is 14 hours in adults and 9 hours in children.",
        "The half-life of velotrazine is 14 ± 2 hours.",
        "It was measured in a 6-week study.",
    ],
)
def test_an_amount_that_is_no_plain_answer_costs_no_reply(tmp_path, small, kinetics):
    shop = written(tmp_path, small, label(kinetics))
    assert set(shop.reasons("questions")) == {"no plain amount for a small teacher"}
    assert small.prompts == []


@pytest.mark.parametrize("doubtful", ["840 minutes", "10 to 16 hours", "3 days", "long", "20 h"])
def test_a_wrong_option_that_may_be_true_or_repeats_gives_way(tmp_path, small, doubtful):
    options = ["20 hours", doubtful, "35 hours", "48 hours"]
    small.changes["question, wrong_options"] = {"wrong_options": options}
    shop = written(tmp_path, small, label(f"{ANSWER} It is not found after 72 hours."))
    (question,) = shop.records("questions")
    assert set(question["options"].values()) == {"14 hours", "20 hours", "35 hours", "48 hours"}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"question": "Is velotrazine's half-life 14 hours?"}, "the question holds its answer"),
        ({"question": "Which of these fits velotrazine?"}, "the question does not stand alone"),
        (
            {"question": "When is velotrazine not gone?"},
            "the question denies what the label states",
        ),
        ({"wrong_options": ["few", "many", "2 hours", "none"]}, "its wrong options may be true"),
        ({"answer": "114 hours"}, "not answerable"),
    ],
)
def test_an_unfit_question_is_rejected(tmp_path, small, change, reason):
    small.changes["answer" if "answer" in change else "question, wrong_options"] = change
    shop = written(tmp_path, small, label())
    assert shop.records("questions") == []
    assert reason in shop.reasons("questions")


@pytest.mark.parametrize(
    ("sentence", "asked", "unit"),
    [
        ("Avoid pregnancy for 14 days after the last dose.", "for how long while taking", "days"),
        ("Give 14 mg twice daily.", "what is the daily dose of", "mg"),
        ("Harm was seen at a dose of 14 mg.", "what is the maximum dose of", "mg"),
    ],
)
def test_a_question_to_which_the_key_is_no_answer_is_rejected(
    tmp_path, small, sentence, asked, unit
):
    options = [f"{number} {unit}" for number in (2, 3, 4, 5)]
    wording = {"question": f"In adults, {asked} velotrazine?", "wrong_options": options}
    small.changes = {"question, wrong_options": wording, "answer": {"answer": f"14 {unit}"}}
    shop = written(tmp_path, small, label(sentence))
    assert "the question asks for another amount" in shop.reasons("questions")


def test_a_garbled_name_is_put_right(tmp_path, small):
    small.changes["question, wrong_options"] = {"question": QUESTION.replace("otra", "utro")}
    (question,) = written(tmp_path, small, label()).records("questions")
    assert question["question"].lower() == QUESTION.lower()


def test_a_choice_among_drugs_is_left_to_templates_and_gives_no_trace(tmp_path, small):
    shop = written(tmp_path, small, FORMULARY, "disease")
    assert [question["writer"] for question in shop.records("questions")] == ["templates"]
    shop.folder = tmp_path / "traces"
    shop.folder.mkdir()
    assert shop.traces(half_life_question(kind="disease"), **small.settings) == []
    assert shop.reasons() == ["a choice among drugs needs a larger teacher"]
    assert small.prompts == []


def test_it_words_each_step_without_the_key_and_rewrites_no_tool(shop, small):
    (record,) = shop.traces(**small.settings)
    assert [(call["name"], call["arguments"]) for call in calls_in(record["trace"])] == [
        ("Tool_RAG", {"description": "pharmacokinetics", "limit": 5}),
        (KINETICS, {"drug_name": "velotrazine"}),
    ]
    assert [(step["reasoning"], step["answer"]) for step in thoughts_in(record["trace"])] == [
        ("I need its half-life.", None),
        ("I will read the label of velotrazine.", None),
        ("Pharmacokinetics settles it.", ANSWER),
    ]
    assert len(shop.samples(augment=1, **small.settings)) == 3
    assert ["14 hours" in prompt for prompt in small.prompts] == [False, False, True]


@pytest.mark.parametrize(
    ("fields", "change", "reason"),
    [
        ("thought, answer", {"answer": "Its half-life is 9 hours."}, "wrong answer"),
        ("thought", {"thought": "I will confirm that it is 14 hours."}, "answered from memory"),
        ("thought, answer", {"thought": "Section 99 settles it."}, "answered from memory"),
        (
            "thought, answer",
            {"answer": f"{ANSWER[:-1]}, which permits nightly dosing."},
            "answered from memory",
        ),
    ],
)
def test_what_the_label_has_not_said_gives_no_trace(shop, small, fields, change, reason):
    small.changes[fields] = change
    assert shop.traces(**small.settings) == []
    assert (shop.reasons(), len(small.prompts)) == ([reason], 3)
    (line,) = Stage(shop.folder, "traces").rejections()
    assert next(iter(change.values())) in line["detail"]


def test_an_answer_may_not_take_a_false_premise_from_its_question(shop, small):
    small.changes["thought, answer"] = {"answer": ANSWER.replace("The", "The maximum")}
    question = half_life_question(question="What is the maximum half-life of velotrazine?")
    assert shop.traces(question, **small.settings) == []
    assert shop.reasons() == ["answered from memory"]


def test_a_chain_is_checked_under_its_name_and_solved_by_a_search(tmp_path, small):
    shop = written(tmp_path, small, label(), "chain")
    (question,) = shop.records("questions")
    assert "velotrazine" not in question["question"].lower()
    assert QUESTION.lower() in small.prompts[1].lower()

    thoughts = iter(["Which drug is it?", "I will search.", "Now its kinetics.", "I will read."])

    def varied(request, *rest):
        if '"answer"' not in request.get("grammar", '"answer"'):
            thought = next(thoughts)
            small.changes = {"thought": {"thought": thought}}
            small.changes["thought, description"] = {"thought": thought, "description": thought}
        return Script.generate(small, request, *rest)

    small.generate = varied
    (record,) = shop.traces(Question(**question), **small.settings)
    names = [call["name"] for call in calls_in(record["trace"])]
    assert names == ["Tool_RAG", "FDA_get_drug_names_by_indication", "Tool_RAG", KINETICS]
