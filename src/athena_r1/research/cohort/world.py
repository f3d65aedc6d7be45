"""What the simulation plants, and the study that looks for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from athena_r1.core.package_data import toml_reader
from athena_r1.research.cohort.study import UNEXPOSED, ConceptSet, Study

SOURCE_NAME = "Simulated by athena-r1"
STATUS = "Socioeconomic status"
_FIRST_ID = 2_000_000_010  # OMOP leaves the ids above two billion to each site
_ID_STEP = 10


@dataclass(frozen=True)
class World:
    prevalence: dict[str, float]
    negative_controls: list[str]
    comparisons: list[dict[str, Any]]

    @cached_property
    def effects(self) -> dict[str, tuple[str | None, float]]:
        """By outcome, the drug that acts on it and the odds ratio over a year."""
        planted = {
            outcome: (comparison["exposure"], odds_ratio)
            for comparison in self.comparisons
            for outcome, odds_ratio in (
                comparison["outcomes"] | comparison["positive_controls"]
            ).items()
        }
        return planted | dict.fromkeys(self.negative_controls, (None, 1.0))

    @cached_property
    def drugs(self) -> list[str]:
        named = (one[arm] for one in self.comparisons for arm in ("exposure", "comparator"))
        return [name for name in named if name != UNEXPOSED]

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each concept has one descendant, whose id is the next."""
        names = [*self.drugs, *self.prevalence, *self.effects, STATUS]
        return {name: _FIRST_ID + _ID_STEP * number for number, name in enumerate(names)}

    def study(self) -> Study:
        comparisons = [
            {
                **comparison,
                **{
                    field: [self._outcome(name) for name in comparison[field]]
                    for field in ("outcomes", "positive_controls")
                },
                "negative_controls": self.negative_controls,
            }
            for comparison in self.comparisons
        ]
        sets = {name: ConceptSet(concepts=[id]) for name, id in self.ids.items() if name != STATUS}
        title = "The paper's hypotheses, on simulated patients"
        return Study.model_validate(
            {"title": title, "comparisons": comparisons, "concept_sets": sets}
        )

    def _outcome(self, name: str) -> dict[str, Any]:
        planted = f"The simulation plants an odds ratio of {self.effects[name][1]}."
        return {"name": name, "evidence": [planted]}


def demo_world() -> World:
    return World(**toml_reader(__package__)("world"))
