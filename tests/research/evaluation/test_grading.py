import pytest

from athena_r1.research.evaluation.grading import grade_by_words, holds
from athena_r1.research.intervals import mean_interval
from athena_r1.research.questions.question import Marking, Question


@pytest.mark.parametrize(
    ("text", "phrase", "is_held"),
    [
        ("Give 50 mg/m² on Friday.", "50 mg/m 2 on friday", True),
        ("Give 25 mg.", "5 mg", False),
        ("Give 2.5 mg.", "5 mg", False),
        ("Give 25 mg.", "2.5 mg", False),
        ("Avoid below 300.", "below 30", False),
        ("Avoid below 30.", "below 30", True),
        ("Anything.", "…", False),
    ],
)
def test_a_phrase_is_found_by_its_letters_and_whole_numbers(text, phrase, is_held):
    assert holds(text, [phrase]) is is_held


@pytest.mark.parametrize(
    ("conclusion", "grade"),
    [
        ("1,020 mg weekly", "right"),
        ("30 mg/kg weekly", "unsettled"),
        ("80 mg/kg weekly", "wrong"),
    ],
)
def test_a_dose_that_must_be_worked_out_is_not_earned_by_its_rule(conclusion, grade):
    marking = Marking(phrases=["30 mg/kg"], numbers=["1020 mg"], wrong=["80 mg/kg"])
    question = Question(id="1", question="?", correct_answer="1,020 mg", marking=marking)
    assert grade_by_words(question, conclusion, is_answered=True) == grade


def test_a_number_need_not_be_typed_as_text():
    assert Marking(numbers=[20, 2.5]).numbers == ["20", "2.5"]


def test_the_interval_of_a_cost():
    assert mean_interval([8, 12, 8, 12]) == pytest.approx([7.7368, 12.2632], abs=1e-4)
    assert mean_interval([8]) is None
