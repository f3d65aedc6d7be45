"""Advice that stands in two rows or clauses, or is for one use alone. The labels are invented."""

import pytest

from support.consults import quoting
from support.label_files import bulk_json, dosed, record, saved, tables

PHASES = [
    ("Body weight", "Phase", "Daily dose"),
    ("35 kg or more", "Loading", "900 mg"),
    ("35 kg or more", "Maintenance", "500 mg"),
    ("20 kg to less than 35 kg", "Loading", "700 mg"),
    ("20 kg to less than 35 kg", "Maintenance", "300 mg"),
]
INTERVALS = [
    ("Creatinine clearance (mL/min)", "40–30", "30–15", "Less than 15"),
    ("Interval", "q 8 hr", "q 12 hr", "q 24 hr"),
]
POINTING = (
    "For patients with renal insufficiency (creatinine clearance 40 mL/min or less), the "
    "recommended dosage is 100 mg at the intervals shown in the table below."
)
WITH_OTHERS = (
    "Use of velprivir with omeprazole is contraindicated and use of velprivir with famotidine "
    "requires staggered administration. Use of PDE5 inhibitors for pulmonary arterial "
    "hypertension: Sildenafil is contraindicated."
)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    by_kidney = tables(INTERVALS)
    labels = [
        record("fexodazole", **tables(PHASES)),
        dosed(
            "dipramide",
            "arrhythmia",
            f"{POINTING} {by_kidney.pop('dosage_and_administration')[0]}",
            **by_kidney,
        ),
        dosed(
            "velprivir", "hepatitis C", "The dose is 25 mg daily.", drug_interactions=[WITH_OTHERS]
        ),
    ]
    path = saved(tmp_path_factory.mktemp("labels") / "labels.json", bulk_json(labels))
    with quoting(labels=str(path)) as made:
        yield made


def test_both_rows_of_the_patients_band_open_the_answer(agent):
    line = agent.answer("fexodazole regimen for a child of 27 kg").bottom_line
    assert [dose in line for dose in ("700 mg", "300 mg", "900 mg")] == [True, True, False]
    assert line.count("Phase") == 1


def test_a_line_that_points_to_a_table_is_followed_by_the_patients_cell(agent):
    line = agent.answer("dipramide dose at CrCl 20").bottom_line
    assert [words in line for words in ("100 mg", "q 12 hr", "q 8 hr")] == [True, True, False]


@pytest.mark.parametrize(
    ("other", "is_serious"),
    [
        ("omeprazole", True),
        ("famotidine", False),
        ("sildenafil for pulmonary arterial hypertension", True),
        ("sildenafil for erectile dysfunction", False),
    ],
)
def test_a_ban_does_not_reach_the_next_clause_or_another_use(agent, other, is_serious):
    findings = agent.answer(f"On {other}. Start velprivir?").findings
    assert ("serious" in [one["severity"] for one in findings]) is is_serious


@pytest.mark.parametrize(
    ("purpose", "is_outside"), [("a migraine", True), ("a migraine patient", False)]
)
def test_a_purpose_may_have_an_article(agent, purpose, is_outside):
    result = agent.answer(f"Velprivir for {purpose}?")
    assert ("no indication or dosing for migraine" in result.answer) is is_outside


def test_a_remark_on_starting_does_not_hide_the_boxed_warning():
    with quoting(labels="demo") as demo:
        result = demo.answer("Review this regimen", patient="79 F, eGFR 35. Metformin 500 mg bid.")
    assert "Boxed Warning" in result.answer
