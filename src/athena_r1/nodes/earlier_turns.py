"""The messages that came with a question, as the turns that a thread would have had."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from athena_r1.core.errors import InputError
from athena_r1.core.records import Usage
from athena_r1.core.text import checked_question
from athena_r1.core.trace import Entry, NoteEntry, QuestionEntry, ThoughtEntry
from athena_r1.nodes.edits import has_attachment
from athena_r1.nodes.story import is_a_step

_ANSWER_CHARACTERS = 4_000
_ANSWERS_SHOWN = 5
_MOST_CHARACTERS = 100_000


def earlier_turns(messages: Sequence[AnyMessage]) -> list[Entry]:
    """Only people's words are facts. Tool messages are dropped: evidence is what we looked up."""
    said = [one for one in messages if not is_a_step(one) and one.text.strip()]
    answers = [at for at, one in enumerate(said) if isinstance(one, AIMessage)]
    if sum(len(one.text) for one in said if not isinstance(one, AIMessage)) > _MOST_CHARACTERS:
        raise InputError(f"The earlier messages have more than {_MOST_CHARACTERS:,} characters.")
    turns: list[Entry] = []
    for at, message in enumerate(said):
        if turns and (key := message.response_metadata.get("note_key")):
            # It is still in the inbox, and would be heard again as if it were the latest news.
            text, id = checked_question(str(message.text)), str(message.id)
            turns.append(NoteEntry(kind="note", text=text, round=1, key=key, message_id=id))
        elif not isinstance(message, AIMessage):
            turns.append(_question(message))
        elif turns and at in answers[-_ANSWERS_SHOWN:]:
            if turns[-1]["kind"] == "thought":
                turns.pop()  # a step on the way to the answer
            turns.append(_answer(str(message.text)))
    return turns


def first_with_record(messages: Sequence[AnyMessage], record_key: str) -> int | None:
    """Where the question stands that was first answered on this very record."""
    asked = None
    for at, message in enumerate(messages):
        if message.response_metadata.get("record_key") == record_key:
            return asked
        if isinstance(message, AIMessage) and not is_a_step(message):
            asked = None
        elif isinstance(message, HumanMessage) and asked is None:
            asked = at
    return None


def _question(message: AnyMessage) -> QuestionEntry:
    text = checked_question(str(message.text))
    entry = QuestionEntry(kind="question", text=text, asked=text)
    if not isinstance(message, HumanMessage):
        entry["transcript"] = f"System: {text}"
    elif has_attachment(message):
        entry["transcript"] = f"{text}\n\n[An attachment was not read.]"
    return entry


def _answer(text: str) -> ThoughtEntry:
    if len(text) > _ANSWER_CHARACTERS:
        text = f"{text[:_ANSWER_CHARACTERS]} [cut short]"
    usage = Usage(prompt_tokens=0, completion_tokens=0)
    return ThoughtEntry(
        kind="thought", raw="", reasoning="", calls=[], answer=text, usage=usage, given=True
    )
