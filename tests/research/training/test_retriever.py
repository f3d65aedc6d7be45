import shutil

import pytest

from athena_r1.core.errors import InputError
from athena_r1.core.settings import Settings
from athena_r1.research.stage import open_stage
from athena_r1.research.training.recipe import load_recipe
from athena_r1.tools.catalogue import offered_catalogue
from athena_r1.tools.search import ToolSearch
from support.commands import run_command
from support.consults import BOXED, DOSAGE
from support.searches import trace_record
from support.shared import require_module
from support.training import tiny_encoder


class KilledError(Exception):
    pass


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    require_module("sentence_transformers")
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def recipe(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text(
        "[toolrag]\nmax_steps = 2\nsave_steps = 1\nwarmup_steps = 0\nlearning_rate = 0.01"
    )
    return path


@pytest.fixture
def train(base, recipe, tmp_path):
    from athena_r1.research.training.retriever import train_retriever

    def train(out, data=None, seed=0, **options):
        settings = Settings(rag_model=str(base), home=tmp_path, tool_categories=["fda_drug_label"])
        data = data or traces(tmp_path / "data")
        return train_retriever(data, settings, out, load_recipe(recipe), seed=seed, **options)

    return train


def traces(folder, tools=(DOSAGE, BOXED)):
    needs = {DOSAGE: "dose", BOXED: "boxed warning"}
    records = [trace_record(f"{n}{t}", f"{needs[t]} {n}", t) for n in range(15) for t in tools]
    with open_stage(folder, "traces", {}) as stage:
        stage.path().write_text("".join(record.model_dump_json() + "\n" for record in records))
    return folder


def embeddings(folder):
    from safetensors.numpy import load_file

    return load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]


def test_two_steps_move_the_weights_and_the_result_loads_as_rag_model(
    base, recipe, tmp_path, capsys, monkeypatch
):
    def cli(*arguments):
        return run_command(capsys, monkeypatch, *arguments, "--json").line

    data, out = traces(tmp_path / "data"), tmp_path / "out"
    line = cli("train", "toolrag", data, "--out", out, "--recipe", recipe, "--rag-model", base)
    assert (line["steps"], line["traces"]) == (2, 30)
    assert abs(embeddings(out) - embeddings(base)).max() > 0.005
    scores = line["scores"]["new_wording"]
    assert scores["n"] > 0
    assert scores["untrained"].keys() == scores["trained"].keys() == {"dense", "hybrid"}
    assert cli("tools", "search", "dose", "--rag-model", out)["method"] == "hybrid"


def test_a_killed_run_goes_on_to_the_weights_of_a_whole_one(train, tmp_path):
    def kill(done, total):
        if done == 2:
            raise KilledError

    with pytest.raises(KilledError):
        train(tmp_path / "resumed", on_step=kill)
    steps = []
    train(tmp_path / "resumed", on_step=lambda done, total: steps.append(done))
    train(tmp_path / "whole")
    assert steps == [1, 2]
    assert embeddings(tmp_path / "resumed") == pytest.approx(embeddings(tmp_path / "whole"))


def test_search_keeps_no_vectors_of_an_earlier_model_in_the_same_folder(train, tmp_path):
    def ranking(home):
        settings = Settings(rag_model=str(out), home=home, tool_categories=["fda_drug_label"])
        found = ToolSearch(offered_catalogue(settings), settings).find("dose", 150)
        return [tool.name for tool in found.tools]

    train(out := tmp_path / "out")
    before = ranking(tmp_path / "used")
    shutil.rmtree(out)
    train(out, seed=1)
    assert before != ranking(tmp_path / "used") == ranking(tmp_path / "fresh")


def test_traces_of_one_tool_are_refused_since_they_hold_no_wrong_answer(train, tmp_path):
    with pytest.raises(InputError, match="must use two tools"):
        train(tmp_path / "out", traces(tmp_path / "few", [DOSAGE]))


def test_a_record_that_is_no_trace_is_named(base, recipe, tmp_path, capsys, monkeypatch):
    data = traces(tmp_path / "edited")
    with (data / "traces.jsonl").open("a") as file:
        file.write('{"id": "odd"}\n')
    flags = ["--out", tmp_path / "out", "--recipe", recipe, "--rag-model", base]
    done = run_command(capsys, monkeypatch, "train", "toolrag", data, *flags)
    assert (done.status, "Record 31 of" in done.err) == (2, True)
