"""The statements of a draft, each with its verdict, and the draft with those verdicts marked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from athena_r1.core.blocks import Block, Statement
from athena_r1.core.blocks import passages_in as quoted_in
from athena_r1.core.ledger import Ledger, fresh_results, results_in
from athena_r1.core.records import Claim, Extract, OutsideLabel, own_name
from athena_r1.core.trace import Entry
from athena_r1.evidence.claims import Checked, Source
from athena_r1.evidence.claims.answers import Checker
from athena_r1.evidence.claims.verdicts import LOUD, MARKS
from athena_r1.evidence.dosing import ungrounded_inputs
from athena_r1.evidence.passages import Passage, tidy
from athena_r1.evidence.patient import Patient
from athena_r1.models.judge import Judge

_A_MARK = re.compile(rf"\[(?:{'|'.join(MARKS.values())})\b[^\]\n]*\]", re.IGNORECASE)
_OUR_HEADING = re.compile(r"\*\*(What was understood)\*\*")
_BRACKETS = re.compile(r"[\[\]<>*`]")  # in a file's name, they would end the mark or act as markup
_DOSING_SECTIONS = ("dosage", "use_in_specific_populations")


def without_marks(text: str) -> str:
    """Only code may say that a statement matches a source, or what was understood."""
    return _OUR_HEADING.sub(r"\1", _A_MARK.sub("", text))


def grounded(ledger: Ledger, trace: Sequence[Entry], patient: Patient) -> Ledger:
    """Without the calculations whose inputs are neither the patient's nor in a passage."""
    passages = list(ledger.evidence.values())
    made_up = {
        item["id"]
        for result in results_in(trace)
        if any(item["source"] == "calculator" and "own" not in item for item in result["evidence"])
        and result["call"]["name"].startswith("calculate_")
        and ungrounded_inputs(result["call"], patient, passages)
        for item in result["evidence"]
    }
    evidence = {id: item for id, item in ledger.evidence.items() if id not in made_up}
    findings = [one for one in ledger.findings if made_up.isdisjoint(one["evidence"])]
    return replace(ledger, evidence=evidence, findings=findings)


def check_statements(
    text: str,
    ledger: Ledger,
    case: str,
    outside: Sequence[OutsideLabel],
    patient: Patient | None,
    judge: Judge | None = None,
) -> list[Checked]:
    """Of `judge`, only the replies that it has had already are used."""
    # Captions hold what code worked out, such as an order's daily total.
    captions = "\n".join(finding["caption"] for finding in ledger.findings)
    checked = Checker(
        list(sources_in(ledger)), case, patient=patient, worked_out=captions
    ).check_all(text)
    return [
        replace(one, verdict="unsupported", kind="beyond", reason=reason, excerpt="")
        if (one.verdict == "supported" or one.excerpt)
        and (reason := _for_another_use(one.evidence, ledger, outside))
        else one
        for one in (judge.recall(checked) if judge else checked)
    ]


def with_worked_dose(
    text: str, checked: Sequence[Checked], trace: Sequence[Entry]
) -> list[Checked]:
    """The text may be a dose in code's own words, whole. A bare sum is in no passage."""
    doses = (result["dosing"] for result in fresh_results(trace) if "dosing" in result)
    ids = next((tuple(dose["evidence"]) for dose in doses if dose["summary"] == text), None)
    reason = "It is the program's own calculation, word for word."
    return [
        Checked(one.statement, ids, "supported", reason, "matches")
        if ids and one.kind in ("unsettled", "not_checked")
        else one
        for one in checked
    ]


def claim_of(checked: Checked) -> Claim:
    return Claim(
        text=checked.statement.text,
        evidence=list(checked.evidence),
        verdict=checked.verdict,
        reason=checked.reason,
        kind=checked.kind,
        checked_by=checked.checked_by,
    )


def quotation_claims(
    blocks: Sequence[Block], ledger: Ledger, outside: Sequence[OutsideLabel]
) -> list[Claim]:
    """A claim for each passage that is quoted: all of it, or the part that is shown."""
    claims: dict[str, Claim] = {}
    for block in quoted_in(blocks):
        for ids in block["passages"]:
            words = tidy(ledger.evidence[ids[-1]]["text"])
            if block["kind"] == "quotation" and words not in " ".join(block["lines"]):
                words = next((part for part in block["deciding"] if part in words), words)
            reason = _for_another_use(ids, ledger, outside)
            claims[ids[-1]] = Claim(
                text=words,
                evidence=ids,
                verdict="unsupported" if reason else "supported",
                reason=reason or "It is quoted word for word.",
                kind="beyond" if reason else "matches",
                checked_by="code",
            )
    return list(claims.values())


def marks(checked: Sequence[Checked], ledger: Ledger) -> tuple[list[Statement], list[Extract]]:
    """Each statement with its mark, and the passages that the marks name."""
    cited: dict[tuple[str, ...], Extract] = {}

    def captions(findings: Sequence[Extract]) -> str:
        named = (
            cited.setdefault(tuple(f["evidence"]), {**f, "caption": f"S{len(cited) + 1}"})
            for f in findings
        )
        return ", ".join(_captioned(finding, ledger) for finding in named)

    statements = []
    for one in checked:
        findings = _holding(one.evidence, ledger)
        if one.verdict == "unsupported":
            findings = [] if one.kind in LOUD else findings[:1]
        mark = _mark(one, captions(findings))
        aside = _own_aside(one)
        for side, ids in aside.items():
            mark = f"{mark.removesuffix('.')}; {captions(_holding(ids, ledger))} {side}"
        statements.append(
            Statement(
                text=one.statement.text,
                verdict=one.verdict,
                mark=mark,
                is_loud=one.kind in LOUD,
                evidence=[*one.evidence, *(id for ids in aside.values() for id in ids)],
            )
        )
    return statements, list(cited.values())


def _own_aside(checked: Checked) -> dict[str, list[str]]:
    """The user's own passages that go against the verdict, by what the mark says of them."""
    sides = {
        "says so": () if checked.verdict == "supported" else checked.own_for,
        "says otherwise": () if checked.verdict == "contradicted" else checked.own_against,
    }
    aside = {side: [i for i in ids if i not in checked.evidence] for side, ids in sides.items()}
    return {side: ids for side, ids in aside.items() if ids}


def _captioned(finding: Extract, ledger: Ledger) -> str:
    """ "S1", or "S2 (your tool formulary, not the label)"."""
    name = _BRACKETS.sub("", own_name(ledger.evidence[finding["evidence"][-1]]))
    return f"{finding['caption']} ({name}, not the label)" if name else finding["caption"]


def _mark(checked: Checked, sources: str) -> str:
    """A quiet mark gives no reason, which would break the sentence for little."""
    words = MARKS[checked.kind]
    if checked.kind == "matches":
        by = ", in the model's judgement" * (checked.checked_by == "model")
        return f"{words} {sources or 'the question'}{by}"
    if checked.kind == "contradicted":
        return f"{words} by {sources or 'the question'}: {checked.reason}"
    if checked.kind in LOUD:
        return f"{words}: {checked.reason}"
    return f"{words}; nearest: {sources}" if sources else words


def passages_in(ledger: Ledger) -> list[Extract]:
    """The findings, and one for each piece of evidence that has none."""
    placed = {id for finding in ledger.findings for id in finding["evidence"]}
    loose = (id for id in ledger.evidence if id not in placed)
    return [
        *ledger.findings,
        *(Extract(evidence=[id], heading="", caption="", score=0, essential=False) for id in loose),
    ]


def sources_in(ledger: Ledger) -> Iterator[Source]:
    for finding in passages_in(ledger):
        *stems, item = (ledger.evidence[id] for id in finding["evidence"])
        ids, drug = tuple(finding["evidence"]), item["drug"] or ""
        if section := item["section"]:
            stem = Passage(section, 0, 0, stems[-1]["text"]) if stems else None
            yield Source.of(
                ids, Passage(section, 0, 0, item["text"], finding["heading"], stem), drug
            )
        else:
            # A tool's heading holds the model's arguments, which bear nothing out.
            heading = "" if item.get("own") == "tool" else finding["heading"]
            text = "\n".join(filter(None, [heading, *(one["text"] for one in (*stems, item))]))
            yield Source(ids, text, drug, is_own="own" in item, topic=finding["heading"])


def _holding(ids: Sequence[str], ledger: Ledger) -> list[Extract]:
    return [f for f in passages_in(ledger) if set(f["evidence"]) <= set(ids)]


def _for_another_use(
    ids: Sequence[str], ledger: Ledger, outside: Sequence[OutsideLabel]
) -> str | None:
    """Dosing can be verbatim and still wrong, if the label is not for this patient's condition."""
    for item in (ledger.evidence[id] for id in ids):
        is_dosing = item["section"] is None or item["section"].startswith(_DOSING_SECTIONS)
        for use in outside:
            if is_dosing and item["drug"] == use["drug"]:
                return f"The label says this of other uses; {use['condition']} is not in it."
    return None
