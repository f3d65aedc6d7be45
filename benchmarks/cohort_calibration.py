"""Whether `cohort run` finds what `cohort simulate` plants, over many seeds.

python benchmarks/cohort_calibration.py [REPLICATIONS [PATIENTS]]

It fails if an adjusted interval's coverage is further from 95 % than chance explains.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from scipy.stats import binomtest

from athena_r1.research.cohort.analysis import run_study
from athena_r1.research.cohort.records import DataLocation, open_records
from athena_r1.research.cohort.simulation import simulate
from athena_r1.research.cohort.study_file import read_study
from athena_r1.research.cohort.world import World

CHANCE = 0.001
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


def replicate(seed, patients):
    with tempfile.TemporaryDirectory() as folder:
        study = read_study(simulate(WORLD, Path(folder), patients, seed, "parquet"))
        with open_records(DataLocation(folder)) as records:
            findings = run_study(records, study)
    for compared in findings.comparisons:
        for result in compared.results:
            yield (compared.comparison.comparator, WORLD.effects[result.outcome][1]), result


def main(replications=300, patients=10_000):
    found = defaultdict(list)
    for seed in range(replications):
        for key, result in replicate(seed, patients):
            found[key].append(result)
    print(f"{replications} replications of {patients:,} patients; geometric means and coverage")
    failed = []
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
        hits = sum(result.interval[0] <= truth <= result.interval[1] for result in results)
        if binomtest(hits, replications, 0.95).pvalue < CHANCE:
            failed.append(f"{comparator}, planted {truth}")
    if failed:
        sys.exit(f"Coverage is not 95 %: {'; '.join(failed)}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
