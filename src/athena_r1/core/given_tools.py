"""The user's own tools, as the value of a setting."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from athena_r1.core.records import ToolSpec


@dataclass(frozen=True)
class GivenTool:
    """Only the name is stored, so the rest is None in the settings that a thread brings."""

    name: str
    spec: ToolSpec | None = field(default=None, repr=False, compare=False)
    tool: Any = field(default=None, repr=False, compare=False)  # a LangChain tool
    identity: int | None = None  # Tools cannot be hashed, and settings must be.


def _read(value: Any) -> GivenTool:
    match value:
        case GivenTool():
            return value
        case {"object": str(name)}:
            return GivenTool(name)
    raise ValueError("must be given to AthenaR1 or build_graph")


OwnTool = Annotated[
    GivenTool, PlainValidator(_read), PlainSerializer(lambda given: {"object": given.name})
]
