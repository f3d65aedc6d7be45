import pytest

from athena_r1.evidence.provisions.indications import stance
from support.relations import label


@pytest.mark.parametrize(
    ("text", "condition", "kind"),
    [
        ("Zorvex is indicated for atrial fibrillation.", "AFib", "indicated"),
        ("Zorvex is indicated in type 1 or type 2 diabetes.", "type 1 diabetes", "indicated"),
        ("Zorvex is indicated for type 2 diabetes ( 1 ).", "type 1 diabetes", "absent"),
        ("Zorvex is indicated for: • Gout • Psoriasis", "severe psoriasis", "indicated"),
        ("Zorvex is indicated for gout but is not effective in lupus.", "gout", "indicated"),
        ("Zorvex is indicated for gout but is not effective in lupus.", "lupus", "not_indicated"),
        (
            "Zorvex is indicated for gout. Its safety in lupus has not been established.",
            "lupus",
            "not_indicated",
        ),
        ("Zorvex is not indicated for: • Gout • Psoriasis", "psoriasis", "not_indicated"),
        ("Zorvex is indicated for ocular hypertension.", "hypertension", "mentioned"),
        ("Zorvex is indicated for ocular hypertension.", "ocular hypertension", "indicated"),
        (
            "Zorvex is indicated for non-small cell lung cancer.",
            "small cell lung cancer",
            "mentioned",
        ),
        ("Zorvex is indicated for gout in adults without asthma.", "asthma", "mentioned"),
        ("Zorvex is indicated for gout where there is no asthma.", "asthma", "mentioned"),
        ("Zorvex is indicated for gout where there is no asthma.", "gout", "indicated"),
        ("Zorvex is indicated for gout. Many patients have lupus.", "lupus", "mentioned"),
        ("Zorvex is indicated for gout.", "(.*", "absent"),
    ],
)
def test_the_stance_follows_what_the_sentence_says(text, condition, kind):
    assert stance(label("zorvex", indications_and_usage=text), condition).kind == kind


def test_an_indication_keeps_the_limitation_that_narrows_it():
    text = "Zorvex is indicated for asthma. Zorvex is not indicated for acute asthma."
    found = stance(label("zorvex", indications_and_usage=text), "asthma")
    quoted = " ".join(passage.text for passage in (*found.passages, *found.limits))
    assert found.kind == "indicated"
    assert "not indicated for acute asthma" in quoted
