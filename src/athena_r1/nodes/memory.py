"""The run's memory, which answers a call that was made before."""

import hashlib
from collections.abc import Iterable

from athena_r1.core.ledger import call_signature
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import SEARCH_DOCUMENTS, ResultEntry
from athena_r1.tools.catalogue import Catalogue


def memory_key(call: ToolCall, case: str, catalogue: Catalogue) -> str:
    """Equal for calls that would return the same, under any of a tool's names."""
    tool = catalogue.get(call["name"])
    signature = call_signature({**call, "name": tool.name} if tool else call)
    if tool and tool.reads_labels:  # its passages are ranked by the case, which a note changes
        signature += case
    # It may act, or answer otherwise each time.
    if tool and (tool.own or tool.name == SEARCH_DOCUMENTS):
        signature += call["id"]
    return hashlib.sha256(signature.encode()).hexdigest()[:16]


def recall(results: Iterable[ResultEntry], key: str) -> ResultEntry | None:
    return next((result for result in results if result.get("memory_key") == key), None)
