"""What is known of a patient before the index date, as terms of a regression."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from athena_r1.core.errors import InputError
from athena_r1.research.cohort.cohorts import per_patient
from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.records.database import Kind
from athena_r1.research.cohort.records.source import IdFilter
from athena_r1.research.cohort.study import BUILT_IN_COVARIATES, Study

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]

MALE, FEMALE = 8507, 8532
MOST_LEVELS = 12  # a score with more is a number, not a category
# OMOP has no set place for socioeconomic status.
_STATUS_CONCEPT = (
    "socio.?economic|deprivation (index|score)|index of .*deprivation|townsend .*score"
)
_STATUS_COLUMN = re.compile(r"ses|socio_?economic(_status)?")
# Where an observation may keep its value, and how each becomes text.
_VALUES: dict[str, tuple[Kind, str]] = {
    "value_as_number": ("text", "value_as_number"),
    "value_as_concept_id": ("number", "'concept ' || nullif(value_as_concept_id, 0)"),
    "value_as_string": ("text", "value_as_string"),
}
_DAYS_BEFORE = """
    LEFT JOIN (
        SELECT person_id, exposed, count(DISTINCT day) AS recorded
        FROM cohort JOIN {table} USING (person_id)
        WHERE index_date - day BETWEEN 1 AND $lookback GROUP BY ALL
    ) USING (person_id, exposed)
"""
_LATEST_STATUS = """
    LEFT JOIN (
        SELECT person_id, exposed, arg_max(status, (day, status)) AS status
        FROM cohort JOIN statuses USING (person_id) WHERE day < index_date GROUP BY ALL
    ) USING (person_id, exposed)
