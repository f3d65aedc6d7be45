"""A five-drug consult: athena-r1 beside a plain serial loop over ToolUniverse.

Both get the same scripted model and the same openFDA stand-in, on loopback. The exit status is 1
if a target is missed, and 2 if the two could not be compared.
"""

import argparse
import os
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from random import Random
from uuid import NAMESPACE_OID, uuid5

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from consult_prompts import Reader, latest_results
from consult_report import PROMPT_TOKENS_A_SECOND, REPLY_TOKENS_A_SECOND, Report
from consult_runs import Bench, DistantOpenFda
from consult_script import (
    COMMON_DRUGS,
    DRUGS_A_CONSULT,
    MANY_TOPICS,
    USUAL_TOPICS,
    Consult,
    own_labels,
    quotes_from,
)

from athena_r1.core.errors import AthenaError, InputError
from athena_r1.core.settings import Settings
from athena_r1.evidence.names import ingredients_of
from athena_r1.evidence.sources.openfda.kinds import is_usual
from athena_r1.evidence.sources.readers.files import LabelFiles
from athena_r1.nodes.compaction import SHORTENED
from support.model_server import ModelServer

REPEATS = 3


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="the labels that the stand-in serves")
    parser.add_argument("--drugs", nargs=DRUGS_A_CONSULT, type=str.lower, default=COMMON_DRUGS)
    parser.add_argument("--seed", type=int, help="draw the drugs from all that have labels")
    parser.add_argument("--ratios", action="store_true", help="only the three ratios: quicker")
    parser.add_argument("--delay", type=float, default=0.5, help="seconds of an openFDA request")
    parser.add_argument("--megabits", type=float, default=100, help="a second, for all replies")
    parser.add_argument("--copies", type=int, default=0, help="further labels of each drug")
    parser.add_argument("--result-budget", type=int, default=Settings().result_budget)
    parser.add_argument(
        "--tokenizer",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="the ChatML model, a name or a folder, whose tokenizer and chat template are used",
    )
    return parser.parse_args()


def read_labels(path):
    if not path.exists():
        raise InputError(
            f"The benchmark needs real labels, and there are none at {path}. Download one zip of "
            "openFDA's drug/label export (https://api.fda.gov/download.json lists them), and run "
            "`make bench LABELS=that-file.json.zip`."
        )
    return list(LabelFiles([path]))


def drawn_drugs(labels, seed):
    """Every prescription drug that is taken by mouth and has a one-word name, in a drawn order."""
    usual = filter(is_usual, labels)
    names = {names[0] for label in usual if len(names := list(ingredients_of(label))) == 1}
    drugs = sorted(filter(str.isalpha, names))
    return Random(seed).sample(drugs, len(drugs))


def choose_drugs(labels, wanted):
    """The first five that have a label of their own, each with those labels."""
    owned = ((drug, own) for drug in dict.fromkeys(wanted) if (own := own_labels(labels, drug)))
    held = list(islice(owned, DRUGS_A_CONSULT))
    if len(held) < DRUGS_A_CONSULT:
        raise InputError(
            f"Only {len(held)} of these drugs have a label of their own in the file: "
            f"{', '.join(wanted)}. Name five that do, as in `make bench DRUGS='a b c d e'`."
        )
    return dict(held)


def copies_of(drugs, copies, labels):
    """On the real service a common generic has hundreds of labels. Here the first is a maker's."""
    draw = Random(0)
    for own in drugs.values():
        for number, label in zip(range(copies), cycle(own)):
            key = str(uuid5(NAMESPACE_OID, f"{label.set_id} {number}"))
            yield label.record | {
                "set_id": key,
                "id": key,
                "effective_time": draw.choice(labels).record["effective_time"],
                "openfda": label.record["openfda"] | {"is_original_packager": [number == 0]},
            }


