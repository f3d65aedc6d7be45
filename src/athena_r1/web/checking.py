"""The route that checks a text."""

from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from athena_r1.core.blocking import off_loop
from athena_r1.core.result import CheckResult
from athena_r1.service import checking
from athena_r1.web.caller import Caller

router = APIRouter(tags=["Checking"])


class Text(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str
    patient: str | dict[str, Any] | None = Field(None, description="Text, JSON or a data: URL.")


@dataclass
class Checked(CheckResult):
    shown: checking.Shown = field(kw_only=True)


@router.post("/checks")
async def check(body: Text, call: Caller) -> Checked:
    """Check each statement of a text against the labels. Nothing is stored."""
    result = await call.runner.attend(
        call.request, lambda: checking.check(call.service, body.text, body.patient)
    )
    return Checked(**vars(result), shown=await off_loop(checking.shown, result))
