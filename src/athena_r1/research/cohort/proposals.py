"""The agent's proposals for a profile. It is shown the names of a drug and conditions, no more."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from athena_r1.core.errors import InputError, ModelError, SourceUnavailableError
from athena_r1.core.options import RunOptions
from athena_r1.core.records import Evidence
from athena_r1.core.settings import Backend
from athena_r1.evidence.passages import section_title, tidy
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.cohort import spelling
from athena_r1.research.cohort.listing import effects_in, mentions, safety_sections
from athena_r1.research.episodes import Episode, Episodes
from athena_r1.research.teacher import prompt

_LIST_ITEM = re.compile(r"^ ?(?:[-*•]|\d\d?[.)])[ \t]+(.+)", re.MULTILINE)
_PROSE = re.compile(r"^(?![-*•]\s|\d\d?[.)]\s)(\S.*)", re.MULTILINE)
# A full stop after a single letter is that of "C. difficile".
_NAME_END = re.compile(r":|\s[-–—]\s|—|\.$|(?<!\b\w)\.\s")
# An abbreviation or a citation is no part of a name. "(type 2)" is.
_ASIDE = re.compile(r" ?(?:\([A-Z]{2,8}s?\)(?= *(?:\[|$))|\[[^\[\]]*\])")
_LONGEST_NAME = 120
_PASSAGES = 2


@dataclass(frozen=True)
class Proposal:
    outcome: str
    evidence: list[str]


async def propose(
    bench: Workbench, drug: str, profile: Sequence[str], limit: int, is_coded: Callable[[str], bool]
) -> list[Proposal]:
    """Best first, and never none. There may be more than `limit`.

    `is_coded` says whether the database's vocabulary has a condition of that name.
    """
    is_quoting = bench.settings.backend is Backend.QUOTES
    patients = f" in a patient with {' and '.join(profile)}" if profile else ""
    question = prompt(__package__, "question", drug=drug, patients=patients)
    if not is_quoting:
        question = prompt(__package__, "proposals", question=question, limit=limit)
    episode = await Episodes(bench).run(question, RunOptions(verify=False))
    result = episode.result
    if result.status == "failed":
        raise SourceUnavailableError(" ".join(gap["what"] for gap in result.gaps) or result.answer)
    named = _warned_of(result.evidence) if is_quoting else written_in(_draft(episode), is_coded)
    proposals: dict[tuple[str, ...], Proposal] = {}
    for outcome, reasons in named:
        if not any(_is_same(outcome, condition) for condition in profile):
            passages = [_cited(item) for item in result.evidence if mentions(item["text"], outcome)]
            evidence = passages[:_PASSAGES] or ["No passage that the agent read names it."]
            proposals.setdefault(spelling.words(outcome), Proposal(outcome, reasons + evidence))
    if proposals:
        return list(proposals.values())
    if not is_quoting:
        raise ModelError("The model's answer names no outcome. Try again, or try another model.")
    gaps = " ".join(gap["what"] for gap in result.gaps)
    raise InputError(f"Without a model, outcomes come from warnings, and none was read. {gaps}")


def _draft(episode: Episode) -> str:
    """The model's own words, without the quotations that the answer adds."""
    answers = [entry["answer"] for entry in episode.trace if entry["kind"] == "thought"]
    return next(filter(None, reversed(answers)), "")


def written_in(draft: str, is_coded: Callable[[str], bool]) -> Iterator[tuple[str, list[str]]]:
    """The items of its last list of diagnoses or, where it wrote none, the conditions it names."""
    lists = list(_lists_in(draft))[::-1]
    if not lists:
        return ((name, []) for name in effects_in([draft]))
    known = (one for one in lists if any(effects_in([name]) or is_coded(name) for name in one))
    items = next(known, lists[0])
    return ((name, [f"The model's reason, not checked: {item}"]) for name, item in items.items())


def _lists_in(draft: str) -> Iterator[dict[str, str]]:
    """Each item by its name. Lists of sources and caveats are left out."""
    parts = ["", *_PROSE.split(draft)]
    asides = set(map(spelling.words, spelling.listed("aside_headings")))
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        items = (re.sub("[*`]", "", item).strip() for item in _LIST_ITEM.findall(body))
        named = {name: item for item in items if any(map(str.isalpha, name := _name_in(item)))}
        if named and spelling.words(heading)[-1:] not in asides:
            yield named


def _name_in(item: str) -> str:
    name = _NAME_END.split(item, maxsplit=1)[0][:_LONGEST_NAME]
    return _ASIDE.sub("", name.strip()).strip()


def _warned_of(evidence: Sequence[Evidence]) -> Iterator[tuple[str, list[str]]]:
    texts = (
        tidy(item["text"])
        for section in safety_sections()
        for item in evidence
        if item["section"] == section or item["source"] == "digest"
    )
    return ((name, []) for name in effects_in(texts))


def _is_same(outcome: str, condition: str) -> bool:
    return spelling.words(outcome) == spelling.words(condition)


def _cited(item: Evidence) -> str:
    place = [item["drug"] or item["source"], item["section"] and section_title(item["section"])]
    if item["source"] == "digest":
        place.append("our summary for the demo")
    return f"{', '.join(filter(None, place))}: “{tidy(item['text'])}” {item['url'] or ''}".strip()
