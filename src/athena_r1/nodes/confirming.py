"""A small model is mostly right where it keeps to a passage, and often wrong elsewhere."""

from collections.abc import Sequence

from athena_r1.core.blocks import LONGEST_BOTTOM_LINE, Notice, notice
from athena_r1.core.ledger import fresh_results
from athena_r1.core.markdown import notice_words
from athena_r1.core.trace import Entry
from athena_r1.evidence.claims import Checked
from athena_r1.nodes.state import Draft

_TITLE = "Not confirmed"
_UNMATCHED = "The model's text, below, did not all match a source."
_NEUTRAL = "No conclusion was confirmed."


def unconfirmed(draft: Draft, checked: Sequence[Checked], trace: Sequence[Entry]) -> list[Notice]:
    """None if every statement matches. Otherwise one, with the deciding words if they fit."""
    if draft.get("edited") or draft.get("by_code") or {one.kind for one in checked} == {"matches"}:
        return []
    decisions = [result["decision"] for result in fresh_results(trace) if "decision" in result]
    if len(decisions) == 1 and not decisions[0]["unmet"]:
        words = f"From the label: {decisions[0]['text']}"
        quoting = notice(_TITLE, f"{_UNMATCHED} {words}", neutral=f"{_NEUTRAL} {words}")
        if len(notice_words(quoting)) <= LONGEST_BOTTOM_LINE:
            return [quoting]
    return [notice(_TITLE, f"{_UNMATCHED} Read the passages.", neutral=_NEUTRAL)]
