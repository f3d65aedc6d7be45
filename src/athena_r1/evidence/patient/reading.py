"""Telling the formats apart, within limits of size and nesting."""

import base64
import json
import re
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes
from athena_r1.core.rows import csv_records
from athena_r1.core.text import checked_text
from athena_r1.evidence.patient.case import with_additions
from athena_r1.evidence.patient.chart import Chart
from athena_r1.evidence.patient.dates import is_day_first
from athena_r1.evidence.patient.documents import check_limits, load_json, load_yaml
from athena_r1.evidence.patient.fhir import read_resources
from athena_r1.evidence.patient.fields import is_field, read_record
from athena_r1.evidence.patient.lists import entries_of
from athena_r1.evidence.patient.medicines import FindMentions
from athena_r1.evidence.patient.migration import validated
from athena_r1.evidence.patient.prose import read_prose
from athena_r1.evidence.patient.record import Patient, blank_patient
from athena_r1.evidence.patient.review import finish
from athena_r1.evidence.patient.tables import read_table, refuse_other_table, separator_of
from athena_r1.evidence.patient.values import tidied
from athena_r1.evidence.patient.workbook import read_workbook

MAX_BUNDLE_BYTES = 64 * 2**20
MAX_TEXT = 200_000  # characters of anything but FHIR
_FILE_NAME = re.compile(
    r"(?:[/~]|\w:\\)\S{1,300}|.{1,300}\.(?:(?:nd)?json|jsonl|ya?ml|[ct]sv|txt|xlsx)"
)
_DATA_URL = re.compile(r"data:[\w./+;=-]{0,200};base64,")


def read_patient(
    source: Path | Mapping[str, Any] | str | bytes,
    today: date | None = None,
    find_mentions: FindMentions | None = None,
) -> Patient:
    """A str is the content itself, or a file as a data: URL, and is never opened as a path.

    Without `find_mentions`, running text yields only the drugs of the clinical vocabulary.
    """
    return _read(Chart(today or date.today(), find_mentions), source)


def read_with_note(source: Any, find_mentions: FindMentions) -> tuple[Patient, str]:
    """With the input itself, if it is running text, for a second reader."""
    chart = Chart(date.today(), find_mentions)
    return _read(chart, source), chart.note


def _read(chart: Chart, source: object) -> Patient:
    match source:
        case {"record": record, "additions": str(typed), **others} if not others:
            checked_text(typed, "text beside the record", MAX_TEXT)
            patient, chart.note = _read_one(chart, record), typed
            return with_additions(patient, typed, Chart(chart.today, chart.find_mentions))
    return _read_one(chart, source)


def _read_one(chart: Chart, source: object) -> Patient:
    data = read_bytes(source, MAX_BUNDLE_BYTES) if isinstance(source, Path) else b""
    try:
        if isinstance(source, Path):
            return _from_bytes(chart, data, source.suffix.lower())
        if isinstance(source, bytes):
            return _from_bytes(chart, source, "")
        if isinstance(source, str):
            if url := _DATA_URL.match(source):
                return _from_bytes(chart, _unpacked(source[url.end() :]), "")
            if _FILE_NAME.fullmatch(source):
                raise InputError("this looks like a file's name; give its content, or a Path")
            return _from_text(chart, source, "")
        if isinstance(source, Mapping):
            return _from_document(chart, dict(source))
        raise InputError("give a path, a mapping or text")
    except InputError as error:
        what = source if isinstance(source, Path) else "the patient"
        raise InputError(f"Cannot read {what}: {error}.") from None


def _unpacked(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        raise InputError("its data: URL is not valid base64") from None


def _from_bytes(chart: Chart, data: bytes, suffix: str) -> Patient:
    if data.startswith(b"PK\x03\x04"):
        read_workbook(chart, data)
        return _finished(chart)
    if data.startswith((b"%PDF", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise InputError(
            "it is a PDF, an archive, or an old or locked workbook; "
            "give JSON, YAML, CSV, xlsx or text"
        )
    return _from_text(chart, decode(data), suffix)


def _from_text(chart: Chart, text: str, suffix: str) -> Patient:
    given, text = text, text.lstrip("\ufeff").rstrip("\x1a")
    if fenced := re.fullmatch(r"```\w*\s*\n(.*)```", text.strip(), re.DOTALL):
        text = fenced[1]
    if len(text) > MAX_BUNDLE_BYTES:
        raise InputError(f"it is over the limit of {MAX_BUNDLE_BYTES >> 20} MB")
    is_yaml = suffix in (".yaml", ".yml")
    if suffix in (".json", ".jsonl", ".ndjson") or (
        not is_yaml and re.match(r"\s*(?:\{|\[\s*[\]\[{\"])", text)
    ):
        return _from_document(chart, load_json(text))
    if re.match(r"\s*<[?A-Za-z]", text):
        raise InputError("it is XML or HTML; give FHIR as JSON")
    _check_length(text)
    text = re.sub(r"\r\n?", "\n", text)
    chart.day_first = is_day_first(text)
    if is_yaml:
        return _from_document(chart, load_yaml(text))
    text = re.sub(r"(?<!\d)\u00a0|\u00a0(?!\d)", " ", tidied(text))
    refuse_other_table(text)
    if separator := separator_of(text):
        read_table(chart, csv_records(text, separator))
    elif document := _as_yaml(text):
        return _from_document(chart, document)
    else:
        chart.note = given
        chart.patient["unread"] += read_prose(chart, given)
    return _finished(chart)


def _check_length(text: str) -> None:
    if len(text) > MAX_TEXT:
        raise InputError(f"it is over the limit of {MAX_TEXT:,} characters")


def _as_yaml(text: str) -> dict[str, Any] | None:
    """Chart notes often parse as YAML too. Real YAML has lower-case keys, or nests them."""
    keys = re.findall(r"^([\w-]+):(?:\s|$)", text, re.MULTILINE)
    is_nested = re.search(r"^ *- +\w+: .*\n +\w+: ", text, re.MULTILINE)
    if not any(map(is_field, keys)) or not (is_nested or all(key[0].islower() for key in keys)):
        return None
    document = load_yaml(text, or_none=True)
    if not isinstance(document, dict):
        return None
    unknown = (f"{key} {value}" for key, value in document.items() if not is_field(key))
    is_prose = not is_nested and any(re.search(r"\w[.,] \w+ ", words) for words in unknown)
    return None if is_prose else document


def _from_document(chart: Chart, document: Any) -> Patient:
    check_limits(document)
    parts = entries_of(document)
    if any(isinstance(part, dict) and "resourceType" in part for part in parts):
        read_resources(chart, parts)
    elif isinstance(document, dict) and {"format", "unread"} <= document.keys():
        return validated(document, chart.find_mentions)
    else:
        text = json.dumps(document, default=str, skipkeys=True, ensure_ascii=False)
        _check_length(text)
        chart.day_first = is_day_first(text)
        read_record(chart, json.loads(text))
    return _finished(chart)


def _finished(chart: Chart) -> Patient:
    patient = finish(chart)
    if {**patient, "unread": []} == blank_patient():
        raise InputError(
            "nothing in it was understood; give age, sex, weight, medicines, allergies, "
            "conditions or labs"
        )
    return patient
