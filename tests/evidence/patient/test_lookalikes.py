"""Words that look like a result, a medicine or a disease, and are none. The people are invented."""

from datetime import date

import pytest

from athena_r1.evidence.patient import read_patient
from athena_r1.evidence.patient.case import with_case
from athena_r1.evidence.review.treatments import treatments_of
from athena_r1.evidence.vocabulary.conditions import concepts_in, is_one_of

TODAY = date(2026, 12, 17)


@pytest.fixture(scope="module")
def read(sample_source):
    return lambda note: read_patient(f"45F. {note}", TODAY, sample_source.mentions)


def taken(patient):
    orders = (one for one in patient["medicines"] if one["status"] in ("present", "proposed"))
    return [drug for one in orders for drug in one["ingredients"]]


@pytest.mark.parametrize(
    ("note", "values"),
    [
        ("Virus uses CCR5. CrCl 80", [80]),
        ("CCR4 positive lymphoma, CA 19-9 pending, CA125 rising", []),
        ("Genotype shows K103N and K65R", []),
        ("Lung cancer, EGFR19del", []),
        ("BRAF V600K 2 lesions", []),
        ("K4.2, CRCL45, WT70KG, PLT45K", [4.2, 45, 45]),
        ("CCr 25", [25]),
    ],
)
def test_a_symbol_with_digits_is_no_result(read, note, values):
    assert sorted(one["value"] for one in read(note)["labs"]) == values


@pytest.mark.parametrize(
    ("note", "drugs"),
    [
        ("Has rifampin-susceptible TB", []),
        ("Warfarin-naive, on digoxin", ["digoxin"]),
        ("Lenalidomide-refractory myeloma", []),
        ("Wants a tacrolimus-free regimen", []),
        ("Going to a chloroquine sensitive area", []),
        ("E. coli resistant to ampicillin, ciprofloxacin, gentamicin", []),
        ("Sensitivities: nitrofurantoin (S), ciprofloxacin (R). On warfarin", ["warfarin"]),
        ("Sensitive to cefazolin and gentamicin, gentamicin 80 mg q8h", ["gentamicin"]),
        ("Resistant to ampicillin, ciprofloxacin started today", ["ciprofloxacin"]),
        ("Start clozapine refractory schizophrenia", ["clozapine"]),
    ],
)
def test_a_drug_that_is_only_responded_to_is_not_taken(read, note, drugs):
    assert taken(read(note)) == drugs


@pytest.mark.parametrize(
    ("note", "statuses"),
    [
        ("Completed 9 months of isoniazid last year", ["past"]),
        ("Took six weeks of rifampin 600 mg daily in 2023", ["past"]),
        ("Had a 10-day course of clarithromycin last month", ["past"]),
        ("Received 4 cycles of cisplatin and etoposide last year", ["past", "past"]),
        ("Finished 2 weeks of fluconazole", ["past"]),
        ("Edoxaban for DVT, finished 7d of enoxaparin", ["present", "past"]),
        ("Edoxaban, completed a 5-day course of enoxaparin", ["present", "past"]),
        ("Warfarin, completed 2 courses of enoxaparin", ["present", "present"]),
        ("Rifampin, completed 4 months of therapy", ["past"]),
        ("Carbamazepine-free for 10 days", ["past"]),
        ("Has completed 2 months of rifampin 600 mg daily", ["present"]),
        ("Warfarin was discontinued when she moved", ["past"]),
        ("Heparin is stopped when the INR is over 2", ["present"]),
        ("Finished 2 of 4 months of rifampin", ["present"]),
        ("Finished 2 months of rifampin so far", ["present"]),
        ("Has had 3 months of apixaban", ["present"]),
    ],
)
def test_a_course_is_past_once_it_is_over(read, note, statuses):
    assert [one["status"] for one in read(note)["medicines"]] == statuses


@pytest.mark.parametrize(
    ("note", "answer"),
    [
        ("NYHA III", "maybe"),
        ("severe heart failure", "maybe"),
        ("ADHF", "yes"),
        ("NYHA IV, decompensated", "yes"),
        ("decompensated CHF", "yes"),
    ],
)
def test_severe_heart_failure_need_not_be_decompensated(read, note, answer):
    held = [concept for one in read(note)["conditions"] for concept in one["concepts"]]
    [wanted] = concepts_in("decompensated heart failure")
    assert is_one_of(held, [wanted.concept]) == answer


def test_the_worse_of_two_classes_is_only_suspected(read, sample_source):
    for patient in (
        read("NYHA class 2 to 3"),
        read_patient({"conditions": ["NYHA II/III"]}, TODAY),
        with_case(None, "He is NYHA II-III.", sample_source.mentions, TODAY),
    ):
        grades = [(one["grade"]["value"], one["status"]) for one in patient["conditions"]]
        assert grades == [("2", "present"), ("3", "proposed")]


