"""The commands for researchers."""

import typer

from athena_r1.cli.invocation import command
from athena_r1.cli.research import cohort, datagen, evaluate, rate, train


def add_commands(app: typer.Typer) -> None:
    """Each command imports its part of `research`, and its extra, only when it runs."""
    command(app, "eval")(evaluate.evaluate)
    command(app)(evaluate.sheet)
    command(app)(evaluate.rescore)
    command(app)(evaluate.compare)
    command(app)(rate.rate)
    app.add_typer(datagen.app)
    app.add_typer(train.app)
    app.add_typer(cohort.app)
