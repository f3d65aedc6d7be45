"""The card of a folder of samples: where they come from, who wrote them, and what was set aside."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from athena_r1.core.files import write_private
from athena_r1.core.ledger import results_in
from athena_r1.research.datagen.faults import calls_in, thoughts_in
from athena_r1.research.datagen.quoting import QUOTES
from athena_r1.research.datagen.rewrites import left_to_rules
from athena_r1.research.datagen.traces import traces_in
from athena_r1.research.questions.drugs import method_of
from athena_r1.research.stage import Stage

_STAGES = ("questions", "traces", "rewrites", "samples")
_CAUTION = "Generated for research. No person has checked these samples."
_NO_TEACHER = (
    "**No teacher wrote these traces.** Their calls and results are real, their thoughts are fixed "
    "sentences, and their answers are quotations. They teach the procedure, not clinical reasoning."
)


def write_card(folder: Path) -> None:
    """It holds no date or path, so the same run gives the same card."""
    stages = [stage for name in _STAGES if (stage := Stage(folder, name)).recipe() is not None]
    traces = Stage(folder, "traces")
    blocks = [
        "# Samples for ATHENA-R1",
        _CAUTION,
        *[_NO_TEACHER] * ((traces.recipe() or {}).get("teacher") == QUOTES),
        "## Teacher and settings",
        _table(["Stage", "Setting", "Value"], _settings(stages)),
        *_remarks(folder),
        "## Counts",
        _table(
            ["Stage", "Kept", "Rejected", "Failed"],
            ((stage.name, *vars(stage.tally()).values()) for stage in stages),
        ),
        *_contents(traces),
        "## Reasons for rejection",
        _table(["Stage", "Reason", "Items"], _rejections(stages)),
    ]
    write_private(folder / "card.md", "\n\n".join(blocks) + "\n")


def _settings(stages: Iterable[Stage]) -> Iterator[tuple[object, ...]]:
    for stage in stages:
        own = (item for item in (stage.recipe() or {}).items() if item[0] not in _STAGES)
        yield from ((stage.name, *setting) for setting in own)


def _remarks(folder: Path) -> Iterator[str]:
    if questions := Stage(folder, "questions").recipe():
        yield f"Drugs held out: {method_of(questions.get('cutoff'))}."
    if count := left_to_rules(folder):
        yield f"The teacher gave no usable rewrite of {count:,} tools, which were reworded by rule."


def _contents(traces: Stage) -> list[str]:
    steps = calls = 0
    sources: Counter[str] = Counter()
    labels: set[str] = set()
    for record in traces_in(traces):
        trace = record.trace
        steps, calls = steps + len(thoughts_in(trace)), calls + len(calls_in(trace))
        evidence = [item for result in results_in(trace) for item in result["evidence"]]
        sources.update({item["source"] for item in evidence})
        labels.update(item["set_id"] for item in evidence if item["set_id"])
    return [
        f"The traces hold {steps:,} steps and {calls:,} calls, and read {len(labels):,} labels.",
        "## Sources",
        _table(["Source", "Traces that read it"], sorted(sources.items())),
    ]


def _rejections(stages: Iterable[Stage]) -> Iterator[tuple[object, ...]]:
    for stage in stages:
        reasons = Counter(line["reason"] for line in stage.rejections())
        yield from ((stage.name, *counted) for counted in reasons.most_common())


def _table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = (map(_cell, row) for row in (header, ["---"] * len(header), *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(value: object) -> str:
    return " ".join(str(value).split()).replace("|", "\\|")
