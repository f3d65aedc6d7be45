"""Two steps of each trainer on a tiny model with random weights and a real tokenizer."""

import asyncio
import shutil
from pathlib import Path
from unittest.mock import create_autospec

import pytest

from athena_r1 import AthenaR1
from athena_r1.core.errors import InputError, SourceUnavailableError
from athena_r1.core.options import RunOptions
from athena_r1.core.records import nothing
from athena_r1.research.datagen.filters import HeldOut
from athena_r1.research.datagen.samples import generate_samples
from athena_r1.research.datagen.traces import generate_traces
from athena_r1.research.stage import Stage
from athena_r1.research.training.recipe import load_recipe
from athena_r1.research.training.sequences import Turn
from support.label_files import saved
from support.model_server import ModelServer, qwen3_template
from support.shared import REPOSITORY
from support.training import (
    CHATML,
    GOOD_RUN,
    LOOKUP,
    PASSAGE,
    QUESTION,
    SEARCH,
    answer,
    bench_in,
)

END = "<|im_end|>"
WITH_A_PATIENT = "A woman of 80 with an eGFR of 25 takes orbexamine. May she have velotrazine?"
COLUMNS = ("completion_ids", "env_mask", "logprobs")
# The graph shows this call again with a space after each colon.
RESPACED_RUN = [SEARCH.replace('": ', '":'), LOOKUP, answer("It is for gout.")]


def recipe_with(**tables):
    recipe = load_recipe(None)
    given = recipe.model_dump()
    return recipe.model_validate(given | {name: given[name] | tables[name] for name in tables})


TWO_STEPS = recipe_with(
    sft={"max_length": 4096, "max_steps": 2, "warmup_steps": 0, "save_steps": 1},
    grpo={"max_steps": 2, "num_generations": 2, "gradient_accumulation_steps": 2}
    | {"save_strategy": "no"},
    runs={"max_trained_tokens": 4096},
)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    bench = bench_in(folder, backend="quotes")
    question = QUESTION.model_copy(update={"set_ids": []})
    (folder / "questions.jsonl").write_text(question.model_dump_json() + "\n")
    asyncio.run(generate_traces(bench, folder, seed=0, concurrency=1))
    asyncio.run(generate_samples(bench, folder, seed=0, augment=0))
    return folder


@pytest.fixture(scope="module")
def tuned(tiny, data, tmp_path_factory):
    from athena_r1.research.training.sft import train_sft

    out = tmp_path_factory.mktemp("sft")
    train_sft(data, tiny, out, TWO_STEPS, seed=0)
    return out


@pytest.fixture
def policy(tiny, monkeypatch):
    """In full precision, to compare numbers."""
    from athena_r1.research.training import policy

    monkeypatch.setattr(policy, "has_fast_bf16", lambda: False)
    return policy.load_policy(tiny, None, TWO_STEPS.lora | {"init_lora_weights": False})


def adapter(folder):
    from safetensors.torch import load_file

    return load_file(Path(folder) / "adapter_model.safetensors")


def sent_by_the_product(bench, replies, template, question=QUESTION.question):
    """The prompts that a server of the `athena` backend is sent."""
    same = bench.settings.model_dump(include={"labels", "rag_model", "home", "tool_categories"})
    with ModelServer(replies) as server:
        with AthenaR1(**same, **server.settings("athena") | {"chat_template": template}) as agent:
            agent.answer(question)
    return [body["prompt"] for body in server.bodies]


def runs_of(ids, mask):
    """Each stretch of trained tokens, with all that stands before it."""
    edges = [at for at, (a, b) in enumerate(zip([0, *mask], [*mask, 0], strict=True)) if a != b]
    return [(ids[:a], ids[a:b]) for a, b in zip(edges[::2], edges[1::2], strict=True)]


def replying(tokenizer, scripts):
    """In place of a model: each rollout takes the next script, and follows it."""

    def generate(prompts):
        said = [tokenizer.decode(prompt) for prompt in prompts]
        turns = [text.count("<|im_start|>assistant") - 1 for text in said]
        texts = [scripts[index % len(scripts)][turn] for index, turn in enumerate(turns)]
        return [tokenizer(text + END)["input_ids"] for text in texts]

    return generate


