"""The calculators against published values, and their properties. The sources:

CKD-EPI 2021: the National Kidney Foundation's equation, and four values of the R package egfr.
    https://kidney.org/ckd-epi-creatinine-equation-2021
    https://stat.ethz.ch/CRAN/web/packages/egfr/vignettes/egfr.html
Cockcroft-Gault: two worked examples.
    https://superglobalcalculator.com/formulas/pharmacology/creatinine-clearance
Mosteller, and a dose by area: worked examples for a child and an adult.
    https://doctaverse.pages.dev/blog/calculator/body-surface-area-pediatric
    http://www.ehow.co.uk/how_5718169_calculate-dosage-based-height-weight.html
Child-Pugh: the limits in the Cleveland Clinic Journal of Medicine, and the MSD Manual's SI units.
    https://www.ccjm.org/highwire/markup/12320/expansion
    https://www.msdmanuals.com/uk/professional/multimedia/table/child-turcotte-pugh-scoring-system
Schwartz, Devine, adjusted weight and Du Bois: no published value; worked from the formulas here.
    https://glama.ai/mcp/connectors/com.magentlab/magent/tools/schwartz-gfr
    http://globalrph.com/multiple_crcl_2012.htm
    http://globalrph.com/bsa2.htm
"""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from athena_r1.core.settings import Settings
from athena_r1.evidence import formulas
from athena_r1.tools.calculators import CALCULATORS
from athena_r1.tools.context import CallContext
from athena_r1.tools.search import ToolSearch
from athena_r1.tools.toolbox import Toolbox

CRCL = "calculate_creatinine_clearance_cockcroft_gault"
EGFR = "calculate_egfr_ckd_epi_2021"
SCHWARTZ = "calculate_pediatric_egfr_bedside_schwartz"
AREA = "calculate_body_surface_area"
IDEAL = "calculate_ideal_and_adjusted_body_weight"
DOSE = "calculate_dose_by_weight_or_area"
PUGH = "calculate_child_pugh"

UNITS = {
    "weight": "kg",
    "height": "cm",
    "creatinine": "mg/dL",
    "bilirubin": "mg/dL",
    "albumin": "g/dL",
    "dose": "mg",
}
MAN = {"age": 65, "sex": "male", "weight": 70, "creatinine": 1.4}
PER_KG = {"dose": 15, "per": "kg", "dose_is_for": "dose", "weight": 20}
WELL = {"bilirubin": 1, "albumin": 4, "inr": 1, "ascites": "none", "encephalopathy": "none"}
quick = settings(max_examples=60, deadline=None, derandomize=True)


@pytest.fixture(scope="module")
def toolbox(tmp_path_factory):
    box = Toolbox(Settings(home=tmp_path_factory.mktemp("home")), None)
    yield box
    box.close()


@pytest.fixture(scope="module")
def run(toolbox):
    def run(name, arguments):
        units = {f"{key}_unit": unit for key, unit in UNITS.items() if key in arguments}
        return toolbox.run(name, units | arguments, CallContext())

    return run


def first_figure(result):
    return float(re.search(r" is ([\d,.]*\d)", result["content"])[1].replace(",", ""))


