import runpy

from support.shared import REPOSITORY


def output_of(name, capsys):
    runpy.run_path(str(REPOSITORY / "examples" / name))
    return capsys.readouterr().out


def test_the_quickstart_quotes_the_renal_limits(capsys):
    output = output_of("quickstart.py", capsys)
    assert "starting metformin is not recommended" in output
    assert "digest" in output


def test_the_streaming_example_shows_rounds_and_then_the_dose_limit(capsys):
    output = output_of("streaming.py", capsys)
    assert output.index("Round 1") < output.index(": ok") < output.index("20 mg")


def test_the_demo_patient_has_three_branches_and_an_answer_to_both_notes(capsys):
    steps, _, answer = output_of("stepping_in.py", capsys).partition("\n\n")
    assert steps.count(" starts: ") == 3
    for note in ("worried about lactic acidosis", "he wants once-daily dosing"):
        assert steps.count(f"main hears: {note}") == 1
    quoted = "\n".join(line for line in answer.splitlines() if line.startswith(">"))
    assert "lactic acidosis" in quoted
    assert "once daily" in quoted


def test_the_subgraph_shows_its_calls_and_remembers_the_first_turn(capsys):
    steps, _, answer = output_of("subgraph.py", capsys).partition("\n\n")
    assert "tool: 'FDA_" in steps
    assert "eGFR 22" in answer
    assert "contraindicated" in answer.partition("\n")[0].lower()


def test_an_own_tool_supports_a_statement_in_its_own_name(capsys):
    output = output_of("own_tool.py", capsys)
    assert "5 mg twice daily. [matches S1] It needs" in output
    assert "haematologist. [matches S2 (your tool formulary, not the label)]" in output


def test_own_documents_are_quoted_where_they_differ_from_the_label(capsys):
    output = output_of("own_documents.py", capsys)
    assert "For metformin, diabetes.md sets another limit." in output
    assert "From diabetes.md, effective 1 March 2026: • Do not use if eGFR is below 45" in output