@pytest.fixture
def scripted_rollouts(tiny, monkeypatch):
    """A random model earns nothing, and so has nothing to prefer."""
    import transformers

    from athena_r1.research.training import grpo

    generate = replying(transformers.AutoTokenizer.from_pretrained(tiny), [GOOD_RUN, RESPACED_RUN])

    def decode(requests):
        prompts = [request.prompt for request in requests]
        return list(map(Turn, prompts, generate(prompts)))

    monkeypatch.setattr(grpo, "in_process", lambda policy: decode)
    return generate


def test_two_steps_of_sft_move_the_adapter_and_lower_the_loss(tuned):
    first, second = (line["loss"] for line in Stage(tuned, "training").records() if "loss" in line)
    assert second < first
    assert all(w.any() for name, w in adapter(tuned).items() if "lora_B" in name)  # began at zero
    assert not [*tuned.rglob("*.bin"), *tuned.rglob("*.pt")]


@pytest.mark.parametrize("family", ["chatml", "qwen3"])
def test_sft_trains_on_the_replies_alone_after_the_prompts_that_inference_sends(
    family, bench, data, policy
):
    from athena_r1.research.training.sft import IGNORED, rows_of

    template = qwen3_template().read_text() if family == "qwen3" else CHATML
    policy.tokenizer.chat_template = template
    samples = list(Stage(data, "samples").records())
    replies = [sample["completion"][0]["content"] for sample in samples]
    prompts = sent_by_the_product(bench, replies, template)

    rows = list(rows_of(samples, policy, None))
    trained = [
        (before, policy.tokenizer.decode(reply))
        for row in rows
        for before, reply in runs_of(row["input_ids"], [x != IGNORED for x in row["labels"]])
    ]
    sent = zip(prompts, replies, strict=True)
    assert trained == [(policy.encode(prompt), reply + END) for prompt, reply in sent]
    assert len(rows) < len(samples) == 3


@pytest.mark.parametrize("name", ["checkpoints/checkpoint-9/mine.txt", "adapter_config.json"])
def test_a_folder_that_holds_somebodys_files_is_left_alone(tiny, data, tmp_path, name):
    from athena_r1.research.training.sft import train_sft

    theirs = saved(tmp_path / name, "{}")
    with pytest.raises(InputError, match="already holds"):
        train_sft(data, tiny, tmp_path, TWO_STEPS, seed=0)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [theirs]


def test_the_loss_at_the_targets_alone_is_the_loss_of_transformers(tiny, data, tuned):
    import torch

    from athena_r1.research.training.policy import load_policy
    from athena_r1.research.training.sft import rows_of

    policy = load_policy(tiny, None)
    (row,) = rows_of(Stage(data, "samples").records(), policy, None)
    expected = policy.model(**{key: torch.tensor([ids]) for key, ids in row.items()}).loss.item()
    first = next(Stage(tuned, "training").records())  # The adapter starts by adding nothing.
    assert first["loss"] == pytest.approx(expected, rel=1e-3)


def test_samples_that_are_too_long_are_left_out_and_never_cut(data, policy, caplog):
    from athena_r1.research.training.sft import rows_of

    (whole,) = rows_of(Stage(data, "samples").records(), policy, None)
    (row,) = rows_of(Stage(data, "samples").records(), policy, len(whole["input_ids"]) - 1)
    assert policy.tokenizer.decode(row["input_ids"]).endswith("}}\n</tool_call>" + END)
    assert "1 samples are over" in caplog.text


