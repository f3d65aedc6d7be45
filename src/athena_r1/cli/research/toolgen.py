"""`datagen tools`: make tools from an API's description."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from athena_r1.cli.invocation import Invocation
from athena_r1.cli.output import FAILED
from athena_r1.cli.research.running import Concurrency, Out, Seed, progress, resumable, run_with
from athena_r1.cli.research.totals import show_totals
from athena_r1.core.errors import ModelError

Descriptions = Annotated[
    list[Path],
    typer.Argument(
        metavar="DESCRIPTION...",
        help="openFDA's list of label fields (.yaml, .json), or a GraphQL schema (.graphql).",
    ),
]


@resumable
def tools(
    call: Invocation,
    descriptions: Descriptions,
    out: Out,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop at this many tools.")] = None,
    seed: Seed = 0,
    concurrency: Concurrency = 8,
) -> int:
    """Write and check tool specs. None is used until `tools approve` is given its file."""
    from athena_r1.research.datagen.toolgen.generation import SPECS, STAGE, generate_tools, parts_of
    from athena_r1.research.stage import Stage

    parts, stage = parts_of(descriptions, seed), Stage(out, STAGE)
    total = limit or len(parts.keys() | {r["id"] for r in (*stage.records(), *stage.rejections())})
    with progress(call, "Tools", total, kept_only=bool(limit)) as show:
        tally = run_with(
            call.bench,
            lambda: generate_tools(
                call.bench,
                parts,
                out,
                limit=limit,
                seed=seed,
                concurrency=concurrency,
                on_tally=show,
            ),
        )
    reasons = Counter(line["reason"] for line in stage.rejections())
    if not tally.kept and list(reasons) == ["unusable teacher reply"]:
        raise ModelError(
            f"The teacher gave no usable reply for any of {tally.rejected:,} tools. Give another "
            "--out, and a stronger model or none."
        )
    for reason, count in reasons.most_common():
        call.out.aside(f"Removed {count:,}: {reason}.")
    if failure := next(stage.failures(), None):
        call.out.aside(
            f"{tally.failed:,} could not be checked, and the same command tries them again. "
            f"The first: {failure['reason']}"
        )
    if tally.kept:
        call.out.aside(
            f"Read the specs in {out / SPECS}, then approve those you want with: "
            "athena-r1 tools approve FILE..."
        )
    show_totals(call, out, tools=tally.kept)
    return FAILED if tally.failed else 0
