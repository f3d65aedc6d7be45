import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from athena_r1.core.rows import read_rows

QUESTIONS = ["Is 5 µg enough, or too much?", 'Dose; in "CKD"?']


def questions_in(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [row.text("question") for row in read_rows(path, ["question"])]


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


ROWS = [["id", "question"], *enumerate(QUESTIONS)]
OBJECTS = [{"Question": question} for question in QUESTIONS]


@pytest.mark.parametrize(
    "content",
    [
        table(ROWS),
        table(ROWS, ";").encode("cp1252"),
        table(ROWS, "\t").encode("utf-16"),
        table([["Ward 4 questions"], [], ["ID ", " Question "], ROWS[1], ["", ""], ROWS[2]]).encode(
            "utf-8-sig"
        ),
        "question\n" + "\n".join(QUESTIONS),
        "\n\n".join(map(json.dumps, OBJECTS)),
        json.dumps(OBJECTS, indent=2),
        json.dumps(QUESTIONS),
        f"```csv\n{table(ROWS)}```\n",
        "```json\n# Ward 4\n" + "\n// next\n".join(map(json.dumps, OBJECTS)) + "\n```",
        "| # | question |\n|---|:---:|\n" + "".join(f"| 1 | {q} |\n" for q in QUESTIONS),
        table([["#", "question"], [1, f"\x1b[32m{QUESTIONS[0]}\x1b[0m"], ROWS[2]]),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(content, tmp_path):
    assert questions_in(tmp_path / "questions", content) == QUESTIONS


def test_a_short_utf8_file_is_never_taken_for_another_encoding(tmp_path):
    assert questions_in(tmp_path / "questions.csv", "question\n剂量?") == ["剂量?"]


def test_a_workbook_is_read_from_the_sheet_that_has_the_column(tmp_path):
    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [["Title"], [], *ROWS]:
        sheet.append(row)
    book.save(saved := io.BytesIO())
    assert questions_in(tmp_path / "questions.xlsx", saved.getvalue()) == QUESTIONS


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no header row names `question`"),
        ("id,question\n", "no rows"),
        ("id,question\n1,Dose, please?\n", "line 2 has more cells"),
        ('id,question\n1,"Dose?\n2,And?\n', "line 2 is not valid CSV"),
        ("question,Question\na,b", "two columns"),
        ('{"question": "a"}\n{"question": ', "line 2 is not valid JSON"),
        ('{"question": "a"}\n{"question": "b"\n{"question": "c"}', "row on line 2 is not"),
        ('{"question": \n\n{"question": "b"}\n{"question": "c"}', "row on line 1 is not"),
        ('{"question": "a"}\n{"question": "b"\n', "row on line 2 is not"),
        ('[\n{"question": "a"},\n{"question": "b",\n{"question": "c"}\n]', "row on line 3 is not"),
        ('[\n {\n  "question": "a"\n },\n {\n  question: "b"\n }\n]', "line 5 .* on line 6"),
        ('[\n{"question": "a"}\n{"question": "b"}\n]', ": line 3 is not valid JSON"),
        ('{"question": "a"}\n{"query": "b"}', "line 2 has no `question`"),
        ("[" * 5 + "{" + "[" * 100_000, "JSON|header"),
        (b"PK\x03\x04 not a workbook", "not an xlsx workbook"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(content, words, tmp_path):
    with pytest.raises(ValueError, match=words):
        questions_in(tmp_path / "questions", content)


@given(
    st.lists(st.text('ab ,;|"\né', min_size=1).map(str.strip).filter(bool), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, questions, separator):
    content = table([["id", "question"], *enumerate(questions)], separator)
    assert questions_in(tmp_path_factory.getbasetemp() / "written.csv", content) == questions
