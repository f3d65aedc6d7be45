"""How each `datagen` stage ends: with what its folder now holds."""

from pathlib import Path

from athena_r1.cli.invocation import Invocation

_STAGES = ("questions", "traces", "samples")


def show_totals(call: Invocation, folder: Path) -> None:
    from athena_r1.research.stage import Stage

    totals = {name: sum(1 for _ in Stage(folder, name).records()) for name in _STAGES}
    counts = ", ".join(f"{count:,} {name}" for name, count in totals.items())
    call.out.line(totals, f"{folder} holds {counts}.")