@pytest.mark.parametrize(
    ("note", "names"),
    [
        ("She is on the pill", ["hormonal contraceptive"]),
        ("Takes a water pill", ["diuretic"]),
        ("Can the pill be crushed?", []),
        ("She takes the pills with food", []),
    ],
)
def test_a_class_in_lay_words_is_named_as_the_class(read, sample_source, note, names):
    assert [one.name for one in treatments_of(read(note)["medicines"], sample_source, "")] == names


@pytest.mark.parametrize(
    ("text", "is_it"),
    [("has the runs", True), ("how long is the run", False), ("the runs of VT", False)],
)
def test_an_idiom_is_read_only_as_it_is_said(text, is_it):
    assert ("diarrhea" in [one.concept for one in concepts_in(text)]) == is_it


@pytest.mark.parametrize(
    ("note", "name"),
    [
        ("hydroxychloroquine cutaneous lupus", "hydroxychloroquine"),
        ("fluconazole vaginal candidiasis", "fluconazole"),
        ("pyrimethamine ocular toxo", "pyrimethamine"),
        ("clotrimazole vaginal cream", "clotrimazole vaginal cream"),
    ],
)
def test_the_site_of_a_disease_is_no_route(read, note, name):
    assert [one["name"] for one in read(note)["medicines"]] == [name]


@pytest.mark.parametrize(
    ("brand", "generic"), [("Anoro Ellipta", "Umeclidinium"), ("Flector patch", "Epolamine")]
)
def test_a_brand_with_its_device_finds_its_generic(sample_source, brand, generic):
    assert generic in sample_source.resolve(brand).matches[0].name


@pytest.mark.parametrize(
    ("note", "values"),
    [
        ("CrCl 52 (fell to 19 with sepsis last winter)", [52]),
        ("eGFR 48 (dropped to 22 when dehydrated, since recovered)", [48]),
        ("K 4.1 today (the 6.0 on Friday was haemolysed)", [4.1]),
        ("K 4.1 today, was 6.0", [4.1]),
        ("K 6.1 (hemolyzed). K 4.2", [4.2]),
        ("K 6.1. Repeat K 4.2", [4.2]),
        ("K 4.2 today, repeat 6.1", [6.1]),
        ("eGFR 60 (dropped to 24 today)", [24]),
        ("eGFR 60 last year (fell to 24 last month)", [24]),
        ("eGFR 60, fell to 24 last week", [24]),
        ("eGFR 60 (fell to 24 in hospital, not recovered)", [24, 60]),
    ],
)
def test_an_earlier_or_disowned_result_is_not_current(read, note, values):
    patient = read(note)
    assert sorted(one["value"] for one in patient["labs"]) == values
    assert any(one["kind"] == "conflict" for one in patient["flags"]) == (len(values) > 1)


@pytest.mark.parametrize(
    ("note", "count"),
    [
        ("TB and HIV tests were negative", 0),
        ("HIV, hep B and TB screening all negative", 0),
        ("DVT and PE were ruled out", 0),
        ("Psoriasis, TB and hepatitis screens negative", 1),
        ("She has HIV and TB tests are negative", 1),
        ("Cirrhosis and hepatitis serologies are negative", 1),
        ("HIV, TB screen negative", 1),
    ],
)
def test_a_denial_after_a_list_covers_what_was_tested(read, note, count):
    assert sum(one["status"] == "present" for one in read(note)["conditions"]) == count


@pytest.mark.parametrize(
    ("words", "is_allergen"),
    [
        ("took naproxen without any reaction", False),
        ("has had naproxen with no problems", False),
        ("fine with naproxen", False),
        ("no issues with aspirin or naproxen", False),
        ("naproxen tolerated", False),
        ("naproxen not tolerated", True),
        ("cannot tolerate naproxen", True),
        ("was fine with naproxen until it caused hives", True),
        ("fine with aspirin, naproxen (hives)", True),
    ],
)
def test_a_tolerated_drug_is_no_allergen(read, words, is_allergen):
    patient = read(f"Allergies: penicillin (rash); {words}.")
    names = [one["name"] for one in patient["allergies"] if one["status"] == "present"]
    assert names == ["penicillin", "naproxen"][: 1 + is_allergen]


def test_a_drug_once_tolerated_is_not_taken(read):
    assert taken(read("Allergies: codeine; has had naproxen without trouble.")) == []
    assert taken(read("Takes naproxen without trouble.")) == ["naproxen"]


@pytest.mark.parametrize(
    ("words", "qualifier"),
    [
        ("adequately replaced on", "controlled"),
        ("corrected with", "controlled"),
        ("under-replaced on", "uncontrolled"),
    ],
)
def test_a_replaced_hormone_is_taken(read, words, qualifier):
    patient = read(f"Hypothyroidism, {words} levothyroxine 100 mcg daily.")
    assert taken(patient) == ["levothyroxine"]
    assert [one["qualifiers"] for one in patient["conditions"]] == [[qualifier]]
