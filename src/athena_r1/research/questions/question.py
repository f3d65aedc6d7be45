"""A question with its key. As a JSON line it has the published shape, and says more."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from athena_r1.core.records import ToolCall

TEMPLATES = "templates"  # the writer of a question that no model wrote

Kind = Literal["drug", "disease", "chain"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Marking(BaseModel):
    """The words by which an open answer is known. With none, no label covers the question."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    phrases: list[str] = []  # any one shows the deciding statement
    numbers: list[str] = []  # the spellings of a dose that must be worked out
    wrong: list[str] = []  # of a neighbouring row or direction


class Question(BaseModel):
    id: str
    question: str
    options: dict[str, str] = {}  # by letter; none for an open question
    correct_answer: str  # a letter, or the answer to an open question
    category: str | None = None
    marking: Marking | None = None

    # The rest is known only for the questions that we generate.
    benchmark: str | None = None  # "DrugPC-style"
    writer: str | None = None  # the model's name, or TEMPLATES
    kind: Kind | None = None
    explanation: str = ""
    drugs: list[str] = []  # names by which the label tools find each drug concerned
    set_ids: list[str] = []
    reference_calls: list[ToolCall] = []  # calls that return what the question was written from
    reference_evidence: list[str] = []  # the ids of that, as those calls' evidence
    identities: list[str] = []  # DescriptionPC: the drug must first be named as one of these