def test_sft_goes_on_after_a_kill_to_the_same_weights(tiny, data, tuned, tmp_path):
    from athena_r1.research.training.sft import train_sft

    def die_at_the_second(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_sft(data, tiny, tmp_path, TWO_STEPS, seed=0, on_step=die_at_the_second)
    torn = tmp_path / "checkpoints/checkpoint-2"
    torn.mkdir()
    (torn / "trainer_state.json").write_text('{"global_')
    with pytest.raises(InputError, match="seed = 0"):
        train_sft(data, tiny, tmp_path, TWO_STEPS, seed=1)

    with pytest.raises(InputError, match="a training run that has not finished"):
        train_sft(data, str(tmp_path), tmp_path / "more", TWO_STEPS, seed=0)
    shutil.rmtree(tmp_path / "more")

    seen, thriftier = [], TWO_STEPS.model_copy(deep=True)
    thriftier.sft["activation_checkpointing"] = True
    for _ in range(2):  # The second finds the work done.
        train_sft(data, tiny, tmp_path, thriftier, seed=0, on_step=lambda n, _: seen.append(n))
    assert seen == [1, 2]
    assert all(weight.equal(adapter(tuned)[name]) for name, weight in adapter(tmp_path).items())


def test_two_steps_of_grpo_move_the_adapter_with_the_loss_on_the_models_own_tokens(
    bench, data, tuned, scripted_rollouts, tmp_path, monkeypatch
):
    import trl

    from athena_r1.research.training.grpo import train_grpo

    compute_loss, taught = trl.GRPOTrainer.compute_loss, {}

    def watched(trainer, model, inputs, **options):
        ids, decode = inputs["completion_ids"][0].tolist(), trainer.processing_class.decode
        mask = (inputs["completion_mask"] * inputs["tool_mask"])[0].tolist()
        assert PASSAGE in decode([token for token, on in zip(ids, mask, strict=True) if not on])
        replies = [decode(reply).removesuffix(END) for _, reply in runs_of(ids, mask)]
        taught[inputs["advantages"].item() > 0] = replies
        return compute_loss(trainer, model, inputs, **options)

    monkeypatch.setattr(trl.GRPOTrainer, "compute_loss", watched)
    log = train_grpo(bench, data, str(tuned), tmp_path, TWO_STEPS, seed=0)
    assert (taught[True][-1], taught[False][-1]) == (GOOD_RUN[-1], RESPACED_RUN[-1])
    assert {reply for run in taught.values() for reply in run} == {*GOOD_RUN, *RESPACED_RUN}
    assert [line["rewards/correctness/mean"] for line in log] == [0.5, 0.5]
    before, after = adapter(tuned), adapter(tmp_path)
    assert all(0 < (after[name] - before[name]).abs().max() < 1e-3 for name in before)


def test_grpo_learns_from_replies_that_the_model_itself_draws(
    bench, data, tuned, tmp_path, monkeypatch
):
    from athena_r1.research.training import grpo

    monkeypatch.setitem(grpo.REWARDS, "format", lambda attempt: len(attempt.trace[1]["raw"]))
    short = recipe_with(grpo=TWO_STEPS.grpo, runs={"max_round": 1, "max_new_tokens": 8})
    log = grpo.train_grpo(bench, data, str(tuned), tmp_path, short, seed=0)
    assert any(line["grad_norm"] > 0 for line in log)
    assert not any(weight.equal(adapter(tuned)[name]) for name, weight in adapter(tmp_path).items())


def test_a_rollout_that_meets_a_held_out_drug_teaches_nothing(
    bench, data, tuned, scripted_rollouts, tmp_path, monkeypatch
):
    from athena_r1.research.training.grpo import train_grpo

    monkeypatch.setattr(HeldOut, "found_in", lambda _, trace: trace[-1]["answer"] == PASSAGE)
    one_step = recipe_with(grpo=TWO_STEPS.grpo | {"max_steps": 1}, runs=dict(TWO_STEPS.runs))
    train_grpo(bench, data, str(tuned), tmp_path, one_step, seed=0)
    assert all(weight.equal(adapter(tuned)[name]) for name, weight in adapter(tmp_path).items())


def test_a_reply_is_scored_after_its_own_prompt_when_that_is_no_extension_of_the_last(policy):
    import torch

    from athena_r1.research.training.grpo import keep_sequences_apart, row_of

    end = policy.tokenizer.eos_token_id
    turns = [
        Turn([1, 50, 51], [60, end]),
        Turn([1, 50, 51, 60, end, 52], [61, 62]),  # cut off
        Turn([1, 50, 53], [63, end]),
        Turn([1, 54], [64, end]),
    ]
    alone = [
        policy.model(torch.tensor([t.prompt + t.reply])).logits[0, len(t.prompt) - 1 : -1]
        for t in turns
    ]
    keep_sequences_apart(policy)
    row = row_of(turns, end, longest=100)
    ids = torch.tensor([row.ids + [end] * 2])  # padded as TRL pads
    real = torch.tensor([[1] * len(row.ids) + [0] * 2])
    logits = policy.model(input_ids=ids, attention_mask=real, use_cache=False).logits[0]
    together = logits[[at - 1 for at, on in enumerate(row.trained) if on]]
    torch.testing.assert_close(together, torch.cat(alone), atol=1e-4, rtol=0)
    assert row_of(turns, end, longest=7).ids == [1, 50, 51, 60, end]  # of too long a run


def test_a_rollout_reads_the_prompts_that_inference_sends(bench, policy):
    from athena_r1.research.training.rollouts import Rollouts

    # The graph refuses the first reply, and sends back the first answer.
    wrong = answer("Give velotrazine 75 mg daily.")
    replies = ["<tool_call>{", *RESPACED_RUN[:2], wrong, answer(PASSAGE)]
    generate = replying(policy.tokenizer, [replies])
    rollouts = Rollouts(bench, policy, lambda r: [Turn(r[0].prompt, *generate([r[0].prompt]))])
    rollout = asyncio.run(rollouts.run(WITH_A_PATIENT, RunOptions()))
    prompts = sent_by_the_product(bench, replies, policy.tokenizer.chat_template, WITH_A_PATIENT)
    assert [turn.prompt for turn in rollout.turns] == list(map(policy.encode, prompts))
    assert len(prompts) == len(replies)


def test_vllms_log_probabilities_line_up_with_the_tokens_that_it_drew(
    bench, policy, scripted_rollouts, tmp_path
):
    from types import SimpleNamespace

    from trl.generation.vllm_generation import VLLMGeneration

    from athena_r1.research.training import grpo

    def generate(prompts, images, num_generations):
        replies = scripted_rollouts(prompts)
        return prompts, replies, [[[-token] for token in r] for r in replies], None, None

    engine = create_autospec(VLLMGeneration, instance=True)
    engine.generate.side_effect = generate
    recipe = load_recipe(REPOSITORY / "recipes/qwen3-8b.toml")
    trainer = SimpleNamespace(
        args=grpo.grpo_config(recipe, tmp_path, 0),
        state=SimpleNamespace(global_step=0),
        vllm_generation=engine,
    )
    prompts = [QUESTION.model_dump_json()] * 2
    batch = grpo.roll_out(bench, HeldOut(bench, {}), policy, recipe.runs, prompts, trainer)
    assert engine.generate.call_count == 3  # once a round
    for ids, mask, logprobs in zip(*map(batch.get, COLUMNS), strict=True):
        assert logprobs == [-token * on for token, on in zip(ids, mask, strict=True)]


def test_grpo_stops_when_the_labels_are_down_and_does_not_learn_from_it(
    bench, data, tuned, scripted_rollouts, tmp_path, monkeypatch
):
    from athena_r1.research.training.grpo import train_grpo

    monkeypatch.setattr(bench.toolbox(), "run", lambda *_: nothing("unavailable", "It is down."))
    with pytest.raises(SourceUnavailableError, match="It is down"):
        train_grpo(bench, data, str(tuned), tmp_path, TWO_STEPS, seed=0)


def test_the_recipe_for_gpus_is_one_that_trl_peft_and_accelerate_accept(tiny, tmp_path):
    import trl
    from accelerate.commands.config.config_args import load_config_from_file

    from athena_r1.research.training import policy, trainers

    recipe = load_recipe(REPOSITORY / "recipes/qwen3-8b.toml")
    assert trainers.arguments(trl.SFTConfig, "sft", recipe.sft, tmp_path).activation_checkpointing
    assert policy.load_policy(tiny, None, recipe.lora).model.peft_config["default"].r == 64
    launch = load_config_from_file(str(REPOSITORY / "recipes/gpus.yaml"))
    assert (launch.distributed_type, launch.mixed_precision) == ("MULTI_GPU", "bf16")


def test_a_folder_in_the_first_format_is_found_trained(tiny, tmp_path):
    from athena_r1.research.training.trainers import train_once

    out = shutil.copytree(Path(__file__).parent / "data/stored", tmp_path / "out")
    log = train_once(out, {"model": "example/model", "seed": 0}, pytest.fail, pytest.fail)
    assert log == [{"loss": 1.5, "step": 1}]