@pytest.mark.parametrize(
    ("age", "creatinine", "sex", "egfr"),
    [
        (50, 1.0, "female", 68.6335),
        (40, 0.8, "female", 95.46369),
        (65, 1.2, "male", 67.11141),
        (72, 1.5, "female", 36.79633),
    ],
)
def test_ckd_epi_gives_the_published_values(age, creatinine, sex, egfr):
    assert formulas.ckd_epi_2021(age, creatinine, sex) == pytest.approx(egfr, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        (CRCL, MAN, 52.1),
        (CRCL, {"age": 45, "sex": "female", "weight": 60, "creatinine": 0.9}, 74.8),
        (EGFR, {"age": 50, "sex": "female", "creatinine": 88.4, "creatinine_unit": "umol/L"}, 68.6),
        (AREA, {"height": 100, "weight": 16}, 0.67),
        (AREA, {"height": 61, "height_unit": "in", "weight": 90.7}, 1.98),
        (
            DOSE,
            {"dose": 75, "per": "m2", "dose_is_for": "dose", "height": 100, "weight": 16},
            50.25,
        ),
    ],
)
def test_published_worked_examples(run, name, arguments, expected):
    assert first_figure(run(name, arguments)) == expected


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        (SCHWARTZ, {"age": 7, "height": 120, "creatinine": 0.5}, "eGFR is 99.1 mL/min/1.73 m²"),
        (EGFR, {"age": 18, "sex": "male", "creatinine": 0.45}, "eGFR is 156.5"),
        (AREA, {"height": 170, "weight": 70}, "By Du Bois it is 1.81 m²"),
        (IDEAL, {"age": 40, "sex": "male", "height": 70, "height_unit": "in"}, "73.0 kg"),
        (IDEAL, {"age": 40, "sex": "female", "height": 152.4, "weight": 95.5}, "is 65.5 kg"),
        (IDEAL, {"age": 40, "sex": "male", "height": 190, "weight": 60}, "no adjusted weight"),
        (CRCL, MAN | {"weight": 123, "height": 177.8}, "adjusted weight (93.0 kg), 69.2 mL/min"),
        (DOSE, PER_KG | {"doses_per_day": 4}, "300 mg per dose, or 1,200 mg per day"),
        (DOSE, PER_KG | {"dose_is_for": "day", "doses_per_day": 3}, "or 100 mg per dose"),
        (DOSE, PER_KG, "No maximum was given"),
        (
            DOSE,
            PER_KG | {"weight": 90, "max_per_dose": 1, "max_unit": "g"},
            "capped at 1 g per dose; uncapped it would be 1,350 mg",
        ),
        (
            DOSE,
            PER_KG | {"weight": 60, "doses_per_day": 6, "max_per_day": 3, "max_unit": "g"},
            "500 mg per dose, or 3,000 mg per day",
        ),
    ],
)
def test_values_worked_from_the_formulas(run, name, arguments, words):
    assert words in run(name, arguments)["content"]


@pytest.mark.parametrize(
    ("change", "score"),
    [
        ({"bilirubin": 1.9, "albumin": 3.6, "inr": 1.6}, "5, class A"),
        ({"bilirubin": 2}, "6, class A"),
        ({"bilirubin": 3, "albumin": 3.5}, "7, class B"),
        ({"bilirubin": 34, "bilirubin_unit": "umol/L", "albumin": 35, "albumin_unit": "g/L"}, "7,"),
        ({"bilirubin": 52, "bilirubin_unit": "umol/L", "albumin": 28, "albumin_unit": "g/L"}, "8,"),
        ({"albumin": 2.8, "inr": 2.3, "ascites": "moderate_or_severe"}, "9, class B"),
        ({"albumin": 2.7, "inr": 2.4, "encephalopathy": "grade_1_or_2"}, "10, class C"),
    ],
)
def test_child_pugh_follows_the_published_table_at_its_limits(run, change, score):
    assert f"score is {score}" in run(PUGH, WELL | change)["content"]


def test_the_working_is_evidence_that_an_answer_can_quote(run):
    result = run(CRCL, MAN | {"weight": 154, "weight_unit": "lb"})
    [evidence], [finding] = result["evidence"], result["findings"]
    assert (evidence["source"], evidence["text"]) == ("calculator", result["content"])
    assert finding["evidence"] == [evidence["id"]]
    assert "Formula: (140 − age)" in evidence["text"]
    assert "age 65 years; male; weight 154 lb (69.85 kg); creatinine 1.4 mg/dL" in evidence["text"]


