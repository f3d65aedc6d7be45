"""What a study found. It holds only what may be shown, so every output is as safe as this."""

from dataclasses import dataclass, field

from athena_r1.research.cohort.cohorts import Step
from athena_r1.research.cohort.concepts import ExpandedSet
from athena_r1.research.cohort.study import Comparison, LabelState, Role, Study

CAVEAT = (
    "Association is not cause. The reasons why a drug was chosen, and anything else that the "
    "records do not hold, can produce or hide these differences."
)
SIMULATED = "SIMULATED: invented patients with planted effects. This says nothing of any real drug."


@dataclass(frozen=True)
class Balance:
    """Means, or percentages. All three figures are None where they are withheld."""

    covariate: str
    is_share: bool = False
    exposed: float | None = None
    comparator: float | None = None
    smd: float | None = None  # also None where neither arm varies, and they differ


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
    exposed_mean_days: int | None = None  # of follow-up, whether or not an event or a switch came
    comparator_mean_days: int | None = None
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

    @property
    def is_failed_control(self) -> bool:
        """A negative one shows an effect, or a positive one shows no harm."""
        if self.role == "hypothesis" or self.interval is None:
            return False
        low, high = self.interval
        return low <= 1 if self.role == "positive_control" else not low <= 1 <= high


@dataclass
class ComparisonResult:
    comparison: Comparison
    attrition: list[Step]  # up to the exclusion of prior outcomes, which each result has
    results: list[Result] = field(default_factory=list)
    balance: list[Balance] = field(default_factory=list)
    balance_outcome: str | None = None  # of one outcome's patients: two tables could be subtracted
    warnings: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        arms = f"{self.comparison.exposure} against {self.comparison.comparator}"
        profile = " and ".join(self.comparison.profile)
        return f"{arms}, in {profile}" if profile else arms

    @property
    def hypotheses(self) -> list[Result]:
        return [result for result in self.results if result.role == "hypothesis"]

    @property
    def controls(self) -> list[Result]:
        return [result for result in self.results if result.role != "hypothesis"]


@dataclass
class Findings:
    study: Study
    sets: dict[str, ExpandedSet]
    comparisons: list[ComparisonResult]
    remarks: list[str]  # on the data
    simulated: bool
