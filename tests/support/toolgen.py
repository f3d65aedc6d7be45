"""Invented API descriptions, and specs for them."""

import json
import shutil
from pathlib import Path

from support.pharmacy import record

# Two approved tools as format 1 wrote them, with the descriptions of their APIs in apis/.
STORED = Path(__file__).parents[1] / "tools/approved/stored"
FIELD_LIST = next(STORED.glob("apis/*.yaml"))
SCHEMA = next(STORED.glob("apis/*.graphql"))
READER = "FDA_read_description_of_drug"
FINDER = "FDA_find_drugs_by_description"
PATHWAYS = "OpenTargets_query_target_pathways"

LABELS = [
    record("janumet", "sitagliptin and metformin", description=["Janumet is a pink oval tablet."]),
    record("metformin", "metformin", description=["Metformin is a white powder for oral use."]),
    record("codeine", "codeine sulfate"),
]


def stored(name):
    return json.loads((STORED / f"{name}.json").read_text())


def config(name, **changes):
    """The spec alone. A key given as None is left out."""
    beside = {"format", "writer", "api", "test_examples", "checked"}
    changed = stored(name) | changes
    return {key: one for key, one in changed.items() if key not in beside and one is not None}


def approve_stored(home):
    return Path(shutil.copytree(STORED, home / "approved-tools"))


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
