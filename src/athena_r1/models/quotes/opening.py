"""The bottom line of an answer, from the words that were found to decide."""

from collections.abc import Mapping, Sequence

from athena_r1.core.blocks import Block, ComparedRow, Comparison
from athena_r1.core.records import Evidence, Extract
from athena_r1.core.trace import ResultEntry
from athena_r1.evidence import citation

SURE = 0.75  # of `belief_in`


def belief_in(decided: ResultEntry) -> float:
    """The share of the belief that the deciding words are from the right passages."""
    return sum(one["score"] for one in decided["findings"][: decided["decision"]["passages"]])


def bottom_lines(
    decided: Sequence[ResultEntry], found: Sequence[Extract], evidence: Mapping[str, Evidence]
) -> list[Block]:
    """One or none. Where the deciding words were not looked for, the best passage stands in."""
    for result in decided[:1]:
        decision = result["decision"]
        quoted = citation.quotations(result["findings"][: decision["passages"]], evidence)
        line = citation.bottom_line(
            decision["text"],
            rests_on=quoted,
            deciding=decision["deciding"],
            severity="serious" if decision["is_serious"] else None,
        )
        return [line]
    return [
        citation.bottom_line(
            " ".join(citation.plain_lines(best, evidence)),
            rests_on=citation.quotations([best], evidence),
        )
        for best in found[:1]
    ]


def side_by_side(decided: Sequence[ResultEntry]) -> list[Block]:
    """What each label says for this patient, where the drugs are alternatives."""
    rows = []
    for result in decided:
        decision = result["decision"]
        cited = [] if decision["unmet"] else result["findings"][: decision["passages"]]
        rows.append(
            ComparedRow(
                heading=result["call"]["arguments"]["drug_names"][0],
                cells=[decision["unmet"] or decision["text"]],
                evidence=[id for finding in cited for id in finding["evidence"]],
            )
        )
    evidence = [id for row in rows for id in row["evidence"]]
    columns = ["What its label says"]
    table = Comparison(kind="comparison", title="", columns=columns, rows=rows, evidence=evidence)
    return [table] if rows else []
