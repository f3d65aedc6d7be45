import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.core.errors import InputError
from support.pharmacy import record, set_ids, stocked
from support.shared import REPOSITORY, cases


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("  metFORMIN  HCl ", ["metformin"]),
        ("Métformin", ["metformin"]),
        ("metformin 500mg tab, ½ with water BID for T2DM", ["metformin"]),
        ("Janumet® 50/1000", ["janumet"]),
        ("metformin/sitagliptin", ["janumet"]),
        ("Janumet (sitagliptin and metformin hydrochloride, oral)", ["janumet"]),
        ("Amoxicillin 250 MG / Clavulanate 125 MG Oral Tablet", ["co-amoxiclav"]),
        ("clavulanic acid + amoxicillin", ["co-amoxiclav"]),
        ("paracetamol with codeine", ["co-codamol"]),
        ("frusemide", ["furosemide"]),
        ("ciclosporin", ["cyclosporine"]),
        ("alendronic acid", ["alendronate"]),
        ("metoprolol", ["tartrate", "succinate"]),
        ("metoprolol succ", ["succinate"]),
        ("24 HR metoprolol 25 MG Extended Release Oral Tablet", ["succinate"]),
        ("Toprol-XL", ["succinate"]),
        ("allopurinol", ["allopurinol"]),
        ("allopurinol IV", ["allopurinol-iv"]),
        ("adalimumab", ["adbm", "atto"]),
        ("adalimumab-adbm", ["adbm"]),
        ("adalimumab adbm", ["adbm"]),
        ("trastuzumab emtansine", ["kadcyla"]),
        ("certolizumab", ["cimzia"]),
        ("tenofovir disoproxil fumarate", ["tenofovir"]),
        ("penicillin G procaine / penicillin G benzathine", ["two-salts"]),
        ("KCl", ["potassium"]),
        ("Pain Relief", ["relief"]),
        ("NDC 0123-4567-89", ["metformin"]),
        ("00123456789", ["metformin"]),
        ("0123456789", ["metformin"]),
        ("0123456710", ["sitagliptin"]),
        ("1234-0567", ["sitagliptin"]),
    ],
)
def test_name_comes_to_its_products(shelf, name, expected):
    assert set_ids(shelf.resolve(name).matches) == expected


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("amoxicillin", "only in combinations, which were not read: Amoxicillin and Clavulanate"),
        ("penicillin G benzathine", "only in combinations"),
        ("tobramycin IV", "Not read, being another product: Tobramycin (ophthalmic)"),
        ("metformin ER", "(extended-release)"),
        ("metformin oral solution", "Not read"),
        ("metoprolol tartrate XL", "Not read"),
        ("tenofovir alafenamide", "(alafenamide)"),
        ("adalimumab-zzzz", "Not read"),
        ("trastuzumab", "longer names: Kadcyla"),
        ("potassium", "longer names: Potassium Chloride"),
        ("potassium citrate", "No label"),
        ("mycophenolic acid", "No label"),
        ("hydroxyzine", "among these 27 labels"),
        ("Ozempic", "brand of semaglutide. Not read"),
        ("Restasis", "brand of cyclosporine. Not read"),
        ("Glumetza", "brand of metformin. Not read"),
        ("Suboxone", "brand of buprenorphine and naloxone"),
        ("Hyzaar", "brand of hydrochlorothiazide and losartan"),
        ("Keytruda", "brand of pembrolizumab"),
        ("Lasix Plus", "may be another product"),
        ("metformin/glipizide", "a label of their own: Metformin"),
        ("metformin/qqzzqq", "may be another product"),
        ("99999-999-99", "has the code"),
        ("", "No label"),
    ],
)
def test_another_product_is_never_served_and_the_remark_says_why(shelf, name, says):
    found = shelf.resolve(name)
    assert (found.matches, found.suggestions) == ((), ())
    assert says in found.remark


@pytest.mark.parametrize(
    ("name", "meant"),
    [("metfromin", "metformin"), ("Janumett", "janumet"), ("sitagliptn/metformin", "janumet")],
)
def test_misspelling_is_a_suggestion_and_never_a_match(shelf, name, meant):
    found = shelf.resolve(name)
    assert (found.matches, set_ids(found.suggestions)) == ((), [meant])


def test_misspelling_of_an_absent_drug_suggests_no_look_alike(shelf):
    found = shelf.resolve("hydroxyzene")
    assert found.suggestions == ()
    assert "hydroxyzine, which has no label here" in found.remark


@pytest.mark.parametrize(
    ("name", "question", "first"),
    [
        ("metoprolol", "Starting metoprolol for heart failure", ["succinate"]),
        ("metoprolol", "On metoprolol succinate after an infarction", ["succinate"]),
        ("metoprolol", "Metoprolol after an infarction", ["tartrate"]),
        ("allopurinol", "What dose of IV allopurinol?", ["allopurinol-iv"]),
        ("tobramycin", "Is tobramycin given intravenously safe?", []),
        ("Tobramycin (ophthalmic)", "", ["tobramycin"]),
        ("metformin", "On metformin XR 500 mg", []),
        ("metformin", "In the ER metformin was held for IV contrast", ["metformin"]),
        ("metformin", "Is metformin safe with IV furosemide?", ["metformin"]),
        ("furosemide", "Switching IV furosemide to oral", ["furosemide"]),
        ("furosemide", "NYHA class IV furosemide dose", ["furosemide"]),
    ],
)
def test_question_picks_or_rules_out_a_product(shelf, name, question, first):
    assert set_ids(shelf.resolve(name, question).matches[:1]) == first


