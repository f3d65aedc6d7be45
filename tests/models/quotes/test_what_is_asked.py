"""Which drug, and which time of its course, a question is about. The labels are invented."""

import pytest

from support.consults import quoting
from support.label_files import bulk_json, dosed, record, saved, tables

STARTING = [
    ("eGFR (mL/min)", "Starting Dose"),
    ("60 or more", "20 mg once daily"),
    ("25 to 59", "10 mg once daily"),
]
ADJUSTING = [
    ("Test", "Result", "Current dose 10 mg"),
    ("Serum potassium (mEq/L)", "≤ 4.8", "Increase the dose to 20 mg once daily."),
    ("Serum potassium (mEq/L)", "4.9 to 5.5", "Maintain 10 mg once daily."),
    ("Serum potassium (mEq/L)", "5.6 or more", "Withhold it, and restart at 5 mg once daily."),
]
BY_DAY = (
    "Day 1 of cycle: Withhold orbexamine, and repeat the complete blood count within one week. "
    "When the count has recovered, start the next cycle at the dose that was given before. "
    "Day 15 of cycle: Continue orbexamine to the end of the cycle, and repeat the count then. "
    "Tell the patient to report any fever or other sign of an infection without delay. "
    "Consider a lower dose where recovery from neutropenia has taken more than one week, or "
    "where neutropenia of this grade has come back in several cycles of the treatment."
)


@pytest.fixture(scope="module")
def agent(tmp_path_factory):
    clots = "deep vein thrombosis and pulmonary embolism"
    labels = [
        record("velotrazine", **tables(STARTING, ADJUSTING)),
        record("orbexamine", **tables([("Neutropenia", "Action"), ("Grade 3", BY_DAY)])),
        dosed("edoxaban", clots, "The recommended dose is 30 mg once daily."),
        dosed("enoxaparin", clots, "For deep vein thrombosis, the recommended dose is 1 mg/kg."),
        dosed("quorafen", clots, "The recommended dose is 7.5 mg daily.", brand="Quorixa"),
        dosed("zorvatide", "cellulitis", "Dilute in normal saline or D5W.", brand="Zorvexa"),
    ]
    path = saved(tmp_path_factory.mktemp("labels") / "labels.json", bulk_json(labels))
    with quoting(labels=str(path)) as made:
        yield made


@pytest.mark.parametrize(
    ("question", "held", "absent"),
    [
        ("edoxaban for DVT, 54 kg, finished 7d of enoxaparin. 30 or 60?", "30 mg", "mg/kg"),
        ("Stopped enoxaparin, now edoxaban for DVT, 54 kg. Dose?", "30 mg", "mg/kg"),
        ("Starting velotrazine, eGFR 41, K 4.4. what dose", "25 to 59 | 10 mg", "20 mg"),
        ("On velotrazine 10 mg, K 4.4. what dose", "Increase the dose", "Withhold"),
        ("On velotrazine 10 mg, K 5.1. what dose", "Maintain 10 mg", "Increase"),
        ("orbexamine day 15, grade 3 neutropenia. Withhold?", "Day 15 of cycle: Cont", "Withhold"),
        ("orbexamine day 1, grade 3 neutropenia. Continue?", "Day 1 of cycle: With", "Continue"),
        ("Quorixa PE treatment dose", "7.5 mg", "Not found"),
        ("Zorvexa in saline ok? I remember zorvatide being D5W only", "normal saline", "Silent"),
    ],
)
def test_the_bottom_line_is_for_the_drug_and_time_asked_about(agent, question, held, absent):
    line = agent.answer(question).bottom_line
    assert held in line
    assert absent not in line


def test_a_follow_up_may_go_back_to_a_brand_by_its_generic_name(agent):
    for question in ("Quorixa dose?", "Edoxaban dose?", "What is the quorafen dose?"):
        line = agent.answer(question, thread_id="back").bottom_line
    assert "7.5 mg" in line


def test_a_suffix_that_is_no_use_of_the_brand_names_another_product(agent):
    assert "No label was read for Zorvexa PE" in agent.answer("Zorvexa PE dose").bottom_line


def test_which_of_two_is_better_is_not_decided(agent):
    assert agent.answer("Is edoxaban or enoxaparin better?").bottom_line.startswith("Not decided")


def test_the_patient_is_told_back_in_the_words_that_were_given():
    with quoting() as demo:
        assert "(continuous renal replacement" in demo.answer("Metformin dose on CRRT?").bottom_line
        assert "(1000 a day)" in demo.answer("Takes metformin 500 bid. Any concerns?").answer


def test_the_patients_row_is_given_beside_what_the_label_does_not_mention(agent):
    result = agent.answer("Starting velotrazine on ECMO, eGFR 41. what dose")

    assert result.status == "insufficient_evidence"
    assert 'does not mention "ECMO"' in result.bottom_line
    assert "25 to 59 | 10 mg" in result.bottom_line


