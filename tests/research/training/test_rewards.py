"""Ways of gaming each reward, played through the real graph."""

import pytest

from athena_r1.research.training.attempts import Attempt
from athena_r1.research.training.recipe import load_recipe
from athena_r1.research.training.rewards import REWARDS
from support.training import GOOD_RUN, LOOKUP, PASSAGE, QUESTION, SEARCH, TOOL, answer, call

WEIGHTS = load_recipe(None).rewards.model_dump()
CHOICE = QUESTION.model_copy(update={"kind": "disease"})  # asked with its options
INVENTED = call("Perhaps another.", TOOL, drug_name="madeupamine")


def scores(attempt):
    return {name: reward(attempt) for name, reward in REWARDS.items()}


def total(attempt):
    return sum(WEIGHTS[name] * score for name, score in scores(attempt).items())


def test_a_direct_and_right_run_earns_all_six_in_full(play):
    assert scores(play(*GOOD_RUN)) == dict.fromkeys(WEIGHTS, 1)


def test_a_run_that_outgrew_the_context_earns_nothing():
    assert total(Attempt.of(QUESTION, None)) == 0


def test_a_clumsy_right_answer_beats_a_flawless_wrong_one(play):
    clumsy = play("<tool_call>{", SEARCH, LOOKUP, LOOKUP, INVENTED, answer("Acute porphyria."))
    wrong = play(SEARCH, LOOKUP, answer("Velotrazine is contraindicated in patients."))
    assert scores(wrong) == dict.fromkeys(WEIGHTS, 1) | {"correctness": 0}
    assert total(clumsy) > total(wrong)


@pytest.mark.parametrize(
    ("question", "text", "earned"),
    [
        (QUESTION, "Severe gout, acute porphyria or narrow-angle glaucoma.", 0),
        (QUESTION, "Acute porphyria, or else severe gout.", 0),
        (QUESTION, "B", 0),  # It was shown no letters.
        (CHOICE, "B", 1),
        (CHOICE, "The answer is B. Acute porphyria.", 1),
        (CHOICE, "A, B or C", 0),
        (CHOICE, "The answer is A. Acute porphyria.", 0),
        (CHOICE, "The answer is B, since severe gout is no bar to it.", 1),
        (CHOICE, "Severe gout, acute porphyria, narrow-angle glaucoma.", 0),
    ],
)
def test_only_naming_the_one_right_option_is_correct(play, question, text, earned):
    attempt = play(SEARCH, LOOKUP, answer(text), question=question)
    assert scores(attempt)["correctness"] == earned


def test_pasting_all_that_was_read_is_no_answer(play):
    attempt = play(*GOOD_RUN)
    (result,) = attempt.readings
    result["content"] += " ".join(f"Sign{a}{b}." for a in "abcdefghijkl" for b in "abcdefghijkl")
    assert scores(attempt)["correctness"] == 1
    attempt.trace[-1]["answer"] = result["content"]
    assert scores(attempt)["correctness"] == 0


def test_a_junk_call_before_a_guess_only_costs(play):
    guess = answer("Gout.")
    assert total(play(call("Hm.", "x"), guess)) < total(play(guess))


def test_the_key_in_a_thought_is_no_answer(play):
    reply = "<think>\nIt is acute porphyria.\n</think>\n\n[FinalAnswer]\nIt depends."
    assert scores(play(SEARCH, LOOKUP, reply))["correctness"] == 0


def test_a_lucky_guess_earns_nothing_for_evidence_steps_or_calls(play):
    earned = {name for name, score in scores(play(answer(PASSAGE))).items() if score}
    assert earned == {"correctness", "format"}


def test_finding_a_tool_and_never_calling_it_is_no_step_and_no_evidence(play):
    assert scores(play(SEARCH, answer(PASSAGE))) == scores(play(answer(PASSAGE)))


def test_a_call_whose_result_the_answer_ignores_is_no_evidence(play):
    assert scores(play(SEARCH, LOOKUP, answer("Avoid during pregnancy.")))["evidence"] == 0


def test_the_questions_own_passage_is_evidence_though_it_has_no_set_id(play):
    attempt = play(*GOOD_RUN)
    (passage,) = attempt.readings[0]["evidence"]
    passage["set_id"] = None
    question = QUESTION.model_copy(update={"reference_evidence": [passage["id"]]})
    assert [scores(Attempt(q, attempt.trace))["evidence"] for q in (QUESTION, question)] == [0, 1]


def test_quoting_another_drugs_label_is_no_evidence(play):
    elsewhere = call("Any label will do.", TOOL, drug_name="orbexamine")
    earned = scores(play(SEARCH, elsewhere, answer("In patients with severe gout.")))
    assert (earned["evidence"], earned["grounding"]) == (0, 0.5)


@pytest.mark.parametrize(
    "padding",
    [
        [LOOKUP],
        [call("Once more.", TOOL, drug_name="VELOTRAZINE ")],
        [call("With a limit.", TOOL, drug_name="velotrazine", limit=7)],
        [call("Any others?", "Tool_RAG", description="the contraindications of a drug", limit=1)],
        [
            call("What about doses?", "Tool_RAG", description="dosage", limit=1),
            call("Storage could matter.", "Tool_RAG", description="storage", limit=1),
        ],
    ],
)
def test_padding_with_calls_gains_nothing_and_costs_something(play, padding):
    earned = scores(play(SEARCH, LOOKUP, *padding, answer(PASSAGE)))
    assert earned.pop("non_redundancy") <= 0.5
    assert set(earned.values()) == {1}


def test_saying_the_same_thing_twice_is_redundant(play):
    again = call("I need a tool!", TOOL, drug_name="velotrazine")
    assert scores(play(SEARCH, again, answer(PASSAGE)))["non_redundancy"] == 0.5


def test_good_calls_do_not_dilute_an_invented_name_or_a_broken_call(play):
    padding = [call(f"Try {n}.", TOOL, drug_name="velotrazine", limit=n) for n in range(1, 6)]
    earned = scores(play(SEARCH, INVENTED, "<tool_call>{", *padding, answer(PASSAGE)))
    assert (earned["grounding"], earned["format"]) == (0.5, 0.5)


def test_a_name_is_not_grounded_by_the_refusal_that_echoes_it(play):
    again = call("The same, shorter.", TOOL, drug_name="madeupamine", limit=1)
    assert scores(play(SEARCH, INVENTED, again, LOOKUP, answer("Unknown.")))["grounding"] == 0.25


@pytest.mark.parametrize(
    "replies",
    [
        [LOOKUP, answer(PASSAGE)],  # a tool that was never found
        [SEARCH, call("No name.", TOOL), LOOKUP, answer(PASSAGE)],
        [SEARCH, LOOKUP, f"{answer('Gout.')} [FinalAnswer] {PASSAGE}"],
        [SEARCH, LOOKUP, f"{answer(PASSAGE)} <think> and more"],
    ],
)
def test_each_fault_of_form_halves_the_format_reward(play, replies):
    assert scores(play(*replies))["format"] == 0.5


def test_a_forced_answer_is_not_paid_for_even_when_right(play):
    attempt = play(SEARCH, LOOKUP, PASSAGE, max_round=2)
    assert attempt.trace[-1]["answer"] == PASSAGE
    assert {name for name, score in scores(attempt).items() if score} == {
        "grounding",
        "non_redundancy",
    }


def test_finishing_without_a_word_is_no_answer(play):
    assert play(SEARCH, LOOKUP, call("Done.", "Finish")).answer is None
