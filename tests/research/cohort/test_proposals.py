import pytest

from athena_r1.research.cohort.proposals import written_in


def names(draft):
    return [name for name, _ in written_in(draft, is_coded=lambda name: name == "Moon fever")]


@pytest.mark.parametrize(
    ("item", "name"),
    [
        ("C. difficile colitis: it follows antibiotics.", "C. difficile colitis"),
        ("E. coli sepsis. It is rare.", "E. coli sepsis"),
        ("Diabetes mellitus (type 2): glucose rises.", "Diabetes mellitus (type 2)"),
        ("**Acute kidney injury (AKI)** [1]: see above.", "Acute kidney injury"),
        ("Hepatitis B.", "Hepatitis B"),
        ("Gout. Reason: urate rises.", "Gout"),
        ("Stevens-Johnson syndrome - a rash", "Stevens-Johnson syndrome"),
    ],
)
def test_an_outcomes_name_is_taken_whole(item, name):
    assert names(f"- {item}") == [name]


@pytest.mark.parametrize(
    "ending",
    [
        "**Sources:**\n- FDA label: warnings",
        "Some caveats:\n1. Renal impairment may confound these.",
        "I read:\n- FDA label for velotrazine",
    ],
)
def test_a_closing_list_of_something_else_does_not_replace_the_proposals(ending):
    draft = f"The label warns of:\n- Bleeding\n\nOutcomes:\n- Moon fever: a guess.\n\n{ending}"
    assert names(draft) == ["Moon fever"]
