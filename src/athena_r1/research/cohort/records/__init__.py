"""Reads the tables of an OMOP database into memory. No error here quotes a value."""

from athena_r1.research.cohort.records.database import Records, open_records
from athena_r1.research.cohort.records.source import DataLocation

__all__ = ["DataLocation", "Records", "open_records"]
