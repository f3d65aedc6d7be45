from pathlib import Path

import pytest

from athena_r1.research.stage import Stage
from athena_r1.research.training.attempts import Attempt
from athena_r1.research.training.measuring import MEASURES, measures_of, summary_of, table_of
from support.training import GOOD_RUN, LOOKUP, PASSAGE, QUESTION, SEARCH, TOOL, answer, call

OTHER_TOOL = "FDA_get_indications_by_drug_name"
DONE = answer(PASSAGE)


@pytest.fixture
def failed(bench):
    def failed(attempt):
        measures = measures_of(attempt, bench.toolbox().catalogue)
        assert measures.keys() == MEASURES.keys()
        return {name for name, passed in measures.items() if not passed}

    return failed


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (GOOD_RUN, set()),
        ([DONE], {"valid_calls", "right_tool", "grounded_arguments", "whole_path"}),
        ([SEARCH, DONE], {"right_tool", "grounded_arguments", "whole_path"}),
        ([LOOKUP, DONE], {"valid_calls", "right_tool", "whole_path"}),
        (
            [call("Hm.", "x"), DONE],
            {"valid_calls", "right_tool", "grounded_arguments", "whole_path"},
        ),
        (
            [SEARCH, call("Look.", TOOL, drug_name="orbexamine"), DONE],
            {"grounded_arguments", "whole_path"},
        ),
        (["<tool_call>{", *GOOD_RUN], {"valid_calls"}),
        (
            [SEARCH, call("Look.", TOOL, drug_name="madeupamine"), DONE],
            {"grounded_arguments", "whole_path"},
        ),
        (
            [
                call("Find.", "Tool_RAG", description="a drug's indications", limit=20),
                call("Look.", OTHER_TOOL, drug_name="velotrazine"),
                answer("Hypertension."),
            ],
            {"right_tool", "correct"},
        ),
    ],
)
def test_each_measure_fails_for_its_own_fault(play, failed, replies, expected):
    assert failed(play(*replies)) == expected


def test_a_forced_answer_is_not_a_finished_run(play, failed):
    attempt = play(SEARCH, LOOKUP, PASSAGE, max_round=2)
    assert failed(attempt) == {"finished", "whole_path", "correct"}


def test_a_run_that_outgrew_the_context_fails_every_measure(failed):
    assert failed(Attempt.of(QUESTION, None)) == MEASURES.keys()


def test_runs_stored_in_the_first_format_are_summed_up():
    stage = Stage(Path(__file__).parent / "data/stored", "runs")
    assert stage.recipe()["model"] == "example/model"
    table = table_of({"tuned": summary_of(stage)})
    assert "| Right tool | 50 (9–91) |" in table
    assert "| Finished runs | 100 (34–100) |" in table
