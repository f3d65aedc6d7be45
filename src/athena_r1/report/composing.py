"""The report: a model's draft checked and marked, or quotations, with what only code may add."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from athena_r1.core.blocks import (
    Block,
    FindingBlock,
    Listing,
    Sources,
    cited_by,
    listing,
    notice,
    shortened,
)
from athena_r1.core.ledger import weight
from athena_r1.core.markdown import as_markdown
from athena_r1.core.records import Cell, Claim, Evidence, Extract, Review, Usage
from athena_r1.core.text import printable
from athena_r1.core.trace import REVIEW_MEDICINES
from athena_r1.evidence import citation
from athena_r1.evidence.claims import Checked
from athena_r1.evidence.layout import NEVER_CHECKED, gaps_block
from athena_r1.evidence.passages import section_title
from athena_r1.evidence.review.summary import findings_shown
from athena_r1.nodes import claims
from athena_r1.nodes.composing import failed_statements, outside_label
from athena_r1.nodes.objections import for_the_reader, objections_to, with_objections
from athena_r1.nodes.results import tool_words
from athena_r1.nodes.written import Marked
from athena_r1.report.dossier import Dossier
from athena_r1.report.drafting import HEADINGS, Draft
from athena_r1.report.grid import WORDS, by_weight, kind_of
from athena_r1.report.markup import inert

DISCLAIMER = "Research software, not a medical device."

_QUOTATION_ROOM = 3500
_MOST_UNCONFIRMED, _UNCONFIRMED_CHARACTERS = 8, 400
_NO_MODEL = "No recommendation is made: no language model is connected."
_NOTHING_WRITTEN = notice("", "The model wrote nothing under this heading.")
_OPENING = ("emergency", "bottom_line", "notice")
_SET_ELSEWHERE = ("understood", "gaps", "sources")
_OWN_HEADING = re.compile(r"^([ \t]*)#{1,2}(?= )", re.MULTILINE)


@dataclass(frozen=True)
class Report:
    dossier: Dossier
    sections: Mapping[str, Sequence[Block]]  # by heading
    claims: Sequence[Claim]
    cited: Sequence[Extract] = ()  # the passages that the marks name, as S1, S2 and so on
    written: bool = False  # by a model
    usage: Usage | None = None  # of writing it

    def blocks(self) -> dict[str, list[Block]]:
        dossier = self.dossier
        shown = [block for blocks in self.sections.values() for block in blocks]
        cited = citation.quotations(self.cited, dossier.ledger.evidence)
        read = (dossier.ledger.evidence[id] for id in cited_by([*shown, *cited]))
        sources = Sources(kind="sources", sources=citation.sources_of(read), remarks=[])
        # The printed page has places of their own for these.
        additions: dict[str, list[Block]] = {
            "Key Evidence": [*_grid(dossier.review["cells"]), *cited, sources],
            "Caveats": [*dossier.understood, notice("", DISCLAIMER)],
        }
        return {name: [*own, *additions.get(name, [])] for name, own in self.sections.items()}

    def markdown(self) -> str:
        texts = (
            f"## {heading}\n\n{as_markdown(blocks, inert)}\n"
            for heading, blocks in self.blocks().items()
        )
        return printable("\n".join(texts))

    def html(self) -> str:
        from athena_r1.report.page import page_of

        return page_of(self)


def compose_report(dossier: Dossier, draft: Draft | None) -> Report:
    report = _written(dossier, draft) if draft else _quoted(dossier)
    recommendation, evidence, reasoning, caveats = (report.sections[name] for name in HEADINGS)
    warnings: list[Block] = []
    if draft or not dossier.quoted:
        review, failed = dossier.review, failed_statements(report.claims)
        warnings = [*dossier.warnings, *outside_label(review), *_serious_findings(review), *failed]
    blocks = (
        [*warnings, *recommendation],
        [*evidence, *_unconfirmed(dossier)],
        reasoning,
        [*caveats, *_caveats(dossier, draft)],
    )
    sections = dict(zip(HEADINGS, blocks, strict=True))
    return replace(report, sections=sections, usage=draft.usage if draft else None)


def _serious_findings(review: Review) -> Iterator[Block]:
    """They are quoted under Key Evidence, and must not be missed above it."""
    for finding in review.get("blocks", []):
        if finding["severity"] == "serious":
            yield FindingBlock({**finding, "quotations": []})


def _written(dossier: Dossier, draft: Draft) -> Report:
    text, spans = "", {}
    for name, body in draft.sections.items():
        text += f"## {name}\n"
        start = len(text)
        text += _OWN_HEADING.sub(r"\1###", claims.without_marks(body)) + "\n"
        spans[name] = start, len(text)
    outside = dossier.review["outside_label"]
    checked = claims.check_statements(text, dossier.ledger, dossier.case, outside, dossier.patient)
    objections = objections_to(text, checked, dossier.ledger, dossier.review, dossier.question)
    checked = with_objections(checked, objections)
    failed = [one for one in objections if one.checked.statement.start < spans[HEADINGS[0]][1]]
    checked = [_allowing_for_unconfirmed(one, dossier) for one in checked]
    marked = Marked.of(text, checked, dossier.ledger)
    sections: dict[str, list[Block]] = {
        name: [marked.block(*span) if text[slice(*span)].strip() else _NOTHING_WRITTEN]
        for name, span in spans.items()
    }
    if failed:
        withheld = marked.block(*spans["Recommendation"], failed=True)
        sections["Recommendation"] = [for_the_reader(failed), withheld]
    sections["Key Evidence"] += findings_shown(dossier.review)
    made = [claims.claim_of(one) for one in checked]
    return Report(dossier, sections, made, marked.cited, written=True)


def _allowing_for_unconfirmed(checked: Checked, dossier: Dossier) -> Checked:
    """A client's text can neither support a statement nor excuse a contradicted one."""
    if checked.verdict != "unsupported" or not dossier.unconfirmed:
        return checked
    reason = "No confirmed passage says this. It may rest on text that we could not confirm."
    return replace(checked, evidence=(), verdict="not_checked", kind="not_checked", reason=reason)


