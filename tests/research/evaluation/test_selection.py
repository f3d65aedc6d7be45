from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.evaluation.selection import sample, shuffled
from athena_r1.research.questions.question import Question


def question(*texts, key="A", id="q"):
    options = dict(zip("ABCDE", texts, strict=False))
    return Question(id=id, question="Which?", options=options, correct_answer=key)


def orders(one):
    return {tuple(shuffled(one, seed).options.values()) for seed in range(40)}


@given(st.integers(0, 10**6), st.sampled_from("ABCD"))
def test_the_key_follows_its_option(seed, key):
    before = question("one", "two", "three", "four", key=key)
    after = shuffled(before, seed)
    assert after.options[after.correct_answer] == before.options[key]
    assert list(after.options) == list("ABCD")
    assert sorted(after.options.values()) == sorted(before.options.values())


def test_one_seed_spreads_the_keys_over_the_letters():
    many = (question("one", "two", "three", "four", id=str(n)) for n in range(400))
    keys = Counter(shuffled(one, 0).correct_answer for one in many)
    assert all(70 < keys[letter] < 130 for letter in "ABCD")


@pytest.mark.parametrize("text", ["All of the above.", "none of these", "Both of the above"])
def test_no_option_crosses_one_that_speaks_of_those_above_it(text):
    assert orders(question("one", "two", text, "four")) == {
        ("one", "two", text, "four"),
        ("two", "one", text, "four"),
    }


@pytest.mark.parametrize(
    "text", ["Both A and B", "A, B and C", "(a) and (c)", "Neither A nor B", "Only B", "B only"]
)
def test_options_that_name_others_by_letter_stay_as_they_are(text):
    assert len(orders(question("one", "two", "three", text))) == 1


@pytest.mark.parametrize("text", ["Store above 25 °C", "Vitamin B only", "All above 65 years"])
def test_options_that_only_look_like_those_are_shuffled(text):
    assert len({order.index(text) for order in orders(question("one", "two", text))}) == 3


def test_a_sample_depends_on_the_seed_and_grows_without_losing_a_question():
    many = [question("one", "two", id=str(n)) for n in range(50)]
    five = sample(many, 5, 0)
    assert many[:5] != five != sample(many, 5, 1)
    assert five == sample(many[::-1], 5, 0)[::-1]
    assert all(one in sample(many, 10, 0) for one in five)
    assert sample(many, 99, 0) == many
