"""An invented formulary to write questions from, and a teacher that writes them."""

import json
import re

from support.model_server import shown

ADULTS = "The safety and effectiveness in pediatric patients have not been established."


def product(brand, generic, application, *, disease="plaque psoriasis", ages="adults", **fields):
    sections = {
        "indications_and_usage": f"{brand} is a kinase inhibitor indicated for the treatment of "
        f"{disease} in {ages}.",
        "dosage_and_administration": f"The recommended dosage of {brand} is 40 mg once daily.",
        "contraindications": "None.",
        "adverse_reactions": "The most common adverse reactions were nausea and headache.",
        "pharmacokinetics": f"The half-life of {generic} is 12 hours.",
        "pediatric_use": ADULTS,
    } | fields
    return {
        "set_id": brand.lower(),
        "version": "1",
        "effective_time": "20260101",
        "openfda": {
            "brand_name": [brand],
            "generic_name": [generic.upper()],
            "substance_name": generic.upper().split(" AND "),
            "route": ["ORAL"],
            "product_type": ["HUMAN PRESCRIPTION DRUG"],
            "application_number": [application],
        },
        **{field: [text] for field, text in sections.items()},
    }


NEW, OLD = "NDA219500", "NDA020500"
FORMULARY = [
    product(
        "Novatrel", "zelvatinib", NEW, mechanism_of_action="Zelvatinib is an inhibitor of BTK."
    ),
    product("Saltrel", "zelvatinib mesylate", "NDA219600"),
    product("Duotrel", "zelvatinib and orbanidine", "NDA219700"),
    product("Lonesta", "quorafexan", NEW, disease="narcolepsy"),
    product(
        "Kiddora",
        "orbanidine",
        OLD,
        ages="adults and pediatric patients 6 years of age and older",
        pediatric_use="Safety has been established in pediatric patients 6 years of age and older.",
    ),
    product("Barrex", "telmorazole", OLD, contraindications="Barrex is contraindicated in gout."),
    product(
        "Mentiva",
        "dravoxetam",
        OLD,
        disease="migraine",
        adverse_reactions="With Novatrel, the most common adverse reactions were cough.",
    ),
]


def write_labels(path, records=FORMULARY):
    path.write_text(json.dumps({"results": records}), encoding="utf-8")
    return path


def teacher(body):
    """Plays every role well. The request's seed makes each question a new one."""
    request, token = shown(body), body["seed"]
    if "The test:" in request:
        return json.dumps({"reason": "It holds.", "passed": True})
    if "List the differences" in request:
        return json.dumps({"differences": ["Only one is for children [1]."]})
    written = {"explanation": "The first passage says so.", "passages": [1]}
    if drugs := re.search(r"all treat .*: (.*)\.", request):
        question = f"Which drug suits patient {token}?"
        return json.dumps(written | {"question": question, "answer": drugs[1].split("; ")[-1]})
    drug = re.search(r'exactly "(.*?)"', request)[1]
    right, *wrong = (f"{token * factor % 10**9:09} units" for factor in (1, 3, 7, 11))
    question = f"What is fact {token} about {drug}?"
    return json.dumps(written | {"question": question, "answer": right, "wrong_options": wrong})
