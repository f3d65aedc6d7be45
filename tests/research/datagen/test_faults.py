import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.core.records import plain_evidence
from athena_r1.research.datagen import faults
from athena_r1.research.datagen.keys import matches_key
from athena_r1.research.datagen.tracegen import thought_of
from athena_r1.research.questions.question import Question
from support.traces import question, result, spec


def call(name="read", **arguments):
    return {"id": "", "name": name, "arguments": arguments}


def read(text, source="openfda"):
    return result(call(), text) | {"evidence": [plain_evidence(source, "read", text)]}


@pytest.mark.parametrize(
    ("arguments", "ungrounded"),
    [
        ({"drug_name": "EXAMPLAMIDE "}, []),
        ({"drug_name": "example"}, ["example"]),
        ({"drug_names": ["examplamide", "otherine"]}, ["otherine"]),
        ({"chemblId": "CHEMBL25"}, []),
        ({"chemblId": "CHEMBL2"}, ["CHEMBL2"]),
        ({"query": "EFO_0000270"}, ["EFO_0000270"]),
        ({"drug_name": "drug"}, ["drug"]),
        ({"indication": "<disease>"}, ["<disease>"]),
        ({"indication": "any words", "limit": 3, "field_info": ""}, []),
    ],
)
def test_names_and_ids_must_have_come_up(arguments, ungrounded):
    trace = [question(), read("The drug is CHEMBL25."), thought_of("", [call(**arguments)])]
    assert faults.ungrounded_arguments(trace) == ungrounded


def test_neither_an_echo_nor_a_later_result_grounds_a_name():
    guess = call(drug_name="otherine")
    miss = result(guess, "not_found: otherine")
    trace = [question(), thought_of("", [guess]), miss, thought_of("", [guess]), read("otherine")]
    assert faults.ungrounded_arguments(trace) == ["otherine", "otherine"]


def test_a_tool_cannot_be_called_in_the_round_that_finds_it():
    search, early = call("Tool_RAG"), call(drug="a")
    trace = [thought_of("", [search, early]), result(search, "", [spec("read")]), result(early, "")]
    trace += [thought_of("", [call()]), result(call(), "")]
    assert faults.invalid_calls(trace) == [early]


@given(st.dictionaries(st.text(), st.text(st.characters(codec="ascii")), max_size=4))
def test_case_spacing_and_order_do_not_make_a_call_new(arguments):
    disguised = {name: f" {value.upper()}" for name, value in reversed(arguments.items())}
    made = [call() | {"arguments": one} for one in (arguments, disguised)]
    assert faults.repeated_calls([thought_of("", made)]) == made[1:]


def test_the_next_page_is_no_repeat():
    assert faults.repeated_calls([thought_of("", [call(skip=1), call(skip=2)])]) == []


@pytest.mark.parametrize(
    ("source", "answer", "share"),
    [
        ("openfda", "Give examplamide twice daily.", 2 / 3),
        ("openfda", "What dose of examplamide?", 0),
        ("calculator", "Twice daily.", 0),
    ],
)
def test_the_share_of_an_answer_that_its_sources_gave(source, answer, share):
    trace = [question(), read("Take it twice daily.", source), thought_of("", answer=answer)]
    assert faults.evidence_share(trace) == share


@pytest.mark.parametrize(
    ("key", "answer", "right"),
    [
        ("5 mg", "Give 5 mg daily.", True),
        ("5 mg", "Give 2.5 mg daily.", False),
        ("5 mg", "5 days of 10 mg", False),
        ("5 mg", "Either 5 mg or 20 mg.", False),
        ("2°C to 8°C", "Store at 2°C – 8°C (36°F-46°F).", True),
        ("2°C to 8°C", "Store at 2° to 8°C.", True),
        ("2°C to 8°C", "Use within 2-8 hours.", False),
        ("tablet", "Tablets: 10 mg", True),
        ("take it with a full glass of water", "Take with a full glass of water.", True),
        ("Take 10 mg once daily with food", "Take 10 mg daily with food.", True),
        ("Take 10 mg once daily with food", "Take 100 mg once daily with food.", False),
        ("Take 10 mg once daily with food", "Take 1 mg once daily with food for 10 days.", False),
        ("Take 10 mg once daily with food", "Take 10 mcg once daily with food.", False),
        ("Do not take it with food", "Do take it with food.", False),
        ("Don't take it with food", "Don, take it with food.", False),
        ("-20°C", "Store at 20°C.", False),
        ("20°C", "Store at -20°C.", False),
        ("-20°C", "Store frozen (\N{MINUS SIGN}20°C).", True),
        ("-20°C", "Store at minus 20 °C.", True),
        ("-25°C to -15°C", "Keep at -25° to -15°C.", True),
        ("-25°C to -15°C", "Keep at 25°C to 15°C.", False),
        ("PD-1", "It binds PD 1.", True),
    ],
)
def test_an_answer_matches_a_key_by_its_words(key, answer, right):
    asked = Question(id="q", question="?", options={"A": key, "B": "20 mg"}, correct_answer="A")
    assert matches_key(answer, asked) == right
