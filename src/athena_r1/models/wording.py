"""The prompts: the files in `prompts/`, and the user's replacements for two of them."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from athena_r1.core.errors import InputError
from athena_r1.core.settings import Settings
from athena_r1.models.markup import defuse

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Prompts:
    system: str
    question: str
    forced: str
    summary: str
    options: str

    def asking(self, question: str, *, wrap: bool) -> str:
        return defuse(self.question.replace("{question}", question) if wrap else question)

    def summarising(self, thought: str, result: str) -> str:
        return defuse(self.summary.format(thought=thought, result=result))

    def choosing(self, listed_options: str) -> str:
        return defuse(self.options.format(options=listed_options))


@cache
def prompt_file(name: str) -> str:
    return (files("athena_r1.models") / "prompts" / f"{name}.txt").read_text("utf-8").strip()


def load_prompts(family: str, settings: Settings) -> Prompts:
    """`family` is "athena" or "chat". This reads files, so call it off the event loop."""
    return Prompts(
        system=settings.system_prompt or prompt_file(f"{family}_system"),
        question=settings.question_prompt or prompt_file("question"),
        forced=prompt_file(f"{family}_forced"),
        summary=prompt_file("summary"),
        options=prompt_file("options"),
    )


def check_prompts(settings: Settings) -> None:
    if settings.system_prompt is not None and not settings.system_prompt.strip():
        raise InputError("system_prompt is blank. Give it some text, or leave it out.")
    if settings.question_prompt is None:
        return
    names = set(_PLACEHOLDER.findall(settings.question_prompt))
    if "question" not in names:
        raise InputError("question_prompt must hold {question}, where the question is put.")
    if unknown := sorted(names - {"question"}):
        raise InputError(
            f"question_prompt holds {{{unknown[0]}}}, but only {{question}} is filled in."
        )