def test_egfr_and_clearance_each_say_that_they_are_not_the_other(run):
    assert "not an eGFR" in run(CRCL, MAN)["content"]
    egfr = run(EGFR, {"age": 65, "sex": "male", "creatinine": 1.4})
    assert "not a creatinine clearance" in egfr["content"]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        (CRCL, MAN | {"age": 9}, SCHWARTZ),
        (CRCL, MAN | {"age": 150}, "implausible"),
        (CRCL, MAN | {"creatinine": 124}, "implausible"),
        (CRCL, MAN | {"creatinine_unit": "umol/L"}, "implausible"),
        (CRCL, MAN | {"creatinine": 0}, "implausible"),
        (CRCL, MAN | {"weight": 7}, "implausible for an adult"),
        (CRCL, MAN | {"weight_unit": None}, "weight_unit"),
        (CRCL, MAN | {"height": 170, "height_unit": None}, "height_unit"),
        (CRCL, MAN | {"egfr": 40}, "no argument 'egfr'"),
        (EGFR, {"age": 17, "sex": "male", "creatinine": 1}, "for adults"),
        (SCHWARTZ, {"age": 30, "height": 170, "creatinine": 1}, EGFR),
        (SCHWARTZ, {"age": 0.2, "height": 55, "creatinine": 0.3}, "under 1 year"),
        (SCHWARTZ, {"age": 10, "height": 54, "creatinine": 0.5}, "does not fit"),
        (AREA, {"height": 70, "weight": 80}, "does not fit"),
        (IDEAL, {"age": 40, "sex": "female", "height": 140}, "under 152.4 cm"),
        (IDEAL, {"age": 12, "sex": "female", "height": 155}, "for adults"),
        (DOSE, PER_KG | {"dose": -1}, "implausible"),
        (DOSE, PER_KG | {"dose_unit": "g"}, "implausible"),
        (DOSE, PER_KG | {"per": "m2"}, "Give height"),
        (DOSE, PER_KG | {"max_per_dose": 500}, "max_unit"),
        (DOSE, PER_KG | {"max_per_dose": 5, "max_unit": "mL"}, "cannot cap"),
        (DOSE, PER_KG | {"max_per_day": 4, "max_unit": "g"}, "doses_per_day"),
        (PUGH, WELL | {"albumin": 35}, "implausible"),
        (PUGH, WELL | {"ascites": None}, "ascites"),
    ],
)
def test_implausible_inputs_and_wrong_populations_are_refused(run, name, arguments, cause):
    result = run(name, arguments)
    assert (result["status"], result["evidence"]) == ("bad_arguments", [])
    assert cause in result["content"]


@quick
@given(st.integers(18, 100), st.floats(30, 200), st.floats(0.3, 12))
def test_the_choice_of_units_does_not_change_the_result(run, age, weight, creatinine):
    metric = MAN | {"age": age, "weight": weight, "creatinine": creatinine}
    other = {"weight": weight * 2.2046226, "weight_unit": "lb"}
    other |= {"creatinine": creatinine * 88.4, "creatinine_unit": "umol/L"}
    assert first_figure(run(CRCL, metric | other)) == pytest.approx(
        first_figure(run(CRCL, metric)), abs=0.11
    )


@quick
@given(st.integers(18, 100), st.floats(0.2, 12), st.sampled_from(["female", "male"]))
def test_egfr_falls_smoothly_with_creatinine_and_with_age(age, creatinine, sex):
    egfr = formulas.ckd_epi_2021(age, creatinine, sex)
    assert 0.98 * egfr < formulas.ckd_epi_2021(age, creatinine * 1.01, sex) < egfr
    assert formulas.ckd_epi_2021(age + 1, creatinine, sex) < egfr


@quick
@given(st.floats(0.01, 100), st.floats(1, 200), st.integers(1, 999))
def test_a_dose_is_the_lesser_of_the_product_and_the_cap(run, rate, weight, cap):
    arguments = PER_KG | {"dose": rate, "weight": weight, "max_per_dose": cap, "max_unit": "mg"}
    assert first_figure(run(DOSE, arguments)) == pytest.approx(min(rate * weight, cap), rel=1e-3)


def test_calculators_are_loaded_whatever_the_categories(tmp_path):
    box = Toolbox(Settings(home=tmp_path, tool_categories=["clinical_trials"]), None)
    assert {tool.name for tool in box.catalogue if tool.source == "calculator"} == set(CALCULATORS)


@pytest.mark.parametrize("model", ["lexical", Settings.model_fields["rag_model"].default])
def test_tool_search_finds_each_calculator(toolbox, shared_home, model):
    search = ToolSearch(toolbox.catalogue, Settings(home=shared_home, rag_model=model))
    needs = {
        "work out her creatinine clearance from the labs": CRCL,
        "estimate GFR from a creatinine of 1.6": EGFR,
        "Schwartz kidney function in a child": SCHWARTZ,
        "patient's BSA": AREA,
        "adjusted body weight for an obese patient": IDEAL,
        "calculate a weight-based dose with a maximum": DOSE,
        "compute a Child-Pugh class": PUGH,
    }
    missed = [
        n for n, tool in needs.items() if tool not in {t.name for t in search.find(n, 3).tools}
    ]
    assert missed == []
