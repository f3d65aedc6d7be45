"""What a label says of one fact about the patient."""

from dataclasses import dataclass

from athena_r1.evidence.coverage.clauses import A_DOSE, DOSING, SECTIONS, Clause
from athena_r1.evidence.coverage.wording import cue
from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import HIGHLIGHTS, Passage
from athena_r1.evidence.relations import Action, Membership

DISPUTED = "on one of the disputed values"
SOME_PATIENTS = "only in the patients whom it names"
BEYOND = "this limit is for another band than the patient's"
NAMED = "named here; no instruction for this patient was recognised"
PAST_WASHOUT = "past this washout"
BANS = ("contraindicated", "avoid")
_ORDER = (*BANS, "adjust", "monitor", "no_change", None)


@dataclass(frozen=True, eq=False)
class Advice:
    label: Label
    passages: tuple[Passage, ...]  # in reading order
    action: Action | None
    sentence: str = ""  # the part of a long passage that decides
    doubt: str = ""  # what must be so for it to apply, if that is not known: "only if severe"
    exact: bool = False  # it names this patient's band or grade, and not the factor at large
    note: str = ""  # why it applies, where that is not plain: "as a strong CYP3A inducer"
    other: str = ""  # the other drug, and what puts it in the class that the passage names
    through: tuple[Membership, ...] = ()
    clause: Clause | None = None  # none where it is on a pair of drugs
    relevance: float = 0  # to the question, which chooses among the doses for several uses

    @classmethod
    def of(cls, clause: Clause, doubt: str = "", *, exact: bool = False) -> "Advice":
        return cls(
            clause.label,
            (clause.passage,),
            clause.action,
            clause.sentence,
            doubt,
            exact,
            clause=clause,
        )

    @property
    def section(self) -> str:
        return self.passages[0].section.removesuffix("_table")

    @property
    def is_notable(self) -> bool:
        return self.section == "boxed_warning" or cue("notable").search(self.sentence) is not None


def strictness(advice: Advice) -> tuple[float, ...]:
    """A sort key: certain before possible, strict before mild, the patient's own band first."""
    return (
        bool(advice.doubt),
        _ORDER.index(advice.action),
        advice.action is None and not advice.is_notable,
        not advice.exact,
        advice.action == "adjust" and advice.section != DOSING,
        advice.action == "adjust" and not A_DOSE.search(advice.sentence),
        -advice.relevance,
        advice.passages[0].subsection == HIGHLIGHTS,
        SECTIONS.index(advice.section) if advice.section in SECTIONS else len(SECTIONS),
    )


def is_stricter(action: Action | None, than: Action | None) -> bool:
    return _ORDER.index(action) < _ORDER.index(than)
