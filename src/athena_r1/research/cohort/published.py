"""The `--json` line and results.json. Their keys are public: add to them, and never rename one."""

from typing import Any

from athena_r1.research.cohort.concepts import Concept
from athena_r1.research.cohort.results import CAVEAT, ComparisonResult, Findings, Result

FORMAT = 1
_RESULT = (
    *("role", "outcome", "label", "evidence"),
    *("exposed_n", "exposed_events", "exposed_mean_days"),
    *("comparator_n", "comparator_events", "comparator_mean_days"),
    *("crude_or", "crude_interval", "adjusted_or", "interval", "p_value", "p_holm", "reason"),
    *("adjusted_for", "not_adjusted_for", "warnings"),
)
_STEP = ("criterion", "exposed", "comparator")
_BALANCE = ("covariate", "is_share", "exposed", "comparator", "smd")


def line(findings: Findings, compared: ComparisonResult, result: Result) -> dict[str, Any]:
    """One hypothesis, with all that is needed to read it alone."""
    return {
        **_arms(compared),
        **_fields(result, *_RESULT),
        "warnings": [*result.warnings, *compared.warnings],
        "attrition": [_fields(step, *_STEP) for step in compared.attrition],
        "controls": [_fields(control, *_RESULT) for control in compared.controls],
        **_fields(findings.study, "washout_days", "follow_up_days"),
        **_cautions(findings),
    }


def document(findings: Findings) -> dict[str, Any]:
    return {
        "format": FORMAT,
        **_cautions(findings),
        "study": findings.study.model_dump(),
        "concept_sets": {
            name: {"concepts": list(map(concept, one.named)), "members": sorted(one.members)}
            for name, one in findings.sets.items()
        },
        "comparisons": [
            {
                **_arms(compared),
                "warnings": compared.warnings,
                "attrition": [_fields(step, *_STEP) for step in compared.attrition],
                "balance_outcome": compared.balance_outcome,
                "balance": [_fields(row, *_BALANCE) for row in compared.balance],
                "results": [_fields(result, *_RESULT) for result in compared.results],
            }
            for compared in findings.comparisons
        ],
    }


def concept(one: Concept) -> dict[str, Any]:
    return _fields(one, "id", "name", "domain")


def _arms(compared: ComparisonResult) -> dict[str, Any]:
    return _fields(compared.comparison, "exposure", "comparator", "profile")


def _cautions(findings: Findings) -> dict[str, Any]:
    return {"simulated": findings.simulated, "caveat": CAVEAT, "remarks": findings.remarks}


def _fields(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}
