"""The commands for researchers."""

import typer


def add_commands(app: typer.Typer) -> None:
    """Each command imports its part of `research`, and its extra, only when it runs."""
