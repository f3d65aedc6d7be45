"""The opening of an answer for which a dose was worked out."""

from collections.abc import Mapping, Sequence

from athena_r1.core.blocks import Block
from athena_r1.core.records import Evidence
from athena_r1.core.trace import ResultEntry
from athena_r1.evidence import citation


def worked_dose(results: Sequence[ResultEntry]) -> ResultEntry | None:
    """The latest, unless a serious finding keeps the first place."""
    findings = (f for one in results if "review" in one for f in one["review"].get("findings", ()))
    if any(finding["severity"] == "serious" for finding in findings):
        return None
    return next((one for one in reversed(results) if "dosing" in one), None)


def dose_blocks(results: Sequence[ResultEntry], evidence: Mapping[str, Evidence]) -> list[Block]:
    """The bottom line, the sums and their passages."""
    if (result := worked_dose(results)) is None:
        return []
    dosing, quoted = result["dosing"], citation.quotations(result["findings"], evidence)
    line = citation.bottom_line(dosing["summary"], rests_on=quoted, deciding=dosing["deciding"])
    return [line, *dosing["calculations"], *quoted]
