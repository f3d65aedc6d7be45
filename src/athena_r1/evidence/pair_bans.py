"""A statement that calls two drugs safe, against what the review finds of the pair."""

import re
from collections.abc import Sequence
from dataclasses import replace

from athena_r1.evidence.claims import Checked, Judgement, Statement
from athena_r1.evidence.claims.reading.drugs import is_named, names_of
from athena_r1.evidence.claims.reading.terms import marks_in
from athena_r1.evidence.claims.reading.wording import listed, pattern, respell, stems
from athena_r1.evidence.patient import blank_patient
from athena_r1.evidence.provisions.actions import BANS, strictness
from athena_r1.evidence.review.grid import Cell
from athena_r1.evidence.review.regimen import review
from athena_r1.evidence.review.treatments import orders_in_play
from athena_r1.evidence.source import LabelSource


def ban_on(pair: Sequence[str], context: str, labels: LabelSource) -> Cell | None:
    """The strictest that holds for any patient, in either drug's label."""
    nobody = blank_patient()
    cells = review(nobody, orders_in_play(nobody, pair), labels, context).cells
    bans = (cell for cell in cells if cell.other and cell.action in BANS)
    return min(bans, key=lambda cell: strictness(cell.action), default=None)


def against(checked: Checked, ban: Cell, pair: Sequence[str], evidence: Sequence[str]) -> Checked:
    """It is contradicted only if it plainly gives the two together. The ban is cited either way."""
    verb = "contraindicates" if ban.action == "contraindicated" else "advises against"
    reason = f"The label of {ban.treatment.name} {verb} its use with {ban.factor.name}."
    if _gives_together(checked.statement, pair):
        return Checked.of(checked.statement, Judgement("contradicted", reason), evidence)
    reason = f"{checked.reason} {reason}"
    return replace(checked, evidence=tuple(evidence), reason=reason, excerpt="")


def _gives_together(statement: Statement, pair: Sequence[str]) -> bool:
    """It has no word but the assurance, the two drugs and their doses, and those that join them."""
    text = respell(statement.claim)
    names = names_of(" and ".join(pair))
    spans = [found.span() for found in pattern("reassurance").finditer(text)]
    spans += (
        (mark.start, mark.end)
        for mark in marks_in(text)
        if is_named(mark, names) or mark.kind in ("dose", "interval")
    )
    others = (
        word[0]
        for word in re.finditer(r"[^\W\d]+", text)
        if not any(start <= word.start() < end for start, end in spans)
    )
    return listed("joining").issuperset(stems(" ".join(others)))
