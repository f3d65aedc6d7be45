import signal
from pathlib import Path

import pytest

TOTALS = ["questions", "traces", "samples"]


@pytest.mark.parametrize(
    ("words", "figures"),
    [
        ("eval absent.jsonl --out run", ["n", "accuracy"]),
        ("eval --no-such-flag", ["n", "accuracy"]),
        ("rate --out absent", ["n", "accuracy"]),
        ("compare absent missing", []),
        ("datagen traces --out absent", TOTALS),
        ("train measure --out run", TOTALS),
        ("cohort run --data absent --out run", ["crude_or", "adjusted_or", "interval"]),
    ],
)
def test_a_failure_prints_the_commands_own_line(cli, words, figures):
    done = cli(*words.split(), "--json")

    assert done.line == {**dict.fromkeys(figures), "status": "failed", "error": done.line["error"]}
    assert done.status == 2 and done.line["error"] in done.err


@pytest.fixture
def hearing_ctrl_c():
    """A test run that was started in the background ignores SIGINT."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("hearing_ctrl_c")
@pytest.mark.parametrize("words", ["eval set.csv", "datagen all --limit 2"])
def test_ctrl_c_says_that_the_same_command_goes_on(cli, monkeypatch, words):
    Path("set.csv").write_text("question,A,B,answer\nWhat dose of metformin?,Less,More,A\n")
    with monkeypatch.context() as patch:
        patch.setattr(
            "rich.progress.Progress.update", lambda *_, **__: signal.raise_signal(signal.SIGINT)
        )
        stopped = cli(*words.split(), "--out", "run")

    assert stopped.status == 130
    assert stopped.err.count("The same command goes on from what run holds.") == 1
    assert cli(*words.split(), "--out", "run").status == 0
