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
