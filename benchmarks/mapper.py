"""Whether the lexical mapper favours length: what it picks when given another question's answer.

python benchmarks/mapper.py RUN_FOLDER
"""

import sys
from itertools import product
from pathlib import Path
from statistics import fmean

from athena_r1.models.quotes.lexical_mapper import closest_option
from athena_r1.research.stage import Stage


def main(folder: Path) -> None:
    records = list(Stage(folder, "answers").records())
    answered = [record for record in records if record["outcome"] != "refused"]
    picks = []
    for asked, other in product(records, answered):
        options, answer = asked["options"], other["conversation"][-1]["content"]
        answer = answer.rpartition("[FinalAnswer]")[2]
        if asked is not other and (letter := closest_option(answer, options)):
            picks.append((len(options[letter]), [len(text) for text in options.values()]))
    print(f"{len(picks):,} picks; chance {fmean(1 / len(lengths) for _, lengths in picks):.1%}")
    for name, extreme in (("longest", max), ("shortest", min)):
        shares = ((picked == extreme(lengths)) / lengths.count(picked) for picked, lengths in picks)
        print(f"{name} option: {fmean(shares):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
