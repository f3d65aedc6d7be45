"""The `train` commands as a user runs them."""

import sys

import pytest

from athena_r1.models.reasoner import Sampling
from athena_r1.research.stage import Stage
from support.label_files import bulk_json, record, saved
from support.model_server import MODEL, ModelServer, answer, call, qwen3_template
from support.shared import require_module
from support.traces import build, think
from support.training import tiny_encoder, tiny_model

FEW_STEPS = """
data.questions = 6
sft = { max_steps = 1, warmup_steps = 0, max_length = 4096 }
grpo = { max_steps = 1, num_generations = 2, gradient_accumulation_steps = 2 }
toolrag.max_steps = 2
runs = { max_round = 1, max_new_tokens = 4 }
"""
OLD, NEW = ["velotrazine", "orbexamine", "quorafenib", "talmoxetine"], ["zuvantinib", "brindolol"]


@pytest.fixture
def labels(tmp_path, monkeypatch):
    def label(name, hours):
        made = record(
            name,
            pharmacokinetics=[f"The elimination half-life of {name} is {hours} hours."],
            storage_and_handling=["Store at 20°C to 25°C (68°F to 77°F)."],
        )
        made["openfda"]["application_number"] = ["NDA219500" if name in NEW else "NDA020001"]
        return made

    records = [label(name, hours) for hours, name in enumerate(OLD + NEW, 11)]
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    return saved(tmp_path / "labels.json", bulk_json(records))


def reading_the_label(body):
    """Always reads the pharmacokinetics, whatever was asked."""
    drug = next(name for name in NEW if name in body["prompt"].lower())
    return [
        call("Tool_RAG", description="pharmacokinetics of a drug", limit=20),
        call("FDA_get_pharmacokinetics_by_drug_name", drug_name=drug),
        answer("I have read it."),
    ][body["prompt"].count("<|im_start|>assistant") - 1]


def test_one_command_runs_the_chain_and_a_second_finds_it_done(
    cli, labels, tmp_path, monkeypatch, caplog
):
    require_module("trl")
    monkeypatch.setenv("ATHENA_RAG_MODEL", str(tiny_encoder(tmp_path / "encoder")))
    recipe, out = saved(tmp_path / "recipe.toml", FEW_STEPS), tmp_path / "run"
    chain = ["train", "all", "--model", tiny_model(tmp_path / "tiny"), "--labels", labels]
    chain += ["--out", out, "--recipe", recipe, "--held-out", 2, "--json"]

    line = cli(*chain).line
    assert line["questions"] == 6 and line["samples"] >= 3 * line["traces"] > 0
    assert [line[model]["n"] for model in ("base", "sft", "grpo")] == [2, 2, 2]
    assert "| Finished runs | 0 (0–66) | 0 (0–66) | 0 (0–66) |" in (out / "results.md").read_text()
    for folder, drugs in (("data", OLD), ("held-out", NEW)):
        asked = {id for q in Stage(out / folder, "questions").records() for id in q["set_ids"]}
        assert asked and asked <= set(drugs)

    made = {path: path.stat().st_mtime_ns for path in out.rglob("*.safetensors")}
    assert len(made) == 3
    again = cli(*chain)
    assert again.line == line and "stays as it is" in again.err
    assert made == {path: path.stat().st_mtime_ns for path in made}

    reasoner = build(backend="athena", local=True, model=str(out / "grpo"))
    assert think(reasoner, sampling=Sampling(max_new_tokens=2)).thought["raw"]

    measure = ["train", "measure", "--model", out / "sft", "--local", "--labels", labels]
    cli(*measure, "--out", "m", "--recipe", recipe, "--held-out", 1, "--cutoff", 2022)
    assert caplog.text.count("may have seen these drugs") == 1

    # Figures and later stages must not outlive the weights that they came from.
    with (out / "sft/adapter_model.safetensors").open("ab") as file:
        file.write(b" ")
    assert "was started with adapter" in cli(*chain).line["error"]


def test_the_teacher_writes_the_data_and_not_the_model_in_training(cli, labels):
    require_module("trl")
    with ModelServer(lambda body: "No JSON today.", models=["teacher"]) as server:
        naming = ["--model", "student", "--teacher", "teacher", "--base-url", server.url]
        done = cli("train", "all", *naming, "--labels", labels, "--out", "run")
    assert {body["model"] for body in server.bodies} == {"teacher"}
    assert done.status != 0 and "Traceback" not in done.err


def test_a_served_model_is_measured_once_on_each_question(cli, labels, tmp_path):
    with ModelServer(reading_the_label) as server:
        measure = ["train", "measure", "--out", "m", "--labels", labels, "--held-out", 2]
        measure += ["--model", MODEL, "--vllm-url", server.url, "--chat-template", qwen3_template()]
        line = cli(*measure, "--json").line
        assert "| Tool_RAG, label tool, answer | 100 (34–100) |" in cli(*measure).out
    assert len(server.bodies) == 2 * 3
    assert (line["n"], line["whole_path"]["share"], line["correct"]["share"]) == (2, 1, 0)


def test_a_model_that_its_server_lacks_is_the_models_failure(cli, labels):
    with ModelServer() as server:
        naming = ["--model", "absent", "--vllm-url", server.url]
        done = cli("train", "measure", *naming, "--labels", labels, "--out", "m", "--held-out", 2)
    assert (done.status, server.bodies) == (3, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sft", "data"], "Give --model"),
        (["sft", "nowhere", "--model", "m"], "holds no samples"),
        (["grpo", "nowhere", "--model", "m"], "holds no questions"),
        (["sft", "data", "--model", "m", "--recipe", "absent.toml"], "Cannot read absent.toml"),
        (["sft", "data", "--model", "m", "--recipe", "typo.toml"], "learning_rat"),
        (["sft", "data", "--model", "m", "--recipe", "seed.toml"], "Leave seed out"),
        (["all", "--model", "m", "--recipe", "late.toml"], "[grpo]"),
        (["measure"], "Name the model"),
    ],
)
def test_bad_input_is_named_before_any_model_is_loaded(cli, tmp_path, arguments, cause):
    require_module("trl")
    saved(tmp_path / "data/samples.jsonl", '{"id": "1"}\n')
    saved(tmp_path / "typo.toml", "sft.learning_rat = 1")
    saved(tmp_path / "late.toml", "grpo.num_generations = 3")
    saved(tmp_path / "seed.toml", "sft.seed = 1")
    done = cli("train", *arguments, "--out", "out")
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


@pytest.mark.parametrize(
    ("command", "folder"), [(["ask", "Why?"], "run/sft"), (["train", "preflight"], "run")]
)
def test_the_folder_of_a_failed_run_is_named_as_that(
    cli, labels, tmp_path, monkeypatch, command, folder
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    require_module("trl")
    saved(tmp_path / "run/sft/training.recipe.json", '{"format": 1}\n')
    done = cli(*command, "--model", folder, "--local", "--labels", labels)
    assert done.status == 2
    assert "sft holds a training run that has not finished" in done.err


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "trl", None)
    assert 'pip install ".[train]"' in cli("train", "all", "--model", "m", "--out", "o").err
