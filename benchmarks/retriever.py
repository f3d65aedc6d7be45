"""A trained retriever beside the model that it started from, on cases written apart from traces.

python benchmarks/retriever.py FOLDER [CASES.jsonl ...]
"""

import argparse
from pathlib import Path

from athena_r1.core.settings import Settings
from athena_r1.research.stage import Stage, read_lines
from athena_r1.research.training.retriever_scores import compare, table_of
from athena_r1.tools.catalogue import load_catalogue

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    own_cases = sorted((Path(__file__).parent / "cases").glob("toolrag-*.jsonl"))
    parser.add_argument("folder", type=Path, help="what `train toolrag` wrote")
    parser.add_argument("cases", nargs="*", type=Path, default=own_cases)
    options = parser.parse_args()
    sets = {
        path.name: {case["query"]: set(case["tools"]) for case in read_lines(path)}
        for path in options.cases
    }
    base = Stage(options.folder, "training").recipe()["model"]
    print(table_of(compare(base, options.folder, load_catalogue(Settings().tool_categories), sets)))
