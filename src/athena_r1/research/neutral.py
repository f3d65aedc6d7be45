"""An answer's blocks as raters see them: what it says, and nothing of how the program works."""

from collections.abc import Iterator, Sequence

from athena_r1.core.blocks import Block, GapReason, Gaps, Passages, Statement
from athena_r1.core.markdown import escaped, markdown_table, notice_words, rows_of

# The words of these gaps name the program's sources and limits.
_IN_GENERAL: dict[GapReason, str] = {
    "unavailable": "A source could not be reached.",
    "not_found": "Not everything that was looked for was found.",
    "not_checked": "Not everything could be checked.",
}
_FAILED = "The following did not hold up against the sources."


def neutral_text(blocks: Sequence[Block]) -> str:
    is_sourced = any(block["kind"] == "sources" and block["sources"] for block in blocks)
    # Under a model's text, captions number the passages for its verdicts.
    captions = not any(block["kind"] == "written" or "parts" in block for block in blocks)
    paragraphs = (
        "\n".join(filter(None, _lines(block, is_sourced=is_sourced, captions=captions)))
        for block in blocks
    )
    return "\n\n".join(filter(None, paragraphs))


def _lines(block: Block, *, is_sourced: bool, captions: bool) -> Iterator[str]:  # noqa: C901
    match block["kind"]:
        case "emergency":
            yield block["text"]
        case "bottom_line":
            yield _said(block["parts"]) if "parts" in block else block.get("neutral", block["text"])
        case "notice":
            yield block.get("neutral", notice_words(block))
        case "finding":
            yield f"{block['title']}: {block['text']}"
            for quotation in block["quotations"]:
                yield from _passages(quotation, captions=captions)
        case "quotation" | "table":
            yield from _passages(block, captions=captions)
        case "calculation":
            worked = " = ".join(filter(None, [block["formula"], block["result"]]))
            yield f"{block['name']}: {worked}"
        case "comparison":
            yield _title(block["title"])
            yield markdown_table(["", *block["columns"]], rows_of(block), [])
        case "written":
            yield from [f"{_FAILED}\n" * block["failed"], _said(block["parts"])]
        case "listing":
            yield _title(block.get("neutral", block["title"]))
            yield from (f"- {escaped(line)}" for line in block["lines"])
        case "understood":
            yield from block["flags"]
        case "gaps":
            yield from _gaps(block, is_sourced=is_sourced)


def _title(words: str) -> str:
    return words and f"**{words}**"


def _said(parts: Sequence[Statement]) -> str:
    return "".join(part["text"] for part in parts).strip()


def _passages(block: Passages, *, captions: bool) -> Iterator[str]:
    where = ", ".join(filter(None, [block["drug"], block["place"]]))
    yield f"{where} ({block['caption']}):" if captions and block["caption"] else f"{where}:"
    if block["kind"] == "quotation":
        yield from map(escaped, block["lines"])
    else:
        table = markdown_table(block["header"], block["rows"], [])
        yield from [*map(escaped, block["titles"]), table, *map(escaped, block["notes"])]


def _gaps(block: Gaps, *, is_sourced: bool) -> Iterator[str]:
    """Only a system that reads sources would say that it had checked nothing."""
    for line in block["lines"]:
        if line["why"] == "missing_patient_fact":
            yield f"{line['title']}: {line['text']}"
        elif is_sourced or line["why"] != "not_checked":
            yield _IN_GENERAL.get(line["why"], line["text"])
