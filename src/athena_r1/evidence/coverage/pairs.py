"""What one drug's label says of another that the patient takes, or took."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from athena_r1.evidence.clinical import read_question
from athena_r1.evidence.coverage import wording
from athena_r1.evidence.coverage.advice import BANS, PAST_WASHOUT, SOME_PATIENTS, Advice
from athena_r1.evidence.coverage.factors import Factor
from athena_r1.evidence.coverage.medicines import InPlay
from athena_r1.evidence.relations import Link
from athena_r1.evidence.relations.wording import cue, phrase_pattern, sentences

_RECENT = 35  # days for which a stopped drug may still act, where the label gives no washout


def pair_advice(
    links: Sequence[Link], stopped: InPlay | None, factors: Sequence[Factor]
) -> Iterator[Advice]:
    for link in links if stopped is None else _on_timing(links, stopped):
        advice = Advice(
            link.label,
            link.passages,
            link.action,
            _sentence(link),
            doubt=_doubt(link, factors),
            exact=link.rule is None,
            note=f"as {link.rule.name}" if link.rule and link.other.names and link.settled else "",
            other=link.other.name,
            through=link.through,
        )
        if stopped is None:
            yield advice
        else:
            yield from _after_stopping(advice, link, stopped)


def _sentence(link: Link) -> str:
    """The sentence that names the other drug, if it also instructs."""
    named = phrase_pattern(*link.other.names)
    found = (
        sentence
        for sentence in sentences(link.passages[0].display)
        if named.search(sentence) and link.action and cue(link.action).search(sentence)
    )
    return next(found, "")


def _doubt(link: Link, factors: Sequence[Factor]) -> str:
    if not link.settled:
        subject = link.rule.name if link.rule else "a combination"
        return f"only if its advice on {subject} covers this drug"
    if link.rule and link.rule.family.endswith("substrate") and _is_on_a_genotype(link):
        return SOME_PATIENTS
    if not link.conditional:
        return ""
    groups = " ".join(cue("some_patients").findall(" ".join(p.display for p in link.passages)))
    held = {name for factor in factors if factor.status == "present" for name in factor.concepts}
    holds = any(fact.name in held for fact in read_question(groups).facts)
    return "" if holds else SOME_PATIENTS


def _is_on_a_genotype(link: Link) -> bool:
    return any(wording.cue("genotype").search(passage.display) for passage in link.passages)


def _washout(link: Link, stopped: InPlay) -> float:
    is_own = link.drug in (stopped.item.drug, *stopped.item.members)
    return link.washout_after(link.drug if is_own else link.other)


def _on_timing(links: Sequence[Link], stopped: InPlay) -> list[Link]:
    """A wait after this drug settles the matter. One after the other drug is the least use."""
    timed = [link for link in links if _washout(link, stopped)]
    if any(link.settled and link.action in BANS for link in timed):
        return timed
    return sorted(links, key=lambda link: link not in timed and bool(link.washout_days))


def _after_stopping(advice: Advice, link: Link, stopped: InPlay) -> Iterator[Advice]:
    known = [order["stopped_days_ago"] for order in stopped.orders]
    days = None if None in known else min(day for day in known if day is not None)
    when = f"{stopped.name} was stopped" + ("" if days is None else f" {days} days ago")
    washout = _washout(link, stopped)
    if washout and days is None:
        yield replace(advice, doubt=advice.doubt or f"only within the washout; {when}")
    elif washout and days is not None:
        if days <= washout:
            yield replace(advice, note=f"{when}, inside the washout", exact=True)
        else:
            yield replace(advice, action=None, note=f"{when}, {PAST_WASHOUT}", exact=False)
    elif days is not None and days <= _RECENT:
        yield replace(advice, doubt=f"only while it still acts; {when}")
