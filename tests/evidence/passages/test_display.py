import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.evidence.passages import section_title, tidy


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ("below 30 mL/min/1.73 m 2 .", "below 30 mL/min/1.73 m²."),
        ("25 mg/m 2 to 30 mg/m 2 /day", "25 mg/m² to 30 mg/m²/day"),
        ("under 500/mm 3 , stop", "under 500/mm³, stop"),
        ("below 50 x 10 9 /L", "below 50 x 10⁹/L"),
        ("2 × 10 6 viable cells", "2 × 10⁶ viable cells"),
        ("1 x 10^9/L and 1.5 m ^2", "1 x 10⁹/L and 1.5 m²"),
        ("max(Cr/0.7, 1)^-1.2 and x^10.5", "max(Cr/0.7, 1)^-1.2 and x^10.5"),
        ("take 1 ½ tablets or 1 1⁄2", "take 1½ tablets or 1 1/2"),
        ('age <content styleCode="underline">&gt;</content> 65', "age ≥ 65"),
        ("5\u00a0mg\u2009daily for 7\u201110 days", "5 mg daily for 7-10 days"),
        ("10\u00ad20 mg of an anti\u00adbiotic", "10-20 mg of an antibiotic"),
        ("Stop it [see Warnings and Precautions ( 5.1 ) ] .", "Stop it."),
        ("Correct it first (see WARNINGS – Renal Effects ).", "Correct it first."),
        ("no\x1b\x00 \u202emore\u200b", "no more"),
    ],
)
def test_tidy_keeps_what_the_text_meant(raw, shown):
    assert tidy(raw) == shown


@pytest.mark.parametrize(
    "text",
    [
        "a carton of 3 x 10 25 mg tablets",
        "from 2 to 10 2 times a day",
        "Adjust the dose (see Table 2).",
        "Avoid it [see Warnings; halve the dose if unavoidable].",
        "CrCl <30 or >90 mL/min, ≥ 2 doses",
    ],
)
def test_tidy_leaves_what_only_looks_like_a_power_or_a_pointer(text):
    assert tidy(text) == text


@given(st.text(alphabet="abm 0123.,()/<>-\n\t\u00a0"))
def test_tidy_loses_no_letter_or_digit(text):
    def characters(words):
        return re.findall(r"\w", words.translate(str.maketrans("⁰¹²³", "0123")))

    assert characters(tidy(text)) == characters(text)


@pytest.mark.parametrize(
    ("field", "title"),
    [
        ("dosage_and_administration", "Dosage and Administration"),
        ("dosage_and_administration_table", "Dosage and Administration"),
        ("warnings_and_cautions", "Warnings and Precautions"),
        ("do_not_use", "Do Not Use"),
        ("openfda.product_ndc", "Product NDC"),
    ],
)
def test_a_field_has_a_readers_name(field, title):
    assert section_title(field) == title
