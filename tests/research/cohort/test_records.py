import csv
import gzip
import os
import shutil
from datetime import date

import pyarrow as pa
import pytest
from pyarrow import parquet

from athena_r1.core.errors import InputError, SourceUnavailableError
from support.omop import DRUG, FIRST_PERSON, INDEX, Omop, cells, compared_in, findings_in


@pytest.fixture(scope="module")
def omop():
    return Omop().arms().add(9, [(DRUG, INDEX)], visits=[300], statuses=[(2, 5)], died=1000)


@pytest.fixture(scope="module")
def clean(omop, tmp_path_factory):
    compared = compared_in(omop.write(tmp_path_factory.mktemp("clean")))
    assert cells(compared.results[0]) == (20, 69, 10, 60)
    return compared


def dates_as(spelling):
    return lambda cell: cell.strftime(spelling) if isinstance(cell, date) else cell


def rewritten(folder, change):
    for path in list(folder.iterdir()):
        name, data = change(path.name, path.read_bytes())
        path.unlink()
        (folder / name).write_bytes(data)
    return folder


@pytest.mark.parametrize(
    ("spell", "dialect", "change"),
    [
        (dates_as("%d.%m.%Y"), {"delimiter": ";"}, lambda n, d: (n.upper(), b"\xef\xbb\xbf" + d)),
        (dates_as("%Y%m%d"), {"delimiter": "\t"}, lambda n, d: (n, d.decode().encode("utf-16"))),
        (
            dates_as("%d-%b-%Y"),
            {"delimiter": "|", "quoting": csv.QUOTE_ALL},
            lambda n, d: (f"cdm.{n}.gz", gzip.compress(d.replace(b"_id", b"_ID"))),
        ),
        (
            lambda cell: float(cell) if isinstance(cell, int) else cell,
            {},
            lambda n, d: (n, b"Exported today\n\n" + d + b",,\n\n"),
        ),
    ],
)
def test_tables_as_sites_export_them_give_the_clean_result(
    omop, clean, tmp_path, spell, dialect, change
):
    assert compared_in(rewritten(omop.write(tmp_path, spell, **dialect), change)) == clean


def test_a_zip_with_a_folder_inside_gives_the_clean_result(omop, clean, tmp_path):
    omop.write(tmp_path / "export" / "cdm")
    assert compared_in(shutil.make_archive(tmp_path / "cdm", "zip", tmp_path / "export")) == clean


def test_parquet_parts_in_folders_give_the_clean_result(omop, clean, tmp_path):
    for name, (header, *rows) in omop.tables().items():
        table = pa.Table.from_pylist([dict(zip(header, row, strict=True)) for row in rows])
        table = table.rename_columns([column.upper() for column in header])
        (folder := tmp_path / name.upper()).mkdir()
        (folder / "_SUCCESS").touch()
        parquet.write_table(table[:1], folder / "part-0.snappy.parquet")
        parquet.write_table(table[1:], folder / "part-1.snappy.parquet")
    assert compared_in(tmp_path) == clean


@pytest.mark.parametrize("zipped", [False, True])
def test_an_optional_table_of_no_bytes_is_absent(omop, tmp_path, zipped):
    folder = omop.write(tmp_path / "cdm")
    (folder / "death.csv").write_bytes(b"")
    findings = findings_in(shutil.make_archive(folder, "zip", folder) if zipped else folder)
    assert "no table death" in findings.remarks[0]


def test_files_that_are_read_as_one_table_are_named(omop, tmp_path):
    table = omop.write(tmp_path) / "drug_exposure.csv"
    later = table.rename(tmp_path / "drug_exposure_20240601.csv")
    shutil.copy(later, tmp_path / "drug_exposure_20240101.csv")
    assert findings_in(tmp_path).remarks[-1].startswith("2 files, drug_exposure_20240101.csv to")


def test_stray_quotes_in_athenas_vocabulary_hide_no_concept(omop, clean, tmp_path):
    header, *rows = omop.tables()["concept"]
    rows = [header, (1, '"Walking pneumonia', "Condition", "S", "x"), *rows]
    text = (
        "".join("\t".join(map(str, row)) + "\n" for row in rows) + "2\tMénière\tCondition\tS\tx\n"
    )
    (omop.write(tmp_path) / "concept.csv").write_text(text, encoding="cp1252")
    assert compared_in(tmp_path) == clean


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        (
            "drug_exposure",
            "2011-02-15",
            "2011-02-31",
            "row 1 after the header: drug_exposure_start",
        ),
        ("drug_exposure", "2011-02-15", "", "drug_exposure_start_date is empty"),
        ("drug_exposure", ",11,", ",11,SECRET,", "line 2, does not have the 3 cells"),
        ("person", f"{FIRST_PERSON},", "SECRET,", "person_id is not a whole number"),
        ("person", ",MRN", ',"MRN', "quote"),
        ("person", "year_of_birth", "born", "The table person has no column year_of_birth"),
        ("person", f"{FIRST_PERSON},", f"{FIRST_PERSON + 1},", "one person_id two sexes"),
    ],
)
def test_a_fault_is_named_without_quoting_the_row(omop, tmp_path, table, old, new, message):
    path = omop.write(tmp_path) / f"{table}.csv"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=message) as error:
        findings_in(tmp_path)
    assert not any(text in str(error.value) for text in ("SECRET", "77000", "2011", "MRN"))


def test_a_missing_doubled_or_damaged_table_is_named(omop, tmp_path):
    table = omop.write(tmp_path) / "observation_period.csv"
    packed = table.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(table.read_bytes())[:-20])
    for path, message in ((table, "is there twice"), (packed, "Cannot read"), (None, "no table")):
        with pytest.raises(InputError, match=message) as error:
            findings_in(tmp_path)
        assert "observation_period" in str(error.value)
        if path:
            path.unlink()


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_postgres_gives_the_clean_result(omop, clean, database):
    omop.copy_to(database)
    assert compared_in(database, schemas=["cdm", "vocab"]) == clean
    with pytest.raises(InputError, match=r"no table concept.*schema public; --schema"):
        findings_in(database)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://reader:hunter2@{}/cdm",
        "postgresql://reader:hunter2%zz@{}/cdm",
        "mysql://reader:hunter2@{}/cdm",
        "host={} password=hunter2",
    ],
)
def test_no_failure_to_connect_repeats_the_password(url, dead_url):
    with pytest.raises((InputError, SourceUnavailableError)) as error:
        findings_in(url.format(dead_url.removeprefix("http://")))
    assert "hunter2" not in str(error.value)


def test_reading_a_zip_writes_nothing(omop, tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "cdm", "zip", omop.write(tmp_path / "tables"))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.chdir(scratch)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    os.utime(scratch, (0, 0))
    findings_in(archive)
    assert scratch.stat().st_mtime == 0
