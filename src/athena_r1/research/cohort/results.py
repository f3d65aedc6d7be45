"""What a study found. It holds only what may be shown, so every output is as safe as this."""

from dataclasses import asdict, dataclass, field
from typing import Any

from athena_r1.research.cohort.cohorts import Step
from athena_r1.research.cohort.concepts import Expanded
from athena_r1.research.cohort.disclosure import Balance
from athena_r1.research.cohort.study import Comparison, LabelState, Role, Study

FORMAT = 1
CAVEAT = (
    "Association is not cause. The reasons why a drug was chosen, and anything else that the "
    "records do not hold, can produce or hide these differences."
)
SIMULATED = "SIMULATED: invented patients with planted effects. This says nothing of any real drug."


@dataclass
class Result:
    """One outcome in one comparison. A count that is None is withheld."""

    role: Role
    outcome: str
    label: LabelState
    evidence: list[str]
    exposed_n: int | None
    exposed_events: int | None
    comparator_n: int | None
    comparator_events: int | None
    exposed_days: int | None = None  # mean follow-up, whether or not an event came
    comparator_days: int | None = None
    crude_or: float | None = None
    crude_interval: tuple[float, float] | None = None
    adjusted_or: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    p_holm: float | None = None  # hypotheses only
    reason: str | None = None  # why there is no adjusted estimate
    adjusted_for: list[str] = field(default_factory=list)
    not_adjusted_for: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass
class Compared:
    comparison: Comparison
    attrition: list[Step]  # up to the exclusion of prior outcomes, which each result has
    balance: list[Balance]  # of the first outcome's patients: two such tables could be subtracted
    results: list[Result]
    warnings: list[str]

    @property
    def title(self) -> str:
        exposure, profile = self.comparison.exposure, " and ".join(self.comparison.profile)
        return f"{exposure} against {self.comparison.comparator}" + f", in {profile}" * bool(
            profile
        )

    @property
    def hypotheses(self) -> list[Result]:
        return [result for result in self.results if result.role == "hypothesis"]

    @property
    def controls(self) -> list[Result]:
        return [result for result in self.results if result.role != "hypothesis"]

    def line(self, result: Result, simulated: bool) -> dict[str, Any]:
        return {
            **self.comparison.model_dump(include={"exposure", "comparator", "profile"}),
            **asdict(result),
            "warnings": [*result.warnings, *self.warnings],
            "attrition": list(map(asdict, self.attrition)),
            "controls": list(map(asdict, self.controls)),
            "simulated": simulated,
        }


@dataclass
class Findings:
    study: Study
    sets: dict[str, Expanded]
    comparisons: list[Compared]
    remarks: list[str]  # on the data
    simulated: bool

    def document(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "simulated": self.simulated,
            "caveat": CAVEAT,
            "remarks": self.remarks,
            "study": self.study.model_dump(),
            "comparisons": [{**asdict(one), "comparison": one.title} for one in self.comparisons],
        }
