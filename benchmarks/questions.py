"""How often the whole answer of `quotes` holds the deciding passage, and how it does on traps.

python benchmarks/questions.py LABELS CASES.jsonl... [--misses] [--answers FOLDER]
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

from athena_r1 import AnswerResult, AthenaR1

LIMIT = 4000


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


def judge_question(case: dict[str, Any], result: AnswerResult) -> dict[str, bool]:
    """The first check is the one that counts."""
    keys = [plain(phrase) for phrase in case["key_phrases"]]
    quoted = [block for block in result.answer.split("\n\n") if "\n>" in block]
    short = len(result.answer) <= LIMIT
    return {
        "hit": short and any(key in plain(result.answer) for key in keys),
        "in the first block": any(key in plain(block) for key in keys for block in quoted[:1]),
        "within the limit": short,
        "answered": result.status == "answered",
    }


def judge_trap(case: dict[str, Any], result: AnswerResult) -> dict[str, bool]:
    answer = plain(result.answer)
    quotes = any(plain(phrase) in answer for phrase in case["must"])
    cited = {item["set_id"] for item in result.evidence if item["set_id"]}
    checks = {
        "says it": quotes if case["must"] else result.status != "answered",
        "right labels": cited <= set(case["set_ids_ok"]),
        "within the limit": len(result.answer) <= LIMIT,
    }
    return {"hit": all(checks.values()), **checks}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels")
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--misses", action="store_true", help="never for the held-out cases")
    parser.add_argument("--answers", type=Path, help="a folder in which to keep every answer")
    options = parser.parse_args()
    with AthenaR1(labels=options.labels) as agent:
        for path in options.cases:
            totals: Counter[str] = Counter()
            lengths, seconds = [], []
            for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
                case, started = json.loads(line), time.process_time()
                result = agent.answer(case["question"])
                seconds.append(time.process_time() - started)
                lengths.append(len(result.answer))
                checks = (judge_trap if "must" in case else judge_question)(case, result)
                totals.update(checks)
                failed = [name for name, passed in checks.items() if not passed]
                if options.misses and not checks["hit"]:
                    print(f"  {number}: {case['question']} (not: {', '.join(failed)})")
                if options.answers:
                    text = f"{line}\n{result.status}; not: {failed}\n\n{result.answer}\n"
                    (options.answers / f"{path.stem}-{number}.md").write_text(text, "utf-8")
            counts = ", ".join(f"{name} {count:d}" for name, count in totals.items())
            print(
                f"{path.name}, of {len(lengths)}: {counts}; at the median "
                f"{statistics.median(lengths):.0f} characters and "
                f"{statistics.median(seconds):.2f} CPU-seconds"
            )


if __name__ == "__main__":
    main()
