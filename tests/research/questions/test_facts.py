from collections import Counter
from decimal import Decimal
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.evidence.names import make_label
from athena_r1.research.questions.draft import Named, around
from athena_r1.research.questions.drugs import data
from athena_r1.research.questions.facts import templates, write_fact
from athena_r1.research.stage import RejectedError
from support.formulary import NEW, product


@pytest.fixture(scope="module")
def write(shared_home):
    from athena_r1.core.settings import Settings
    from athena_r1.evidence.sources import open_labels

    source = open_labels(Settings(home=shared_home, labels="demo"))

    def write(topic, seed=0, twins=(), **fields):
        drug = Named(make_label(product("Novatrel", "zelvatinib", NEW, **fields)), "Novatrel")
        return write_fact(drug, twins, templates()[topic], source, Random(seed))

    return write


def test_templates_and_teacher_cover_the_same_eleven_categories():
    categories = {template.category for template in templates().values()}
    assert len(categories) == 11
    assert categories == set(data("categories").values())


def test_what_the_label_or_a_twin_says_in_any_words_is_no_wrong_option(write):
    twin = make_label(product("Saltrel", "zelvatinib", NEW, warnings="Constipation may occur."))
    drafts = [
        write("common_reaction", seed, [twin], warnings="Fever occurs.") for seed in range(80)
    ]
    wrong = {option for draft in drafts for option in draft.wrong}
    assert {draft.answer for draft in drafts} == {"nausea", "headache"}
    assert len(wrong) > 25
    assert wrong.isdisjoint({"nausea", "headache", "pyrexia", "constipation"})


@pytest.mark.parametrize(
    ("topic", "field", "text"),
    [
        ("indication", "indications_and_usage", "It is indicated for chest pain and no asthma."),
        ("indication", "indications_and_usage", "It is not indicated for the treatment of gout."),
        ("indication", "indications_and_usage", "It is indicated for anemia due to melanoma."),
        (
            "contraindication",
            "contraindications",
            "Use with aliskiren in patients taking gout drugs.",
        ),
        (
            "half_life",
            "pharmacokinetics",
            "Its half-life is 8 hours. Later the half-life is 20 hours.",
        ),
        ("half_life", "pharmacokinetics", "The half-life of its metabolite is 20 hours."),
        ("half_life", "pharmacokinetics", "The half-life of warfarin is 40 hours."),
        ("dose", "dosage_and_administration", "The recommended dose is 40 mg/m2."),
        ("dose", "dosage_and_administration", "The recommended dose is 40 mg to 80 mg."),
    ],
)
def test_a_denied_or_doubtful_fact_gives_no_question(write, topic, field, text):
    with pytest.raises(RejectedError):
        write(topic, **{field: text})


def test_a_makers_fact_is_not_asked_where_twins_may_differ(write):
    with pytest.raises(RejectedError, match="maker"):
        write("dose", twins=[make_label(product("Saltrel", "zelvatinib", NEW))])


@given(st.decimals(min_value=8, max_value=999, places=1) | st.integers(8, 999), st.integers(0, 99))
def test_amounts_are_positive_evenly_spaced_and_far_from_the_answer(write, value, seed):
    draft = write("half_life", seed, pharmacokinetics=f"The half-life is {value} hours.")
    assert draft.answer == f"{value} hours"
    options = (option.split()[0].replace(",", "") for option in (draft.answer, *draft.wrong))
    first, second, third, fourth = sorted(map(Decimal, options))
    assert first > 0
    assert second - first == third - second == fourth - third > Decimal(value) / 10


def test_the_answer_has_every_rank_of_length_alike():
    candidates = ["x" * length for length in (1, 2, 3, 20, 21, 22, 23, 24, 25, 26, 27, 28)]
    drawn = (around("x" * 10, candidates, Random(seed)) for seed in range(800))
    ranks = Counter(sum(len(option) < 10 for option in wrong) for wrong in drawn)
    assert all(160 < ranks[rank] < 240 for rank in range(4))
