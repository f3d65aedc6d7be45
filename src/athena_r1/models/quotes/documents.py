"""The search of the user's own documents that a case calls for."""

from collections.abc import Collection, Sequence

from athena_r1.core.ledger import call_signature, fresh_results
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import SEARCH_DOCUMENTS, Entry
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.plan import MAX_DRUGS


def searches_to_make(
    case: Case, trace: Sequence[Entry], at_hand: Collection[str], further: Sequence[str] = ()
) -> list[ToolCall]:
    """None if it has been made since the last note. A child leaves it to its parent."""
    drugs = list(dict.fromkeys([*(case.subjects if case.drugs else ()), *further]))[:MAX_DRUGS]
    arguments = {"drug_names": drugs, "review": case.is_review}
    call = ToolCall(id="", name=SEARCH_DOCUMENTS, arguments=arguments)
    made = (call_signature(result["call"]) for result in fresh_results(trace))
    is_wanted = SEARCH_DOCUMENTS in at_hand and not case.task
    return [call] if is_wanted and call_signature(call) not in made else []
