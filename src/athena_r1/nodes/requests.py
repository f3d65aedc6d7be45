"""What the clinician is asked and may answer, in the shape that agent-chat-ui renders."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError

from athena_r1.core.errors import InputError
from athena_r1.core.text import checked_note, checked_text
from athena_r1.core.trace import ASK_CLINICIAN
from athena_r1.evidence.patient.values import text_of

FINAL_ANSWER = "final_answer"
_MAX_ANSWER_CHARACTERS = 100_000
_WRITTEN_AGAIN = (
    "This is not your edit: a note came that had not been heard, so the answer was written again."
)
_DOES_NOT_KNOW = re.compile(r"(?i)unknown|unsure|no idea|n[o'’]?t (?:know|sure|have)")

Request = dict[str, Any]


class Action(BaseModel):
    name: str
    args: dict[str, JsonValue]


class Approve(BaseModel):
    type: Literal["approve"]


class Edit(BaseModel):
    type: Literal["edit"]
    edited_action: Action


class Reject(BaseModel):
    type: Literal["reject"]
    message: str | None = None


Decision = Approve | Edit | Reject
_DECISIONS = TypeAdapter(list[Annotated[Decision, Field(discriminator="type")]])


def review_request(actions: Sequence[Action], description: str) -> Request:
    return _request("review", None, actions, description, ["approve", "edit", "reject"])


def answer_request(text: str, preview: str, earlier_edit: str | None) -> Request:
    action = Action(name=FINAL_ANSWER, args={"answer": text})
    if earlier_edit is None:
        return review_request([action], preview)
    request = review_request([action], f"{_WRITTEN_AGAIN}\n\n{preview}")
    return request | {"remark": _WRITTEN_AGAIN, "edit": earlier_edit}


def question_request(question: str) -> Request:
    """A client that has only review buttons replies by editing `reply`; rejecting is "unknown"."""
    # agent-chat-ui's card shows only the arguments.
    action = Action(name=ASK_CLINICIAN, args={"question": question, "reply": ""})
    return _request("question", question, [action], question, ["edit", "reject"])


def read_reply(response: Any, request: Request) -> str:
    if not isinstance(response, Mapping | list):
        return checked_note(str(response))
    (decision,) = read_decisions(response, request)
    if isinstance(decision, Edit):
        return checked_note(decision.edited_action.args.get("reply"))
    return "unknown"


def is_unknown(reply: str) -> bool:
    return not text_of(reply) or bool(_DOES_NOT_KNOW.search(reply))


def read_decisions(response: Any, request: Request) -> list[Decision]:
    try:
        decisions = _DECISIONS.validate_python(
            response.get("decisions") if isinstance(response, Mapping) else response
        )
    except ValidationError:
        raise InputError(
            'Decisions are a list of {"type": "approve"}, {"type": "reject", "message": …} or '
            '{"type": "edit", "edited_action": {"name": …, "args": {…}}}.'
        ) from None
    actions = request["action_requests"]
    if len(decisions) != len(actions):
        raise InputError(
            f"Give one decision for each waiting action: {len(actions)}, not {len(decisions)}."
        )
    for decision, action in zip(decisions, actions, strict=True):
        if isinstance(decision, Reject) and (decision.message or "").strip():
            decision.message = checked_note(decision.message)
        elif isinstance(decision, Reject):
            decision.message = None
        elif isinstance(decision, Edit) and action["name"] == FINAL_ANSWER:
            args = decision.edited_action.args
            args["answer"] = checked_text(
                args.get("answer"), "edited answer", _MAX_ANSWER_CHARACTERS
            )
    return decisions


def _request(
    kind: str, question: str | None, actions: Sequence[Action], description: str, allowed: list[str]
) -> Request:
    return {
        "kind": kind,
        "question": question,
        "action_requests": [
            {**action.model_dump(), "description": description} for action in actions
        ],
        "review_configs": [
            {"action_name": action.name, "allowed_decisions": allowed} for action in actions
        ],
    }
