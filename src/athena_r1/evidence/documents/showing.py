"""The user's documents in an answer: what differs from a label, and then their passages."""

from collections.abc import Iterable, Sequence
from copy import deepcopy

from athena_r1.core.blocks import (
    Block,
    Notice,
    Passages,
    Quotation,
    Table,
    cited_by,
    notice,
    passages_in,
)
from athena_r1.core.records import Evidence, FromDocuments, own_name
from athena_r1.core.trace import SEARCH_DOCUMENTS, ResultEntry
from athena_r1.evidence.documents.piece import Piece

DIFFERS = "differs from the label"


def block_of(piece: Piece, item: Evidence, marked: Sequence[int], *, differs: bool) -> Passages:
    name, date = own_name(item), item["effective_date"] or ""
    quotation = Quotation(
        kind="quotation",
        drug=name[0].upper() + name[1:],
        place=piece.place,
        caption=f"{date}; {DIFFERS if differs else 'not the label'}",
        passages=[[item["id"]]],
        evidence=[item["id"]],
        lines=[*piece.lead, *piece.lines, *piece.notes],
        deciding=[],
        document={"file": item["source"], "date": date},
    )
    if not piece.cells:
        return quotation
    return Table(
        kind="table",
        drug=quotation["drug"],
        place=quotation["place"],
        caption=quotation["caption"],
        passages=quotation["passages"],
        evidence=quotation["evidence"],
        titles=piece.lead,
        header=piece.header,
        rows=[piece.cells],
        notes=piece.notes,
        marked=[[0, column] for column in marked],
        document=quotation["document"],
    )


def without_documents(results: Iterable[ResultEntry]) -> list[ResultEntry]:
    """What is left to say what the labels say. A child's report may hold passages of both."""
    kept: list[ResultEntry] = []
    for result in (one for one in results if one["call"]["name"] != SEARCH_DOCUMENTS):
        if own := {item["id"] for item in result["evidence"] if item.get("own") == "document"}:
            evidence = [item for item in result["evidence"] if item["id"] not in own]
            findings = [one for one in result["findings"] if own.isdisjoint(one["evidence"])]
            result = {**result, "evidence": evidence, "findings": findings}
        kept.append(result)
    return kept


def differences_in(found: Sequence[FromDocuments]) -> list[Notice]:
    sentences = dict.fromkeys(text for one in found for text in one["differences"])
    text = " ".join([*sentences, "Both are quoted."])
    return [notice("Your documents differ from the label", text)] if sentences else []


def beside(body: Sequence[Block], found: Sequence[FromDocuments]) -> list[Block]:
    """The body, and then the documents' passages: each once, and those of one place together.

    One that a statement's mark names is moved there, with its number.
    """
    passages = deepcopy([block for one in found for block in one["passages"]])
    own = set(cited_by(block for block in passages if "document" in block))
    moved = [b for b in body if b["kind"] == "quotation" and own.issuperset(b["evidence"])]
    captions = {id: block["caption"] for block in moved for id in block["evidence"]}
    rest = [block for block in body if block not in moved]
    shown = set(cited_by(passages_in(rest)))
    blocks: list[Passages] = []
    for block in passages:
        if shown.issuperset(block["evidence"]):
            continue
        shown.update(block["evidence"])
        if number := captions.get(block["evidence"][-1]):
            block["caption"] = f"{number}; {block['caption']}"
        if not any(_took_in(earlier, block) for earlier in blocks if "document" in earlier):
            blocks.append(block)
    at = next((n for n, block in enumerate(rest) if block.get("nearby")), len(rest))
    return [*rest[:at], *blocks, *rest[at:]]


def _took_in(first: Passages, second: Passages) -> bool:
    if any(first.get(key) != second.get(key) for key in ("drug", "place", "caption")):
        return False
    if first["kind"] == "table" and second["kind"] == "table":
        if (first["titles"], first["header"]) != (second["titles"], second["header"]):
            return False
        first["marked"] += [[len(first["rows"]), column] for _, column in second["marked"]]
        first["rows"] += second["rows"]
        first["notes"] += [note for note in second["notes"] if note not in first["notes"]]
    elif first["kind"] == "quotation" and second["kind"] == "quotation":
        has_same_lead = len(second["lines"]) == 2 and first["lines"][0] == second["lines"][0]
        first["lines"] += second["lines"][has_same_lead:]
    else:
        return False
    first["passages"] += second["passages"]
    first["evidence"] += second["evidence"]
    return True
