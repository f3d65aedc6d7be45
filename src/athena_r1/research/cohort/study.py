"""A study: who is compared with whom, for which outcomes, and how."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

FORMAT = 1
UNEXPOSED = "unexposed"
PAPER_COVARIATES = ("age", "sex", "utilisation", "socioeconomic")
BUILT_IN_COVARIATES = (*PAPER_COVARIATES, "index_year")
MAX_DAYS = 100_000

Role = Literal["hypothesis", "positive_control", "negative_control"]
LabelState = Literal["listed", "related", "not_listed", "not_checked", "unavailable"]
Path = tuple[str | int, ...]  # to a field


def _listed(value: Any) -> Any:
    """People leave a list empty, or write its only item bare."""
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _not_yes_or_no(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


_Whole = Annotated[int, BeforeValidator(_not_yes_or_no)]
_Name = Annotated[str, Field(min_length=1, max_length=300)]
_Names = Annotated[list[_Name], BeforeValidator(_listed)]
_Id = Annotated[_Whole, Field(gt=0, lt=2**63)]
_Ids = Annotated[list[_Id], BeforeValidator(_listed)]
_Days = Annotated[_Whole, Field(ge=0, le=MAX_DAYS)]


class StudyFaultError(ValueError):
    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(problem)
        self.path = path


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class ConceptSet(_Part):
    concepts: _Ids  # empty while the term is unresolved
    descendants: bool = True
    exclude: _Ids = []  # with their descendants, if `descendants`


class Outcome(_Part):
    name: _Name
    label: LabelState = "not_checked"
    evidence: Annotated[list[str], BeforeValidator(_listed)] = []

    @model_validator(mode="before")
    @classmethod
    def _from_a_bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


_Outcomes = Annotated[list[Outcome], BeforeValidator(_listed)]


class Comparison(_Part):
    exposure: _Name
    comparator: _Name  # or UNEXPOSED
    profile: _Names = []
    outcomes: Annotated[_Outcomes, Field(min_length=1)]
    positive_controls: _Outcomes = []
    negative_controls: _Outcomes = []

    def analyses(self) -> Iterator[tuple[Role, Outcome]]:
        yield from (("hypothesis", outcome) for outcome in self.outcomes)
        yield from (("positive_control", outcome) for outcome in self.positive_controls)
        yield from (("negative_control", outcome) for outcome in self.negative_controls)

    def drugs(self) -> list[str]:
        return [self.exposure] if self.comparator == UNEXPOSED else [self.exposure, self.comparator]

    def set_names(self) -> Iterator[tuple[Path, str]]:
        fields = ("exposure", "comparator")
        yield from (((field,), name) for field, name in zip(fields, self.drugs(), strict=False))
        yield from ((("profile", n), name) for n, name in enumerate(self.profile))
        for field in ("outcomes", "positive_controls", "negative_controls"):
            yield from (((field, n), one.name) for n, one in enumerate(getattr(self, field)))


class Study(_Part):
    title: _Name = "Cohort study"
    washout_days: _Days | None = 365  # None, never in a file: even those not observed that day
    follow_up_days: Annotated[_Days, Field(gt=0)] | None = 365  # None: to the end of observation
    lookback_days: Annotated[_Days, Field(gt=0)] = 365
    covariates: _Names = list(PAPER_COVARIATES)
    socioeconomic: _Id | Annotated[str, Field(pattern=r"^person\.[a-z]\w*$")] | None = None
    min_cell: Annotated[_Whole, Field(ge=1)] = 5
    seed: Annotated[_Whole, Field(ge=0, lt=2**63)] = 0
    comparisons: Annotated[list[Comparison], Field(min_length=1)]
    concept_sets: dict[_Name, ConceptSet]

    def set_names(self) -> Iterator[tuple[Path, str]]:
        """Each use of a concept set."""
        for number, name in enumerate(self.covariates):
            if name not in BUILT_IN_COVARIATES:
                yield ("covariates", number), name
        for number, comparison in enumerate(self.comparisons):
            for path, name in comparison.set_names():
                yield ("comparisons", number, *path), name

    def used_sets(self) -> dict[str, ConceptSet]:
        return {name: self.concept_sets[name] for _, name in self.set_names()}

    def unresolved(self) -> list[str]:
        return [name for name, concepts in self.used_sets().items() if not concepts.concepts]

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        for path, name in self.set_names():
            if name not in self.concept_sets:
                problem = f"{name!r} is not under concept_sets"
                if path[0] == "covariates":
                    problem += f", or among {', '.join(BUILT_IN_COVARIATES)}"
                raise StudyFaultError(path, problem)
        for number, comparison in enumerate(self.comparisons):
            seen: set[str] = set()
            for path, name in comparison.set_names():
                if name in seen:
                    problem = f"{name!r} has two places in this comparison"
                    raise StudyFaultError(("comparisons", number, *path), problem)
                seen.add(name)
        return self

    @model_validator(mode="after")
    def _cohorts_differ(self) -> Self:
        """Small counts are withheld within a comparison, so its twin would give them away."""
        cohorts = [(set(one.drugs()), set(one.profile)) for one in self.comparisons]
        for number, cohort in enumerate(cohorts):
            if cohort in cohorts[:number]:
                problem = "an earlier one has the same drugs and profile; put these outcomes there"
                raise StudyFaultError(("comparisons", number), problem)
        return self
