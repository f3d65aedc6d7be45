"""The results of `eval` and `compare`, for a person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

Figures = Mapping[str, Any]


def summary_text(summary: Figures, file_name: str) -> str:
    ours = f"{summary['benchmark']} (ours, not the paper's; written by {summary['writer']})"
    lines = [
        f"{summary['model']} on {ours if summary['benchmark'] else file_name}",
        f"Protocol: {summary['protocol']}. Mapper: {summary['mapper']}."
        if summary["baselines"]
        else f"Open consults. Graded by: {summary['mapper']}.",
        *_conditions(summary),
        f"Accuracy{', with failures' * bool(summary['failed'])}: {_accuracy(summary)}",
        *(f"  {name}: {_accuracy(part)}" for name, part in summary["categories"].items()),
        f"Correct {summary['correct']}, wrong {summary['wrong']}, no match {summary['no_match']}, "
        f"refused {summary['refused']}, failed {summary['failed']}.",
        _misleading(summary),
        *_particulars(summary),
    ]
    return "\n".join(lines)


def comparison_text(comparison: Figures, verdict: Callable[[Any], str]) -> str:
    lines = []
    for run in comparison["runs"]:
        lines.append(f"{run['folder']}: {_accuracy(run)}; {run['model']}, mapper {run['mapper']}")
        lines += (f"  {line}" for line in _of_a_run(run, verdict))
    return "\n".join([*lines, f"Plot: {comparison['plot']}"])


def _of_a_run(run: Figures, verdict: Callable[[Any], str]) -> Iterator[str]:
    if run["unpaired"]:
        yield f"Left out, since the other run lacks them: {run['unpaired']}."
    if run["failed"]:
        yield f"Failed or not yet asked, and counted as wrong: {run['failed']}."
    yield _misleading(run)
    yield from _costs(run)
    if test := run["against_first"]:
        settings = test["differing_settings"].items()
        differences = "; ".join(f"{name} {first} and {this}" for name, (first, this) in settings)
        yield f"Settings that differ: {differences or 'none'}."
        yield f"Right only in the first: {test['only_first']}. Only here: {test['only_second']}."
        yield f"Less the first: {verdict(test)} (McNemar's exact test)."


def _misleading(figures: Figures) -> str:
    part = figures["wrong_and_answered"]
    return f"Not right, yet `answered`: {_percent(part['share'])} {_in_points(part['interval'])}."


def _costs(figures: Figures) -> Iterator[str]:
    def mean(cost: str, unit: str, form: str) -> str:
        bounds = figures["mean_intervals"][cost]
        interval = f" ({bounds[0]:{form}} to {bounds[1]:{form}})" if bounds else ""
        return f"{figures['mean'][cost]:{form}} {unit}{interval}"

    if figures["mean"]["rounds"] is not None:
        yield (
            f"A question took {figures['mean']['rounds']:.1f} rounds, "
            f"{mean('prompt_tokens', 'prompt tokens', ',.0f')}, "
            f"{mean('completion_tokens', 'completion tokens', ',.0f')}, "
            f"and {mean('elapsed_s', 's', '.1f')}."
        )


def _conditions(summary: Figures) -> Iterator[str]:
    settings = summary["settings"]
    if summary["paper"]:
        changed = ", ".join(f"{k} = {v}" for k, v in summary["paper_departures"].items())
        yield f"The paper's settings{f', but for {changed}' if changed else ''}."
    flags = {"tools": "tools", "enable_rag": "Tool_RAG", "verify": "verify", "shuffle": "shuffling"}
    if off := [word for name, word in flags.items() if not settings[name]]:
        yield f"Turned off: {', '.join(off)}."
    if settings["votes"] > 1:
        yield f"{settings['votes']} traces vote on each question."


def _particulars(summary: Figures) -> Iterator[str]:
    if baselines := summary["baselines"]:
        yield (
            f"Baselines: chance {_percent(baselines['chance'])}, majority letter "
            f"{_percent(baselines['majority_letter'])}, longest option "
            f"{_percent(baselines['longest_option'])}."
        )
    if description := summary["description"]:
        yield f"Drug identified: {_accuracy(description['identified'])}"
        yield f"Answer alone: {_accuracy(description['answer_alone'])}"
    yield from _costs(summary)
    if summary["settings"]["tools"]:
        yield f"Questions in which a tool was called: {summary['used_tools']:,}."
    if statements := summary["statements"]:
        yield f"Statements supported: {_percent(statements['supported'])} of {statements['n']:,}."
    if outages := summary["source_unavailable"]:
        yield f"Questions in which some source was unavailable: {outages:,}."


def _accuracy(part: Figures) -> str:
    return f"{_percent(part['accuracy'])} of {part['n']:,} {_in_points(part['interval'])}"


def _in_points(interval: Sequence[float]) -> str:
    return f"({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"
