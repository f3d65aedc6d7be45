import csv
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from athena_r1.core.errors import InputError
from athena_r1.research.questions.question import Question
from athena_r1.research.questions.reading import read_questions
from support.shared import SHARED, require

TEXT = "Which infection can zorbamycin cause?"
OPTIONS = {"A": "Thrush", "B": "C. difficile colitis", "C": "Hepatitis A. or hepatitis B."}
ROW = {"question": TEXT, "options": OPTIONS, "correct_answer": "B"}


@pytest.fixture
def read(tmp_path):
    def read(*rows, kind="jsonl", **options):
        path = tmp_path / f"questions.{kind}"
        table = [list(rows[0]), *(list(row.values()) for row in rows)]
        if kind == "jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        elif kind == "csv":
            with path.open("w", newline="", encoding="utf-8-sig") as file:
                csv.writer(file, delimiter=";").writerows(table)
        else:
            book = Workbook()
            for cells in table:
                book.active.append(cells)
            book.save(path)
        return read_questions(path, **options)

    return read


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    "columns",
    [
        OPTIONS | {"D": None, "E": None},
        {f"Option {letter}": text for letter, text in OPTIONS.items()},
        {f"option_{letter.lower()}": text for letter, text in OPTIONS.items()},
        {"options": json.dumps(OPTIONS)},
        {"options": repr(OPTIONS)},
        {"choices": json.dumps(list(OPTIONS.values()))},
        {"options": json.dumps([f"{letter}) {text}" for letter, text in OPTIONS.items()])},
        {"options": "\n".join(f"{letter}. {text}" for letter, text in OPTIONS.items())},
    ],
)
def test_a_table_gives_the_same_question_as_the_published_shape(read, kind, columns):
    assert read({"Question": TEXT, **columns, "Answer": "B"}, kind=kind) == read(ROW)


@pytest.mark.parametrize(
    "key", ["b", "B)", "(B)", " B. ", "Option B", "B: C. difficile colitis", "c. Difficile colitis"]
)
def test_the_key_is_a_letter_or_the_text_of_an_option(read, key):
    assert read(ROW | {"correct_answer": key})[0].correct_answer == "B"


def test_a_bare_letter_is_a_letter_and_a_zero_is_an_option(read):
    letters, numbers = read(
        ROW | {"options": ["B", "X"]}, ROW | {"options": [5, 0], "correct_answer": 0}
    )
    assert (letters.correct_answer, numbers.correct_answer) == ("B", "B")


@pytest.mark.parametrize(
    "listed",
    [
        "\nA. Thrush\nB. Colitis\nC. Acne",
        " A) Thrush B) Colitis C) Acne",
        " Options: (a) Thrush, (b) Colitis, (c) Acne",
        "\n\nOptions:\nA: Thrush\nB: Colitis\nC: Acne",
        "\n- Thrush\n- Colitis\n- Acne",
        "\n1. Acne\n2. Thrush\n3. Colitis",
        "\nA. Thrush\nB. A colitis\nC. Acne",
        " Thrush, colitis or acne?",
    ],
)
def test_options_in_the_text_of_the_question_are_taken_out(read, listed):
    (question,) = read(ROW | {"question": TEXT + listed, "options": ["Thrush", "Colitis", "Acne"]})
    assert question.question == TEXT + (listed if listed.endswith("?") else "")


def test_options_that_follow_an_unfinished_sentence_are_taken_out(read):
    row = ROW | {"question": "Zorbamycin causes A) Thrush B) Acne", "options": ["Thrush", "Acne"]}
    assert read(row)[0].question == "Zorbamycin causes"


def test_options_that_stand_only_in_the_text_become_the_options(read):
    (question,) = read({"question": f"{TEXT}\nA. Thrush\nB. Acne", "correct_answer": "Acne"})
    assert (question.question, question.options) == (TEXT, {"A": "Thrush", "B": "Acne"})


@pytest.mark.parametrize(
    "text",
    [
        "She had hepatitis A. He had hepatitis B. Who may take it?",
        "A. fumigatus and B. fragilis grew. Which drug covers both?",
        "Consider:\na) renal failure\nb) gout\nWhich are contraindications?",
        "She takes: a) one b) digoxin c) furosemide\nWhich must be stopped?",
    ],
)
def test_letters_that_list_no_options_stay_in_the_question(read, text):
    assert read(ROW | {"question": text, "options": ["One", "Two"]})[0].question == text


def test_missing_and_repeated_ids_are_made_unique_and_lose_no_row(read):
    other = ROW | {"question": "And?"}
    ids = [q.id for q in read(ROW | {"id": 7}, other | {"id": 7}, ROW, other, other)]
    assert ids[:2] == ["7", "7#2"]
    assert len(set(ids)) == 5
    assert read(other)[0].id == ids[3]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"question": " "}, "empty"),
        ({"question": ["a"]}, "must be text"),
        ({"question": "x" * 20_001}, "limit"),
        ({"options": ["x" * 19_600, "y"]}, "with its options"),
        ({"options": None}, "two or more options"),
        ({"options": {"A": "One"}}, "two or more options"),
        ({"options": '{"A": "One", '}, "`options` must be"),
        ({"options": {"A": "One", "B": "", "C": "Three"}}, "none empty"),
        ({"options": {"A": "One", "B": {"text": "Two"}}}, "must be text"),
        ({"correct_answer": None}, "no `correct_answer`"),
        ({"correct_answer": "E"}, "neither one of the letters"),
        ({"correct_answer": "A. Acne"}, "neither one of the letters"),
        ({"correct_answer": 1}, "neither one of the letters"),
    ],
)
def test_a_malformed_row_is_named_by_its_line(read, fault, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(ROW, ROW | fault, need_options=True)


def test_a_repeated_option_is_named_by_its_line_only_if_it_is_the_key(read):
    row, doubts = ROW | {"options": ["Acne", "Thrush", "acne."]}, []
    assert len(read(row, row | {"correct_answer": "C"}, warn=doubts.append)) == 2
    (doubt,) = doubts
    assert doubt.endswith("line 2: options A, C read the same, and only C counts as right.")


def test_our_own_questions_come_back_whole_and_foreign_columns_are_passed_over(read):
    call = {"id": "", "name": "tool", "arguments": {"drug_name": "zorbamycin"}}
    ours = Question(
        id="1", **ROW, writer="m", kind="drug", identities=["Zorba"], reference_calls=[call]
    )
    back, foreign = read(ours.model_dump(), ROW | {"kind": "quiz", "n": 3, "x": "note"})
    assert (back, foreign.kind) == (ours, None)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("AB.): \n?x{[", max_size=30), st.text('AB.): \n{["]}', max_size=20), st.text("ABb)"))
def test_any_row_is_a_usable_question_or_a_clear_error(read, text, options, key):
    try:
        (question,) = read(
            {"question": text, "options": options, "correct_answer": key}, need_options=True
        )
    except InputError:
        return
    assert question.question
    assert question.options[question.correct_answer]


def test_every_type_of_cure_bench_question_is_read_unchanged():
    path = require(SHARED / "data/questions/curebench-dev.jsonl")
    rows = map(json.loads, path.read_text().splitlines())
    expected = [Question(**row, category=row["question_type"]) for row in rows]
    doubts = []
    assert read_questions(path, need_options=True, warn=doubts.append) == expected
    assert doubts == [
        f"{path}, line 135: options A, B, C, D read the same, and only A counts as right."
    ]