def _quoted(dossier: Dossier) -> Report:
    ledger, result = dossier.ledger, dossier.result
    answer = [block for block in dossier.quoted if block["kind"] not in _SET_ELSEWHERE]
    opening = [block for block in answer if block["kind"] in _OPENING]
    passages, quoted = [block for block in answer if block not in opening], result.claims
    if not dossier.has_answer:
        why = f"No recommendation is made: the run gave no answer. {result.bottom_line}"
        opening, passages = [notice("", why)], []
    else:
        opening.append(notice("", _NO_MODEL))
    if not (dossier.quoted and dossier.has_answer):
        ranked = sorted(ledger.findings, key=weight, reverse=True)
        chosen = citation.choose(ranked, ledger.evidence, _QUOTATION_ROOM)
        passages = [*findings_shown(dossier.review), *citation.quotations(chosen, ledger.evidence)]
        quoted = claims.quotation_claims(passages, ledger, dossier.review["outside_label"])
    nothing = notice(
        "", "There is nothing more to quote." if quoted else "There is nothing to quote."
    )
    blocks: tuple[list[Block], ...] = (opening, passages or [nothing], _looked_up(dossier), [])
    return Report(dossier, dict(zip(HEADINGS, blocks, strict=True)), quoted)


def _grid(cells: Sequence[Cell]) -> list[Listing]:
    rows: dict[str, dict[str, list[str]]] = {}
    for cell in by_weight(cells):
        row = rows.setdefault(cell["drug"], {})
        row.setdefault(WORDS[kind_of(cell)], []).append(cell["factor"])
    lines = [
        f"{drug}. " + " ".join(f"{s}: {', '.join(f)}." for s, f in row.items())
        for drug, row in rows.items()
    ]
    return _listed("Coverage grid (the HTML report has each cell's passages)", lines)


def _is_only_for_a_class(name: str, dossier: Dossier) -> bool:
    """Whether the review read this label though it is of none of the patient's drugs."""
    drugs = {re.split(r"[ /]", cell["drug"])[0].lower() for cell in dossier.review["cells"]}
    items = dossier.ledger.evidence.values()
    tools = {item["tool"] for item in items if item["drug"] and citation.name_of(item) == name}
    return tools == {REVIEW_MEDICINES} and not any(drug in name.lower() for drug in drugs)


def _looked_up(dossier: Dossier) -> list[Block]:
    read: dict[str, dict[str, None]] = {}
    for item in dossier.ledger.evidence.values():
        read.setdefault(citation.name_of(item), {})[_what_was_read(item)] = None
    if not read:
        return [notice("", "No model reasoned about this case, and no passage could be read.")]
    aside = [name for name in read if _is_only_for_a_class(name, dossier)]
    lines = [f"{name}: {'; '.join(read[name])}" for name in read if name not in aside]
    if aside:
        lines.append(f"Read only to learn which drugs a class holds: {'; '.join(aside)}")
    opening = "No model reasoned about this case. Code chose the passages above, out of these:"
    return [notice("", opening), listing("", lines)]


def _what_was_read(item: Evidence) -> str:
    if item["section"]:
        return section_title(item["section"])
    if item["source"] == "calculator":
        return item["text"].partition("\n")[0].removesuffix(".")
    return "not a label" if "own" in item else tool_words(item["tool"])


def _unconfirmed(dossier: Dossier) -> list[Listing]:
    lines = [
        f'[not checked] {name}: "{shortened(claims.without_marks(text), _UNCONFIRMED_CHARACTERS)}"'
        for name, text in dossier.unconfirmed[:_MOST_UNCONFIRMED]
    ]
    if more := len(dossier.unconfirmed[_MOST_UNCONFIRMED:]):
        lines.append(f"[not checked] And {more} more results.")
    return _listed("Sent to us, and not confirmed", lines)


def _caveats(dossier: Dossier, draft: Draft | None) -> Iterator[Block]:
    result = dossier.result
    if draft and draft.cut_off:
        yield notice(
            "The model's text was cut off", "It reached max_new_tokens, and is incomplete."
        )
    if result.status == "insufficient_evidence" and not result.rejected:
        yield notice("The evidence did not settle the question")
    yield from _listed(
        "In the run's answer, the sources contradict",
        [f"{c['text']} {c['reason']}" for c in result.claims if c["verdict"] == "contradicted"],
    )
    yield from gaps_block(result.gaps)
    yield from _listed("The clinician's notes", [note["text"] for note in result.notes])
    yield notice("", " ".join([*dossier.remarks, NEVER_CHECKED]))


def _listed(title: str, lines: list[str]) -> list[Listing]:
    return [listing(title, lines)] if lines else []
