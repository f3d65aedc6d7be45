"""Invented patients as OMOP tables, with known effects and confounding.

Age, sex, visits and socioeconomic status raise both the chance of each exposure and the odds of
each outcome. An outcome's hazard is steady, and steps to a new level on the drug's first day.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter
from scipy.special import expit

from athena_r1.core.errors import InputError
from athena_r1.core.files import private_file
from athena_r1.research.cohort.covariates import FEMALE, MALE, Mask
from athena_r1.research.cohort.study import UNEXPOSED
from athena_r1.research.cohort.study_file import write_study
from athena_r1.research.cohort.world import SOURCE_NAME, STATUS, World

Column = NDArray[Any]
Format = Literal["csv", "parquet"]

_CHUNK = 100_000
_YEAR = 365
_MOST_YEARS = 5
_FIRST_DAY = np.datetime64("2012-01-01").astype(int)
_YEARLY_LOG_ODDS = -3.2
_YEARS_TO_A_DRUG = 4
_REFILL_DAYS = (0, 30, 60)
_EHR, _OUTPATIENT = 32817, 9202
_ROWS_OF_A_CHUNK = 10**8  # keeps the ids of rows apart


def simulate(world: World, folder: Path, patients: int, seed: int, format: Format) -> Path:
    """Gives the study file, which it writes last."""
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give another --out.")
    writers: dict[str, Any] = {}
    try:
        with ExitStack() as stack:
            for name, table in _tables(world, patients, seed):
                if name not in writers:
                    writer = CSVWriter if format == "csv" else ParquetWriter
                    path = private_file(folder / f"{name}.{format}")
                    writers[name] = stack.enter_context(writer(path, table.schema))
                writers[name].write_table(table)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    write_study(study := folder / "study.yaml", world.study(), {})
    return study


def _tables(world: World, patients: int, seed: int) -> Iterator[tuple[str, pa.Table]]:
    yield from _vocabulary(world)
    for chunk, first in enumerate(range(0, patients, _CHUNK)):
        ids = np.arange(first, min(first + _CHUNK, patients)) + 1
        people = _People(world, ids, np.random.default_rng([seed, chunk]))
        for name, columns in people.tables():
            rows = np.arange(len(columns["person_id"]))
            keyed = {f"{name}_id": rows + 1 + chunk * _ROWS_OF_A_CHUNK, **columns}
            yield name, pa.table({c: _stored(c, values, len(rows)) for c, values in keyed.items()})


def _stored(column: str, values: Any, rows: int) -> pa.Array:
    if np.ndim(values) == 0:
        return pa.repeat(pa.scalar(values, pa.string() if values is None else None), rows)
    return pa.array(values.astype("datetime64[D]") if column.endswith("_date") else values)


def _vocabulary(world: World) -> Iterator[tuple[str, pa.Table]]:
    concepts, ancestry = [], []
    for name, id in world.ids.items():
        domain = "Drug" if name in world.drugs else "Observation" if name == STATUS else "Condition"
        for level, shown in enumerate([name, f"{name}, simulated subtype"]):
            concepts.append(
                {
                    "concept_id": id + level,
                    "concept_name": shown,
                    "domain_id": domain,
                    "vocabulary_id": "Simulated",
                    "concept_class_id": "Simulated",
                    "standard_concept": "S",
                    "concept_code": str(id + level),
                    "valid_start_date": "1970-01-01",
                    "valid_end_date": "2099-12-31",
                }
            )
        ancestry += [
            {
                "ancestor_concept_id": id + above,
                "descendant_concept_id": id + below,
                "min_levels_of_separation": below - above,
                "max_levels_of_separation": below - above,
            }
            for above, below in ((0, 0), (0, 1), (1, 1))
        ]
    yield "cdm_source", pa.table({"cdm_source_name": [SOURCE_NAME], "cdm_version": ["5.4"]})
    yield "concept", pa.Table.from_pylist(concepts)
    yield "concept_ancestor", pa.Table.from_pylist(ancestry)


class _People:
    """Days count from 1970."""

    def __init__(self, world: World, ids: Column, random: np.random.Generator) -> None:
        self._world, self._ids, self._random = world, ids, random
        size = len(ids)
        self._opens = _FIRST_DAY + random.integers(0, 4 * _YEAR, size)
        self._closes = self._opens + random.integers(3 * _YEAR, _MOST_YEARS * _YEAR, size)
        age = random.integers(40, 85, size)
        self._born = self._opens.astype("datetime64[D]").astype("datetime64[Y]").astype(int)
        self._born += 1970 - age
        self._female = random.random(size) < 0.5
        self._status = random.integers(1, 6, size)
        self._yearly_visits = random.poisson(random.gamma(2, 1, size))
        self._frailty = (
            0.03 * (age - 62)
            - 0.3 * (self._female - 0.5)
            + 0.6 * (np.log1p(self._yearly_visits) - 0.9)
            - 0.15 * (self._status - 3)
        )
        self._has = {name: random.random(size) < share for name, share in world.prevalence.items()}
        self._starts = {d: day for one in world.comparisons for d, day in self._prescribed(one)}

    def tables(self) -> Iterator[tuple[str, dict[str, Any]]]:
        yield (
            "person",
            {
                "person_id": self._ids,
                "gender_concept_id": np.where(self._female, FEMALE, MALE),
                "year_of_birth": self._born,
                "race_concept_id": 0,
                "ethnicity_concept_id": 0,
            },
        )
        yield (
            "observation_period",
            {
                "person_id": self._ids,
                "observation_period_start_date": self._opens,
                "observation_period_end_date": self._closes,
                "period_type_concept_id": _EHR,
            },
        )
        yield (
            "observation",
            {
                "person_id": self._ids,
                "observation_concept_id": self._world.ids[STATUS],
                "observation_date": self._opens,
                "observation_type_concept_id": _EHR,
                "value_as_number": self._status,
                "value_as_string": None,
                "value_as_concept_id": 0,
            },
        )
        people, days = self._visits()
        yield (
            "visit_occurrence",
            {
                "person_id": people,
                "visit_concept_id": _OUTPATIENT,
                "visit_start_date": days,
                "visit_end_date": days,
                "visit_type_concept_id": _EHR,
            },
        )
        fills = [(d, start + later) for d, start in self._starts.items() for later in _REFILL_DAYS]
        people, concepts, days = self._recorded(fills)
        yield (
            "drug_exposure",
            {
                "person_id": people,
                "drug_concept_id": concepts,
                "drug_exposure_start_date": days,
                "drug_exposure_end_date": days + _REFILL_DAYS[1] - 1,
                "drug_type_concept_id": _EHR,
            },
        )
        diagnoses = [(name, np.where(has, self._opens, np.inf)) for name, has in self._has.items()]
        onsets = [(name, self._onset(*effect)) for name, effect in self._world.effects.items()]
        people, concepts, days = self._recorded(diagnoses + onsets)
        yield (
            "condition_occurrence",
            {
                "person_id": people,
                "condition_concept_id": concepts,
                "condition_start_date": days,
                "condition_type_concept_id": _EHR,
            },
        )

    def _prescribed(self, comparison: dict[str, Any]) -> Iterator[tuple[str, Column]]:
        """Each drug's first day, which is infinite for those who never take it."""
        in_profile: Mask = np.all([self._has[name] for name in comparison["profile"]], axis=0)
        wait = self._random.exponential(_YEARS_TO_A_DRUG * _YEAR, len(self._ids))
        start = np.where(in_profile, self._opens + np.floor(wait), np.inf)
        chosen = self._random.random(len(start)) < expit(self._frailty)
        yield comparison["exposure"], np.where(chosen, start, np.inf)
        if comparison["comparator"] != UNEXPOSED:
            yield comparison["comparator"], np.where(chosen, np.inf, start)

    def _onset(self, drug: str | None, odds_ratio: float) -> Column:
        odds = np.exp(_YEARLY_LOG_ODDS + self._frailty)
        before, after = np.log1p(odds) / _YEAR, np.log1p(odds * odds_ratio) / _YEAR
        wait = self._random.exponential(1 / before)
        if drug:
            untreated = np.minimum(wait, self._starts[drug] - self._opens)
            wait = untreated + (wait - untreated) * before / after
        return np.asarray(self._opens + np.ceil(wait))

    def _visits(self) -> tuple[Column, Column]:
        """They recur yearly, so any 365 days hold the number that drives a person's risk."""
        who = np.repeat(np.arange(len(self._ids)), self._yearly_visits)
        nth = np.arange(len(who)) - np.searchsorted(who, who)
        first = self._opens[who] + nth * _YEAR // self._yearly_visits[who]
        days = first[:, None] + _YEAR * np.arange(_MOST_YEARS)
        seen = days <= self._closes[who, None]
        return np.repeat(self._ids[who], seen.sum(axis=1)), days[seen]

    def _recorded(self, dated: list[tuple[str, Column]]) -> tuple[Column, Column, Column]:
        """Person, concept and day of what falls inside observation. Half use a descendant."""
        days = np.column_stack([day for _, day in dated])
        who, what = np.nonzero(days <= self._closes[:, None])
        concepts = np.array([self._world.ids[name] for name, _ in dated])[what]
        concepts += self._random.integers(0, 2, len(who))
        return self._ids[who], concepts, days[who, what].astype(int)
