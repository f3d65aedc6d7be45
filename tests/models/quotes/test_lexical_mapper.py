from hypothesis import given
from hypothesis import strategies as st

from athena_r1.models.quotes.lexical_mapper import closest_option

ANSWER = "Starting it is not recommended in patients with an eGFR of 30 to 45. Take 1,000 mg."


def test_the_option_whose_words_the_answer_holds_is_chosen():
    assert closest_option(ANSWER, {"A": "Double the dose", "B": "Not recommended"}) == "B"


def test_a_long_option_gains_nothing_by_sharing_more_words():
    long = "Starting it in patients with an eGFR of 30 to 45 needs dialysis and a loading dose"
    assert closest_option(ANSWER, {"A": long, "B": "Not recommended"}) == "B"


def test_numbers_are_compared_whole():
    assert closest_option(ANSWER, {"A": "100 mg", "B": "1000 mg", "C": "10 mg"}) == "B"


def test_a_tie_or_no_shared_word_gives_no_letter():
    assert closest_option(ANSWER, {"A": "Starting", "B": "Patients"}) is None
    assert closest_option(ANSWER, {"A": "Dialysis", "B": "Surgery", "C": "?"}) is None


@given(st.permutations(["Not recommended", "Take 500 mg", "Avoid in all patients"]))
def test_the_order_of_the_options_does_not_matter(texts):
    options = dict(zip("ABC", texts, strict=True))
    assert options[closest_option(ANSWER, options)] == "Not recommended"


def test_a_short_option_gains_nothing_from_words_scattered_over_the_answer():
    answer = "Exposure may increase. Renal function is monitored and the dose reduced or stopped."
    options = {"A": "Increase the dose", "B": "Monitor renal function and reduce or stop promptly"}
    assert closest_option(answer, options) == "B"


def test_all_of_the_above_is_chosen_only_when_the_answer_holds_every_other_option():
    options = {"A": "Liver disease", "B": "Asthma", "C": "All of the above."}
    assert closest_option("Avoid it in asthma. Avoid it in liver disease.", options) == "C"
    assert closest_option("Above all, avoid it in asthma.", options) == "B"


def test_a_letter_or_a_dosage_form_can_be_what_tells_options_apart():
    assert closest_option("It lowers vitamin A.", {"A": "Vitamin K", "B": "Vitamin A"}) == "B"
    assert closest_option("It comes in capsules.", {"A": "Tablet", "B": "Capsule"}) == "B"
