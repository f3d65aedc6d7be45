import pytest

from athena_r1.evidence.label import Label
from athena_r1.research.cohort.listing import Labels, effects_in

WARNINGS = (
    "Serious GI bleeding has occurred. Use with caution in patients with heart failure. "
    "No cases of pancreatitis were seen. Patients with cirrhosis may develop hyperkalemia."
)
RECORD = {"set_id": "v", "warnings": [WARNINGS], "adverse_reactions": ["Renal failure, acute."]}


@pytest.mark.parametrize(
    ("outcome", "state"),
    [
        ("Gastrointestinal haemorrhage", "listed"),
        ("hyperkalaemia", "listed"),
        ("heart failure", "related"),
        ("pancreatitis", "related"),
        ("Acute kidney failure", "related"),
        ("hypokalemia", "not_listed"),
        ("Sprain of ankle", "not_listed"),
    ],
)
def test_an_outcome_is_listed_only_where_the_label_names_it_as_an_effect(outcome, state):
    assert Labels([Label(RECORD, "Velotrazine")]).listing(outcome).state == state


def test_risk_factors_and_denials_are_not_effects():
    assert effects_in([WARNINGS]) == ["gi bleeding", "hyperkalemia"]
