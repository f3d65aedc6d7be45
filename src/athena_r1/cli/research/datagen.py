"""`datagen`: tools, questions, traces and samples to train on."""

from athena_r1.cli.invocation import group

app = group("datagen", "Make tools, questions, traces and samples to train on.")
