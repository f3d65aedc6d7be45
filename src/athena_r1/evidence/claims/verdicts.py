"""What checking a statement can come to, and how each outcome is marked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from athena_r1.core.records import ClaimKind
from athena_r1.evidence.claims.markdown import Statement

Verdict = Literal["supported", "contradicted", "unsupported", "not_checked"]

LOUD: frozenset[ClaimKind] = frozenset(("contradicted", "invented", "reassurance"))
MARKS: dict[ClaimKind, str] = {
    "matches": "matches",
    "contradicted": "CONTRADICTED",
    "invented": "NOT SUPPORTED",
    "reassurance": "NOT SUPPORTED",
    "unsettled": "could not be settled",
    "beyond": "beyond the label",
    "not_checked": "not checked",
}
# The kind of a claim that was stored with its verdict alone.
PLAIN_KINDS: dict[Verdict, ClaimKind] = {
    "supported": "matches",
    "contradicted": "contradicted",
    "unsupported": "unsettled",
    "not_checked": "not_checked",
}


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Checked:
    statement: Statement
    evidence: tuple[str, ...]  # what supports or contradicts it, or else comes nearest
    verdict: Verdict
    reason: str
    kind: ClaimKind = "unsettled"
    checked_by: Literal["code", "model"] = "code"
    excerpt: str = ""  # for a model to judge it by; empty unless its wording alone is in doubt
    # Passages of the user's own that bear it out or refute it, whether or not they decided.
    own_for: tuple[str, ...] = ()
    own_against: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, statement: Statement, judgement: Judgement, evidence: Sequence[str] = ()
    ) -> "Checked":
        verdict = judgement.verdict
        return cls(statement, tuple(evidence), verdict, judgement.reason, PLAIN_KINDS[verdict])
