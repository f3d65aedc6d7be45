"""The printed figures, each beside its target."""

import statistics

from consult_prompts import unchanged_share, worst_share

# Only for the estimate of a consult with a real model. No target rests on them.
PROMPT_TOKENS_A_SECOND = 10_000
REPLY_TOKENS_A_SECOND = 100


class Report:
    def __init__(self):
        self.missed = []

    def consult(self, loop, cold, warm, fresh, reader, replies):
        """The first three are lists of runs; `fresh` is ours with no rehearsal."""
        sides = loop, cold, warm
        prompts = [reader.prompts(runs[0].bodies) for runs in sides]
        seconds = [statistics.median(run.seconds for run in runs) for runs in sides]
        written = sum(reader.count(reply.as_completion("")["text"]) for reply in replies)
        with_model = [s + _model_seconds(p, written) for s, p in zip(seconds, prompts, strict=True)]

        _heading("A consult", ["plain loop", "ours, cold", "ours, warm", "cold/loop"])
        self._compare("Wall time, s", "{:.2f}", seconds, 3)
        self._compare("Prompt tokens", "{:,}", [sum(p.tokens for p in ps) for ps in prompts], 5)
        self._compare("Outside requests", "{}", [max(r.requests for r in rs) for rs in sides], 3)
        self._compare(
            "CPU time, s", "{:.2f}", [statistics.median(r.cpu_seconds for r in rs) for rs in sides]
        )
        self._compare("With start-up, s", "{:.2f}", [loop[0].with_start_up, fresh.with_start_up])
        self._compare("Largest prompt, tokens", "{:,}", [max(p.tokens for p in s) for s in prompts])
        self._compare("Received, MB", "{:.1f}", [runs[0].megabytes for runs in sides])
        self._compare("With a model, s (estimate)", "{:.1f}", with_model)

    def prefixes(self, runs):
        """`runs` has the prompts of each run, by its title."""
        _heading("Unchanged prefix", ["run's sum", "of prompts", "worst one", "under 90%"])
        for title, prompts in runs.items():
            share = unchanged_share(prompts)
            of_whole = sum(p.reused for p in prompts) / sum(p.tokens for p in prompts)
            changed = sum(p.reused < 0.9 * p.earlier for p in prompts)
            verdict = self._verdict(f"prefix, {title}", "sum at least 90%", share >= 0.9)
            worst = f"{worst_share(prompts):.1%}"
            _line(
                title,
                [f"{share:.1%}", f"{of_whole:.1%}", worst, f"{changed} of {len(prompts)}"],
                verdict,
            )

    def overhead(self, ours, empty):
        _heading("Five-call round", ["empty graph", "ours", "", "ours/empty"])
        cells = [f"{empty * 1000:.1f}", f"{ours * 1000:.1f}", "", f"{ours / empty:.2f}"]
        _line("Median overhead, ms", cells, self._verdict("overhead", "under 2", ours < 2 * empty))

    def _compare(self, title, form, values, one_in=None):
        ratio = values[1] / values[0]
        verdict = one_in and self._verdict(title, f"at most 1/{one_in}", ratio <= 1 / one_in)
        cells = [*map(form.format, values), ""][:3]
        _line(title, [*cells, f"{ratio:.3f}"], verdict or "")

    def _verdict(self, title, target, is_met):
        if not is_met:
            self.missed.append(title)
        return f"{target}: {'met' if is_met else 'MISSED'}"


def _model_seconds(prompts, written):
    unread = sum(prompt.tokens - prompt.reused for prompt in prompts)
    return unread / PROMPT_TOKENS_A_SECOND + written / REPLY_TOKENS_A_SECOND


def _heading(title, columns):
    print()
    _line(title, columns, "target")


def _line(title, cells, verdict):
    row = f"{title:<28}{''.join(f'{cell:>12}' for cell in cells)}   {verdict}"
    print(row.rstrip(), flush=True)
