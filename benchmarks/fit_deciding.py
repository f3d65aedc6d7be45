"""Fit the weights by which a line is chosen, and by which silence is told, and write them.

python benchmarks/fit_deciding.py LABELS CASES.jsonl...

A case has a `question` and its `phrases` or `key_phrases`; none means that no label covers it.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from athena_r1.core.settings import Settings
from athena_r1.evidence import deciding
from athena_r1.evidence.deciding.inquiry import inquire
from athena_r1.evidence.deciding.silence import unmet_terms
from athena_r1.evidence.deciding.weighing import candidates_of, ordered, with_meaning
from athena_r1.evidence.sources import open_labels
from athena_r1.models.quotes.case import Case
from athena_r1.research.evaluation.grading import holds
from athena_r1.tools.context import CallContext
from athena_r1.tools.search.sentences import SentenceEncoder

WEIGHTS = Path(deciding.__file__).parent / "data" / "weights.toml"
PENALTY = 0.7  # on the square of each weight's distance from its prior
# What is known without cases, and too rare in them to be learnt. Other priors are 0.
PRIORS = {
    "this direction": 1.5,
    "other direction": -3.0,
    "in the band": 1.0,
    "outside the band": -2.5,
    "for others": -0.5,
    "for another age": -0.5,
    "for another group": -1.5,
    "in another row": -1.5,
    "excepts the other drug": -3.0,
    "start asked": 1.5,
    "load asked": 1.0,
    "limit asked": 1.0,
    "on another pair": -1.0,
    "on starting it": -1.5,
    "usual dose, though one is adjusted": -1.0,
    "a substance": 2.0,
    "a route": 2.5,
    "a procedure": 1.0,
    "something wider is found": -1.0,
    "another kind of dialysis": 6.0,
}


def fitted(groups, loss):
    """Each group is the signals of its rows, and what `loss` takes beside their totals."""
    names = sorted({name for rows, _ in groups for row in rows for name in row})
    table = np.array(
        [[row.get(name, 0) for name in names] for rows, _ in groups for row in rows], np.float32
    )
    sizes = np.array([len(rows) for rows, _ in groups])
    truth = np.concatenate([np.atleast_1d(one) for _, one in groups])
    priors = np.array([PRIORS.get(name, 0.0) for name in names])

    def cost(weights):
        totals = (table @ weights.astype(np.float32)).astype(float)
        value, slopes = loss(totals, truth, np.cumsum(sizes) - sizes, sizes)
        away = weights - priors
        slope = slopes.astype(np.float32) @ table
        return value + PENALTY * away @ away, slope + 2 * PENALTY * away

    found = minimize(cost, priors, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
    return {name: round(float(weight), 2) for name, weight in zip(names, found, strict=True)}


def a_right_line(totals, is_right, starts, sizes):
    """Softmax over the lines of a question, of which several may be right."""
    odds = np.exp(totals - np.repeat(np.maximum.reduceat(totals, starts), sizes)) + 1e-30
    every, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * is_right, starts)
    slopes = odds / np.repeat(every, sizes) - odds * is_right / np.repeat(right, sizes)
    return np.log(every / right).sum(), slopes


def any_term(totals, is_uncovered, starts, sizes):
    """Logistic, on a soft maximum over the question's unmet terms."""
    odds = np.exp(np.clip(totals, -30, 30))
    summed = np.add.reduceat(odds, starts)
    value = np.log1p(summed).sum() - np.log(summed) @ is_uncovered
    error = expit(np.log(summed)) - is_uncovered
    return value, np.repeat(error / summed, sizes) * odds


def for_lines(cases, lists):
    groups = []
    for case, found in zip(cases, lists, strict=True):
        own = [holds(one.line.text, case["phrases"]) for one in found]
        right = own if any(own) else [holds(one.line.whole, case["phrases"]) for one in found]
        groups += [([one.signals for one in found], right)] if any(right) else []
    return fitted(groups, a_right_line)


def for_silence(cases, lists):
    groups = [
        ([term.signals for term in unmet_terms(case["inquiry"], found[0].signals)], case)
        for case, found in zip(cases, lists, strict=True)
    ]
    return fitted([(rows, not case["phrases"]) for rows, case in groups if rows], any_term)


def fit(cases, encode):
    words = for_lines(cases, [case["candidates"] for case in cases])
    near = [with_meaning(ordered(c["candidates"], words), c["inquiry"], encode) for c in cases]
    meaning = for_lines(cases, near)
    silence = for_silence(cases, [ordered(found, meaning) for found in near])
    return {"words": words, "meaning": meaning, "silence": silence}


def prepared(case, source):
    subjects = Case.of([{"kind": "question", "text": case["question"]}], source.mentions).subjects
    inquiry = inquire(CallContext(case["question"]).asked(source), subjects, source)
    phrases = case.get("phrases", case.get("key_phrases"))
    return {**case, "phrases": phrases, "inquiry": inquiry, "candidates": candidates_of(inquiry)}


def write(tables):
    lines = ["# Written by benchmarks/fit_deciding.py. The signals are named where they are read."]
    for table, weights in tables.items():
        by_size = sorted(weights.items(), key=lambda pair: -pair[1])
        lines += ["", f"[{table}]", *(f'"{name}" = {value}' for name, value in by_size if value)]
    WEIGHTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels")
    parser.add_argument("cases", type=Path, nargs="+")
    options = parser.parse_args()
    settings = Settings(labels=options.labels)
    source = open_labels(settings)
    lines = (line for path in options.cases for line in path.read_text("utf-8").splitlines())
    cases = [prepared(json.loads(line), source) for line in lines]
    write(fit([case for case in cases if case["candidates"]], SentenceEncoder(settings).load()))


if __name__ == "__main__":
    main()
