"""What the long commands share: an event loop that closes the models, and a progress bar."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from athena_r1.cli.invocation import Command, Invocation

if TYPE_CHECKING:
    from athena_r1.nodes.workbench import Workbench
    from athena_r1.research.stage import OnTally, Tally

T = TypeVar("T")

Out = Annotated[Path, typer.Option("--out", help="The folder to write to, or to go on in.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
Concurrency = Annotated[int, typer.Option("--concurrency", min=1, help="Items under way at once.")]

_LINES_WITHOUT_A_TERMINAL = 10


def resumable(function: Command) -> Command:
    """For a command that keeps its work in --out, and says so at Ctrl-C."""

    @wraps(function)
    def run(call: Invocation, **arguments: Any) -> int | None:
        try:
            return function(call, **arguments)
        except KeyboardInterrupt:
            call.out.aside(f"Stopped. The same command goes on from what {arguments['out']} holds.")
            raise

    return run


def run_with(bench: "Workbench", work: Callable[[], Awaitable[T]]) -> T:
    import asyncio

    async def closing() -> T:
        try:
            return await work()
        finally:
            await bench.aclose()

    return asyncio.run(closing())


@contextmanager
def progress(
    call: Invocation, title: str, total: int, *, kept_only: bool = False
) -> Iterator["OnTally"]:
    """A bar on standard error, or a few lines where that is a log."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    columns = (*bars.Progress.get_default_columns(), bars.TextColumn("{task.fields[counts]}"))
    logged = 0
    with bars.Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=total, counts="")

        def show(tally: "Tally") -> None:
            nonlocal logged
            done = tally.kept if kept_only else tally.kept + tally.rejected + tally.failed
            set_aside = {"rejected": tally.rejected, "failed": tally.failed}
            counts = f"{done:,} of {total:,}"
            counts += "".join(f", {n:,} {what}" for what, n in set_aside.items() if n)
            bar.update(task, completed=done, counts=counts)
            step = done * _LINES_WITHOUT_A_TERMINAL // max(total, 1)
            if step > logged and not console.is_terminal:
                logged = step
                call.out.aside(f"{title}: {counts}")

        yield show
