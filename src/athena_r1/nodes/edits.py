"""What a client changed in the state of a paused thread. It counts as the clinician's notes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import InputError
from athena_r1.core.ledger import latest_question, notes_in
from athena_r1.core.text import checked_question
from athena_r1.core.trace import NoteEntry
from athena_r1.evidence.case import over_all_words
from athena_r1.evidence.patient import Patient, describe
from athena_r1.evidence.patient.reading import read_with_note
from athena_r1.nodes.second_reading import read_again
from athena_r1.nodes.state import State
from athena_r1.nodes.story import is_an_answer, note_id
from athena_r1.nodes.workbench import Workbench

_CORRECTED = "The patient's record was corrected. It prevails over what was said before:"


def is_edited(state: State) -> bool:
    return bool(state.get("patient") or unheard(state))


async def notes_of_edits(state: State, bench: Workbench) -> list[NoteEntry]:
    """Added and rewritten messages, and then a new `patient`."""
    before, round = state["trace"], state["round"] + 1
    notes = [
        NoteEntry(
            kind="note",
            text=text_of(message),
            round=round,
            key=f"edit-{position}",
            message_id=str(message.id),
        )
        for position, message in enumerate(unheard(state), len(before))
    ]
    if patient := await understood(state.get("patient"), bench):
        trace = [*before, *notes]
        record = await off_loop(over_all_words, patient, trace, bench.labels().mentions)
        text = f"{_CORRECTED}\n{await off_loop(describe, patient)}"
        key = f"edit-{len(trace)}"
        notes.append(NoteEntry(kind="note", text=text, round=round, key=key, record=record))
    return notes


def unheard(state: State) -> list[AnyMessage]:
    """Human and system messages from the question on, unless the trace has their present words."""
    messages = since_the_question(state)
    if not messages:
        return []
    heard = {note_id(note, state): note["text"] for note in notes_in(state["trace"])}
    heard.setdefault(str(state["question_id"]), latest_question(state["trace"]))
    return [
        message
        for message in messages
        if is_told(message) and not _says(message, heard.get(str(message.id)))
    ]


def is_told(message: AnyMessage) -> bool:
    is_system = isinstance(message, SystemMessage) and bool(message.text.strip())
    return is_system or isinstance(message, HumanMessage)


def since_the_question(state: State) -> Sequence[AnyMessage]:
    """With the question itself. If that was removed, those since the last answer."""
    messages, question_id = state["messages"], state.get("question_id")
    if question_id is None:  # a child
        return []
    places = range(len(messages) - 1, -1, -1)
    asked = (at for at in places if messages[at].id == question_id)
    answered = (at + 1 for at in places if is_an_answer(messages[at]))
    return messages[next(chain(asked, answered), 0) :]


def text_of(message: AnyMessage) -> str:
    """An attached chart that went unread would look as if it had been taken into account."""
    if has_attachment(message):
        raise InputError("Attachments are not read. Paste their text into the question instead.")
    return checked_question(str(message.text))


def has_attachment(message: AnyMessage) -> bool:
    return any(block["type"] != "text" for block in message.content_blocks)


async def understood(patient: Any, bench: Workbench) -> Patient | None:
    """The facts of a patient's record, without its names and identifiers."""
    if patient is None or patient == "":
        return None
    read, note = await off_loop(lambda: read_with_note(patient, bench.labels().mentions))
    return await read_again(read, note, bench)


def _says(message: AnyMessage, text: str | None) -> bool:
    try:
        return text is not None and text_of(message) == text.strip()
    except InputError:
        return False
