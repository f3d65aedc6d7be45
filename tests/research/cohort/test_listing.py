import json

import pytest

from athena_r1.core.settings import Settings
from athena_r1.evidence.label import Label
from athena_r1.evidence.sources import open_labels
from athena_r1.research.cohort.listing import Labels, effects_in, labels_of
from support.label_files import record

WARNINGS = (
    "Serious GI bleeding has occurred. Use with caution in patients with heart failure. "
    "No cases of pancreatitis were seen. Patients with cirrhosis may develop hyperkalemia. "
    "It may mask tachycardia in diabetic patients. Diabetic patients need care."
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


def test_a_class_is_not_given_the_effects_of_a_combinations_other_ingredient(tmp_path):
    records = [
        record(name, indications_and_usage=[f"{name} is a beta-blocker."], warnings=[warning])
        for name, warning in (
            ("velolol", "Bradycardia may occur."),
            ("velolol and quorazide", "Hyperuricemia may occur."),
        )
    ]
    for one in records:
        one["openfda"]["pharm_class_epc"] = ["beta-Adrenergic Blocker [EPC]"]
    (path := tmp_path / "labels.json").write_text(json.dumps({"results": records}))
    labels = labels_of(open_labels(Settings(labels=str(path), home=tmp_path)), "beta blocker", [])
    assert labels.warned_of() == ["bradycardia"]


def test_not_listed_says_which_form_of_the_drug_was_read(tmp_path):
    drops = record("velolol", warnings=["Stinging may occur."])
    drops["openfda"]["route"] = ["OPHTHALMIC"]
    (path := tmp_path / "labels.json").write_text(json.dumps({"results": [drops]}))
    labels = labels_of(open_labels(Settings(labels=str(path), home=tmp_path)), "velolol", [])
    assert "does not speak for other forms" in labels.listing("bradycardia").basis
