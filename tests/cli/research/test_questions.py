import json
import re
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from athena_r1.core.settings import Settings
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.questions.reading import read_questions
from athena_r1.research.stage import Stage
from athena_r1.tools.context import CallContext
from support.formulary import FORMULARY, NEW, product, teacher, write_labels
from support.model_server import MODEL, ModelServer, failure, shown

NAMES = ["drugpc", "brandpc", "genericpc", "descriptionpc", "treatmentpc"]


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_labels(tmp_path_factory.mktemp("formulary") / "labels.json")


@pytest.fixture
def datagen(cli, labels):
    def run(stage, *flags, out="out", labels=labels):
        return cli("datagen", stage, *flags, "--out", out, "--labels", labels, "--json")

    return run


@pytest.fixture
def taught(datagen):
    def run(script, *arguments, **options):
        with ModelServer(script) as server:
            done = datagen(*arguments, "--base-url", server.url, "--model", MODEL, **options)
        return done, server.bodies

    return run


def made(name="questions", out="out"):
    return list(Stage(Path(out), name).records())


def reasons():
    return [line["reason"] for line in Stage(Path("out"), "questions").rejections()]


def key(question):
    return question["options"][question["correct_answer"]]


def test_a_larger_limit_extends_the_file_that_the_seed_gives(datagen):
    assert datagen("questions", "--limit", 4).line == {"questions": 4, "traces": 0, "samples": 0}
    datagen("questions", "--limit", 12)
    datagen("questions", "--limit", 12, "--concurrency", 1, out="again")
    datagen("questions", "--limit", 12, "--seed", 1, out="other")
    assert len(made()) == 12
    assert made() == made(out="again") != made(out="other")


def test_no_training_question_touches_a_held_out_drug(datagen):
    assert "give only" in datagen("questions", "--limit", 500).err
    assert {question["kind"] for question in made()} == {"drug", "disease", "chain"}
    assert not re.search("(?i)zelvatinib|novatrel|saltrel|duotrel|lonesta", json.dumps(made()))
    assert "names a held-out drug" in reasons()


def test_only_the_suited_drug_is_the_key_of_a_case(datagen):
    datagen("questions", "--kind", "disease")
    assert {"gout" in question["question"] for question in made()} == {True, False}
    for question in made():
        assert key(question) == "Kiddora"
        assert set(question["options"].values()) == {"Kiddora", "Barrex"}
        assert all(6 <= int(age) < 18 for age in re.findall(r"\d+", question["question"]))


def test_reference_calls_return_the_passages_from_the_named_products(datagen, labels, shared_home):
    datagen("benchmark")
    toolbox = Workbench(Settings(home=shared_home, labels=str(labels))).toolbox()
    for question in (question for name in NAMES for question in made(name)):
        run = partial(toolbox.run, context=CallContext(question["question"]))
        results = [run(call["name"], call["arguments"]) for call in question["reference_calls"]]
        shown_from = {item["id"]: item["set_id"] for r in results for item in r["evidence"]}
        cited = {shown_from[evidence] for evidence in question["reference_evidence"]}
        assert cited == set(question["set_ids"])


def test_the_benchmarks_are_named_as_ours_and_eval_reads_them(datagen, cli, labels):
    lines = datagen("benchmark").lines
    assert [line["benchmark"].lower() for line in lines] == [f"{name}-style" for name in NAMES]
    for line in lines:
        questions = read_questions(Path(line["path"]), need_options=True)
        assert len(questions) == line["questions"] > 0
        assert {(q.benchmark, q.writer) for q in questions} == {(line["benchmark"], "templates")}
    assert cli("eval", lines[4]["path"], "--out", "run", "--labels", labels).status == 0


def test_brand_and_generic_items_stay_paired_and_keep_their_product(datagen):
    datagen("benchmark", "brandpc")
    said = datagen("benchmark", "genericpc").err
    for plain, brand, generic in zip(*map(made, NAMES[:3]), strict=True):
        for field in ("id", "options", "correct_answer", "set_ids"):
            assert plain[field] == brand[field] == generic[field]
        assert plain["set_ids"][0].title() in brand["question"]
        if plain["set_ids"] == ["lonesta"]:
            assert generic["question"] == brand["question"].replace("Lonesta", "quorafexan")
    # "zelvatinib" finds one of its two products, so the other keeps its brand.
    swapped = {q["set_ids"][0] for q in made("genericpc") if q["drugs"] == ["zelvatinib"]}
    assert len(swapped) == 1
    names = [[q["drugs"][0] for q in made(name)] for name in ("drugpc", "genericpc")]
    differing, branded = sum(map(str.__ne__, *names)), sum(map(str.istitle, names[1]))
    assert differing and branded
    assert f"{differing} of {len(names[0])} items name the drug otherwise" in said
    assert f"{branded} could not take such a name" in said


def test_a_description_names_nothing_and_admits_every_fitting_drug(datagen, tmp_path):
    twins = [
        product(*names, NEW) for names in [("Novatrel", "zelvatinib"), ("Orvex", "orbanidine")]
    ]
    labels = write_labels(tmp_path / "twins.json", [*twins, FORMULARY[3]])
    datagen("benchmark", "descriptionpc", labels=labels)
    identities = {frozenset(question["identities"]) for question in made("descriptionpc")}
    assert identities == {
        frozenset(["Novatrel", "zelvatinib", "Orvex", "orbanidine"]),
        frozenset(["Lonesta", "quorafexan"]),
    }
    for question in made("descriptionpc"):
        assert not any(
            name.lower() in question["question"].lower() for name in question["identities"]
        )


