"""How often the bottom line of `quotes` decides a question, and how often it admits silence.

python benchmarks/consults.py LABELS CASES.jsonl... [--misses] [--answers FOLDER]

A case has a `question` and its `phrases`, any of which shows the deciding words; none means that
no label covers it. It may have `wrong` phrases, and the `numbers` of a dose to be worked out.
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from pathlib import Path

from athena_r1 import AthenaR1
from athena_r1.research.evaluation.grading import has_a_number, holds


def judge(case, result):
    """What is true of one answer, under the names of the figures that count it."""
    if not case["phrases"]:
        return {"uncovered, and not answered": result.status != "answered"}
    decides = holds(result.bottom_line, case["phrases"])
    checks = {
        "deciding words in the bottom line": decides,
        "wrong words in their place": holds(result.bottom_line, case.get("wrong", ())) > decides,
        "deciding words in the answer": holds(result.answer, case["phrases"]),
        "covered, and answered": result.status == "answered",
    }
    if numbers := case.get("numbers"):
        is_right = has_a_number(result.bottom_line, numbers)
        sums = [block for block in result.blocks if block["kind"] == "calculation"]
        is_worked = any(has_a_number(result.bottom_line, [one["result"]]) for one in sums)
        checks["computed dose in the bottom line"] = is_right
        checks["wrong dose in its place"] = is_worked and not is_right
    return checks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels")
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="never for the held-out cases")
    parser.add_argument("--answers", type=Path, help="a folder in which to keep every answer")
    options = parser.parse_args()
    with AthenaR1(labels=options.labels) as agent:
        for path in options.cases:
            figures, lengths, openings, seconds = defaultdict(list), [], [], []
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                case, started = json.loads(line), time.process_time()
                result = agent.answer(case["question"])
                seconds.append(time.process_time() - started)
                lengths.append(len(result.answer))
                openings.append(len(result.bottom_line))
                checks = judge(case, result)
                for name, is_so in checks.items():
                    figures[name].append(is_so)
                failed = [name for name, is_so in checks.items() if is_so == ("wrong" in name)]
                if options.misses and failed:
                    print(f"  {number}: {case['question']} {failed}\n      {result.bottom_line}")
                if options.answers:
                    text = f"{line}\n{result.status}; failed: {failed}\n\n{result.answer}\n"
                    (options.answers / f"{path.stem}-{number}.md").write_text(text, "utf-8")
            print(f"{path.name}, {len(lengths)} questions")
            for name, found in figures.items():
                print(f"  {name}: {sum(found)}/{len(found)} ({statistics.mean(found):.0%})")
            print(
                f"  at the median: {statistics.median(lengths):.0f} characters, "
                f"{statistics.median(openings):.0f} in the bottom line, "
                f"{statistics.median(seconds):.2f} CPU-seconds"
            )


if __name__ == "__main__":
    main()