"""


@dataclass(frozen=True)
class Term:
    covariate: str
    label: str
    values: Numbers  # NaN where unknown
    is_share: bool = False  # of 0 and 1
    is_count: bool = False  # enters the model as log(1 + x)
    marks_unknown: bool = False  # those for whom the covariate has no value
    is_reference: bool = False  # the commonest category: described, but not in the model

    def unusual(self) -> Mask:
        """Those with a known value other than the commonest."""
        values, counts = np.unique(self.values[self.known()], return_counts=True)
        return self.known() & ~np.isin(self.values, values[np.argsort(counts)[-1:]])

    def known(self) -> Mask:
        return ~np.isnan(self.values)

    def among(self, rows: Mask) -> "Term":
        return replace(self, values=self.values[rows])


def load_covariates(records: Records, study: Study) -> dict[str, str]:
    """Gives the reason for each covariate that the data lacks."""
    lacking = {}
    if "utilisation" in study.covariates:
        if records.columns("visit_occurrence") is None:
            lacking["utilisation"] = "the data has no table visit_occurrence"
        else:
            records.load(
                "visits",
                "visit_occurrence",
                {"person_id": "id", "visit_start_date": "date"},
                select="person_id, visit_start_date AS day",
            )
    if "socioeconomic" in study.covariates and (reason := _load_statuses(records, study)):
        lacking["socioeconomic"] = reason
    return lacking


def terms_of(records: Records, covariates: list[str], lookback: int) -> list[Term]:
    """For each entry of `cohort`."""
    return [term for name in covariates for term in _terms(records, name, lookback)]


def _terms(records: Records, name: str, lookback: int) -> Iterator[Term]:
    def numbers(select: str, joins: str = "", **parameters: object) -> Numbers:
        frame = per_patient(records, f"({select})::DOUBLE AS x", joins, **parameters)
        return np.asarray(frame.x, dtype=float)

    if name not in BUILT_IN_COVARIATES:
        joins = _DAYS_BEFORE.format(table="(FROM events WHERE name = $name)")
        yield Term(
            name, name, numbers("recorded IS NOT NULL", joins, name=name, lookback=lookback), True
        )
    elif name == "age":
        yield Term(name, "Age, years", numbers("year(index_date) - year_of_birth"))
    elif name == "index_year":
        yield Term(name, "Index year", numbers("year(index_date)"))
    elif name == "sex":
        sexes = numbers("coalesce(gender_concept_id, 0)")
        yield Term(name, "Female", (sexes == FEMALE).astype(float), is_share=True)
        yield from _unknown(name, "Sex unknown or other", ~np.isin(sexes, (MALE, FEMALE)))
    elif name == "utilisation":
        days = numbers(
            "coalesce(recorded, 0)", _DAYS_BEFORE.format(table="visits"), lookback=lookback
        )
        yield Term(name, "Days with a visit", days, is_count=True)
    else:
        yield from _status_terms(per_patient(records, "status", _LATEST_STATUS).status)


def _unknown(covariate: str, label: str, members: Mask) -> Iterator[Term]:
    if members.any():
        yield Term(covariate, label, members.astype(float), is_share=True, marks_unknown=True)


def _status_terms(statuses: pd.Series) -> Iterator[Term]:
    name, label = "socioeconomic", "Socioeconomic status"
    counts = statuses.value_counts().sort_index()
    if len(counts) > MOST_LEVELS:
        yield Term(name, label, statuses.astype(float).to_numpy())
    else:
        for level in sorted(counts.index, key=_in_numeric_order):
            members = statuses.isin([level]).to_numpy(float)
            is_reference = level == counts.idxmax()
            yield Term(name, f"{label} {level}", members, is_share=True, is_reference=is_reference)
    yield from _unknown(name, f"{label} unknown", statuses.isna().to_numpy())


def _in_numeric_order(level: str) -> tuple[float, str]:
    return (int(level) if level.isdecimal() else np.inf), level


def _load_statuses(records: Records, study: Study) -> str | None:
    """Makes the table `statuses`, or says why it cannot."""
    chosen = study.socioeconomic
    columns = filter(_STATUS_COLUMN.fullmatch, records.columns("person") or ())
    if chosen is None and (column := next(columns, None)):
        chosen = f"person.{column}"
    if isinstance(chosen, str):
        _load_person_column(records, chosen.removeprefix("person."))
    elif ids := [chosen] if chosen else _likely_concepts(records):
        _load_observations(records, ids)
    else:
        return "the data does not record it under a name that is known here"
    records.sql.execute(
        "DELETE FROM statuses WHERE status IS NULL;"
        "UPDATE statuses SET status = coalesce("
        "regexp_replace(TRY_CAST(replace(status, ',', '.') AS DOUBLE)::TEXT, '\\.0$', ''),"
        "lower(status))"
    )
    ((sources, levels, are_numbers),) = records.rows(
        "SELECT list(DISTINCT source ORDER BY source), count(DISTINCT status),"
        "bool_and(coalesce(isfinite(TRY_CAST(status AS DOUBLE)), false)) FROM statuses"
    )
    if not levels:
        problem = "the data holds no value of it"
    elif len(sources) > 1:
        problem = f"several concepts may hold it ({', '.join(sources)}); name one in a study file"
    elif levels > MOST_LEVELS and not are_numbers:
        problem = f"it is neither a number nor one of at most {MOST_LEVELS} categories"
    else:
        return None
    if study.socioeconomic:
        raise InputError(f"socioeconomic: {study.socioeconomic} cannot be used: {problem}.")
    return problem


def _likely_concepts(records: Records) -> list[int]:
    if records.columns("observation") is None:
        return []
    records.load(
        "likely",
        "concept",
        {"concept_id": "id", "concept_name": "text"},
        select="concept_id",
        where=f"regexp_matches(concept_name, '{_STATUS_CONCEPT}', 'i')",
    )
    return [id for (id,) in records.rows("FROM likely")]


def _load_person_column(records: Records, column: str) -> None:
    records.load(
        "statuses",
        "person",
        {"person_id": "id", column: "text"},
        select=f"person_id, DATE '0001-01-01' AS day, '' AS source, \"{column}\" AS status",
    )


def _load_observations(records: Records, ids: list[int]) -> None:
    concept, present = "observation_concept_id", records.columns("observation") or ()
    values = [column for column in _VALUES if column in present] or list(_VALUES)
    kinds: dict[str, Kind] = {"person_id": "id", concept: "number", "observation_date": "date"}
    records.load(
        "statuses",
        "observation",
        kinds | {column: _VALUES[column][0] for column in values},
        select=f"person_id, observation_date AS day, {concept}::TEXT AS source, "
        f"coalesce({', '.join(_VALUES[column][1] for column in values)}) AS status",
        among=IdFilter(concept, ids),
    )
