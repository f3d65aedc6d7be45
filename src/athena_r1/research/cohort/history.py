"""Loads what a study needs to know of each patient: `people`, `periods` and `events`."""

from collections.abc import Mapping
from datetime import date

import pyarrow as pa

from athena_r1.core.errors import InputError
from athena_r1.research.cohort.concepts import EVENT_TABLES, ExpandedSet
from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.records.source import IdFilter
from athena_r1.research.cohort.world import SOURCE_NAME

# Periods that overlap or adjoin are one period, and none outlasts its patient.
_PERIODS = """
    CREATE TABLE periods AS
    WITH marked AS (
        SELECT *, coalesce(opens > max(closes) OVER earlier + 1, true) AS is_new
        FROM (SELECT DISTINCT * FROM spans WHERE opens <= closes)
        WINDOW earlier AS (
            PARTITION BY person_id ORDER BY opens, closes
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        )
    ), numbered AS (
        SELECT *, sum(is_new::INT) OVER (PARTITION BY person_id ORDER BY opens, closes) AS period
        FROM marked
    )
    SELECT person_id, min(opens) AS opens, least(max(closes), min(death_date)) AS closes
    FROM numbered LEFT JOIN deaths USING (person_id)
    GROUP BY person_id, period
"""


def load_history(records: Records, sets: Mapping[str, ExpandedSet]) -> list[str]:
    """Gives remarks on the data, for the report."""
    _load_people(records)
    remarks = _load_periods(records)
    _load_events(records, sets)
    if unlinked := [str(concept) for one in sets.values() for concept in one.unlinked]:
        remarks.append(
            f"concept_ancestor has no row for {', '.join(unlinked)}, so records of their "
            "descendants, such as a drug's products, were not found."
        )
    return remarks


def is_simulated(records: Records) -> bool:
    if "cdm_source_name" not in (records.columns("cdm_source") or ()):
        return False
    records.load("origin", "cdm_source", {"cdm_source_name": "text"})
    return (SOURCE_NAME,) in records.rows("FROM origin")


def _load_people(records: Records) -> None:
    records.load(
        "people",
        "person",
        {"person_id": "id", "gender_concept_id": "number", "year_of_birth": "number"},
    )
    records.sql.execute("CREATE OR REPLACE TABLE people AS SELECT DISTINCT * FROM people")
    if records.rows("SELECT 1 FROM people HAVING count(*) > count(DISTINCT person_id)"):
        raise InputError("The table person gives one person_id two sexes or years of birth.")


def _load_periods(records: Records) -> list[str]:
    start, end = "observation_period_start_date", "observation_period_end_date"
    records.load(
        "spans",
        "observation_period",
        {"person_id": "id", start: "date", end: "date"},
        select=f"person_id, {start} AS opens, {end} AS closes",
    )
    remarks = []
    if records.rows("SELECT 1 FROM spans WHERE opens > closes LIMIT 1"):
        remarks.append("Some observation periods end before they start, and were not used.")
    if records.rows("SELECT 1 FROM spans WHERE closes > $today LIMIT 1", today=date.today()):
        remarks.append(
            "Some observation periods end in the future. Time after the extract counts as free of "
            "events, which flatters the newer drug: end them on the day of the extract."
        )
    if records.columns("death") is None:
        remarks.append("The data has no table death, so only observation periods end follow-up.")
        records.sql.execute("CREATE TABLE deaths (person_id BIGINT, death_date DATE)")
    else:
        records.load("deaths", "death", {"person_id": "id", "death_date": "date"})
    records.sql.execute(f"{_PERIODS}; DROP TABLE spans")
    return remarks


def _load_events(records: Records, sets: Mapping[str, ExpandedSet]) -> None:
    numbers = {name: number for number, name in enumerate(sets)}
    records.sql.execute("CREATE TABLE sets (number INT, name TEXT)")
    records.sql.executemany("INSERT INTO sets VALUES (?, ?)", list(enumerate(sets)))
    records.sql.execute("CREATE TABLE dated (number INT, person_id BIGINT, day DATE)")
    for domain, (table, concept, day) in EVENT_TABLES.items():
        members = [
            {"number": numbers[name], concept: id}
            for name, expanded in sets.items()
            if domain in expanded.domains
            for id in expanded.members
        ]
        if not members:
            continue
        records.load(
            "found",
            table,
            {"person_id": "id", concept: "number", day: "date"},
            among=IdFilter(concept, {member[concept] for member in members}),
        )
        records.sql.register("members", pa.Table.from_pylist(members))
        records.sql.execute(
            f"INSERT INTO dated SELECT number, person_id, {day} FROM found JOIN members "
            f"USING ({concept}); DROP TABLE found"
        )
    records.sql.execute(
        "CREATE VIEW events AS SELECT name, person_id, day FROM dated JOIN sets USING (number);"
        "CREATE MACRO first_of(wanted) AS TABLE "
        "SELECT person_id, min(day) AS first_day FROM events WHERE name = wanted GROUP BY person_id"
    )
