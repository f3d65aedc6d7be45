"""The `athena-r1` command. Each command imports what it needs when it runs, so help is instant."""

import gc
import os
import sys
from functools import cache
from typing import Annotated, Any, NoReturn

import typer

from athena_r1 import __version__
from athena_r1.cli import ask, checking, doctor, labels, mcp, research, serve, threads, tools
from athena_r1.cli.invocation import GC_THRESHOLD, Invocation, command
from athena_r1.cli.output import BAD_INPUT, Output

app = typer.Typer(
    name="athena-r1",
    help="Reason through treatment questions over FDA labels, Open Targets and HPO. "
    "Research software, not a medical device.",
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        print(__version__ if version else context.get_help())
        raise typer.Exit


def info(call: Invocation) -> None:
    """Print the settings in force, as JSON."""
    from athena_r1.service.info import describe

    call.out.document(describe(call.service))


def version(call: Invocation) -> None:
    """Print the version."""
    call.out.line({"version": __version__}, __version__)


command(app)(ask.ask)
command(app)(ask.demo)
command(app)(checking.check)
command(app)(checking.recheck)
app.add_typer(labels.app)
app.add_typer(tools.app)
app.add_typer(threads.app)
command(app)(serve.serve)
command(app)(mcp.mcp)
research.add_commands(app)
command(app)(doctor.doctor)
command(app)(info)
command(app)(version)


@cache
def _parser() -> Any:
    return typer.main.get_command(app)


def run() -> int:
    """Carry out the command in `sys.argv`, and give its exit status."""
    try:
        return _parser().main(prog_name="athena-r1", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = error.format_message().rstrip(".")
        out = Output(as_json="--json" in sys.argv, command=next(iter(sys.argv[1:]), None))
        out.failure(f"{message}. See --help.")
        return BAD_INPUT


def main() -> NoReturn:
    gc.set_threshold(GC_THRESHOLD)
    # NumPy would start a thread for each core, for a few small products. Local weights need them.
    if "--local" not in sys.argv:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = run()
    gc.freeze()  # or the collector would scan everything once more at exit
    sys.exit(status)
