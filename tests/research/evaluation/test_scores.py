from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.evaluation.scores import Run, baselines, summarise
from athena_r1.research.intervals import wilson
from athena_r1.research.questions.question import Question
from support.shared import require_module


@given(st.integers(0, 300), st.integers(1, 300), st.booleans())
def test_the_interval_is_wilsons(some, others, flipped):
    require_module("scipy")
    from scipy.stats import binomtest

    right, n = others if flipped else some, some + others
    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson(right / n, n) == pytest.approx(list(expected))


def test_baselines_allow_for_ties_and_for_the_number_of_options():
    questions = [
        Question(id="1", question="?", options={"A": "long", "B": "x"}, correct_answer="A"),
        Question(id="2", question="?", options={"A": "long", "B": "x"}, correct_answer="B"),
        Question(id="3", question="?", options=dict.fromkeys("ABCD", "same"), correct_answer="B"),
    ]
    assert baselines(questions) == pytest.approx(
        {"chance": 1.25 / 3, "majority_letter": 2 / 3, "longest_option": 1.25 / 3}
    )


def test_a_run_in_format_1_opens():
    summary = summarise(Run.read(Path(__file__).parent / "data" / "format-1"))
    assert (summary["n"], summary["correct"], summary["wrong"], summary["failed"]) == (3, 1, 1, 1)


def test_the_paired_test_is_mcnemars_exact_one():
    require_module("scipy")
    from athena_r1.research.evaluation.comparison import paired_test

    result = paired_test(1, 9, 50)
    assert result["p_value"] == pytest.approx(2 * 11 / 2**10)
    assert result["difference"] == pytest.approx(0.16)
    assert result["interval"] == pytest.approx([0.0360, 0.2717], abs=1e-4)
    assert paired_test(0, 0, 50)["p_value"] == 1