@pytest.fixture(scope="module")
def beside_others(tmp_path_factory):
    switching = (
        "2.1 Initiation The recommended starting dosage is 10 units once daily. "
        "2.2 Switching from Other Insulins From once-daily NPH insulin, the recommended starting "
        "dosage is the same as the dosage of NPH. From twice-daily NPH insulin, the recommended "
        "starting dosage is 70% of the total NPH dosage."
    )
    examples = (
        "<table><tbody><tr><th>Drug</th><th>Comment</th></tr><tr><td>Examples: fentanyl, midazolam"
        "</td><td>Monitor when it is co-administered with cyclosporine. The CYP2D6 substrates "
        "pimozide and thioridazine are contraindicated.</td></tr></tbody></table>"
    )
    labels = [
        dosed(
            "tarmovir",
            "herpes",
            "If cyclosporine is discontinued, the dose should be increased to 600 mg once daily. "
            "If cyclosporine is initiated, the dose should be decreased to 300 mg once daily.",
            contraindications=[
                "Tarmovir is contraindicated with simvastatin when co-administered with "
                "cyclosporine. When tarmovir is co-administered with cyclosporine, use of "
                "lovastatin is contraindicated."
            ],
            drug_interactions_table=[examples],
        ),
        dosed(
            "belotaxel",
            "prostate cancer",
            "2.1 Prostate Cancer The recommended dose is 60 mg/m2 every 3 weeks. 2.2 Premedication "
            "All patients should be premedicated with oral corticosteroids such as dexamethasone "
            "16 mg per day in order to reduce the incidence of fluid retention.",
        ),
        dosed("insulin glargine", "diabetes mellitus", switching, brand="Glarvulin"),
        dosed("velotrexed", "cancer", "With pembrolizumab and carboplatin, the dose is 60 mg/m2."),
        dosed("prednisone", "arthritis", "The dose varies with the disease."),
        dosed("ulvapristal", "fibroids", "If vomiting occurs, repeat the dose.", brand="Meadow"),
    ]
    path = saved(tmp_path_factory.mktemp("labels") / "labels.json", bulk_json(labels))
    with quoting(labels=str(path)) as made:
        yield made


@pytest.mark.parametrize(
    ("question", "held", "absent"),
    [
        ("tarmovir dose on cyclosporine", "300 mg", "600 mg"),
        ("tarmovir dose after surgery, on cyclosporine?", "300 mg", "600 mg"),
        ("tarmovir dose once cyclosporine is discontinued", "600 mg", "ontraindicated"),
        ("On cyclosporine and simvastatin. Start tarmovir?", "tarmovir with simvastatin", "mg"),
        ("On cyclosporine and lovastatin. Start tarmovir?", "tarmovir with lovastatin", "mg"),
        ("belotaxel for prostate cancer w/ prednisone, BSA 2 = ? mg", "120 mg", "dexamethasone"),
        ("NPH 20 units BID -> Glarvulin once daily, starting dose?", "70%", "10 units"),
        ("threw up after taking meadow, do I need another", "repeat the dose", "No drug"),
    ],
)
def test_a_drug_that_is_only_beside_it_does_not_decide(beside_others, question, held, absent):
    line = beside_others.answer(question).bottom_line
    assert held in line
    assert absent not in line


def test_the_condition_of_a_ban_is_not_banned(beside_others):
    findings = beside_others.answer("tarmovir dose on cyclosporine").findings
    assert "serious" not in [one["severity"] for one in findings]


def test_a_ban_whose_third_drug_is_not_listed_is_still_possible(beside_others):
    findings = beside_others.answer("On simvastatin. Start tarmovir?").findings
    assert [one["severity"] for one in findings if len(one["drugs"]) == 2] == ["possible"]


def test_unread_companions_are_told_with_the_dose(beside_others):
    result = beside_others.answer("velotrexed with pembroliz/carbopl, BSA 1.5. calc dose")
    assert "90 mg" in result.bottom_line
    assert '"pembroliz" was not recognised' in result.answer
    assert '"carbopl" was not recognised' in result.answer


def test_a_switch_does_not_set_aside_the_starting_dose_for_this_patients_kidneys(tmp_path):
    dosing = (
        "2.1 Switching to Quorafen When switching from twice-daily NPH to quorafen, the starting "
        "dose is 10 mg. 2.2 Renal Impairment "
        "With a creatinine clearance below 30 mL/min, the starting dose is 2.5 mg."
    )
    path = saved(tmp_path / "labels.json", bulk_json([dosed("quorafen", "diabetes", dosing)]))
    with quoting(labels=str(path)) as agent:
        result = agent.answer("NPH 25 units BID -> quorafen once daily, CrCl 20, starting dose?")
    assert "2.5 mg" in result.bottom_line


def test_a_ban_holds_where_its_condition_is_the_labels_own_class(tmp_path):
    ban = ["Avoid use with aliskiren when given with ACE inhibitors."]
    uses = ["Lisinopril is an ACE inhibitor indicated for hypertension."]
    label = record("lisinopril", drug_interactions=ban, indications_and_usage=uses)
    with quoting(labels=str(saved(tmp_path / "labels.json", bulk_json([label])))) as agent:
        [finding] = agent.answer("Takes lisinopril and aliskiren. Review this regimen.").findings
    assert (finding["severity"], finding["drugs"]) == ("serious", ["lisinopril", "aliskiren"])
