"""How each `datagen` stage ends: with what its folder now holds."""

from pathlib import Path

from athena_r1.cli.invocation import Invocation

_STAGES = ("questions", "traces", "samples")


def totals_of(folder: Path) -> dict[str, int]:
    from athena_r1.research.stage import Stage

    return {name: sum(1 for _ in Stage(folder, name).records()) for name in _STAGES}


def show_totals(call: Invocation, folder: Path, **others: int) -> None:
    totals = totals_of(folder) | others
    counts = ", ".join(f"{count:,} {name}" for name, count in totals.items())
    call.out.line(totals, f"{folder} holds {counts}.")
