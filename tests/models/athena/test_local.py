"""In-process generation, on a tiny model with random weights."""

import asyncio
import sys
import threading

import pytest

from athena_r1.core.errors import ContextOverflowError, InputError, ModelError
from athena_r1.core.settings import Settings
from athena_r1.models.athena.local import LocalCompleter
from athena_r1.models.reasoner import Sampling
from support.model_server import qwen3_template
from support.shared import require_module
from support.traces import build, think

GREEDY = Sampling(temperature=0, max_new_tokens=12)
LONG_PROMPT = "Give 10 mg daily. " * 40


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    require_module("transformers")
    import tokenizers
    import torch
    import transformers

    torch.set_num_threads(1)
    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("model")
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    letters = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(alphabet)}, [])
    )
    letters.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters)
    tokenizer.chat_template = qwen3_template().read_text()
    tokenizer.save_pretrained(folder)
    config = transformers.LlamaConfig(
        vocab_size=256,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=4096,
        initializer_range=0.3,
        eos_token_id=None,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


def complete(folder, sampling, prompt=LONG_PROMPT, **settings):
    completer = LocalCompleter(Settings(model=str(folder), **settings))
    return asyncio.run(completer.complete(prompt, sampling))


def test_loading_draws_no_bar_but_a_download_may(folder, capsys, monkeypatch):
    from huggingface_hub.utils import are_progress_bars_disabled
    from transformers.utils import logging

    monkeypatch.delenv("HF_HUB_DISABLE_PROGRESS_BARS", raising=False)
    logging.enable_progress_bar()
    downloads_were_quiet = are_progress_bars_disabled()
    complete(folder, GREEDY)

    assert "Loading weights" not in capsys.readouterr().err
    assert are_progress_bars_disabled() == downloads_were_quiet


@pytest.mark.parametrize("penalty", [None, 1.8])
def test_greedy_text_is_what_transformers_generates(folder, penalty):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    given = tokenizer(LONG_PROMPT, return_tensors="pt")["input_ids"]
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    made = model.generate(given, max_new_tokens=12, do_sample=False, repetition_penalty=penalty)
    completion = complete(folder, GREEDY, repetition_penalty=penalty)
    assert completion.text == tokenizer.decode(made[0, given.shape[1] :])
    assert completion.usage == {"prompt_tokens": len(LONG_PROMPT), "completion_tokens": 12}
    assert completion.cut_off


def test_a_seed_repeats_a_sample_and_the_hosts_random_state_is_untouched(folder):
    import torch

    before = torch.get_rng_state()
    texts = [complete(folder, Sampling(max_new_tokens=12, seed=s)).text for s in (1, 1, 2, None)]
    assert texts[0] == texts[1] != texts[2]
    assert torch.equal(torch.get_rng_state(), before)


def test_a_presence_penalty_widens_the_vocabulary(folder):
    sampling = Sampling(temperature=0, max_new_tokens=60)
    plain, penalised = (complete(folder, sampling, presence_penalty=p).text for p in (0, 2))
    assert len(set(penalised)) > len(set(plain))


def test_a_prompt_longer_than_the_context_is_an_overflow(folder):
    with pytest.raises(ContextOverflowError, match="5000 tokens"):
        complete(folder, GREEDY, "x" * 5000)


def test_cancelling_stops_the_generation(folder, monkeypatch):
    import torch

    from athena_r1.models.athena import drawing

    drawn, started, cancelled = [], threading.Event(), threading.Event()

    def draw(*_):
        drawn.append(1)
        started.set()
        cancelled.wait()
        return torch.tensor([[5]])

    async def cancel_then_ask_again(completer):
        task = asyncio.create_task(completer.complete("x", Sampling(max_new_tokens=500)))
        await asyncio.to_thread(started.wait)
        task.cancel()
        await asyncio.wait([task])
        cancelled.set()
        await completer.complete("x", Sampling(max_new_tokens=2))

    monkeypatch.setattr(drawing, "_drawn", draw)
    asyncio.run(cancel_then_ask_again(LocalCompleter(Settings(model=str(folder)))))
    assert len(drawn) == 1 + 2


def test_overlapping_prompts_are_written_together_as_each_would_be_alone(folder, monkeypatch):
    from athena_r1.models.athena.drawing import Sampler

    completer = LocalCompleter(Settings(model=str(folder)))
    asked = [(f"{n} mg " * n, Sampling(max_new_tokens=6, seed=n)) for n in range(1, 9)]
    alone = [asyncio.run(completer.complete(*one)) for one in asked]
    draw, sizes, all_sent = Sampler.draw, [], threading.Event()

    def watched(sampler, scores):
        all_sent.wait()
        sizes.append(len(scores))
        draw(sampler, scores)

    async def together():
        prompts = [*asked, ("x" * 5000, GREEDY)]
        tasks = [asyncio.create_task(completer.complete(*one)) for one in prompts]
        await asyncio.sleep(0)
        all_sent.set()
        return await asyncio.gather(*tasks, return_exceptions=True)

    monkeypatch.setattr(Sampler, "draw", watched)
    *completions, too_long = asyncio.run(together())
    assert completions == alone and isinstance(too_long, ContextOverflowError)
    assert max(sizes) == 8 and len(sizes) <= 7


def test_an_adapter_folder_is_merged_and_borrows_the_base_template(folder, tmp_path, monkeypatch):
    require_module("peft")
    import peft
    import transformers

    base = transformers.AutoModelForCausalLM.from_pretrained(folder)
    config = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=512)
    (adapted := peft.get_peft_model(base, config)).save_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    given = tokenizer(LONG_PROMPT, return_tensors="pt")["input_ids"]
    made = adapted.generate(given, max_new_tokens=12, do_sample=False)[0, given.shape[1] :]
    monkeypatch.setattr(peft.tuners.lora.Linear, "forward", None)
    assert (
        complete(tmp_path, GREEDY).text == tokenizer.decode(made) != complete(folder, GREEDY).text
    )
    step = think(build(backend="athena", local=True, model=str(tmp_path)), sampling=GREEDY)
    assert "cut off" in step.problem


def test_a_folder_without_weights_is_named(folder, tmp_path):
    with pytest.raises(ModelError, match=f"Cannot load {tmp_path}"):
        complete(tmp_path, GREEDY)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install .*\[local\]"):
        think(build(backend="athena", local=True))


def test_text_is_passed_on_as_it_is_made_and_on_the_event_loop(folder):
    pieces = []
    completer = LocalCompleter(Settings(model=str(folder)))

    def on_text(text):
        asyncio.get_running_loop()  # raises in any other thread
        pieces.append(text)

    completion = asyncio.run(completer.complete(LONG_PROMPT, GREEDY, on_text))
    assert len(pieces) > 1 and "".join(pieces) == completion.text