def test_a_benchmark_that_needs_a_teacher_says_so(datagen, tmp_path):
    labels = write_labels(tmp_path / "one.json", [FORMULARY[3]])
    done = datagen("benchmark", "treatmentpc", labels=labels)
    assert (done.status, "without a teacher" in done.err) == (2, True)
    assert len(datagen("benchmark", labels=labels).lines) == 4


@pytest.mark.parametrize(
    ("flags", "source", "mend"), [((), "live", "labels sync"), (("--cutoff", 1990), None, "later")]
)
def test_labels_that_leave_nothing_to_ask_are_refused(datagen, labels, flags, source, mend):
    done = datagen("questions", *flags, labels=source or labels)
    assert (done.status, mend in done.err) == (2, True)


@pytest.mark.parametrize(("kind", "replies"), [("drug", 4), ("chain", 4), ("disease", 5)])
def test_a_teacher_writes_each_kind_and_checks_it_three_times(taught, kind, replies):
    done, bodies = taught(teacher, "questions", "--kind", kind, "--limit", 1, "--concurrency", 1)
    (question,) = made()
    assert (done.status, question["writer"], question["kind"]) == (0, MODEL, kind)
    assert (question["drugs"][0] in question["question"]) == (kind == "drug")
    tests = [re.findall(r"The test: Is it (\w+)", shown(body)) for body in bodies[-replies:]]
    assert tests == [[]] * (replies - 3) + [["grounded"], ["answerable"], ["explained"]]


@pytest.mark.parametrize(
    ("asked", "change", "reason"),
    [
        ("Is it grounded", {"passed": False}, "not grounded"),
        ("Is it answerable", {"passed": False}, "not answerable"),
        ("Is it explained", {"passed": False}, "not explained"),
        ("Write one", {"wrong_options": []}, "unusable teacher reply"),
        ("Write one", {"passages": [99]}, "cites a passage that was not given"),
        ("Write one", {"question": "What is it?"}, "does not name its drug"),
        ("Write one", {"wrong_options": ["a", "A", "b"]}, "options repeat"),
        ("Write one", {"answer": "a long answer " * 9}, "the answer stands out by its length"),
        ("Write one", {"explanation": "Unlike zelvatinib."}, "names a held-out drug"),
    ],
)
def test_one_bad_reply_costs_one_item(taught, asked, change, reason):
    changes = [change]

    def script(body):
        spoilt = changes.pop() if changes and asked in shown(body) else {}
        return json.dumps(json.loads(teacher(body)) | spoilt)

    taught(script, "questions", "--kind", "drug", "--limit", 2, "--concurrency", 1)
    assert len(made()) == 2
    assert reason in reasons()


@pytest.mark.parametrize("reply", ["Lorem ipsum.", failure(400)])
def test_a_useless_teacher_ends_the_command_early(taught, reply):
    done, bodies = taught(lambda body: reply, "questions", "--limit", 500)
    assert (done.status, "in a row" in done.err) == (3, True)
    assert len(bodies) < 45


def test_a_question_about_the_name_itself_is_not_swapped(taught):
    def script(body):
        reply = json.loads(teacher(body))
        if "wrong_options" in reply:
            names = {"answer": "quorafexan", "wrong_options": ["dravoxetam", "orbanidine", "other"]}
            reply |= names
        return json.dumps(reply)

    taught(script, "benchmark", "--limit", 8)
    about_name = [
        [question["question"] for question in made(name) if question["set_ids"] == ["lonesta"]]
        for name in NAMES[:3]
    ]
    assert about_name[0] == about_name[1] == about_name[2] != []


def test_a_stored_question_of_the_first_format_is_read():
    (question,) = read_questions(Path(__file__).parent / "fixtures/questions-1.jsonl")
    assert (question.benchmark, question.correct_answer) == ("DescriptionPC-style", "B")
    assert question.identities == ["quorafexan", "Lonesta"]


def test_a_benchmark_limits_a_usual_key_and_training_questions_do_not(datagen):
    def greatest_lead(questions):
        lead = Counter(map(key, questions))
        lead.subtract(t for q in questions for t in q["options"].values() if t != key(q))
        return max(lead.values())

    datagen("benchmark", "drugpc", "--limit", 5)
    datagen("benchmark", "drugpc")
    datagen("benchmark", "drugpc", "--concurrency", 1, out="unbroken")
    datagen("questions", "--kind", "drug")
    assert made("drugpc") == made("drugpc", "unbroken")
    assert greatest_lead(made("drugpc")) == 1 < greatest_lead(made())


def test_no_second_try_is_promised_once_the_limit_is_met(taught):
    replies = [failure(400)]
    done, _ = taught(
        lambda body: replies.pop() if replies else teacher(body), "questions", "--limit", 2
    )
    assert (done.line["questions"], Stage(Path("out"), "questions").tally().failed) == (2, 1)
    assert "tries them again" not in done.err


@pytest.mark.parametrize(
    ("command", "name"), [(["questions"], "questions"), (["benchmark", "brandpc"], "drugpc")]
)
@pytest.mark.parametrize(
    "edit",
    [{"question": None}, {"drugs": []}, {"set_ids": []}, {"set_ids": ["x"]}, {"options": {}}],
)
def test_an_edited_question_that_cannot_be_used_is_named(datagen, command, name, edit):
    datagen(*command, "--limit", 1)
    Path(f"out/{name}.jsonl").write_text(json.dumps(made(name)[0] | edit))
    done = datagen(*command, "--limit", 2)
    assert (done.status, "Record 1 of" in done.err) == (2, True)
