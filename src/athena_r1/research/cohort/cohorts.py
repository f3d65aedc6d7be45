"""Who enters a comparison, on which day, and until when they are followed."""

from dataclasses import dataclass

import pandas as pd

from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.study import UNEXPOSED, Comparison, Study

_NEW_USERS = """
    SELECT person_id, true AS exposed, own.first_day AS index_date, other.first_day AS other_drug
    FROM first_of($exposure) own LEFT JOIN first_of($comparator) other USING (person_id)
    UNION ALL
    SELECT person_id, false, own.first_day, other.first_day
    FROM first_of($comparator) own LEFT JOIN first_of($exposure) other USING (person_id)
"""
_EXPOSED = """
    SELECT person_id, true AS exposed, first_day AS index_date, NULL::DATE AS other_drug
    FROM first_of($exposure)
"""
# Everyone is dealt the index date of one exposed patient, whatever their own record says. Those
# who start the drug later enter too: to ask who never does would be to look into the future.
_UNEXPOSED = """
    WITH dates AS (
        SELECT index_date, row_number() OVER (ORDER BY index_date) - 1 AS ticket
        FROM cohort WHERE failed IS NULL
    ), drawn AS (
        SELECT person_id, lot(person_id, 'date') % (SELECT count(*) FROM dates) AS ticket
        FROM people WHERE EXISTS (FROM dates)
    )
    SELECT person_id, false AS exposed, index_date, first_day AS other_drug
    FROM drawn JOIN dates USING (ticket) LEFT JOIN first_of($exposure) USING (person_id)
"""
# Each year keeps the same number of unexposed for one exposed: as many as four years in five
# can supply. Otherwise the arms would differ in calendar time, and so in follow-up.
_THINNING = """
    WITH years AS (
        SELECT year(index_date) AS year, count_if(exposed) AS users, count_if(NOT exposed) AS others
        FROM cohort WHERE failed IS NULL GROUP BY year
    ), ratio AS (
        SELECT quantile_disc(others / users, 0.2) AS ratio
        FROM cohort JOIN years ON year = year(index_date)
        WHERE exposed AND failed IS NULL AND others > 0
    ), surplus AS (
        SELECT person_id FROM cohort JOIN years ON year = year(index_date), ratio
        WHERE NOT exposed AND failed IS NULL
        QUALIFY row_number() OVER (PARTITION BY year ORDER BY lot(person_id, 'keep'), person_id)
            > ceil(users * ratio)
    )
    UPDATE cohort SET failed = $step WHERE NOT exposed AND person_id IN (FROM surplus)
"""
# `failed` is the number of the first criterion that a patient does not meet.
_JUDGED = """
    SELECT person_id, exposed, index_date, gender_concept_id, year_of_birth,
        least(coalesce(closes - index_date, 0), $follow_up::INT) AS days,
        other_drug - index_date AS switch_day,
        CASE {failures} END::INT AS failed
    FROM ({entrants}) entrants
    LEFT JOIN people USING (person_id)
    LEFT JOIN (SELECT person_id AS observed, opens, closes FROM periods)
        ON observed = person_id AND index_date BETWEEN opens AND closes
    LEFT JOIN (
        SELECT person_id, max(first_day) AS profile_day
        FROM (
            SELECT person_id, min(day) AS first_day FROM events
            WHERE list_contains($profile::TEXT[], name) GROUP BY person_id, name
        )
        GROUP BY person_id HAVING count(*) = len($profile::TEXT[])
    ) USING (person_id)
"""


@dataclass(frozen=True)
class Step:
    """How many are left in each arm. None is a count that is withheld."""

    criterion: str
    exposed: int | None
    comparator: int | None


def build_cohort(records: Records, study: Study, comparison: Comparison) -> list[Step]:
    """Makes the table `cohort`, of those who meet every criterion but the outcome's own."""
    criteria = _criteria(study, comparison)
    failures = " ".join(
        f"WHEN ({test}) IS NOT TRUE THEN {n}" for n, test in enumerate(criteria.values(), 1)
    )
    parameters = {
        "exposure": comparison.exposure,
        "profile": comparison.profile,
        "follow_up": study.follow_up_days,
    }

    def judge(statement: str, entrants: str, **more: str) -> None:
        query = _JUDGED.format(failures=failures, entrants=entrants)
        records.rows(f"{statement} {query}", **parameters, **more)

    if comparison.comparator != UNEXPOSED:
        judge("CREATE OR REPLACE TABLE cohort AS", _NEW_USERS, comparator=comparison.comparator)
        names = ["First ever record of the drug", *criteria]
    else:
        records.sql.execute(
            "CREATE OR REPLACE MACRO lot(person, purpose) AS "
            f"md5_number_lower(concat(person, purpose, {study.seed}))"
        )
        judge("CREATE OR REPLACE TABLE cohort AS", _EXPOSED)
        judge("INSERT INTO cohort", _UNEXPOSED)
        records.rows(_THINNING, step=len(criteria) + 1)
        first = "First ever record of the drug, or anyone, on a drawn date"
        names = [first, *criteria, "Sampled to match the exposed by calendar year"]
    steps = [Step(name, *_left_after(records, number)) for number, name in enumerate(names)]
    records.sql.execute("CREATE OR REPLACE TABLE cohort AS FROM cohort WHERE failed IS NULL")
    return steps


def per_patient(
    records: Records, select: str, joins: str = "", **parameters: object
) -> pd.DataFrame:
    """One row for each entry of `cohort`, always in the same order."""
    query = f"SELECT {select} FROM cohort {joins} ORDER BY exposed, person_id"
    return records.sql.execute(query, parameters).df()


def outcome_days(records: Records, outcome: str) -> pd.Series:
    """From the index date to the first ever record of the outcome; NaN where there is none."""
    joins = "LEFT JOIN first_of($outcome) USING (person_id)"
    return per_patient(
        records, "(first_day - index_date)::DOUBLE AS day", joins, outcome=outcome
    ).day


def _criteria(study: Study, comparison: Comparison) -> dict[str, str]:
    is_active = comparison.comparator != UNEXPOSED
    untreated = (
        "No record of the other drug by the index date"
        if is_active
        else "No record of the drug by the index date, if unexposed"
    )
    criteria = {
        untreated: "switch_day IS NULL OR switch_day > 0",
        "In the table person, with a year of birth": (
            "year_of_birth BETWEEN 1800 AND year(index_date)"
        ),
    }
    # A drawn date means nothing outside observation, so the unexposed always need to be observed.
    if study.washout_days is not None or not is_active:
        washout = study.washout_days or 0
        criteria[f"Observed for {washout} days before the index date, and a day after"] = (
            f"index_date - opens >= {washout} AND closes > index_date"
        )
    if comparison.profile:
        criteria[f"{' and '.join(comparison.profile)} by the index date"] = (
            "profile_day <= index_date"
        )
    return criteria


def _left_after(records: Records, step: int) -> tuple[int, int]:
    ((exposed, comparator),) = records.rows(
        "SELECT count(*) FILTER (exposed), count(*) FILTER (NOT exposed) FROM cohort "
        f"WHERE failed IS NULL OR failed > {step}"
    )
    return exposed, comparator
