"""The consult that both sides make: its drugs, its question and the scripted model's replies."""

import re
from dataclasses import dataclass

from athena_r1.evidence.names import ingredients_of
from support.model_server import answer, calls

DRUGS_A_CONSULT = 5
COMMON_DRUGS = [
    "metformin",
    "atorvastatin",
    "amlodipine",
    "apixaban",
    "sertraline",
    "lisinopril",
    "losartan",
    "omeprazole",
    "gabapentin",
    "metoprolol",
    "simvastatin",
    "furosemide",
    "levothyroxine",
    "clopidogrel",
    "spironolactone",
]

# What the model asks Tool_RAG for, and the tool that it then calls once for each drug.
USUAL_TOPICS = {
    "dosage and storage": "FDA_get_dosage_and_storage_information_by_drug_name",
    "contraindications": "FDA_get_contraindications_by_drug_name",
    "warnings and cautions": "FDA_get_warnings_and_cautions_by_drug_name",
    "drug interactions": "FDA_get_drug_interactions_by_drug_name",
}
MANY_TOPICS = USUAL_TOPICS | {
    "adverse reactions": "FDA_get_adverse_reactions_by_drug_name",
    "use in specific populations": "FDA_get_population_use_info_by_drug_name",
    "geriatric use": "FDA_get_geriatric_use_info_by_drug_name",
    "pharmacokinetics": "FDA_get_pharmacokinetics_by_drug_name",
    "indications": "FDA_get_indications_by_drug_name",
    "overdosage": "FDA_get_overdosage_info_by_drug_name",
    "clinical pharmacology": "FDA_get_clinical_pharmacology_by_drug_name",
    "pharmacodynamics": "FDA_get_pharmacodynamics_by_drug_name",
}

_QUOTED_WORDS = 8


@dataclass(frozen=True)
class Consult:
    drugs: list
    topics: dict

    @property
    def question(self):
        return (
            f"A 72-year-old woman with an eGFR of 40 takes {', '.join(self.drugs[:-1])} and "
            f"{self.drugs[-1]}. Review the doses, contraindications, warnings and interactions."
        )

    def replies(self):
        """For each topic, a round that finds its tool and a round that reads every label."""
        replies = []
        for topic, tool in self.topics.items():
            need = {"description": f"The {topic} in a drug's label, by the drug's name"}
            replies.append(calls(("Tool_RAG", need), thinking=f"I need a tool for {topic}."))
            lookups = ((tool, {"drug_name": drug}) for drug in self.drugs)
            replies.append(calls(*lookups, thinking=f"Now the {topic} of each drug."))
        advice = (
            f"Review the dose of {drug} against her kidney function, and monitor her for its "
            "adverse reactions."
            for drug in self.drugs
        )
        return [*replies, answer(" ".join(advice))]


# On the demo digests, so that it leaves nothing of any label in a cache.
REHEARSAL = Consult(["lisinopril", "warfarin", "spironolactone"], USUAL_TOPICS)


class ToolSearchAlone:
    """Loads an agent's embedding model, and names no drug."""

    question = "Which tools are there?"

    def replies(self):
        return [calls(("Tool_RAG", {"description": "Gene names"})), answer("Several.")]


def own_labels(labels, drug):
    """The labels of the drug alone, without its combinations."""
    named = re.compile(rf"(?i)\b{re.escape(drug)}\b")
    return [
        label
        for label in labels
        if named.search(label.text("openfda.generic_name")) and len(ingredients_of(label)) == 1
    ]


def quotes_from(labels, text):
    """Whether the text holds a run of words from one of the labels' sections."""
    runs = _runs(text)
    sections = (
        " ".join(texts)
        for label in labels
        for name, texts in label.record.items()
        if isinstance(texts, list) and name != "spl_product_data_elements"
    )
    return any(not runs.isdisjoint(_runs(section)) for section in sections)


def _runs(text):
    words = re.findall(r"[a-z]+", text.lower())
    return {tuple(words[at : at + _QUOTED_WORDS]) for at in range(len(words) - _QUOTED_WORDS + 1)}
