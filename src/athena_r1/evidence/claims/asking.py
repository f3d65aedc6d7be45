"""The one question that a model is asked about a statement, and what its reply settles."""

import re
from dataclasses import replace

from athena_r1.evidence.claims.reading.wording import data
from athena_r1.evidence.claims.verdicts import Checked

THRESHOLD = 0.75  # the probability of "Yes" that counts as support; set on the tuning twins


def question_on(checked: Checked) -> str:
    """Each part is on one line, so that no text can pose as the next part."""
    passage, claim = (" ".join(text.split()) for text in (checked.excerpt, checked.statement.claim))
    return str(data("question")["text"]).format(passage=passage, statement=claim)


def yes_in(reply: str) -> float:
    """For a model that gives no probabilities."""
    return float(bool(re.fullmatch(r"(?i)\W*yes\W*", reply)))


def settled_by(checked: Checked, yes: float) -> Checked:
    """A model can lift a doubt about wording, and no more: it never contradicts."""
    if yes < THRESHOLD:
        return replace(checked, checked_by="model")
    reason = "No figure or name differs, and the model finds the same meaning in the passage."
    return replace(checked, verdict="supported", kind="matches", reason=reason, checked_by="model")