def check_label_text(side, run, consult, drugs):
    """A side that got errors in place of labels would look quick and brief."""
    quoted = [
        call["drug_name"]
        for reply, body in zip(consult.replies(), run.bodies[1:], strict=False)
        for (_, call), result in zip(reply.calls, latest_results(body["prompt"]), strict=True)
        if "drug_name" in call and quotes_from(drugs[call["drug_name"]], result)
    ]
    if lacking := [drug for drug in drugs if drug not in quoted]:
        raise AthenaError(f"{side} got no label text for {', '.join(lacking)}.")
    return len(quoted)


def print_assumptions(consult, labels, options):
    print(
        f"Question: {consult.question}\n"
        f"Both sides: {len(consult.replies())} rounds. For each of {len(consult.topics)} topics, "
        "one of Tool_RAG and one with a call for each drug; then the answer.\n"
        f"openFDA: {len(labels):,} labels, {options.delay:g} s a request, and "
        f"{options.megabits:g} Mbit/s for all replies together, gzipped as there.\n"
        f"Model: scripted, and replies at once. Tokenizer and template: {options.tokenizer}.\n"
        f"The estimate adds a model that reads {PROMPT_TOKENS_A_SECOND:,} uncached tokens a second "
        f"and writes {REPLY_TOKENS_A_SECOND}.\n"
        f"Times are medians of {REPEATS} runs, each in a new process, after its start-up: loading "
        "ToolUniverse, or a consult on the demo digests and one search for tools.\n"
        f"Ours: live labels, threads in SQLite, the answer checked, {options.result_budget:,} "
        "characters a result. Cold means that no label is cached.\n"
        "The loop: its Tool_RAG takes no time, and it has no limit on its context.",
        flush=True,
    )


def compare_sides(bench, consult, drugs, reader, report):
    found_tools = bench.prepare(consult)
    turns = [
        (bench.loop(consult, found_tools), *bench.ours(consult, consult, rehearse=True))
        for _ in range(REPEATS)
    ]
    loop, cold, warm = zip(*turns, strict=True)
    for side, runs in {"The plain loop": loop, "athena-r1": cold + warm}.items():
        quoted = min(check_label_text(side, run, consult, drugs) for run in runs)
        calls = len(drugs) * len(consult.topics)
        print(f"{side} got label text for every drug, in {quoted} of {calls} calls.")
    (fresh,) = bench.ours(consult)
    report.consult(loop, cold, warm, fresh, reader, consult.replies())
    return loop[0]


def compare_prefixes(bench, consult, loop, reader, report):
    runs = {"plain loop": loop}
    for backend in ("athena", "chat"):
        usual, long = bench.ours(consult, Consult(consult.drugs, MANY_TOPICS), backend=backend)
        if SHORTENED not in reader.text_of(long.bodies[-1]):
            raise AthenaError("These labels are so short that the long run was never compacted.")
        runs |= {backend: usual, f"{backend}, compacted": long}
    report.prefixes({title: reader.prompts(run.bodies) for title, run in runs.items()})


def main(options):
    labels = read_labels(options.labels)
    wanted = options.drugs if options.seed is None else drawn_drugs(labels, options.seed)
    drugs = choose_drugs(labels, wanted)
    consult, reader, report = (
        Consult(list(drugs), USUAL_TOPICS),
        Reader(options.tokenizer),
        Report(),
    )
    records = [*(label.record for label in labels), *copies_of(drugs, options.copies, labels)]
    print_assumptions(consult, records, options)
    os.environ["no_proxy"] = "127.0.0.1"
    with (
        tempfile.TemporaryDirectory() as home,
        ModelServer() as model,
        DistantOpenFda(records, options.delay, options.megabits) as openfda,
    ):
        bench = Bench(model, openfda, reader.template, Path(home), options.result_budget)
        loop = compare_sides(bench, consult, drugs, reader, report)
        if not options.ratios:
            compare_prefixes(bench, consult, loop, reader, report)
            report.overhead(*bench.overheads(consult))
    print(f"\nMissed: {'; '.join(report.missed)}." if report.missed else "\nEvery target is met.")
    return 1 if report.missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main(arguments()))
    except AthenaError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
