"""The state of one agent. It is plain data, and its names are part of the stored format."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired

from langchain_core.messages import AnyMessage
from langgraph.channels import DeltaChannel, EphemeralValue
from pydantic import ConfigDict, GetPydanticSchema, with_config
from typing_extensions import TypedDict

from athena_r1.core.blocks import Block, Notice
from athena_r1.core.records import Gap, MissingFact, ToolCall, Usage
from athena_r1.core.result import AnswerResult
from athena_r1.core.trace import Entry, ResultEntry
from athena_r1.nodes.messages import merge_messages

FORMAT = 2  # since 2, the trace holds stubs of what `messages` and `returned` hold

# A snapshot stores the whole list again, which would make long runs grow quadratically.
_NO_SNAPSHOTS = 1_000_000

StopReason = Literal["rounds", "tokens", "malformed", "time"]


class Agent(TypedDict):
    """Who is reasoning: "main", "main.sub-1", "main.sub-1.sub-1"."""

    id: str
    level: int
    parent: str | None
    call: ToolCall | None  # the CallAgent call that a child answers


class Spent(TypedDict):
    """What an agent and all its children have used."""

    rounds: int
    usage: Usage
    tools: list[str]


class Allowance(TypedDict):
    rounds: int
    tokens: int | None


class Arrival(TypedDict):
    """A result on its way to `integrate`."""

    result: ResultEntry
    spent: NotRequired[Spent]  # by a child


class Draft(TypedDict):
    """An answer on its way to `finish`."""

    text: str
    insufficient: bool
    gaps: list[Gap]
    warnings: list[Notice | str]  # Markdown in older threads
    blocks: NotRequired[list[Block]]  # of which `text` is a rendering, if no model wrote it
    by_code: NotRequired[bool]  # it says only that there is no answer
    relied_on: NotRequired[list[str]]  # the evidence of the passage that the model named
    failure: NotRequired[str]  # why a child has none
    preview: NotRequired[str]  # the whole answer, for a reviewer
    preview_blocks: NotRequired[list[Block]]
    edited: NotRequired[bool]
    reviewed: NotRequired[bool]


class Grounds(TypedDict):
    """What went into the latest answer besides the trace. A report needs it too."""

    warnings: list[Block | str]  # the draft's; Markdown in older threads
    understood: Block | str  # the same; empty if nothing is known of a patient
    added: list[ResultEntry]  # what `verify` looked up


class Compaction(TypedDict):
    """Indexes into the trace, which itself is never changed."""

    shortened_before: int
    folded_before: int


class Progress(TypedDict):
    """What a step did that added no message. It lasts for that step."""

    round: int
    added: list[str]  # the kinds of the trace's new entries
    next: list[str]


@with_config(ConfigDict(extra="allow"))
class PatientFacts(TypedDict, total=False):
    """The usual keys of a patient as JSON. Their synonyms and FHIR R4 are read too."""

    age: float | str
    sex: str
    weight: float | str
    pregnant: bool | str
    allergies: list[str | dict[str, Any]] | str
    conditions: list[str | dict[str, Any]]
    medications: list[str | dict[str, Any]]
    labs: dict[str, Any]


def _shown_to_clients_as(shape: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(shape))


def _unite(items: dict[str, Any], writes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return items | {key: item for write in writes for key, item in write.items()}


def _extend(items: list[Any], writes: Sequence[list[Any]]) -> list[Any]:
    return [*items, *(item for write in writes for item in write)]


def _gather(arrived: list[Arrival], write: list[Arrival] | None) -> list[Arrival]:
    return [] if write is None else [*arrived, *write]


Arrivals = Annotated[list[Arrival], _gather]
Messages = Annotated[
    list[AnyMessage], DeltaChannel(merge_messages, snapshot_frequency=_NO_SNAPSHOTS)
]
GivenPatient = Annotated[Any, _shown_to_clients_as(str | PatientFacts | None)]
Result = Annotated[dict[str, Any] | None, _shown_to_clients_as(AnswerResult | None)]
LatestProgress = Annotated[Progress, EphemeralValue]


class Input(TypedDict):
    messages: Messages
    patient: NotRequired[GivenPatient]


class Output(TypedDict):
    messages: Messages
    result: Result
    progress: NotRequired[LatestProgress]  # for stream mode "updates"; gone when the run ends


class State(TypedDict):
    messages: Messages
    patient: GivenPatient
    result: Result
    progress: LatestProgress

    format: int
    agent: Agent
    trace: Annotated[list[Entry], DeltaChannel(_extend, snapshot_frequency=_NO_SNAPSHOTS)]
    # What a result holds besides its content, by the id of its message. See story.py.
    returned: Annotated[dict[str, Any], DeltaChannel(_unite, snapshot_frequency=_NO_SNAPSHOTS)]
    compaction: Compaction
    summaries: Annotated[list[list[str]], DeltaChannel(_extend, snapshot_frequency=_NO_SNAPSHOTS)]
    children: int  # started so far, which numbers the next
    asked: list[str]  # the missing facts that the clinician was asked for

    # These start afresh with each question.
    question_id: str | None
    started_at: float
    round: int
    allowance: Allowance
    spent: Spent
    malformed: int  # replies in a row
    revised: bool  # a contradicted answer has been sent back
    stop: StopReason | None
    calls: list[ToolCall]  # of this round, as they will run
    arrivals: Arrivals
    afterword: list[Entry]  # to follow this round's results in the trace
    to_ask: MissingFact | None
    draft: Draft | None
    grounds: Grounds | None


Update = dict[str, Any]

MAIN_AGENT = Agent(id="main", level=0, parent=None, call=None)


def no_answer(text: str = "No answer was reached.") -> Draft:
    return Draft(text=text, insufficient=True, gaps=[], warnings=[], by_code=True)


def opening(agent: Agent, allowance: Allowance, started_at: float) -> Update:
    """The values with which work on a question starts."""
    return {
        "format": FORMAT,
        "agent": agent,
        "result": None,
        "started_at": started_at,
        "round": 0,
        "allowance": allowance,
        "spent": Spent(rounds=0, usage=Usage(prompt_tokens=0, completion_tokens=0), tools=[]),
        "malformed": 0,
        "revised": False,
        "stop": None,
        "calls": [],
        "afterword": [],
        "to_ask": None,
        "draft": None,
        "grounds": None,
    }
