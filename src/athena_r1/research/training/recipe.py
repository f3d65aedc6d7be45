"""The numbers of a training run: the defaults, under whatever a TOML file overrides."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from athena_r1.core.configuration import validated
from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes
from athena_r1.core.package_data import toml_reader
from athena_r1.research.questions.question import Kind
from athena_r1.research.stage import MAX_CONCURRENCY

FORMAT = 1
_LARGEST_FILE = 1 << 20


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Data(_Table):
    questions: int = Field(gt=0)
    kinds: list[Kind] = Field(min_length=1)  # also of the questions to measure on
    augment: float = Field(ge=0, le=1)


class RewardWeights(_Table):
    correctness: float = Field(ge=0)
    format: float = Field(ge=0)
    evidence: float = Field(ge=0)
    multi_step: float = Field(ge=0)
    grounding: float = Field(ge=0)
    non_redundancy: float = Field(ge=0)


class Runs(_Table):
    max_round: int = Field(gt=0, le=1000)
    max_new_tokens: int = Field(gt=0, le=10**6)
    max_trained_tokens: int = Field(gt=1)  # of one rollout
    concurrency: int = Field(gt=0, le=MAX_CONCURRENCY)  # in measuring


class Recipe(_Table):
    data: Data
    lora: dict[str, Any]
    sft: dict[str, Any]
    grpo: dict[str, Any]
    toolrag: dict[str, Any]
    rewards: RewardWeights
    runs: Runs


def load_recipe(path: Path | None) -> Recipe:
    defaults = toml_reader(__package__)("default")
    given = _read(path) if path else {}
    if given.pop("format", FORMAT) != FORMAT:
        raise InputError(f"{path} is not in format {FORMAT}. A newer athena-r1 may read it.")
    tables = {name: defaults[name] for name in Recipe.model_fields}
    for name, table in given.items():
        tables[name] = tables.get(name, {}) | table if isinstance(table, dict) else table
    try:
        return validated(Recipe, tables)
    except InputError as error:
        raise InputError(f"Cannot use the recipe {path}. {error}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(read_bytes(path, _LARGEST_FILE)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"The recipe {path} is not valid TOML: {error}.") from None
