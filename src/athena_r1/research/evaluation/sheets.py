"""The answers of several runs on one sheet, which does not say whose each is; and its grades."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from athena_r1.core.errors import InputError
from athena_r1.core.rows import read_rows, write_rows
from athena_r1.research.evaluation.grading import Grade, conclusion_of
from athena_r1.research.evaluation.scores import STAGE, Run
from athena_r1.research.stage import Record, Stage

_COLUMNS = ("item", "question", "reference", "answer", "grade")
_SPELLINGS: dict[Grade, tuple[str, ...]] = {
    "right": ("right", "correct", "yes", "r", "y"),
    "wrong": ("wrong", "incorrect", "no", "w", "n"),
    "unsettled": ("unsettled", "u"),
}
_GRADES = {word: grade for grade, words in _SPELLINGS.items() for word in words}


def item_of(record: Record) -> str:
    """Equal answers share one grade. The letter keeps a spreadsheet from reading a number."""
    texts = (record["question"], record["correct_answer"], conclusion_of(record["blocks"]))
    return "a-" + hashlib.sha256("\0".join(texts).encode()).hexdigest()[:10]


def require_open(run: Run, folder: Path) -> None:
    if run.questions[0].options:
        raise InputError(f"The questions of {folder} have options, so a mapper scores them.")


def write_sheet(folders: Sequence[Path], path: Path) -> int:
    if path.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {path}: end its name in .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold grades. Give another --out.")
    rows = {}
    for folder in folders:
        require_open(run := Run.read(folder), folder)
        for record in Stage(folder, STAGE).records():
            if record["id"] in run.records:
                answer = conclusion_of(record["blocks"]) or "(No answer.)"
                rows[item_of(record)] = (record["question"], record["correct_answer"], answer)
    # A question's answers stand together, in an order that their hashes decide.
    items = sorted(rows, key=lambda item: (rows[item][0], item))
    write_rows(path, _COLUMNS, ((item, *rows[item], "") for item in items))
    return len(items)


def read_grades(path: Path) -> dict[str, Grade]:
    grades: dict[str, Grade] = {}
    for row in read_rows(path, ["item", "grade"]):
        item, word = row.text("item").lower(), row.text("grade").lower().rstrip(".")
        if not word:
            continue
        if word not in _GRADES:
            raise InputError(f"{path}, {row.place}: a grade is right, wrong or unsettled.")
        if grades.setdefault(item, _GRADES[word]) != _GRADES[word]:
            raise InputError(f"{path}, {row.place}: {item} has another grade further up.")
    return grades
