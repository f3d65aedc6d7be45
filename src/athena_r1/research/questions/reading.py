"""Questions from a file: the published JSON lines, CURE-Bench, or a table as people save it."""

import ast
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from rapidfuzz.fuzz import ratio

from athena_r1.core.configuration import validated
from athena_r1.core.errors import InputError
from athena_r1.core.rows import Row, read_rows
from athena_r1.core.text import MAX_QUESTION_CHARACTERS, checked_question, checked_text
from athena_r1.research.questions.question import Marking, Question

_MAX_WITH_OPTIONS = MAX_QUESTION_CHARACTERS - 500  # the rest is for letters and an instruction
_REWORDED = 80  # the least likeness, of 100, between an option and its copy in the question
_KEY_COLUMNS = ("correct_answer", "answer", "correct_option", "answer_key", "correct", "key")
_CATEGORY_COLUMNS = ("category", "question_type")
_OPTION_COLUMN = re.compile(r"(?:(?:options?|choice|answer)_?)?([a-z])")
_LETTER = re.compile(r"(?:option\s)?[(\[]?([a-z])(?:[.):\]]+\s*(.*)|\s[-–]\s(.*))?", re.I | re.S)
_MARKER = re.compile(r"(?<!\S)[(\[]?([A-Za-z])(?:[):\]]|\.(?=\s))")
_BULLET = r"(?<!\S)(?:[-*•]|\d{1,2}[.)])"
_HEADING = re.compile(r"(?:^|(?<=[?.] ))(?:answer )?(?:options|choices):?\Z", re.I | re.M)


def read_questions(
    path: Path, *, need_options: bool = False, warn: Callable[[str], None] = lambda doubt: None
) -> list[Question]:
    """Every id is made unique. The first row that cannot be used is named by its line."""
    questions: dict[str, Question] = {}
    uses: Counter[str] = Counter()
    for row in read_rows(path, ["question"]):
        try:
            question = _question(row, need_options)
        except InputError as error:
            raise InputError(f"Cannot read {path}, {row.place}: {error}") from None
        # Not refused, since CURE-Bench has such a row and scores are on all of it.
        if len(letters := _letters_like_the_key(question)) > 1:
            warn(
                f"{path}, {row.place}: options {', '.join(letters)} read the same, and only "
                f"{question.correct_answer} counts as right."
            )
        given = question.id
        while question.id in questions:
            uses[given] += 1
            question.id = f"{given}#{uses[given] + 1}"
        questions[question.id] = question
    return list(questions.values())


def _question(row: Row, need_options: bool) -> Question:
    if isinstance(row.values["question"], list | dict):
        raise InputError("`question` must be text.")
    text, options = _apart(checked_question(row.text("question")), _options(row))
    if len(options) == 1 or (need_options and not options):
        raise InputError("it needs two or more options, in `options` or in columns A, B and so on.")
    checked_text(text + "".join(options.values()), "question with its options", _MAX_WITH_OPTIONS)
    key = _first(row, _KEY_COLUMNS)
    if not key:
        raise InputError("it has no `correct_answer`.")
    content = json.dumps([text, options]).encode()
    fields: dict[str, Any] = {
        "id": row.text("id") or hashlib.sha256(content).hexdigest()[:12],
        "question": checked_question(text),
        "options": options,
        "correct_answer": _letter_of(key, options) if options else key,
        "category": _first(row, _CATEGORY_COLUMNS) or None,
    }
    if not options and (marking := _marking(row)):
        fields |= {"marking": marking, "category": fields["category"] or row.text("kind") or None}
    return validated(Question, _provenance(row) | fields)


def _marking(row: Row) -> dict[str, Any]:
    """An empty list says that no label covers the question; an empty cell says nothing."""
    given = {name: _list_in(row, name) for name in Marking.model_fields if row.text(name)}
    return given if {"phrases", "numbers"} & given.keys() else {}


def _list_in(row: Row, column: str) -> Any:
    value = _decoded(row.values[column])
    return value if isinstance(value, list | dict) else row.text(column).split(";")


def _letters_like_the_key(question: Question) -> list[str]:
    right = _plain(question.options.get(question.correct_answer, ""))
    return [letter for letter, text in question.options.items() if _plain(text) == right]


def _first(row: Row, columns: Sequence[str]) -> str:
    return next(filter(None, map(row.text, columns)), "")


def _provenance(row: Row) -> dict[str, Any]:
    """What our builders add. In another's file, a column such as `kind` means something else."""
    ours = Question.model_fields if row.text("writer") else ("explanation", "identities")
    fields: dict[str, Any] = {}
    for name in filter(row.text, ours):
        is_list = Question.model_fields[name].default == []
        fields[name] = _list_in(row, name) if is_list else row.text(name)
    return fields


def _decoded(cell: Any) -> Any:
    """A list or an object in a cell is JSON or, as pandas saves it, a Python literal."""
    if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(cell.strip())
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return cell


def _options(row: Row) -> dict[str, str]:
    given = _decoded(row.values.get("options") or row.values.get("choices"))
    if not given:
        columns = filter(None, map(_OPTION_COLUMN.fullmatch, row.values))
        pairs = [(column[1], row.text(column[0])) for column in columns]
    elif isinstance(given, Mapping):
        pairs = [(str(letter).strip(" ().:"), _wording(text)) for letter, text in given.items()]
    elif isinstance(given, list) and len(given) <= len(ascii_uppercase):
        pairs = list(zip(ascii_uppercase, _unlettered(list(map(_wording, given))), strict=False))
    elif not (isinstance(given, str) and (pairs := list(_listed(given.strip())[1].items()))):
        raise InputError('`options` must be like {"A": "…", "B": "…"}, or a list of up to 26.')
    filled = sorted((letter.upper(), text) for letter, text in pairs if text)
    letters = [letter for letter, _ in filled]
    if letters != list(ascii_uppercase[: len(letters)]):
        raise InputError(
            f"its options are {', '.join(letters)[:80]}; letter them from A, with none empty."
        )
    return dict(filled)


def _wording(option: Any) -> str:
    if isinstance(option, list | dict):
        raise InputError("each option must be text.")
    return "" if option is None else str(option).strip()


def _unlettered(texts: list[str]) -> list[str]:
    """Letters that were typed into a list would be wrong once it is shuffled."""
    markers = [marker for text in texts if (marker := _MARKER.match(text))]
    if "".join(marker[1].upper() for marker in markers) != ascii_uppercase[: len(texts)]:
        return texts
    return [marker.string[marker.end() :].strip() for marker in markers]


def _apart(text: str, options: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The question without any list of its options, which an open-ended run must not show."""
    rest, listed = _listed(text)
    if repeated := _repetition(text, options):
        rest = f"{text[: repeated.start()].rstrip()}\n{text[repeated.end() :]}"
    elif options:
        # Any other lettered list, of statements or of medicines, is part of the question.
        if 2 * sum(_is_among(item, options) for item in listed.values()) <= len(options):
            return text, options
    elif not (rest and listed):
        return text, options
    return _HEADING.sub("", rest.strip()).strip(), options or listed


def _is_among(item: str, options: dict[str, str]) -> bool:
    return any(ratio(_plain(item), _plain(text)) >= _REWORDED for text in options.values())


def _repetition(text: str, options: dict[str, str]) -> re.Match[str] | None:
    """The options word for word: lettered, or as the last lines. Earlier lines may be a chart."""
    if not options:
        return None
    longest_first = sorted(map(_plain, options.values()), key=len, reverse=True)
    wording = "|".join(r"\s+".join(map(re.escape, one.split())) for one in longest_first)
    item, times = rf"[ \t]*(?:{wording})(?!\w)[.,;|]*\s*", f"{{{len(options)}}}"
    pattern = rf"(?>{_MARKER.pattern}{item}){times}|(?>(?:{_BULLET}|^){item}){times}\Z"
    return re.search(pattern, text, re.IGNORECASE | re.MULTILINE)


def _listed(text: str) -> tuple[str, dict[str, str]]:
    """The text around a list such as "A. one B. two", and the list."""
    markers: list[re.Match[str]] = []
    for marker in _MARKER.finditer(text):
        # "Hepatitis A." ends a sentence. A list starts a line or follows one's end.
        before = text[max(0, marker.start() - 40) : marker.start()].rstrip(" \t")
        if marker[1] in "Aa" and before[-1:] in "\n?:.-*•" and len(markers) < 2:
            markers = [marker]
        elif markers and ord(marker[1]) == ord(markers[-1][1]) + 1:
            # Where each option has a line, a letter inside a line is a word of that option.
            following = re.compile(rf"\n\s?{re.escape(marker[0])}")
            if before.endswith("\n") or not following.search(text, marker.end()):
                markers.append(marker)
    if len(markers) < 2:
        return text, {}
    end = (text + "\n").index("\n", markers[-1].end())
    ends = [*(marker.start() for marker in markers[1:]), end]
    listed = {
        marker[1].upper(): text[marker.end() : stop].strip().rstrip(",;|").strip()
        for marker, stop in zip(markers, ends, strict=True)
    }
    return (text[: markers[0].start()].rstrip() + text[end:]).strip(), listed


def _letter_of(key: str, options: Mapping[str, str]) -> str:
    """A bare letter is a letter, even where an option reads "B"."""
    named = _LETTER.fullmatch(key)
    letter, rest = (named[1].upper(), named[2] or named[3]) if named else ("", "")
    if letter in options and (not rest or _plain(rest) == _plain(options[letter])):
        return letter
    worded = [letter for letter, text in options.items() if _plain(text) == _plain(key)]
    if len(worded) != 1:
        raise InputError(
            f"its answer {key[:80]!r} is neither one of the letters {', '.join(options)} nor the "
            "text of exactly one option."
        )
    return worded[0]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")
