import pytest

from support.consults import quoting


@pytest.mark.parametrize(
    ("note", "drug"),
    [
        ("oops I meant lisinopril, not metformin", "lisinopril"),
        ("sorry, wrong drug: lisinopril", "lisinopril"),
        ("she is on lisinopril, not metformin", "metformin"),
        ("I meant lisinopril as well", "metformin"),
    ],
)
def test_a_note_may_say_which_drug_was_meant(note, drug):
    with quoting() as agent:
        for event in agent.answer_streaming("What is the starting dose of metformin?"):
            if event.type == "round_start" and event.round == 2:
                agent.note(event.metadata["thread_id"], note)
    line = event.content.partition("\n\n")[0].lower()
    assert [name for name in ("lisinopril", "metformin") if name in line] == [drug]
