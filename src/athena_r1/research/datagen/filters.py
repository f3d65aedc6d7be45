"""The filters that need no judge. A step's own checks are in `tracegen`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from athena_r1.core.errors import InputError
from athena_r1.core.ledger import results_in
from athena_r1.core.records import ToolSpec
from athena_r1.core.trace import Entry
from athena_r1.nodes.results import describe
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.datagen import faults
from athena_r1.research.questions.drugs import split_drugs
from athena_r1.research.stage import RejectedError

# Below this share of words from its sources, an answer is taken to come from memory.
LEAST_EVIDENCE_SHARE = 0.25


class HeldOut:
    """The drugs that the questions' cut-off keeps out of training."""

    def __init__(self, bench: Workbench, recipe: Mapping[str, Any]) -> None:
        if recipe.get("held_out"):
            raise InputError("These questions are on held-out drugs, so they are not to train on.")
        self._labels = bench.labels()
        self._split = split_drugs(self._labels, recipe.get("cutoff"))
        if recipe.get("labels", self._split.fingerprint) != self._split.fingerprint:
            raise InputError(
                "The questions were written from other labels. Give the same --labels."
            )

    def found_in(self, trace: Sequence[Entry]) -> str | None:
        """A search can return such a drug, and an older drug's label can name it."""
        for result in results_in(trace):
            for set_id in {item["set_id"] for item in result["evidence"] if item["set_id"]}:
                if self._split.holds_label(label := self._labels.label(set_id)):
                    return label.name
        return self._split.named_in("\n".join(_texts(trace)))


def require_fit(trace: Sequence[Entry], offered: Sequence[ToolSpec], held_out: HeldOut) -> None:
    if faults.final_answer(trace) is None:
        raise RejectedError("too many steps")
    names = [spec["name"] for spec in offered]
    for reason, found in (
        ("invalid call", list(map(describe, faults.invalid_calls(trace, names)))),
        ("ungrounded argument", faults.ungrounded_arguments(trace)),
        ("repeated call", list(map(describe, faults.repeated_calls(trace)))),
        ("near-duplicate thoughts", faults.similar_thoughts(trace)),
    ):
        if found:
            raise RejectedError(reason, found[0][:200])
    if faults.evidence_share(trace) < LEAST_EVIDENCE_SHARE:
        raise RejectedError("answered from memory")
    if drug := held_out.found_in(trace):
        raise RejectedError("holds a held-out drug", drug)


def _texts(trace: Sequence[Entry]) -> Iterator[str]:
    for entry in trace:
        if entry["kind"] == "thought":
            yield from (entry["reasoning"], entry["answer"] or "")
            yield from (str(call["arguments"]) for call in entry["calls"])
        elif entry["kind"] != "result":
            yield entry["text"]
        elif not entry["tools"]:  # a tool's description is the same for every drug
            yield entry["content"]
