"""The trace of a run: what was asked, thought, called and returned, in order."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from athena_r1.core.records import ToolCall, ToolResult, ToolSpec, Usage

TOOL_RAG = "Tool_RAG"
CALL_AGENT = "CallAgent"
ASK_CLINICIAN = "AskClinician"
FINISH = "Finish"
RELAY = "Call_Tool"
REVIEW_MEDICINES = "FDA_review_medicines_for_patient"
CALCULATE_DOSE = "FDA_calculate_dose_by_drug_name"
FIND_DECIDING = "FDA_find_deciding_words"
FIND_REACTION = "FDA_find_reaction_among_drugs"
SEARCH_DOCUMENTS = "search_own_documents"
CONTROL_TOOLS = frozenset({TOOL_RAG, CALL_AGENT, ASK_CLINICIAN, FINISH})

_MOST_UNREAD = 12


class QuestionEntry(TypedDict):
    """What the user asked. A follow-up adds another."""

    kind: Literal["question"]
    text: str  # what a model is shown: with the patient and, for a child agent, its task
    asked: NotRequired[str]  # the user's words alone
    patient: NotRequired[dict[str, Any]]  # the facts of the record that came with them
    # Shown to a model in place of `text`. Its assistant turns are never read as patient facts.
    transcript: NotRequired[str]
    task: NotRequired[str]  # a child's task alone
    record_key: NotRequired[str]  # equal for records that were read alike


def as_shown(question: QuestionEntry) -> str:
    text = question.get("transcript", question["text"])
    return "\n\n".join(filter(None, [text, _unread(question)]))


def _unread(question: QuestionEntry) -> str:
    """A model sees only the facts that were read, and must not take them for the whole record."""
    if not (parts := question.get("patient", {}).get("unread")):
        return ""
    # A record of format 1 holds the place alone.
    places = list(dict.fromkeys(part if isinstance(part, str) else part["where"] for part in parts))
    return (
        f"Not read in the patient's record, and so not shown: {'; '.join(places[:_MOST_UNREAD])}. "
        "Facts that change the answer may be missing. Say so."
    )


class ThoughtEntry(TypedDict):
    """One reply of the backend."""

    kind: Literal["thought"]
    raw: str  # the whole output, as it came
    reasoning: str
    calls: list[ToolCall]  # never Finish, which becomes `answer`
    answer: str | None  # free of markup; None while the work goes on
    usage: Usage
    by_code: NotRequired[bool]  # a round of reading that was made for the model
    given: NotRequired[bool]  # an assistant's earlier turn, which came with the input
    message: NotRequired[dict[str, Any]]  # a chat provider's own, to go back to it whole


class ResultEntry(ToolResult):
    """What one call returned. Results follow their thought, in the order of its calls."""

    kind: Literal["result"]
    call: ToolCall
    tools: list[ToolSpec]  # what a Tool_RAG call found
    notes_heard: NotRequired[int]  # how many of the clinician's notes it took into account
    rejected: NotRequired[bool]  # by the clinician, so it never ran
    memory_key: NotRequired[str]  # equal for calls that would return the same
    stands: NotRequired[bool]  # a later call of the same does not supersede it: it may have acted


class Correction(TypedDict):
    """One fact of the patient, changed or removed by the clinician."""

    kind: str  # a field of the patient
    was: Any  # its value, or one entry of its list
    now: dict[str, Any]  # the fields that take its place; empty if it is removed
    words: str  # the same for a reader


class NoteEntry(TypedDict):
    """Words of the clinician, given during the run."""

    kind: Literal["note"]
    text: str
    message_id: NotRequired[str]  # if it came as an edit of `messages`
    record: NotRequired[dict[str, Any]]  # an edited `patient`, which `text` then only describes
    round: int
    key: str
    correction: NotRequired[Correction]  # `text` then only describes it, and is never read back


class NoticeEntry(TypedDict):
    """Words of the program to the model: a call was malformed, or earlier rounds were folded."""

    kind: Literal["notice"]
    text: str
    edit: NotRequired[str]  # the clinician's own answer, of which it tells


Entry = QuestionEntry | ThoughtEntry | ResultEntry | NoteEntry | NoticeEntry

# A turn of the published `conversation`: `role`, `content`, and `tool_calls` as a JSON string.
Turn = dict[str, Any]
