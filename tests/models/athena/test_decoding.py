"""The decoder against plain passes of transformers, on tiny models with random weights."""

from collections import Counter

import pytest

from athena_r1.core.errors import ModelError
from athena_r1.models.reasoner import Sampling
from support.shared import require_module

GREEDY = Sampling(temperature=0)
SIZES = {"vocab_size": 100, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.5}
FAMILIES = {
    "qwen3": {"head_dim": 8},
    "mistral": {"sliding_window": 3},
    "lfm2": {"layer_types": ["conv", "full_attention"], "block_auto_adjust_ff_dim": False},
}


def model_of(family):
    require_module("transformers")
    import torch
    import transformers

    torch.set_num_threads(1)
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **SIZES, **FAMILIES[family])
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.fixture
def model():
    return model_of("qwen3")


def replies(decoder, prompts, limits, samplings=None):
    from athena_r1.models.athena.drawing import Request

    return decoder.replies([*map(Request, prompts, limits, samplings or [GREEDY] * len(prompts))])


def decoder_of(model, **options):
    from athena_r1.models.athena.decoding import Decoder

    return Decoder(model, ends=[], **options)


def shapes_read_by(model):
    shapes = []
    model.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: shapes.append(tuple(given[0].shape))
    )
    return shapes


@pytest.mark.parametrize("family", FAMILIES)
def test_batched_replies_from_reused_keys_are_those_of_transformers(family, monkeypatch):
    model = model_of(family)
    import torch

    monkeypatch.setattr("athena_r1.models.athena.decoding._ROOM", 2)
    monkeypatch.setattr("athena_r1.models.athena.decoding._CPU_PIECE_TOKENS", 2)
    decoder, prompts = decoder_of(model), [[5, 6, 7, 8], [5, 6, 9]]
    made = replies(decoder, prompts, [6, 3])
    prompts += [prompts[0] + made[0] + [70, 71], [5, 6, 9], [80]]
    made += replies(decoder, prompts[2:], [5, 5, 5])
    assert list(map(len, made)) == [6, 3, 5, 5, 5]
    for prompt, reply in zip(prompts, made, strict=True):
        logits = model(torch.tensor([prompt + reply])).logits[0]
        assert logits[len(prompt) - 1 : -1].argmax(-1).tolist() == reply


def test_a_later_round_reads_only_what_is_new(model):
    decoder, prompts = decoder_of(model), [[start] * 30 for start in range(8)]
    shapes = shapes_read_by(model)
    for _ in range(3):
        shapes.clear()
        made = replies(decoder, prompts, [3] * 8)
        prompts = [[*prompt, *reply, 70, 71] for prompt, reply in zip(prompts, made, strict=True)]
    assert shapes == [(1, 2)] * 8 + [(8, 1)] * 3


def test_a_seed_gives_the_same_reply_alone_and_among_others(model):
    from athena_r1.models.athena.drawing import Penalties

    prompts, limits = [[5, 6, 7], [5, 6, 7], [8], [9, 10]], [8, 8, 3, 6]
    samplings = [Sampling(seed=1), Sampling(seed=2), GREEDY]
    samplings.append(Sampling(seed=3, temperature=2, top_k=0, presence_penalty=2))
    penalties = Penalties(presence=0.5, repetition=1.5)
    together = replies(decoder_of(model, penalties=penalties), prompts, limits, samplings)
    alone = replies(decoder_of(model, penalties=penalties, most_rows=1), prompts, limits, samplings)
    assert together == alone
    assert together[0] != together[1]


@pytest.mark.parametrize(
    ("shaping", "expected"),
    [
        ({}, [0.1, 0.4, 0, 0.2, 0.3]),
        ({"temperature": 0.5}, [1 / 30, 16 / 30, 0, 4 / 30, 9 / 30]),
        ({"top_k": 2}, [0, 4 / 7, 0, 0, 3 / 7]),
        ({"top_p": 0.8}, [0, 4 / 9, 0, 2 / 9, 3 / 9]),
        ({"min_p": 0.6}, [0, 4 / 7, 0, 0, 3 / 7]),
    ],
)
def test_tokens_are_drawn_as_often_as_they_are_likely(shaping, expected):
    require_module("transformers")
    import torch

    from athena_r1.models.athena.drawing import Penalties, Reply, Request, Sampler

    plain = {"temperature": 1, "top_k": 0, "top_p": 1}
    rows = [Reply(Request([0], 50, Sampling(seed=n, **plain | shaping))) for n in range(100)]
    scores = torch.tensor([[0.1, 0.4, 0, 0.2, 0.3]] * 100).log()
    sampler = Sampler(rows, Penalties(), scores)
    for _ in range(50):
        sampler.draw(scores)
    counts = Counter(token for row in rows for token in row.tokens)
    assert [counts[token] / 5000 for token in range(5)] == pytest.approx(expected, abs=0.025)
    assert counts.keys() == {token for token in range(5) if expected[token]}


def test_a_batch_that_runs_out_of_memory_goes_on_with_fewer_rows(model):
    import torch

    def hold_two_short_rows(_, given):
        if len(given[0]) > 2 or given[0].shape[1] > 20:
            raise torch.OutOfMemoryError

    prompts, samplings = [[n, 6, 7] for n in range(5)], [Sampling(seed=n) for n in range(5)]
    expected = replies(decoder_of(model), prompts, [4] * 5, samplings)
    model.model.layers[1].register_forward_pre_hook(hold_two_short_rows)
    decoder = decoder_of(model)
    assert replies(decoder, prompts, [4] * 5, samplings) == expected
    with pytest.raises(ModelError, match="ran out of memory"):
        replies(decoder, [[50] * 30], [4])
