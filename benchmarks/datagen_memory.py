"""Peak memory of `datagen traces` and `datagen samples` at shares of the paper's scale.

    python benchmarks/datagen_memory.py traces|samples SHARE...

The tests' questions on invented labels are repeated under new ids, and solved without a teacher.
For `samples` the traces are repeated up to that share of the paper's samples. Each command runs
twice: the second time resumes a finished folder.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from multiprocessing import Process
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

PAPER = {"traces": 85_340, "samples": 378_027}
STEPS = 3  # of a trace without a teacher


def datagen(stage: str, folder: Path) -> str:
    command = [sys.executable, "-m", "athena_r1", "datagen", stage, "--out", str(folder)]
    command += ["--labels", str(folder.parent / "labels.json"), "--rag-model", "lexical", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        printed = child.stdout.read()
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"datagen {stage} failed.")
    totals = json.loads(printed)
    cpu = used.ru_utime + used.ru_stime
    return f"{totals[stage]:>7,} {stage:<8}{used.ru_maxrss / 1024:5.0f} MB {cpu:6.1f} CPU-s"


def write_seed(folder: Path) -> None:
    from support.datagen import HALF_LIVES, Workshop, half_life_question, label_file

    Workshop(folder, label_file(folder.parent)).traces(*map(half_life_question, HALF_LIVES))


def repeat(name: str, source: Path, target: Path, count: int) -> None:
    target.mkdir()
    for recipe in source.glob(f"{name}.recipe.json"):
        shutil.copy(recipe, target)
    records = list(map(json.loads, (source / f"{name}.jsonl").read_text().splitlines()))
    with (target / f"{name}.jsonl").open("w") as file:
        for number, record in enumerate(islice(cycle(records), count)):
            print(json.dumps({**record, "id": f"{record['id']}-{number}"}), file=file)


def main(stage: str, shares: list[float]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seed = Path(scratch, "seed")
        # Apart, since a command's peak is never reported below that of the process which starts it.
        writer = Process(target=write_seed, args=[seed])
        writer.start()
        writer.join()
        source, each = ("questions", 1) if stage == "traces" else ("traces", STEPS)
        for share in shares:
            folder = Path(scratch, str(share))
            repeat(source, seed, folder, round(PAPER[stage] * share / each))
            for sitting in ("first run", "resumed"):
                print(f"{sitting:<10}{datagen(stage, folder)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], [float(share) for share in sys.argv[2:]])
