"""Let a draft go forward, unless the clinician has more to say."""

from typing import Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from athena_r1.core.options import RunOptions
from athena_r1.nodes.inbox import check_mail
from athena_r1.nodes.state import State

Next = Literal["think", "finish", "verify", "report"]


async def finish(state: State, runtime: Runtime[RunOptions]) -> Command[Next]:
    mail = await check_mail(runtime)
    if mail.pause:
        return Command(goto="finish")
    if mail.unread(state["trace"], state["round"]):
        return Command(update={"draft": None}, goto="think")
    return Command(goto="report" if state["agent"]["level"] else "verify")
