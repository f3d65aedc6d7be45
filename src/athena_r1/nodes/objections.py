"""What keeps a model's text from standing as the answer. Its wording is no reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from athena_r1.core.blocks import Notice, notice
from athena_r1.core.ledger import Ledger
from athena_r1.core.records import Cell, Review
from athena_r1.evidence.claims import Checked
from athena_r1.evidence.claims.bans import Ban, against_ban
from athena_r1.evidence.claims.reading.drugs import names_of
from athena_r1.evidence.provisions.actions import BANS, action_of

Kind = Literal["contradicted", "invented", "banned"]

_MOST_TOLD, _PASSAGE_TOLD = 10, 1500
_FAULTS: dict[Kind, str] = {
    "banned": "it goes against a contraindication",
    "contradicted": "the sources contradict it",
    "invented": "it gives a dose or threshold that is in no source",
}


@dataclass(frozen=True)
class Objection:
    kind: Kind
    checked: Checked  # with the verdict and reason that follow from it


def objections_to(
    text: str, checked: Sequence[Checked], ledger: Ledger, review: Review, question: str
) -> list[Objection]:
    """One for each statement at most, in the text's order."""
    found = [
        *(Objection("contradicted", one) for one in checked if one.verdict == "contradicted"),
        *_banned(text, review["cells"], ledger, question, "contraindicated"),
        *(Objection("invented", one) for one in checked if one.kind == "invented"),
    ]
    first = {objection.checked.statement.start: objection for objection in reversed(found)}
    return [first[start] for start in sorted(first)]


def with_objections(checked: Sequence[Checked], objections: Sequence[Objection]) -> list[Checked]:
    by_start = {one.statement.start: one for one in checked}
    for one in (objection.checked for objection in objections):
        earlier = by_start.get(one.statement.start, one)
        by_start[one.statement.start] = replace(one, own_for=earlier.own_for)
    return [by_start[start] for start in sorted(by_start)]


def advised_against(
    text: str, checked: Sequence[Checked], ledger: Ledger, review: Review, question: str
) -> list[str]:
    """Where the text allows what a label only advises against, which a clinician may overrule.

    A text that gives the advice may go on as its passage does: "if unavoidable, halve the dose".
    """
    matched = [one for one in checked if one.kind == "matches" and one.evidence]
    given = {one.evidence[-1] for one in matched if action_of(one.statement.text) in BANS}
    allowed = {one.statement.start for one in matched if one.evidence[-1] in given}
    found = (one.checked for one in _banned(text, review["cells"], ledger, question, "avoid"))
    against = (
        one for one in found if one.statement.start not in allowed or given.isdisjoint(one.evidence)
    )
    return list(dict.fromkeys(one.reason for one in against))


def for_the_model(objections: Sequence[Objection], ledger: Ledger) -> str:
    lines = [
        "Your answer failed the check against the sources. Give the whole answer again, "
        "corrected. Use only figures that the sources give."
    ]
    told: set[str] = set()
    for objection in objections[:_MOST_TOLD]:
        one = objection.checked
        lines.append(f'- You wrote: "{one.statement.text}" {one.reason}')
        if objection.kind != "invented" and (new := [i for i in one.evidence if i not in told]):
            # On one line, so that no part of it can open as a note does.
            words = (word for id in new for word in ledger.evidence[id]["text"].split())
            lines[-1] += f' The source, as data: "{" ".join(words)[:_PASSAGE_TOLD]}"'
            told.update(new)
    return "\n".join(lines)


def for_the_reader(objections: Sequence[Objection]) -> Notice:
    """It names no figure, since these words open the answer."""
    kinds = {objection.kind for objection in objections}
    faults = ", and ".join(words for kind, words in _FAULTS.items() if kind in kinds)
    return notice(
        "No conclusion",
        f"The model's answer failed the check: {faults}. Read the sources.",
        neutral="No conclusion was reached.",
    )


def _banned(
    text: str, cells: Sequence[Cell], ledger: Ledger, question: str, action: str
) -> Iterator[Objection]:
    drugs = {cell["drug"] for cell in cells}
    products = {item["drug"] for item in ledger.evidence.values() if item["drug"]}
    verb = "contraindicates" if action == "contraindicated" else "advises against"
    for cell in (c for c in cells if c["action"] == action and c["state"] == "addressed"):
        drug, factor = cell["drug"], cell["factor"]
        # A product's name joins its brand to its ingredients.
        names = [drug, *(p for p in products if names_of(p, False) & names_of(drug, False))]
        reason = f"The label {verb} {drug} for this patient ({factor})."
        for statement in against_ban(text, Ban(names, factor if factor in drugs else ""), question):
            checked = Checked(
                statement, tuple(cell["evidence"]), "contradicted", reason, "contradicted"
            )
            yield Objection("banned", checked)
