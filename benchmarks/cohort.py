"""The six hypotheses and their controls on 540,000 and 5.4 million simulated patients.

python benchmarks/cohort.py [--patients N ...] [--format csv]

The records go to a temporary folder, and are deleted.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measured(*arguments):
    """The JSON lines of a command, and its cost in words."""
    command = [sys.executable, "-m", "athena_r1", "cohort", *map(str, arguments), "--json"]
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        lines = [json.loads(line) for line in process.stdout]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"cohort {arguments[0]} failed.")
    wall, cpu = time.monotonic() - start, usage.ru_utime + usage.ru_stime
    return lines, f"{wall:.0f} s, {cpu:.0f} CPU-seconds, peak {usage.ru_maxrss / 2**20:.2f} GB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patients", type=int, nargs="+", default=[540_000, 5_400_000])
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    options = parser.parse_args()
    for patients in options.patients:
        with tempfile.TemporaryDirectory() as folder:
            data, out = Path(folder, "data"), Path(folder, "report")
            (made,), making = measured(
                "simulate", "--patients", patients, "--format", options.format, "--out", data
            )
            size = sum(file.stat().st_size for file in data.iterdir()) / 2**30
            lines, running = measured("run", made["study"], "--data", data, "--out", out)
        print(f"{patients:,} patients, {size:.2f} GB of {options.format}")
        print(f"  simulate: {making}\n  run: {running}")
        for line in lines:
            found = line["reason"] or "adjusted {:.2f} ({:.2f} to {:.2f})".format(
                line["adjusted_or"], *line["interval"]
            )
            print(f"  {line['outcome']}: planted {made['planted'][line['outcome']]}, {found}")


if __name__ == "__main__":
    main()
