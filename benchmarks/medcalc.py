"""Runs the calculators on the rows of MedCalc-Bench that they cover.

python benchmarks/medcalc.py test_data.csv [--misses]

The inputs are each row's own "Relevant Entities", so this measures arithmetic, and not reading.
The rows are those of https://github.com/ncbi-nlp/MedCalc-Bench, at commit 72748cc.
"""

import argparse
import ast
import csv
import re
from collections import Counter, defaultdict
from pathlib import Path

from athena_r1.evidence import formulas
from athena_r1.tools.arguments import BadArgumentsError
from athena_r1.tools.calculators import CALCULATORS

# By the benchmark's id: our calculator, and the words that stand before its figure.
COVERED = {
    "2": ("creatinine_clearance_cockcroft_gault", "clearance is"),
    "3": ("egfr_ckd_epi_2021", "eGFR is"),
    "10": ("ideal_and_adjusted_body_weight", "Ideal body weight is"),
    "62": ("ideal_and_adjusted_body_weight", "Adjusted body weight is"),
    "60": ("body_surface_area", "area is"),
    "15": ("child_pugh", "score is"),
}
SIGNS = {
    "absent": "none",
    "slight": "mild",
    "moderate": "moderate_or_severe",
    "No Encephalopathy": "none",
    "Grade 0": "none",
    "Grade 1-2": "grade_1_or_2",
    "Grade 3-4": "grade_3_or_4",
}
ANY_ADULT = 40  # years; the rows on body weight give no age


def arguments_of(row):
    found = {"age": ANY_ADULT, "ascites": "none", "encephalopathy": "none"}
    for name, given in ast.literal_eval(row["Relevant Entities"]).items():
        name = "inr" if name.startswith("international") else name.lower()
        if isinstance(given, list):
            value, unit = (given[0] * 100, "cm") if given[1] == "m" else given
            found |= {name: value, f"{name}_unit": unit.replace("µ", "u")}
        else:
            found[name] = SIGNS.get(given, given.lower()) if isinstance(given, str) else given
    if row["Calculator ID"] == "2":
        found["weight"] = weight_asked_for(found["weight"], found["height"], found["sex"])
    return found


def weight_asked_for(weight, height, sex):
    """These questions say which weight to use for each class of body mass."""
    ideal, mass = formulas.ideal_weight(height, sex), formulas.body_mass_index(height, weight)
    if mass >= 25:
        return formulas.adjusted_weight(ideal, weight)
    return weight if mass < 18.5 else min(ideal, weight)


def outcome(row):
    name, lead = COVERED[row["Calculator ID"]]
    try:
        worked = CALCULATORS[f"calculate_{name}"].work(arguments_of(row))
    except BadArgumentsError as refusal:
        return "refused", str(refusal)
    if not (figure := re.search(rf"{lead} (\d+(?:\.\d+)?)", worked.result)):
        return "refused", " ".join(worked.notes)
    agrees = float(row["Lower Limit"]) <= float(figure[1]) <= float(row["Upper Limit"])
    return "agrees" if agrees else "differs", f"{worked.result} {'; '.join(worked.inputs)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each row that does not agree")
    options = parser.parse_args()
    counts = defaultdict(Counter)
    with options.rows.open(encoding="utf-8", newline="") as file:
        for row in (row for row in csv.DictReader(file) if row["Calculator ID"] in COVERED):
            verdict, words = outcome(row)
            for name in (row["Calculator Name"], "All"):
                counts[name][verdict] += 1
            if options.misses and verdict != "agrees":
                print(f"{row['Row Number']}: {verdict}, {row['Ground Truth Answer']}: {words}")
    for name, count in sorted(counts.items(), key=lambda item: item[0] == "All"):
        print(f"{name}: " + ", ".join(f"{n} {verdict}" for verdict, n in sorted(count.items())))


if __name__ == "__main__":
    main()
