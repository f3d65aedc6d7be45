import pytest

from athena_r1.research.cohort.records import DataLocation, open_records
from athena_r1.research.cohort.terms import Terms
from support.omop import Omop


@pytest.mark.parametrize(
    ("standard", "state", "candidates"), [("S", "resolved", [71]), ("C", "ambiguous", [70, 71])]
)
def test_a_concept_with_the_term_as_its_synonym_is_shown(tmp_path, standard, state, candidates):
    omop = Omop()
    omop.rows["concept"] += [
        (70, "Cold", "Condition", standard, "Disorder"),
        (71, "Chronic obstructive lung disease", "Condition", "S", "Disorder"),
    ]
    synonyms = omop.write(tmp_path) / "concept_synonym.csv"
    synonyms.write_text("concept_id,concept_synonym_name\n71,COLD\n")
    with open_records(DataLocation(str(tmp_path))) as records:
        match = Terms(records).find("cold", "Condition")
    assert (match.state, [one.id for one in match.candidates]) == (state, candidates)
