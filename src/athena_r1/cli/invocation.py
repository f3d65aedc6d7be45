"""What every command shares: the settings' flags, `--json`, and how failures end."""

import inspect
import json
import logging
import os
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from athena_r1.cli.output import BAD_INPUT, FAILED, Output
from athena_r1.core.errors import AthenaError, InputError

if TYPE_CHECKING:
    from athena_r1.nodes.workbench import Workbench
    from athena_r1.service import Service

Command = Callable[..., int | None]

# Most of a short run is imports, whose objects the collector would scan over and over.
GC_THRESHOLD = 50_000

Trace = Annotated[bool, typer.Option("--trace", help="Show every step, not one line of progress.")]
AllEvidence = Annotated[
    bool, typer.Option("--evidence", help="Also print the passages that the answer leaves out.")
]

_FLAGS: dict[str, tuple[type, str]] = {
    "labels": (str, "live, local, demo, tooluniverse, or a file or folder of labels."),
    "documents": (str, "A folder of your own protocols: .md, .txt, .docx or .pdf."),
    "model": (str, "The model's name, folder or GGUF file."),
    "vllm_url": (str, "A server of raw completions, for the athena backend."),
    "base_url": (str, "An OpenAI-compatible server with tool calling, for the chat backend."),
    "chat_model": (str, "A LangChain provider and its model, as provider:name."),
    "backend": (
        str,
        "embedded, chat, gpt, athena or quotes, where the addresses do not settle it.",
    ),
    "local": (bool, "Load the model's weights in this process."),
    "chat_template": (str, "A Jinja chat template's file, for the athena backend."),
    "rag_model": (str, "The embedding model that finds tools, or 'lexical'."),
    "result_budget": (int, "Characters of one tool result; 0 gives whole sections."),
    "tool_server": (str, "Run ToolUniverse's tools on this server."),
    "max_agent_level": (int, "How deep agents may delegate."),
    "database": (str, "Where threads are kept: a SQLite path or a Postgres URL."),
    "retention_days": (float, "Delete threads, also waiting ones, unused for so many days."),
}


class Invocation:
    """One use of a command: its flags, its output, and what it has opened."""

    def __init__(self, flags: dict[str, Any], out: Output, resources: ExitStack) -> None:
        self.flags = flags
        self.out = out
        self._resources = resources

    @cached_property
    def service(self) -> "Service":
        from athena_r1.core.configuration import load_settings, read_layers
        from athena_r1.service import Service

        layers = read_layers(self.flags, dotenv=Path(".env"))
        service = Service(
            [*layers, {"database": str(load_settings(layers).home / "threads.sqlite")}]
        )
        self._resources.callback(service.close)
        return service

    @cached_property
    def bench(self) -> "Workbench":
        """Labels and tools, for the commands that need no graph."""
        from athena_r1.nodes.workbench import Workbench

        bench = Workbench(self.service.settings)
        self._resources.callback(bench.close_tools)
        return bench

    def resume_command(self, thread_id: str) -> str:
        """A thread remembers its model and labels, but must be told where it is stored."""
        words = ["athena-r1", "threads", "resume", thread_id]
        if database := self.flags["database"]:
            words += ["--database", "URL" if "://" in database else database]
        return shlex.join(words)


def command(app: typer.Typer, name: str | None = None) -> Callable[[Command], Command]:
    """Register a function that takes an Invocation first and may return an exit status."""

    def register(function: Command) -> Command:
        def run(context: typer.Context, **arguments: Any) -> None:
            out = Output(arguments.pop("json"), context.find_root().invoked_subcommand)
            flags = {flag: arguments.pop(flag) for flag in _FLAGS}
            raise typer.Exit(_guarded(function, flags, out, arguments))

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [
            inspect.Parameter(
                "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
            ),
            *own,
            _option("json", bool, "Print JSON, one object a line.", False),
            *(_option(flag, kind, help, None) for flag, (kind, help) in _FLAGS.items()),
        ]
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name or function.__name__, help=function.__doc__)(run)
        return function

    return register


def group(name: str, help: str) -> typer.Typer:
    return typer.Typer(name=name, help=help, rich_markup_mode=None)


def parse_json(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} is not valid JSON: {error}.") from None


def report_failure(out: Output, error: AthenaError, **extra: str) -> int:
    out.failure(str(error), vars(error.result) if error.result else None, **extra)
    return BAD_INPUT if isinstance(error, InputError) else FAILED


def start_log() -> None:
    level = os.environ.get("ATHENA_R1_LOG_LEVEL", "").upper()
    logging.basicConfig(level=logging.ERROR)
    logging.getLogger("athena_r1").setLevel(logging.getLevelNamesMapping().get(level, "WARNING"))


def _guarded(
    function: Command, flags: dict[str, Any], out: Output, arguments: dict[str, Any]
) -> int:
    start_log()
    with ExitStack() as resources:
        try:
            return function(Invocation(flags, out, resources), **arguments) or 0
        except AthenaError as error:
            return report_failure(out, error)


def _option(name: str, kind: Any, help: str, default: Any) -> inspect.Parameter:
    option = typer.Option(f"--{name.replace('_', '-')}", help=help, show_default=False)
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )
