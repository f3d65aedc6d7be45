"""The passages are invented, and so are the drugs that they are about."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import FakeListChatModel

from athena_r1.core.errors import InputError
from athena_r1.evidence.claims import judge
from athena_r1.evidence.claims.judging import TOO_LONG

DRUG = "Zorvex (zorvatide hydrochloride, oral)"
DOSING = (
    "2.1 Recommended Dosage The recommended starting dose of ZORVEX is 500 mg orally twice daily "
    "for 14 days. Increase in increments of 250 mg weekly, up to a maximum of 2,000 mg per day. "
    "2.2 Renal Impairment ZORVEX is contraindicated in patients with an eGFR below 30 "
    "mL/min/1.73 m 2 . Initiation is not recommended with an eGFR between 30 and 45 mL/min. "
    "2.3 Other Drugs In patients taking verapamil, do not exceed 100 mg once daily. Do not crush "
    "the tablets. Take ZORVEX 2 hours before antacids."
)
FLAT_TABLE = (
    "Table 1: Dosage in Pediatric Patients Body Weight Dose 10 kg to less than 20 kg 40 mg once "
    "daily 20 kg to less than 30 kg 60 mg once daily 30 kg or more 80 mg once daily"
)
ROWS = (
    "Hepatic impairment | Starting Dose | Maximum Dose\n"
    "Mild | 20 mg | 80 mg || Moderate | 10 mg | 40 mg || Severe | Not recommended"
)
DOSE_FIRST = "The dose is 5 mg (weight <50 kg), 7.5 mg (weight 50 to 100 kg), or 10 mg (>100 kg)."
INFECTIONS = "Serious infections: 150 to 300 mg every 6 hours. Bone infections: 300 to 450 mg."
INTERACTION = (
    "Coadministration with cyclosporine markedly increased zorvatide concentrations. "
    "Concomitant use with cyclosporine is contraindicated."
)


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (DOSING, "Start zorvatide at 0.5 g BID for two weeks."),
        (DOSING, "Zorvex is begun at 500 milligrams by mouth q12h."),
        (DOSING, "The ceiling is 2 grams a day."),
        (DOSING, "Zorvatide is contraindicated when eGFR is under 30."),
        (DOSING, "At an eGFR of 35, starting is not advised."),
        (DOSING, "Cap zorvatide at 100 mg daily in a patient on verapamil."),
        (DOSING, "The tablets mustn't be crushed."),
        (DOSING, "Give it two hours prior to an antacid."),
        (FLAT_TABLE, "A child of 20 to under 30 kg takes 60 mg daily."),
        (FLAT_TABLE, "A 25 kg child takes 60 mg daily."),
        (ROWS, "In moderate liver impairment the maximum is 40 mg."),
        (ROWS, "Avoid it in severe liver impairment."),
        (DOSE_FIRST, "Patients weighing over 100 kg get 10 mg."),
        (INTERACTION, "Cyclosporine raises zorvatide levels markedly."),
        ("Wait 7 to 14 days between increases.", "Leave one to two weeks between increases."),
        ("Take it each day. Do not crush it.", "Take it daily."),
        ("Tablets may be crushed.", "It can be crushed."),
        ("Use | Kidney | Dose\nGout | No adjustment | 5 mg daily", "For gout, give 5 mg daily."),
        ("Give 5 mg daily.", "Give a dose of 5 mg."),
        ("Give 1.6 mcg/kg/day.", "Give 1.6 micrograms per kg per day."),
    ],
)
def test_a_faithful_paraphrase_is_supported(passage, claim):
    assert judge(claim, passage, DRUG).verdict == "supported"


@pytest.mark.parametrize(
    ("passage", "claim", "reason"),
    [
        (DOSING, "Start at 500 mcg BID.", 'says "500 mg", not "500 mcg"'),
        (DOSING, "Start at 500 mg/kg BID.", 'says "500 mg", not "500 mg/kg"'),
        (DOSING, "Start at 500 mg TID.", '"twice daily", not "TID"'),
        (DOSING, "Start at 500 mg BID for three weeks.", '"14 days", not "three weeks"'),
        (DOSING, "The maximum is 2,000 mg per dose.", '"per day", not "per dose"'),
        (DOSING, "Zorvatide is contraindicated below eGFR 60.", 'not "below 60"'),
        (DOSING, "Zorvatide is contraindicated when eGFR is above 30.", 'not "above 30"'),
        (DOSING, "Starting is contraindicated at an eGFR of 30-45.", '"not recommended", not'),
        (DOSING, "Zorvatide is not recommended when eGFR is under 30.", '"contraindicated", not'),
        (DOSING, "The tablets may be crushed.", "which the statement leaves out"),
        (DOSING, "Take it 2 hours after antacids.", '"before", not "after"'),
        (FLAT_TABLE, "A child of 20 to under 30 kg takes 80 mg daily.", '"60 mg", not "80 mg"'),
        (ROWS, "In moderate liver impairment the maximum is 10 mg.", '"40 mg", not "10 mg"'),
        (DOSE_FIRST, "Patients weighing over 100 kg get 7.5 mg.", '"10 mg", not "7.5 mg"'),
        (INTERACTION, "With cyclosporine, zorvatide levels fall markedly.", 'not "fall"'),
    ],
)
def test_an_error_is_contradicted_in_the_passages_own_words(passage, claim, reason):
    judgement = judge(claim, passage, DRUG)
    assert judgement.verdict == "contradicted"
    assert reason in judgement.reason


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (DOSING, "Start glipizide at 500 mg BID."),
        (DOSING, "Start quillotane at 500 mg BID."),
        (DOSING, "Start at 500 mg IV BID."),
        (DOSING, "Start at 500 mg BID, with folic acid."),
        (DOSING, "Children start at 500 mg BID."),
        (DOSING, "The maximum is 250 mg."),
        (DOSING, "Cap zorvatide at 100 mg daily in a patient on diltiazem."),
        (DOSING, "Cap verapamil at 100 mg daily."),
        (DOSING, "Zorvatide is contraindicated."),
        (DOSING, "At an eGFR of 50, starting is not advised."),
        (FLAT_TABLE, "A 35 kg child takes 60 mg daily."),
        (ROWS, "In mild kidney impairment, start at 20 mg."),
        (INFECTIONS, "For serious infections give 300-450 mg."),
        (INTERACTION, "Zorvatide can be used with cyclosporine."),
        ("Avoid use in severe renal impairment.", "Avoid it in renal impairment."),
        ("Use with nitrates should be avoided.", "Use with nitrates should not be avoided."),
        ("Patients not taking a diuretic get 10 mg.", "Patients on a diuretic get 10 mg."),
        ("Aim for a trough of 1 to 2 mcg/mL.", "Aim for a trough of 1-2 mg/mL."),
        ("A dose of 30 mg may be considered.", "A dose of 30 mg is required."),
        ("No studies have shown an effect on stroke.", "No dose adjustment is needed."),
        ("Avoid it in several liver disorders.", "Avoid it in severe liver disorders."),
        (
            "Reduction First Second 90 mg daily 60 mg daily",
            "The first reduction is to 60 mg daily.",
        ),
        ("Give 6 mg (gout), 2 mg (lupus), or 1 mg (acne).", "For lupus give 1 mg."),
        ("Watch for reserpine. Stop it before clonidine.", "Stop it before reserpine."),
        (
            "CrCl 30 to 59 Start at 3 mg daily and increase to 6 mg 15 to 29 3 mg daily "
            "<15 3 mg every other day",
            "With a CrCl under 15, give 3 mg daily.",
        ),
        ("", "Start at 500 mg."),
    ],
)
def test_what_the_passage_does_not_say_is_never_supported(passage, claim):
    assert judge(claim, passage, DRUG).verdict in ("unsupported", "contradicted")


@pytest.mark.parametrize(
    ("said", "denied", "verdict"),
    [
        ("is contraindicated in patients with acute porphyria", "acute porphyria", "contradicted"),
        ("is contraindicated in patients with acute porphyria", "gout", "unsupported"),
        ("is not recommended in acute porphyria", "acute porphyria", "unsupported"),
        ("is contraindicated in severe renal impairment", "mild renal impairment", "unsupported"),
        ("is not contraindicated in acute porphyria", "acute porphyria", "supported"),
    ],
)
def test_to_deny_the_labels_own_contraindication_is_contradicted(said, denied, verdict):
    claim = f"Zorvex is not contraindicated in {denied}."
    assert judge(claim, f"ZORVEX {said}.", DRUG).verdict == verdict


def test_aliases_let_a_claim_use_a_name_that_the_passage_does_not():
    claim = "Start zorvatide at 500 mg BID."
    assert judge(claim, DOSING, "ZORVEX").verdict == "unsupported"
    assert judge(claim, DOSING, "ZORVEX", lambda _: ["zorvatide"]).verdict == "supported"


def test_an_empty_claim_is_not_checked():
    assert judge("  ", DOSING, DRUG).verdict == "not_checked"


def test_an_overlong_claim_is_refused():
    with pytest.raises(InputError, match="2,000 characters"):
        judge("word " * 500, DOSING)


@given(st.integers(1, 9000), st.integers(1, 9000))
def test_a_dose_is_supported_only_if_it_is_the_same_mass(said, claimed):
    passage = f"The recommended dose is {said:,} mg once daily."
    assert judge(f"Give {said / 1000:g} g daily.", passage).verdict == "supported"
    other = judge(f"Give {claimed * 1000} mcg daily.", passage).verdict
    assert other == ("supported" if claimed == said else "contradicted")


@given(st.integers(1, 120))
def test_a_value_is_supported_only_inside_the_band(egfr):
    passage = "With an eGFR of 30 to less than 60 mL/min, the dose is 5 mg."
    verdict = judge(f"At an eGFR of {egfr}, give 5 mg.", passage).verdict
    assert (verdict == "supported") == (30 <= egfr < 60)


WORDS = "0 1 one twenty mg /kg per day every q h to - or < not | || : . , times x ſix İ ٣ of"
PIECES = WORDS.split()


@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map(" ".join) | st.text(max_size=40)] * 2)
def test_any_text_gets_a_verdict_with_a_reason(claim, passage):
    assert judge(claim, passage).reason.endswith(".")


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        (
            "Reduce the daily dose by 1000 mg.",
            "Lower the daily dose by 1 g.",
            "Lower the daily dose to 1 g.",
        ),
        (
            "The initial dose is 5 mg for women and 10 mg for men.",
            "Women start at 5 mg.",
            "Women start at 10 mg.",
        ),
        (
            "If both upper limbs are treated, do not exceed 400 Units.",
            "If both arms are treated, the maximum is 400 Units.",
            "If both lower limbs are treated, the maximum is 400 Units.",
        ),
        (
            "The recommended dose is 960 mg (four 240 mg tablets) every 12 hours.",
            "The dose is 960 mg twice daily.",
            "The dose is 240 mg twice daily.",
        ),
        (
            "On day 15, the dose is increased to 94 mcg, reaching 125 mcg on day 29.",
            "The dose reaches 125 mcg on day 29.",
            "The dose reaches 125 mcg on day 15.",
        ),
        (
            "Start ketoconazole 2 days after the last dose of ZORVEX.",
            "Start ketoconazole 2 days after the last dose of zorvatide.",
            "Start zorvatide 2 days after the last dose of ketoconazole.",
        ),
        (
            DOSING,
            "Contraindication: Zorvatide is contraindicated with an eGFR below 30.",
            "Contraindicated: initiation is not recommended with an eGFR between 30 and 45.",
        ),
        (
            DOSING,
            "Do not start it: initiation is not recommended with an eGFR between 30 and 45.",
            "Contraindication: Zorvatide is contraindicated with an eGFR below 60.",
        ),
        (
            "Clearance (mL/min) | Dose (mg/day)\n30 to 59 | 400 || 15 to 29 | 200",
            "With a clearance of 15 to 29 mL/min the dose is 200 mg per day.",
            "With a clearance of 15 to 29 mL/min the dose is 400 mg per day.",
        ),
    ],
)
def test_claims_in_nearly_the_same_words_are_told_apart(passage, right, wrong):
    assert judge(right, passage, DRUG).verdict == "supported"
    assert judge(wrong, passage, DRUG).verdict != "supported"


def test_what_is_said_of_one_ingredient_is_not_said_of_the_other():
    passage, drug = "Metformin causes lactic acidosis.", "sitagliptin and metformin"
    assert judge("Metformin causes lactic acidosis.", passage, drug).verdict == "supported"
    assert judge("Sitagliptin causes lactic acidosis.", passage, drug).verdict == "unsupported"


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("The dose is no less than 80 mg.", "Reduce the dose in 40 mg steps."),
        ("Wait 2 days after surgery before starting.", "Start 2 days after surgery."),
        ("With normal renal function, start at 100 mg.", "In renal impairment, start at 50 mg."),
    ],
)
def test_a_passage_on_something_else_does_not_contradict(claim, passage):
    assert judge(claim, passage, DRUG).verdict == "unsupported"


ILD = (
    "Adverse Reaction | Severity | Treatment Modification\n"
    "Pneumonitis | Grade 1 | Interrupt ZORVEX until resolved to Grade 0. || "
    "Pneumonitis | Grade 2 or greater | Permanently discontinue ZORVEX."
)


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        (
            ILD,
            "For grade 1 pneumonitis, hold it until it resolves to grade 0.",
            "For grade 2 pneumonitis, hold it until it resolves to grade 0.",
        ),
        (
            "ZORVEX is contraindicated in patients with narcolepsy.",
            "Narcolepsy rules out Zorvex.",
            "Zorvex is fine in narcolepsy.",
        ),
        (
            "Take no food for at least 2 hours before and at least 1 hour after ZORVEX.",
            "Take no food for two hours before and one hour after.",
            "Take no food for one hour before and two hours after.",
        ),
    ],
)
def test_a_changed_instruction_is_contradicted(passage, right, wrong):
    assert judge(right, passage, DRUG).verdict == "supported"
    assert judge(wrong, passage, DRUG).verdict == "contradicted"


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        (
            "In nonvalvular atrial fibrillation the dose is 5 mg twice daily.",
            "For non-valvular atrial fibrillation, the sensible dose is 5 mg BID.",
            "For valvular atrial fibrillation, the dose is 5 mg BID.",
        ),
        (
            "Give a single loading dose of 60 mg, then continue at 10 mg once daily.",
            "Load with 60 mg, then give 10 mg a day.",
            "Load with 10 mg, then give 60 mg a day.",
        ),
        (
            "ZORVEX may exacerbate myasthenia gravis.",
            "Zorvex can make myasthenia gravis worse.",
            "Zorvex can make myasthenia gravis milder.",
        ),
        (
            "ZORVEX increases digoxin concentrations.",
            "Zorvex pushes digoxin levels up.",
            "Digoxin pushes Zorvex levels up.",
        ),
        (
            "In children weighing at least 35 kg the dose is 5 mg daily.",
            "Kids who weigh 35 kg or more get 5 mg daily.",
            "Kids of any weight get 5 mg daily.",
        ),
        (
            "ZORVEX is contraindicated in patients with hypersensitivity to cobalt.",
            "It is contraindicated in patients allergic to cobalt.",
            "It is contraindicated in patients allergic to nickel.",
        ),
    ],
)
def test_another_word_is_no_fault_but_another_fact_is(passage, right, wrong):
    assert judge(right, passage, DRUG).verdict == "supported"
    assert judge(wrong, passage, DRUG).verdict != "supported"


def test_a_claim_of_hundreds_of_numbers_is_not_compared():
    repeated = f"Take metformin 500 mg {'12, ' * 480}daily."
    assert judge(repeated, repeated) == judge(repeated, "") == TOO_LONG


@pytest.mark.parametrize(("reply", "verdict"), [("Yes.", "supported"), ("Yes, but", "unsupported")])
def test_a_chat_model_is_asked_about_wording_and_never_about_a_figure(reply, verdict):
    model = FakeListChatModel(responses=[reply, "Yes"])
    passage = "If a dose is vomited, do not take an additional dose. The dose is 5 mg."
    assert (
        judge(
            "If a dose is vomited, don't swallow a replacement.", passage, chat_model=model
        ).verdict
        == verdict
    )
    assert judge("The dose is 50 mg.", passage, chat_model=model).verdict == "contradicted"


@pytest.mark.parametrize(
    "claim",
    [
        "Zorvex does not interact with verapamil.",
        "Zorvex isn't a problem with verapamil.",
        "Zorvex should not be withdrawn in patients on verapamil.",
    ],
)
def test_a_ban_does_not_bear_out_another_negation(claim):
    assert judge(claim, "Do not use ZORVEX with verapamil.", DRUG).verdict != "supported"


def test_a_name_that_nothing_knows_does_not_pass_for_the_passages_drug():
    claim = "Zorblaxin is contraindicated below an eGFR of 30."
    passage = "Metformin is contraindicated in patients with an eGFR below 30 mL/min."

    assert judge(claim, passage, "metformin").verdict == "unsupported"
    assert judge(claim, passage, "metformin", lambda drug: ["Zorblaxin"]).verdict == "supported"


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        (
            "Take ZORVEX once daily. Do not double the dose after a missed dose.",
            "Don't double the dose of Zorvex after a missed dose.",
            "If you miss a day of Zorvex, double the dose.",
        ),
        (
            "Begin 2 weeks prior to travel, continue weekly, and go on for 4 weeks after leaving.",
            "Begin Zorvex two weeks before travel.",
            "Keep going for two weeks after leaving.",
        ),
        (
            "The dose of ZORVEX for patients with narcolepsy is 250 mg once daily.",
            "For narcolepsy, Zorvex is 250 mg once daily.",
            "For jet lag, Zorvex is 250 mg once daily.",
        ),
        (
            "The clearance of ZORVEX decreases with increasing weight.",
            "Zorvex clearance decreases with weight.",
            "Zorvex clearance increases with weight.",
        ),
        (
            "Missed Dose\nThe dose of ZORVEX is 156 mg into the deltoid.",
            "After a missed dose, Zorvex is 156 mg into the deltoid.",
            "Zorvex is 156 mg into the deltoid.",
        ),
    ],
)
def test_a_lay_word_for_a_change_a_purpose_or_an_occasion_counts(passage, right, wrong):
    assert judge(right, passage, DRUG).verdict == "supported"
    assert judge(wrong, passage, DRUG).verdict != "supported"


def test_a_chat_model_does_not_choose_between_two_passages_that_differ():
    rows = "Weight | Dose\nUnder 35 kg | 700 mg once daily\nUnder 35 kg | 300 mg once daily"
    model = FakeListChatModel(responses=["Yes"])
    judged = judge("Under 35 kg the dose is 300 mg once daily.", rows, chat_model=model)
    assert judged.reason == "Another passage on the same thing says otherwise."
