"""The eight criteria, and what a rater says under them."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from athena_r1.core.package_data import toml_reader

CRITERIA: dict[str, dict[str, str]] = toml_reader("athena_r1.research.rating")("rubric")
SCALE = range(1, 6)

Score = Annotated[int, Field(ge=SCALE[0], le=SCALE[-1])]


class Verdict(BaseModel):
    """One criterion, by the sides as the rater saw them."""

    better: Literal["a", "b", "tie"]
    a: Score
    b: Score


class Rating(BaseModel):
    rater: str
    case: str
    a: str  # the system that was shown on each side
    b: str
    verdicts: dict[str, Verdict | None]  # by criterion; None is "cannot judge"
    comment: str
    saved_at: str

    def against(self, system: str) -> str:
        return self.b if self.a == system else self.a

    def scores(self, verdict: Verdict, system: str) -> tuple[int, int]:
        """That system's, then the other's."""
        return (verdict.a, verdict.b) if self.a == system else (verdict.b, verdict.a)

    def winner(self, verdict: Verdict) -> str | None:
        return {"a": self.a, "b": self.b}.get(verdict.better)
