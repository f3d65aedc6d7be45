"""What the traces teach the retriever: requirements, the tools that met them, and batches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, cycle
from typing import NamedTuple

from athena_r1.core.trace import TOOL_RAG, Entry
from athena_r1.research.datagen.traces import TraceRecord
from athena_r1.research.seeds import random_for
from athena_r1.tools.catalogue import Catalogue
from athena_r1.tools.search.finder import tidy_query
from athena_r1.tools.search.need import read_need
from athena_r1.tools.search.vocabulary import documents

HELD_OUT_SHARE = 0.2

Needs = dict[str, set[str]]  # the names of the tools that met each requirement


class Pair(NamedTuple):
    """Both texts are as tool search embeds them."""

    anchor: str
    positive: str


@dataclass
class Split:
    training: Needs = field(default_factory=dict)  # by the embedded text
    held_out: Needs = field(default_factory=dict)  # by the words as they were written


def split_needs(traces: Iterable[TraceRecord], catalogue: Catalogue, seed: int) -> Split:
    """Whole traces are held out. A tool that is no longer offered is passed over."""
    split = Split()
    for record in traces:
        is_held_out = random_for(seed, "held out", record.id).random() < HELD_OUT_SHARE
        for words, name in pairs_in(record.question.question, record.trace):
            if (tool := catalogue.get(name)) and (query := tidy_query(words)):
                if is_held_out:
                    split.held_out.setdefault(query, set()).add(tool.name)
                else:
                    split.training.setdefault(read_need(query).text, set()).add(tool.name)
    return split


def pairs_in(question: str, trace: Sequence[Entry]) -> list[tuple[str, str]]:
    """Each search with the tools that it found and that then brought data.

    A question that one tool answered is a requirement too, and is worded more freely.
    """
    found_by: dict[str, list[str]] = defaultdict(list)
    pairs = []
    for result in (entry for entry in trace if entry["kind"] == "result"):
        name = result["call"]["name"]
        if name == TOOL_RAG:
            for spec in result["tools"]:
                found_by[spec["name"]].append(result["call"]["arguments"]["description"])
        elif result["status"] == "ok":
            pairs += [(need, name) for need in found_by[name]]
    if len(used := {name for _, name in pairs}) == 1:
        pairs.append((question, used.pop()))
    return list(dict.fromkeys(pairs))


def batches(needs: Needs, catalogue: Catalogue, size: int, seed: int) -> Iterator[list[Pair]]:
    """Without end. Each tool takes its requirements in turn, beside its description.

    The loss counts every other description in a batch as wrong. So a requirement joins a batch
    only if the tools that met it share no search text, and so no topic, with those of another.
    """
    described = {document.tool.name: document for document in documents(catalogue)}
    texts = {name: document.texts for name, document in described.items()}
    by_tool: dict[str, list[str]] = defaultdict(list)
    for need in sorted(needs, key=lambda need: random_for(seed, need).random()):
        for name in needs[need]:
            by_tool[name].append(need)
    turns = {name: cycle(by_tool[name]) for name in sorted(by_tool)}
    for step in count():
        random = random_for(seed, "batch", step)
        batch: list[Pair] = []
        taken: set[str] = set()
        for name in random.sample(list(turns), len(turns)):
            if len(batch) == size or not taken.isdisjoint(texts[name]):
                continue
            need = next(turns[name])
            right = {text for other in needs[need] for text in texts[other]}
            if taken.isdisjoint(right):
                taken |= right
                batch.append(Pair(need, described[name].summary))
        yield batch
