"""`tools`: the catalogue, its search, and one call at a time."""

from pathlib import Path
from typing import Annotated

import typer

from athena_r1.cli.invocation import Invocation, command, group, parse_json
from athena_r1.cli.output import BAD_INPUT, FAILED
from athena_r1.core.text import checked_question, checked_text

app = group("tools", "List, search, run and approve the agent's tools.")


@command(app, "list")
def list_tools(call: Invocation) -> None:
    """List every tool, with its earlier names."""
    for tool in call.bench.toolbox().catalogue:
        listed = {"name": tool.name, "aliases": list(tool.aliases), "source": tool.source}
        call.out.line(listed, f"{tool.source:24}{tool.name}")


@command(app)
def search(
    call: Invocation,
    queries: Annotated[list[str], typer.Argument(metavar="QUERY...", help="Quote each need.")],
    limit: Annotated[int, typer.Option(min=1, help="Tools for each need.")] = 5,
) -> None:
    """Find the tools for a need, as Tool_RAG does."""
    remarks = set()
    for query in queries:
        found = call.bench.search().find(checked_text(query, "query", 4000), limit)
        names = [tool.name for tool in found.tools]
        call.out.line(
            {"query": query, "tools": names, "method": found.method}, "\n  ".join([query, *names])
        )
        remarks.add(found.remark)
    for remark in filter(None, remarks):
        call.out.aside(remark)


@command(app)
def run(
    call: Invocation,
    name: str,
    arguments: Annotated[str, typer.Argument(metavar="JSON")] = "{}",
    question: Annotated[str | None, typer.Option(help="Rank a label's passages by this.")] = None,
) -> int:
    """Call one tool, and print what a model would be shown."""
    from athena_r1.core.errors import InputError
    from athena_r1.core.records import tool_result
    from athena_r1.tools.context import CallContext

    context = CallContext(
        checked_question(question) if question else "", call.bench.settings.result_budget
    )
    try:
        parsed = parse_json(arguments, "The tool's arguments")
    except InputError as error:
        result = tool_result("bad_arguments", f"bad_arguments: {error}")
    else:
        result = call.bench.toolbox().run(name, parsed, context)
    shown = {key: result[key] for key in ("status", "content", "evidence", "gaps")}
    call.out.line(shown, result["content"])
    return {"bad_arguments": BAD_INPUT, "unavailable": FAILED}.get(result["status"], 0)


@command(app)
def approve(
    call: Invocation,
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Specs that you have read.")
    ],
) -> None:
    """Let the agent use tools that `datagen tools` wrote. Delete the copy to withdraw one."""
    from athena_r1.research.datagen.toolgen import approval

    for copy in approval.approve(call.bench, files):
        call.out.line({"name": copy.stem, "path": str(copy)}, f"Approved: {copy}")
