"""One system's answers, from an `eval` folder or a file of rows."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from athena_r1.core.blocks import Block, opening_of
from athena_r1.core.errors import InputError
from athena_r1.core.rows import Row, read_rows
from athena_r1.core.settings import Backend
from athena_r1.core.text import checked_question, checked_text
from athena_r1.models.conversation import BY_CODE
from athena_r1.models.markup import read_output
from athena_r1.research.evaluation.scores import ASKED, STAGE
from athena_r1.research.neutral import neutral_text
from athena_r1.research.stage import Stage, read_lines

MAX_CHARACTERS = 500_000  # of one answer, and of its reasoning
_UNFINISHED = {"failed", "paused", "needs_input"}
_NAMED = re.compile(r"([^=/\\]+)=(.+)")
_THINK_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_TOOL_TRAFFIC = re.compile(r"<(tool_call|tool_response)>(?:(?!<\1>).)*?</\1>", re.DOTALL)
_BLOCKS = TypeAdapter(list[Block])
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    reasoning: str
    neutral: str | None = None  # the text without this program's frame, where it wrote blocks


@dataclass
class System:
    name: str
    answers: dict[str, Answer] = field(default_factory=dict)  # by the id of the question
    models: set[str] = field(default_factory=set)
    skipped: list[str] = field(default_factory=list)  # "line 3 has no answer"
    without_blocks: int = 0  # answers of this program that came without their blocks

    def digest(self) -> str:
        """Of the words, so that saving the file another way, or sorting it, changes nothing."""
        words = {id: [a.text.split(), a.reasoning.split()] for id, a in self.answers.items()}
        return _digest(json.dumps(words, sort_keys=True))


def read_systems(arguments: Sequence[str]) -> list[System]:
    """Each argument is PATH, or NAME=PATH."""
    if len(arguments) < 2:
        raise InputError("Give the answers of two or more systems, the one under study first.")
    systems = [_read_system(argument) for argument in arguments]
    names = [system.name for system in systems]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two systems are called {twice[0]!r}. Name each, as in NAME=PATH.")
    return systems


def folded(text: str) -> str:
    """The same however it was typed."""
    plain = unicodedata.normalize("NFKC", text).translate(_STRAIGHT_QUOTES)
    return " ".join(plain.casefold().split())


def _read_system(argument: str) -> System:
    named = None if Path(argument).exists() else _NAMED.fullmatch(argument)
    path = Path(named[2] if named else argument).expanduser()
    name = named[1] if named else path.resolve().name if path.is_dir() else path.stem
    system = System(checked_text(name, f"name of the system in {path}", 200))
    rows = _eval_rows(path) if path.is_dir() else read_rows(path, ["question", "answer"])
    for row in rows:
        try:
            _add(system, row)
        except InputError as error:
            raise InputError(f"Cannot use {path}, {row.place}: {error}") from None
    if path.is_dir():
        system.skipped += _without_a_record(Stage(path, STAGE))
    if not system.answers:
        raise InputError(f"{path} holds no answer.")
    return system


def _eval_rows(folder: Path) -> Iterator[Row]:
    stage = Stage(folder, STAGE)
    if (recipe := stage.recipe()) is None:
        raise InputError(f"{folder} was not written by `eval`. Give such a folder, or a file.")
    for number, record in enumerate(stage.records(), 1):
        if recipe.get("protocol") == "multiple-choice":  # the answer speaks of the options
            options = (f"{letter}. {text}" for letter, text in record["options"].items())
            record["question"] = "\n".join([record["question"], *options])
        if record.get("conversation") == []:  # the model declined, and the words are ours
            record["answer"] = ""
        known = {name: recipe.get(name) for name in ("model", "backend")}
        yield Row(f"line {number}", known | record)


def _without_a_record(stage: Stage) -> Iterator[str]:
    recorded = {record.get("id") for record in stage.records()}
    failed = {failure.get("id") for failure in stage.failures()}
    for question in read_lines(stage.path(ASKED)):
        if (id := question.get("id")) not in recorded:
            yield f"question {id} {'failed' if id in failed else 'was not reached'}"


def _add(system: System, row: Row) -> None:
    text, thinking = _split_thinking(_text(row, "answer"))
    if not text or row.text("status") in _UNFINISHED:
        system.skipped.append(f"{row.place} has no answer")
        return
    question = checked_question(_text(row, "question"))
    if (id := _digest(folded(question))) in system.answers:
        system.skipped.append(f"{row.place} repeats a question")
        return
    system.answers[id] = Answer(question, text, _reasoning(row) or thinking, _neutral(row))
    system.without_blocks += bool(row.text("backend")) and system.answers[id].neutral is None
    if model := row.text("model"):
        system.models.add(model)


def _neutral(row: Row) -> str | None:
    if not (given := row.values.get("blocks")):
        return None
    try:
        read = _BLOCKS.validate_json if isinstance(given, str) else _BLOCKS.validate_python
        blocks = read(given)
    except ValidationError:
        raise InputError("Its `blocks` are not those of an answer. Remove that column.") from None
    # Without a bottom line they are only an older thread's Markdown.
    return neutral_text(blocks)[:MAX_CHARACTERS] if opening_of(blocks) else None


def _reasoning(row: Row) -> str:
    if row.text("backend") == Backend.QUOTES:  # its thoughts are fixed phrases
        return ""
    said, thinking = _split_thinking(_text(row, "reasoning"))
    text = f"{thinking}\n\n{said}".strip() or _thoughts(row.values.get("conversation"))
    return text and checked_text(text, "reasoning", MAX_CHARACTERS)


def _text(row: Row, column: str) -> str:
    if isinstance(row.values.get(column), list | dict):
        raise InputError(f"The {column} must be text.")
    text = row.text(column).replace("\r\n", "\n")
    return text and checked_text(text, column, MAX_CHARACTERS)


def _split_thinking(raw: str) -> tuple[str, str]:
    """What is meant for the reader, and the thinking before it."""
    output = read_output(_TOOL_TRAFFIC.sub("\n", _THINK_TAG.sub(r"\n\n<\1think>", raw)))
    before_answer = "" if output.answer is None else output.said
    return output.text, f"{output.thinking}\n\n{before_answer}".strip()


def _thoughts(conversation: Any) -> str:
    """What the agent wrote on its way. Words beside a call are thinking, tagged or not."""
    thoughts = []
    for turn in conversation if isinstance(conversation, list) else []:
        if (
            isinstance(turn, dict)
            and turn.get("role") == "assistant"
            and turn.get("name") != BY_CODE
        ):
            said, thinking = _split_thinking(str(turn.get("content") or ""))
            thoughts += [thinking, said if turn.get("tool_calls") else ""]
    return "\n\n".join(dict.fromkeys(filter(None, thoughts)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
