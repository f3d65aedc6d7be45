"""Whether `cohort run` finds what `cohort simulate` plants, over many seeds.

python benchmarks/cohort_calibration.py [REPLICATIONS]
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from athena_r1.research.cohort.analysis import run_study
from athena_r1.research.cohort.records import Place, open_records
from athena_r1.research.cohort.simulation import simulate
from athena_r1.research.cohort.study_file import read_study
from athena_r1.research.cohort.world import World

PATIENTS = 10_000
WORLD = World(
    prevalence={},
    negative_controls=[],
    comparisons=[
        {
            "exposure": f"drug {letter}",
            "comparator": comparator,
            "profile": [],
            "outcomes": {f"effect of {letter}": 1.8, f"null of {letter}": 1.0},
            "positive_controls": {},
        }
        for letter, comparator in (("A", "active comparator"), ("B", "unexposed"))
    ],
)


def replicate(seed):
    with tempfile.TemporaryDirectory() as folder:
        study = read_study(simulate(WORLD, Path(folder), PATIENTS, seed, "parquet"))
        with open_records(Place(folder)) as records:
            findings = run_study(records, study)
    for compared in findings.comparisons:
        for result in compared.results:
            yield (compared.comparison.comparator, WORLD.effects[result.outcome][1]), result


def main(replications=300):
    found = defaultdict(list)
    for seed in range(replications):
        for key, result in replicate(seed):
            found[key].append(result)
    print(f"{replications} replications of {PATIENTS:,} patients; geometric means and coverage")
    for (comparator, truth), results in found.items():
        print(f"{comparator}, planted {truth}:", end="")
        for name, ratio, interval in (
            ("crude", "crude_or", "crude_interval"),
            ("adjusted", "adjusted_or", "interval"),
        ):
            mean = statistics.geometric_mean(getattr(result, ratio) for result in results)
            bounds = [getattr(result, interval) for result in results]
            covered = statistics.mean(low <= truth <= high for low, high in bounds)
            print(f"  {name} {mean:.2f} ({covered:.1%})", end="")
        print()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
