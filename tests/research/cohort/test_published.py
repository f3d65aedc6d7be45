import json
from pathlib import Path

import pytest

from athena_r1.research.cohort import published
from support.omop import Omop, findings_in, study

FIXTURE = Path(__file__).parent / "data" / "results-1.json"
RESULT = {
    *("role", "outcome", "label", "evidence", "adjusted_for", "not_adjusted_for", "warnings"),
    *("exposed_n", "exposed_events", "exposed_mean_days"),
    *("comparator_n", "comparator_events", "comparator_mean_days"),
    *("crude_or", "crude_interval", "adjusted_or", "interval", "p_value", "p_holm", "reason"),
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    data = Omop().arms().write(tmp_path_factory.mktemp("cdm"))
    return findings_in(data, study({"negative_controls": "sprain"}))


def places(value, place=""):
    """The path to each key, at any depth."""
    if isinstance(value, list):
        return {found for item in value for found in places(item, place)}
    if isinstance(value, dict):
        return {
            found for key, item in value.items() for found in places(item, f"{place}/{key}")
        } | {place}
    return {place}


def test_the_line_has_exactly_its_released_keys(findings):
    (compared,) = findings.comparisons
    line = published.line(findings, compared, compared.results[0])
    assert line.keys() == RESULT | {
        *("exposure", "comparator", "profile", "attrition", "controls"),
        *("washout_days", "follow_up_days", "simulated", "caveat", "remarks"),
    }
    assert line["controls"][0].keys() == RESULT
    assert line["attrition"][0].keys() == {"criterion", "exposed", "comparator"}


def test_the_file_has_exactly_the_keys_of_format_1(findings):
    written, released = published.document(findings), json.loads(FIXTURE.read_text())
    assert written["format"] == released["format"]
    assert places(written) == places(released)
