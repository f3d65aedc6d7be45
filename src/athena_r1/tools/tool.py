"""A tool of the catalogue."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from athena_r1.core.records import ToolSpec


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    source: str  # "openfda", "opentargets", "monarch", "athena", "own", or a ToolUniverse category
    aliases: tuple[str, ...] = ()  # earlier names
    # Label tools only: the label fields that each argument searches, and those returned.
    searched_fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    returned_fields: tuple[str, ...] = ()
    category: str | None = None  # where ToolUniverse keeps it; None if it has no such tool
    dropped_arguments: tuple[str, ...] = ()  # of earlier releases: accepted, and without effect
    key_variables: tuple[str, ...] = ()  # environment variables that hold its service's keys
    definition: Mapping[str, Any] | None = None  # of a generated tool, in ToolUniverse's shape
    own: Any = None  # the LangChain tool, if the user gave it

    @property
    def name(self) -> str:
        return self.spec["name"]

    @property
    def reads_labels(self) -> bool:
        """If so, its result depends on the question as well as on the arguments."""
        return self.source in {"openfda", "athena"}
