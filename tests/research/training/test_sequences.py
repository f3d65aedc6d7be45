from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.training.sequences import Turn, sequences_of

TOKENS = st.lists(st.integers(0, 1), min_size=1, max_size=3)


def test_turns_that_extend_one_another_share_a_sequence():
    (only,) = sequences_of([Turn([1, 2], [3]), Turn([1, 2, 3, 4], [5, 6], [-0.5, -0.25])])
    assert only.ids == [1, 2, 3, 4, 5, 6]
    assert only.trained == [0, 0, 1, 0, 1, 1]
    assert only.logprobs == [0, 0, 0, 0, -0.5, -0.25]


@given(st.lists(st.tuples(st.booleans(), TOKENS, TOKENS), max_size=6))
def test_each_token_of_each_reply_is_trained_once_after_exactly_what_it_followed(steps):
    turns = []
    for extends, added, reply in steps:
        before = turns[-1].prompt + turns[-1].reply if extends and turns else []
        turns.append(Turn(before + added, reply))
    written = [t.prompt + t.reply[: at + 1] for t in turns for at in range(len(t.reply))]
    trained = [
        s.ids[: at + 1] for s in sequences_of(turns) for at, on in enumerate(s.trained) if on
    ]
    assert trained == written
