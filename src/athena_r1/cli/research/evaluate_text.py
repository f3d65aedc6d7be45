"""The results of `eval` and `compare`, for a person."""

from collections.abc import Iterator, Mapping
from typing import Any

Figures = Mapping[str, Any]


def summary_text(summary: Figures, file_name: str) -> str:
    ours = f"{summary['benchmark']} (ours, not the paper's; written by {summary['writer']})"
    baselines = summary["baselines"]
    lines = [
        f"{summary['model']} on {ours if summary['benchmark'] else file_name}",
        f"Protocol: {summary['protocol']}. Mapper: {summary['mapper']}.",
        *_conditions(summary),
        f"Accuracy{', with failures' * bool(summary['failed'])}: {_accuracy(summary)}",
        *(f"  {name}: {_accuracy(part)}" for name, part in summary["categories"].items()),
        f"Correct {summary['correct']}, wrong {summary['wrong']}, no match {summary['no_match']}, "
        f"refused {summary['refused']}, failed {summary['failed']}.",
        f"Baselines: chance {_percent(baselines['chance'])}, majority letter "
        f"{_percent(baselines['majority_letter'])}, longest option "
        f"{_percent(baselines['longest_option'])}.",
        *_particulars(summary),
    ]
    return "\n".join(lines)


def comparison_text(comparison: Figures, verdict: str) -> str:
    lines = []
    for run in comparison["runs"]:
        lines.append(f"{run['folder']}: {_accuracy(run)}; {run['model']}, mapper {run['mapper']}")
        if run["unpaired"]:
            lines.append(f"  Left out, since the other run lacks them: {run['unpaired']}.")
        if run["failed"]:
            lines.append(f"  Failed or not yet asked, and counted as wrong: {run['failed']}.")
    settings = comparison["differing_settings"].items()
    differences = "; ".join(f"{name} {first} and {second}" for name, (first, second) in settings)
    lines += [
        f"Settings that differ: {differences or 'none'}.",
        f"Right only in the first: {comparison['only_first']}. Only in the second: "
        f"{comparison['only_second']}.",
        f"{verdict} (McNemar's exact test).",
        f"Plot: {comparison['plot']}",
    ]
    return "\n".join(lines)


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
    if description := summary["description"]:
        yield f"Drug identified: {_accuracy(description['identified'])}"
        yield f"Answer alone: {_accuracy(description['answer_alone'])}"
    if (mean := summary["mean"])["rounds"] is not None:
        yield (
            f"A question took {mean['rounds']:.1f} rounds, {mean['prompt_tokens']:,.0f} prompt and "
            f"{mean['completion_tokens']:,.0f} completion tokens, and {mean['elapsed_s']:.1f} s."
        )
    if summary["settings"]["tools"]:
        yield f"Questions in which a tool was called: {summary['used_tools']:,}."
    if statements := summary["statements"]:
        yield f"Statements supported: {_percent(statements['supported'])} of {statements['n']:,}."
    if outages := summary["source_unavailable"]:
        yield f"Questions in which some source was unavailable: {outages:,}."


def _accuracy(part: Figures) -> str:
    low, high = (100 * bound for bound in part["interval"])
    return f"{_percent(part['accuracy'])} of {part['n']:,} ({low:.1f} to {high:.1f})"


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"
