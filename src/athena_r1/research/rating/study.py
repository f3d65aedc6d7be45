"""A study's folder: what raters are shown, and every rating that they save.

ratings.recipe.json  the format's version, the seed, the systems, and a digest of their answers
ratings.cases.jsonl  the blinded text, fixed from the first rating on
ratings.jsonl        a line for each save; a rater's last line on a case counts
"""

import os
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from athena_r1.core.errors import InputError, StorageError
from athena_r1.core.files import write_private
from athena_r1.research.rating.answers import System
from athena_r1.research.rating.blinding import Blinder
from athena_r1.research.rating.rubric import Rating
from athena_r1.research.stage import Stage, open_stage, read_lines

_STAGE = "ratings"
_CASES = "cases.jsonl"

Stored = TypeVar("Stored", bound=BaseModel)


class BlindedAnswer(BaseModel):
    answer: str
    reasoning: str


class BlindedCase(BaseModel):
    id: str
    question: str
    answers: dict[str, BlindedAnswer]  # by system
    is_markdown: bool = False  # an older study's text is plain, and stays so to its end


class Study:
    """Anyone may read a study, even while it is served. Saving needs `open_study`."""

    def __init__(self, folder: Path) -> None:
        self.stage = Stage(folder, _STAGE)
        if (recipe := self.stage.recipe()) is None:
            raise InputError(f"{folder} holds no study. To start one, give the systems' answers.")
        self.seed: int = recipe["seed"]
        self.systems: list[str] = recipe["systems"]  # the one under study is first
        self.cases = {case.id: case for case in _read(self.stage.path(_CASES), BlindedCase, "case")}
        self._latest = {(r.rater, r.case): r for r in _read(self.stage.path(), Rating, "rating")}
        self._lock = threading.Lock()
        if any(case not in self.cases for _, case in self._latest):
            raise InputError(f"{self.stage.path(_CASES)} lacks cases that were rated. Restore it.")

    def ratings(self) -> list[Rating]:
        return [self._latest[key] for key in sorted(self._latest)]

    def rating(self, rater: str, case: str) -> Rating | None:
        return self._latest.get((rater, case))

    def save(self, rating: Rating) -> None:
        """It is on the disk when this returns."""
        path = self.stage.path()
        with self._lock:
            try:
                _append(path, f"{rating.model_dump_json()}\n".encode())
            except OSError as error:
                raise StorageError(f"Cannot write {path}: {error.strerror}.") from error
            self._latest[rating.rater, rating.case] = rating


@contextmanager
def open_study(folder: Path, systems: Sequence[System], seed: int | None) -> Iterator[Study]:
    """Start the study, or go on with it. Once it has a rating, other answers are refused."""
    shared = [id for id in systems[0].answers if all(id in other.answers for other in systems)]
    if not shared:
        raise InputError("No question has an answer from every system. They are matched by text.")
    if seed is None:  # one that raters cannot guess, and so work out the sides
        seed = (Stage(folder, _STAGE).recipe() or {}).get("seed", secrets.randbits(48))
    recipe = {"seed": seed, "systems": [system.name for system in systems]}
    recipe |= {f"answers of {system.name}": system.digest() for system in systems}
    with open_stage(folder, _STAGE, recipe) as stage:
        if next(stage.records(), None) is None:
            lines = (f"{case.model_dump_json()}\n" for case in _blinded(systems, shared))
            write_private(stage.path(_CASES), "".join(lines))
        yield Study(folder)


def _blinded(systems: Sequence[System], ids: Sequence[str]) -> Iterator[BlindedCase]:
    blind = Blinder.of(systems)
    for id in ids:
        given = {system.name: system.answers[id] for system in systems}
        question = systems[0].answers[id].question
        shown = {
            name: BlindedAnswer(
                answer=blind(one.neutral or one.text, question),
                reasoning=blind(one.reasoning, question),
            )
            for name, one in given.items()
        }
        yield BlindedCase(id=id, question=question, answers=shown, is_markdown=True)


def _read(path: Path, kind: type[Stored], what: str) -> Iterator[Stored]:
    for number, record in enumerate(read_lines(path), 1):
        try:
            yield kind.model_validate(record)
        except ValidationError:
            raise InputError(f"Cannot read {path}: line {number} is not a {what}.") from None


def _append(path: Path, line: bytes) -> None:
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
    except OSError:
        os.truncate(path, size)  # half a line on a full disk would spoil the next one
        raise
