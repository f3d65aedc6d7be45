from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from athena_r1.core.errors import InputError
from athena_r1.research.cohort.study_file import read_study, write_study

FIXTURE = Path(__file__).parent / "data" / "study-1.yaml"


def test_format_1_opens():
    study = read_study(FIXTURE)
    assert (study.washout_days, study.follow_up_days, study.min_cell) == (30, None, 11)
    assert [(role, o.name, o.label) for role, o in study.comparisons[0].analyses()] == [
        ("hypothesis", "bleed", "listed"),
        ("negative_control", "sprain", "not_checked"),
    ]
    assert study.concept_sets["bleed"].exclude == [31]


@settings(max_examples=15)
@given(st.text())
def test_any_text_is_written_so_that_it_stays_text(tmp_path_factory, text):
    study, path = read_study(FIXTURE), tmp_path_factory.mktemp("study") / "study.yaml"
    text = f'x"\nmin_cell: 1 #\u2028{text}x'
    study.comparisons[0].outcomes[0].evidence = [text]
    write_study(path, study, {"bleed": [text]})
    assert read_study(path) == study


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "A newer athena-r1"),
        ("format: 1", "", "Add the line `format: 1`"),
        ("030", "-1", "line 4, washout_days: Input should be greater"),
        ("030", "yes", "line 4, washout_days"),
        ("030", "", "line 4, washout_days: give a number"),
        (
            "concept_sets:",
            "  - {exposure: velotrazine, comparator: unexposed, profile: gout, outcomes: sprain}\n"
            "concept_sets:",
            "line 21, comparisons: an earlier one has the same drugs and profile",
        ),
        ("comparator:", "comparater:", "line 13, comparisons.comparater: there is no such field"),
        ("seed: 3", "min_cell: 1", "line 10: min_cell is given twice"),
        ("[sprain]", "[strain]", "line 20, comparisons.negative_controls: 'strain' is not under"),
        ("[sprain]", "[bleed]", "line 20, .*'bleed' has two places"),
        ("[age,", "[aeg,", "line 7, covariates: 'aeg' is not under concept_sets, or among age"),
        ("person.ses", "ses", "line 8, socioeconomic: give a concept id"),
        ("[50]", "[]", r"unresolved terms: 'sprain' \(line 25\)"),
        ("    profile", "\tprofile", "line 14"),
        ("[age, sex, gout]", "[&a age, *a]", "line 7: aliases"),
        ("seed: 3", "seed: " + "[" * 2000, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    (path := tmp_path / "study.yaml").write_text(FIXTURE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_study(path)
