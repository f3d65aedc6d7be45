import pytest

from athena_r1.research.questions.duplicates import Asked
from athena_r1.research.questions.question import Question
from athena_r1.research.stage import RejectedError


def question(text, drug, answer="about 12 hours"):
    options = {"A": answer, "B": "other"}
    return Question(
        id="q", question=text.format(drug), options=options, correct_answer="A", drugs=[drug]
    )


@pytest.fixture
def asked():
    asked = Asked()
    asked.admit(question("What is the terminal half-life of {}?", "Novatrel"), "zelvatinib")
    return asked


@pytest.mark.parametrize(
    "repeat",
    [
        question("what is the terminal half life of {}", "Novatrel", "a day"),
        question("What is the mean terminal half-life of {}?", "zelvatinib", "12 hours"),
        question("How long does {} take to halve?", "zelvatinib"),
    ],
)
def test_a_repeat_in_other_words_or_under_another_name_is_rejected(asked, repeat):
    with pytest.raises(RejectedError, match="duplicate"):
        asked.admit(repeat, "zelvatinib")


def test_another_drug_or_another_fact_is_admitted_once(asked):
    for subject, new in [
        ("orbanidine", question("What is the terminal half-life of {}?", "Kiddora")),
        ("zelvatinib", question("What is the clearance of {}?", "Novatrel", "3 L/h")),
    ]:
        asked.admit(new, subject)
        with pytest.raises(RejectedError):
            asked.admit(new, subject)
