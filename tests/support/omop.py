"""Small invented OMOP databases. Days count from 1 January 2010."""

import csv
from datetime import date, timedelta

from athena_r1.research.cohort.study import Study

DRUG, TABLET, OTHER, BLEED, BAD_BLEED, GOUT, SPRAIN, STATUS = 10, 11, 20, 30, 31, 40, 50, 60
MALE, FEMALE = 8507, 8532
INDEX = 410
FIRST_PERSON = 7_700_001
IDS = ["--exposure", DRUG, "--comparator", OTHER, "--outcome", BLEED]

_COLUMNS = {
    "concept": "concept_id concept_name domain_id standard_concept concept_class_id",
    "concept_ancestor": "ancestor_concept_id descendant_concept_id",
    "person": "person_id gender_concept_id year_of_birth person_source_value",
    "observation_period": "person_id observation_period_start_date observation_period_end_date",
    "drug_exposure": "person_id drug_concept_id drug_exposure_start_date",
    "condition_occurrence": "person_id condition_concept_id condition_start_date",
    "visit_occurrence": "person_id visit_start_date",
    "observation": "person_id observation_concept_id observation_date value_as_number",
    "death": "person_id death_date",
}
_CONCEPTS = [
    (DRUG, "velotrazine", "Drug", "S", "Ingredient"),
    (TABLET, "velotrazine 5 MG Oral Tablet", "Drug", "S", "Clinical Drug"),
    (OTHER, "quorafen", "Drug", "S", "Ingredient"),
    (BLEED, "Gastrointestinal hemorrhage", "Condition", "S", "Disorder"),
    (BAD_BLEED, "Massive gastrointestinal hemorrhage", "Condition", "S", "Disorder"),
    (GOUT, "Gout", "Condition", "S", "Disorder"),
    (SPRAIN, "Sprain of ankle", "Condition", "S", "Disorder"),
    (STATUS, "Socioeconomic status", "Observation", "S", "Observable"),
]


def day(number):
    return date(2010, 1, 1) + timedelta(number)


class Omop:
    def __init__(self):
        self.rows = {table: [] for table in _COLUMNS}
        self.rows["concept"] += _CONCEPTS
        self.rows["concept_ancestor"] += [(DRUG, TABLET), (BLEED, BAD_BLEED)]

    def add(
        self,
        count,
        drugs=(),
        conditions=(),
        *,
        periods=((0, 2000),),
        visits=(),
        statuses=(),
        died=None,
        sex=None,
        born=None,
    ):
        """Alike patients, whose age and sex vary unless given. Records are (concept, day)."""
        for _ in range(count):
            id = FIRST_PERSON + len(self.rows["person"])
            person = (id, sex or (MALE, FEMALE)[id % 2], born or 1940 + id % 7, f"MRN-{id}")
            self.rows["person"].append(person)
            self.rows["observation_period"] += [(id, day(a), day(b)) for a, b in periods]
            self.rows["drug_exposure"] += [(id, concept, day(n)) for concept, n in drugs]
            self.rows["condition_occurrence"] += [(id, c, day(n)) for c, n in conditions]
            self.rows["visit_occurrence"] += [(id, day(n)) for n in visits]
            self.rows["observation"] += [(id, STATUS, day(n), value) for value, n in statuses]
            self.rows["death"] += [(id, day(died))] if died else []
        return self

    def arms(self, exposed=(20, 60), comparator=(10, 60)):
        """New users, as (events, patients)."""
        for drug, (events, size) in ((TABLET, exposed), (OTHER, comparator)):
            self.add(events, [(drug, INDEX)], [(BAD_BLEED, INDEX + 30)])
            self.add(size - events, [(drug, INDEX)])
        return self

    def tables(self):
        return {name: [_COLUMNS[name].split(), *rows] for name, rows in self.rows.items()}

    def write(self, folder, spell=str, **dialect):
        folder.mkdir(parents=True, exist_ok=True)
        for name, rows in self.tables().items():
            with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file, **dialect).writerows(map(spell, row) for row in rows)
        return folder

    def copy_to(self, database):
        """Into the schemas cdm and vocab, with names in either case."""
        import psycopg

        kinds = {int: "bigint", str: "text", date: "timestamp"}
        with psycopg.connect(database) as connection:
            connection.execute("CREATE SCHEMA cdm; CREATE SCHEMA vocab")
            for name, (header, *rows) in self.tables().items():
                if not rows:
                    continue
                table = f'vocab."{name.upper()}"' if name.startswith("concept") else f"cdm.{name}"
                columns = (
                    f'"{c.upper()}" {kinds[type(v)]}' for c, v in zip(header, rows[0], strict=True)
                )
                connection.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
                with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)


def study(comparison=(), **settings):
    sets = {"drug": DRUG, "other": OTHER, "bleed": BLEED, "gout": GOUT, "sprain": SPRAIN}
    usual = {"exposure": "drug", "comparator": "other", "outcomes": ["bleed"]}
    return Study.model_validate(
        {
            "comparisons": [usual | dict(comparison)],
            "concept_sets": {name: {"concepts": [id]} for name, id in sets.items()},
            **settings,
        }
    )


def findings_in(data, planned=None, **reading):
    from athena_r1.research.cohort.analysis import run_study
    from athena_r1.research.cohort.records import DataLocation, open_records

    with open_records(DataLocation(str(data), **reading)) as records:
        return run_study(records, planned or study())


def compared_in(data, planned=None, **reading):
    return findings_in(data, planned, **reading).comparisons[0]


def cells(result):
    return result.exposed_events, result.exposed_n, result.comparator_events, result.comparator_n
