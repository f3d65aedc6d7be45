"""What an answer opens with, on the real labels."""

import pytest

from athena_r1 import AthenaR1
from support.shared import SAMPLE_LABELS, require


@pytest.mark.parametrize(
    ("question", "held", "absent"),
    [
        ("clozapine ANC came back 1200, what now?", "1000 to 1499", "Discontinue"),
        ("Valganciclovir prophylaxis, CrCl 18?", "450 mg twice weekly", "900 mg"),
        ("valacyclovir for shingles, CrCl 20", "1 gram every 24 hours", "Genital"),
        ("transplant pt on Imuran, rheum wants to add Uloric", "Contraindicated: ", "Adjust"),
        ("warfarin to apixaban, INR today 2.6. When can I start?", "below 2.0", "to warfarin"),
        ("Washout going from fluoxetine to phenelzine?", "5 weeks", "14 days"),
        (
            "Invanz in a patient on Depakote - can we just increase the valproate?",
            "valpro",
            "Adjust",
        ),
        ("Digoxin dose for a 70 kg man with CrCl 50", "50 mL/min: Lean Body Weight", "187.5"),
        ("biktarvy + Mylanta (magnesium antacid), how far apart", "2 hours before", "Silent"),
        ("What is NDC 62135-680-60?", "etformin", "No drug"),
        ("Can metformin be continued with an eGFR of 38?", "continuing therapy", "Avoid"),
        ("I took 40 tablets of metformin an hour ago", "dialyzable", "restart"),
    ],
)
def test_it_holds_the_deciding_words_and_not_their_neighbours(agent, question, held, absent):
    result = agent.answer(question)
    assert result.status == "answered"
    assert held in result.bottom_line
    assert absent not in result.bottom_line


@pytest.mark.parametrize(
    ("question", "missing"),
    [
        ("Zosyn dose on CRRT?", "CRRT"),
        ("morphine to hydromorphone", "conversion"),
        ("prazosin titration for PTSD nightmares", "posttraumatic stress"),
        ("Linezolid in a 190 kg patient. Should we go to q8h for obesity?", "obesity"),
    ],
)
def test_what_the_label_lacks_is_the_bottom_line(agent, question, missing):
    result = agent.answer(question)
    assert result.status == "insufficient_evidence"
    assert result.bottom_line.startswith("Not in this product's label.")
    assert missing in result.bottom_line
    assert "calculation" not in [block["kind"] for block in result.blocks]


def test_short_warnings_are_not_silence(agent):
    assert agent.answer("What are the warnings for vasopressin?").status == "answered"


def test_an_overdose_puts_emergency_care_first(agent):
    result = agent.answer("my mom accidentally took her methotrexate every day this week")
    assert result.bottom_line.startswith("Get emergency care now")
    assert "1-800-222-1222" in result.bottom_line


def test_each_suspect_of_a_reaction_has_a_row_with_its_rate(agent):
    result = agent.answer(
        "Which of linezolid, pantoprazole and latanoprost causes thrombocytopenia?"
    )
    [table] = [block for block in result.blocks if block["kind"] == "comparison"]
    cells = {row["heading"]: " ".join(row["cells"]) for row in table["rows"]}
    assert (
        "Warned of: linezolid. Listed: pantoprazole. Not listed: latanoprost." in result.bottom_line
    )
    assert "thrombocytopenia" in cells["pantoprazole"]
    assert "%" in cells["linezolid"]


def test_alternatives_stand_side_by_side_for_this_patient(agent):
    result = agent.answer("Sitagliptin vs metformin with an eGFR of 26?")
    [table] = [block for block in result.blocks if block["kind"] == "comparison"]
    first, second = (row["cells"][0] for row in table["rows"])
    assert "25 mg" in first
    assert "contraindicated" in second.lower()


def test_news_of_the_patient_is_checked_against_all_his_drugs(agent):
    thread = agent.answer("He takes metformin, eGFR 60. What is the maximum dose?").thread_id
    agent.answer("What is the starting dose of topiramate?", thread_id=thread)
    result = agent.answer("His eGFR is now 25. Still OK?", thread_id=thread)
    assert result.bottom_line.startswith("Contraindicated: metformin")


def test_meaning_finds_what_shares_no_word_with_a_lay_question():
    question = "why cant i take addyi in the morning"
    with AthenaR1(labels=str(require(SAMPLE_LABELS))) as agent:
        assert "waking hours" in agent.answer(question).bottom_line
