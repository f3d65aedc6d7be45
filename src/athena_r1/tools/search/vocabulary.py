"""The search text of each tool, and the cue words, from the files in data/."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from athena_r1.core.package_data import toml_reader
from athena_r1.tools.tool import Tool

_read = toml_reader("athena_r1.tools.search")

# What the asker starts from: one drug, a property that drugs may have, a gene, a disease.
Start = Literal["drug", "drugs", "gene", "disease", "other"]

_SUMMARY_WORDS = 30
_OWN_SENTENCES = 4
_START_OF_ARGUMENT: dict[str, Start] = {
    "drug_name": "drug",
    "chemblId": "drug",
    "ensemblId": "gene",
    "efoId": "disease",
}


@dataclass(frozen=True)
class Topic:
    needs: tuple[str, ...]
    start: Start | None  # None if it may be anything
    rare: bool = False


@dataclass(frozen=True)
class Document:
    """What a tool is found by. `topic` is None for a tool that has only its own description."""

    tool: Tool
    topic: Topic | None

    @property
    def texts(self) -> tuple[str, ...]:
        return (*(self.topic.needs if self.topic else ()), self.summary)

    @property
    def summary(self) -> str:
        """The first sentence of the description; the rest is mostly shared by many tools."""
        sentence = re.split(r"(?<!e\.g)\.\s", self.tool.spec["description"], maxsplit=1)[0]
        return " ".join(sentence.split()[:_SUMMARY_WORDS])

    @property
    def title(self) -> str:
        return self.tool.name.replace("_", " ")


def documents(tools: Iterable[Tool]) -> list[Document]:
    return [Document(tool, topics().get(tool.name) or _generated_topic(tool)) for tool in tools]


@cache
def topics() -> dict[str, Topic]:
    """By the name of the tool."""
    return {
        name: Topic(tuple(table["needs"].splitlines()), start, table.get("rare", False))
        for kind in ("label", "biology", "calculator")
        for table in _read(f"{kind}_topics").values()
        for start in get_args(Start)
        for name in table.get(start, ())
    }


@cache
def cue(name: str) -> re.Pattern[str]:
    cues = _read("cues")
    pattern = "|".join(cues[name]).replace("{kinds}", f"(?:{'|'.join(cues['drug_kinds'])})")
    return re.compile(rf"\b(?:{pattern})\b")


def _generated_topic(tool: Tool) -> Topic | None:
    """Short lines from its spec, so that it can compete with tools that have lines of their own."""
    if tool.own:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", tool.name)
        sentences = re.split(r"\.\s+|\n\n", tool.spec["description"])[1:_OWN_SENTENCES]
        return Topic((name, *filter(None, sentences)), None)
    if tool.definition is None:
        return None
    argument = next(iter(tool.spec["parameter"].get("required", ())), "")
    start = _START_OF_ARGUMENT.get(argument, "drugs" if tool.reads_labels else "other")
    name = tool.name.partition("_")[2].replace("_", " ")
    detail = Document(tool, None).summary.partition(": ")[2]
    return Topic(tuple(filter(None, (name, detail))), start)
