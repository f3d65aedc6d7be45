"""The preflight on a tiny model's config. What it does only on a GPU is not run."""

import json

import pytest

from athena_r1.research.training.recipe import load_recipe
from support.label_files import saved
from support.shared import REPOSITORY, require_module
from support.training import tiny_model

GIB = 1 << 30
SHORT = """
data.questions = 100
sft = { max_length = 40, gradient_accumulation_steps = 2, num_train_epochs = 3 }
runs = { max_round = 2, max_new_tokens = 3, max_trained_tokens = 50 }
[grpo]
num_generations = 2
gradient_accumulation_steps = 2
"""
QWEN3_8B = {"model_type": "qwen3", "vocab_size": 151936, "num_hidden_layers": 36, "head_dim": 128}
QWEN3_8B |= {"hidden_size": 4096, "intermediate_size": 12288, "max_position_embeddings": 40960}
QWEN3_8B |= {"num_attention_heads": 32, "num_key_value_heads": 8}


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    require_module("trl")
    return tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def run(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")  # The command sets it.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    config = saved(tmp_path / "shape/config.json", (tiny / "config.json").read_text())

    def run(*flags, more="", model=("--model", config, "--random-weights")):
        recipe = saved(tmp_path / "recipe.toml", SHORT + more)
        return cli("train", "preflight", *model, "--recipe", recipe, *flags)

    return run


def test_each_trainer_takes_one_step_at_its_longest_and_hours_are_projected(run, tiny):
    done = run("--gpus", 4, "--json", model=("--model", tiny))
    sft, grpo = done.line["sft"], done.line["grpo"]
    assert (done.status, done.line["fits"]) == (0, True)
    assert (sft["steps"], grpo["steps"]) == (3 * 13, 4)
    for trial, tokens in ((sft, 2 * 40), (grpo, 2 * 50)):
        assert trial["tokens_a_second"] * trial["seconds_a_step"] == pytest.approx(tokens)
        assert trial["hours"] == pytest.approx(trial["steps"] * trial["seconds_a_step"] / 3600)
        assert 0 < trial["peak_gib"] < done.line["memory_gib"]


def test_running_out_of_memory_and_vllms_share_are_verdicts(run, monkeypatch):
    import torch
    import trl

    def run_out(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(trl.SFTTrainer, "compute_loss", run_out)
    monkeypatch.setattr("athena_r1.research.training.memory.device_bytes", lambda: 100 * GIB)
    done = run(more="use_vllm = true\nvllm_gpu_memory_utilization = 0.95")
    assert done.status == 3
    assert "| Set aside for vLLM, GiB | 0.0 | 95.0 |" in done.out
    assert "The recipe does not fit in the 100.0 GiB" in done.out
    assert "SFT: It ran out of memory. In the recipe, set activation_checkpointing" in done.out
    assert "GiB with vLLM's share, and 5.0 should stay free" in done.out


def test_a_config_alone_needs_random_weights(run, tiny):
    done = run(model=("--model", tiny / "config.json"))
    assert done.status == 2 and "add --random-weights" in done.err


def test_qwen3_8b_is_not_built_where_its_weights_cannot_fit(tiny, tmp_path, monkeypatch):
    import torch

    from athena_r1.research.training import memory, preflight

    monkeypatch.setattr(memory, "device_bytes", lambda: 12 * GIB)
    monkeypatch.setattr(preflight, "training_dtype", lambda: torch.bfloat16)
    monkeypatch.setattr(preflight, "_random_policy", lambda *_: pytest.fail("It was built."))
    config = saved(tmp_path / "config.json", json.dumps(QWEN3_8B))
    recipe = load_recipe(REPOSITORY / "recipes/qwen3-8b.toml")
    found = preflight.preflight(str(config), recipe, random_weights=True)
    assert not found.fits and "ran out of memory" in found.sft.problem
    # 15.3 of weights, 3.4 of keys and values for 24,576 tokens, and 2 to work in
    assert "vLLM needs about 20.6 GiB" in found.grpo.problem