@pytest.mark.parametrize(
    ("name", "question", "says"),
    [
        ("metoprolol", "", "Other products: Metoprolol Succinate (extended-release oral)"),
        ("tobramycin", "", "the only product here"),
        ("Lasix", "", "generic label for Furosemide"),
        ("Toprol", "", "generic label for Metoprolol Succinate"),
        ("frusemide", "", 'Read "frusemide" as furosemide'),
        ("semaglutide", "She is on Ozempic.", "is not Ozempic"),
    ],
)
def test_match_says_what_was_assumed(shelf, name, question, says):
    found = shelf.resolve(name, question)
    assert found.matches
    assert says in found.remark


def test_plain_match_has_no_remark(shelf):
    assert shelf.resolve("furosemide").remark == ""


def test_oversized_name_is_refused(shelf):
    with pytest.raises(InputError, match="1,000 characters"):
        shelf.resolve("metformin " * 200)


PIECES = ["metformin", "Janumet", "IV", "/", "-", "(", " ", "and", "½", "5 mg", "\ud800", "\0", "²"]
JUMBLE = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=10).map("".join)


@given(JUMBLE, JUMBLE)
def test_any_text_gets_a_match_or_a_reason(shelf, name, question):
    found = shelf.resolve(name, question)
    assert found.query == name
    assert found.matches or "among" in found.remark


def test_originators_complete_current_label_wins_among_copies(tmp_path, shared_home):
    packager = {"is_original_packager": [True]}
    originator = {**packager, "application_number": ["NDA000001"]}
    copies = [
        record("repackaged", "furosemide", effective_time="20260101"),
        record("generic", "furosemide", block=packager, effective_time="20260101"),
        record("stub", "furosemide", block=originator, contraindications=None),
        record("dated", "furosemide", block=originator, effective_time="20100101"),
        record("best", "furosemide", block=originator),
        record("blank", "furosemide", openfda={}, spl_product_data_elements=["Furosemide " * 4]),
    ]
    for number, order in enumerate([copies, copies[::-1]]):
        store = stocked(tmp_path / str(number), shared_home, *order)
        assert set_ids(store.resolve("furosemide").matches) == ["best"]


def test_homeopathic_dilution_is_not_the_drug(tmp_path, shared_home):
    diluted = record(
        "diluted",
        "prednisone",
        "Calm Drops",
        block={"application_number": []},
        package_label_principal_display_panel=["Homeopathic medicine"],
    )
    store = stocked(tmp_path, shared_home, diluted)
    assert store.resolve("prednisone").matches == ()
    assert set_ids(store.resolve("Calm Drops").matches) == ["diluted"]


def test_strength_picks_among_labels_of_one_name(tmp_path, shared_home):
    store = stocked(
        tmp_path,
        shared_home,
        record("one", "finasteride", forms="Tablets: 1 mg"),
        record("five", "finasteride", forms="Tablets: 5 mg"),
    )
    assert set_ids(store.resolve("finasteride 1 mg").matches) == ["one"]
    assert set_ids(store.resolve("finasteride", "On finasteride 5 mg").matches) == ["five"]


def test_real_labels_give_the_right_product_or_none(sample_source):
    own = (REPOSITORY / "benchmarks/cases/names.jsonl").read_text(encoding="utf-8").splitlines()
    for case in [*cases("names-dev.jsonl"), *map(json.loads, own)]:
        found = sample_source.resolve(case["name"], case.get("context", ""))
        products = found.suggestions if case["kind"] == "misspelt" else found.matches
        assert set(set_ids(products)) == set(case["set_ids"]), case


def test_set_id_names_its_own_label_even_among_copies(tmp_path, shared_home):
    copy = "0a1b2c3d-0000-4000-8000-00000000000f"
    copies = record("best", "furosemide"), record(copy, "furosemide", contraindications=None)
    assert set_ids(stocked(tmp_path, shared_home, *copies).resolve(copy.upper()).matches) == [copy]


def test_an_aerosol_is_not_read_for_a_nebuliser_solution(tmp_path, shared_home):
    aerosol = record("aerosol", "albuterol", route="INHALATION", forms="Inhalation aerosol")
    nebules = record("nebules", "budesonide", route="INHALATION", forms="Inhalation suspension")
    store = stocked(tmp_path, shared_home, aerosol, nebules)
    assert store.resolve("albuterol inhalation solution").matches == ()
    assert set_ids(store.resolve("budesonide inhalation suspension").matches) == ["nebules"]
    assert "does not speak for other forms" in store.resolve("budesonide inhaler").remark
