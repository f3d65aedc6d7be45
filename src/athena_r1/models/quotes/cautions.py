"""Why the quotations do not settle the question. Each reason stands above the answer."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from athena_r1.core.blocks import LONGEST_BOTTOM_LINE, Notice, notice
from athena_r1.core.ledger import Ledger
from athena_r1.core.markdown import notice_words
from athena_r1.core.records import Decision, Extract
from athena_r1.core.trace import ResultEntry
from athena_r1.evidence import citation
from athena_r1.evidence.documents.showing import without_documents
from athena_r1.evidence.layout import LEFT_OPEN
from athena_r1.evidence.passages import section_title
from athena_r1.evidence.patient.showing import understood_block
from athena_r1.evidence.ranking import RELEVANT, addresses
from athena_r1.models.quotes.case import Case
from athena_r1.models.quotes.choice import candidates
from athena_r1.models.quotes.method import COMPARING, asks_for, beyond_quoting, section_need

_CONNECT = "For that, connect a model with --backend embedded or --base-url (see docs/models.md)."
_NOT_IN_LABEL = "Not in this product's label"
_SILENT = "Silent"
_WHERE_USES_STAND = ("indications", "purpose", "dosage", "contraindications", "use_in")
_A_PATIENT = re.compile(r"^.{0,40}\b(?:with|has|new|for)\b(?: [\w-]+){0,2}", re.IGNORECASE)
_A_BOX = re.compile(r"(?i)\b(?:boxed|black.?box|bbw)\b")
_WHY_UNREAD = {
    "unavailable": "Source unavailable",
    "not_found": "Not found",
    "not_checked": "Not checked",
}
_NOT_SAFE = "Silence does not show that there is no risk."


def cautions(case: Case, results: Sequence[ResultEntry], found: Sequence[Extract]) -> list[Notice]:
    """Whatever shows that the wrong product was read; then the first other reason that holds."""
    if reactions := next(
        (result["reactions"] for result in results if "reactions" in result), None
    ):
        silent = notice(_SILENT, f"{reactions['summary']} {_NOT_SAFE}", "silent")
        return [] if reactions["is_listed"] else [silent]
    ledger = Ledger.of(results)
    other_product = list({n["text"]: n for n in _other_product(case, results, ledger)}.values())
    reasons = chain(
        _beyond_quoting(case),
        () if case.is_review else _unread(case, results, ledger),
        () if case.is_review or other_product else _silence(case, results, ledger, found),
    )
    return [*other_product, *islice(reasons, 1)]


def unsettled(case: Case, read: Sequence[ResultEntry], own: Sequence[ResultEntry]) -> list[Notice]:
    """The same for a model, which can compare and choose, and may have found more by itself."""
    is_of_documents = any("documents" in result for result in (*read, *own))
    read, own = without_documents(read), without_documents(own)
    if case.is_review or not read or (is_of_documents and not case.subjects):
        return []
    results = [*read, *own]
    ledger = Ledger.of(results)
    is_outside = any(result["review"]["outside_label"] for result in read if "review" in result)
    has_more = any(result["evidence"] and not result["findings"] for result in own)
    reasons = chain(
        () if is_outside else _other_product(case, results, ledger),  # `verify` says that itself
        _unread(case, results, ledger),
        () if has_more else _silence(case, results, ledger, candidates(case, results)),
    )
    return list(islice(reasons, 1))


def never_read(case: Case, results: Sequence[ResultEntry]) -> list[Notice]:
    """The same where no call could read the label of a drug that is asked about."""
    read = {_drug_of(result) for result in results if result["evidence"]}
    standing = [r for r in results if r["evidence"] or _drug_of(r) not in read]
    return [] if case.is_review else list(islice(_unread(case, standing, Ledger.of(results)), 1))


def _beyond_quoting(case: Case) -> Iterator[Notice]:
    is_of_one_drug = len(case.drugs) == 1 and not case.classes  # whose doses or routes are compared
    is_a_switch = case.topic in ("switching", "interaction") and case.drugs[1:]
    tasks = beyond_quoting(case.asked.text)
    tasks = [task for task in tasks if not (task == COMPARING and (is_of_one_drug or is_a_switch))]
    if tasks and not case.task:
        what = " or ".join(tasks)
        text = f"Quoting labels cannot {what}. {_CONNECT}"
        yield notice("Not decided", text, neutral=f"This answer does not {what}.")
    if not (case.drugs or case.classes) and asks_for("review", case.asked.text):
        is_known = bool(understood_block(case.patient))
        lack = "No drugs were given or recognised" if is_known else "No patient or drugs were given"
        yield notice(
            "Not reviewed", f"{lack}. List the medicines in the question or with the patient."
        )
    elif not (case.drugs or case.classes or (case.conditions and case.wants_list)):
        yield notice(
            "Not decided",
            "No drug or class was recognised in the question, and quoting labels "
            "needs one. Name the drug, ask which drugs are indicated for a disease, or have a "
            f"model reason about it. {_CONNECT}",
            neutral="No drug or class was recognised in the question.",
        )


def _other_product(case: Case, results: Sequence[ResultEntry], ledger: Ledger) -> Iterator[Notice]:
    """The label at hand is for another use or strength than the one asked about."""
    uses = [use for r in results if "review" in r for use in r["review"]["outside_label"]]
    for use in uses:
        yield notice(
            _NOT_IN_LABEL,
            f"The label of {use['drug']} has no indication or dosing for "
            f"{use['condition']}. What follows is about its other uses.",
        )
    if uses or case.topic == "overdose" or case.is_review:
        return
    lacks = [
        gap["what"]
        for result in results
        if result["status"] == "ok" and _is_on_a_subject(result, case)
        for gap in result["gaps"]
        if gap["why"] == "not_found"
    ]
    yield from (notice(_NOT_IN_LABEL, what) for what in lacks)
    if not lacks and (condition := _undosed_condition(case, ledger)):
        yield notice(
            _NOT_IN_LABEL,
            f"No indication or dosing for {condition} was found in the label of "
            f"{case.subjects[0]}. If that is what is being treated, these doses are for other "
            "uses.",
        )


def _undosed_condition(case: Case, ledger: Ledger) -> str:
    """As in "AF, CrCl 40. What dose?": the one disease named is the one to be treated."""
    if case.topic != "dose" or len(case.drugs) != 1 or case.concerns:
        return ""
    if len(case.conditions) != 1 or not case.asked.factors or not ledger.findings:
        return ""
    [condition] = case.conditions
    opens = not any(
        c.isalnum() for c in _A_PATIENT.sub("", case.said.text[: max(condition.start, 0)])
    )
    texts = (
        _words(finding, ledger)
        for finding in ledger.findings
        if (citation.last(finding, ledger.evidence)["section"] or "").startswith(_WHERE_USES_STAND)
        or citation.last(finding, ledger.evidence)["source"] == "digest"
    )
    is_named = any(addresses(text, condition, broadly=True) for text in texts)
    return condition.name if opens and not is_named else ""


def _unread(case: Case, results: Sequence[ResultEntry], ledger: Ledger) -> Iterator[Notice]:
    """A drug that the question is about, and whose label could not be read."""
    if any(result.get("rejected") for result in results if _is_needed(result, case, ledger)):
        yield LEFT_OPEN
    for status, title in _WHY_UNREAD.items():
        failed = {_drug_of(result) for result in results if _outcome(result) == status}
        unread = [drug for drug in case.subjects if drug.casefold() in failed]
        # Where it asks about two drugs together, one's label may speak for both.
        is_pair = case.is_about_a_pair or unread != case.subjects
        spoken_for = status == "not_found" and is_pair and _pair_is_met(case, ledger)
        if unread and not spoken_for:
            rest = " What follows is from other labels." * _quotes_a_label(ledger)
            yield notice(title, f"No label was read for {', '.join(unread)}.{rest}", names=unread)


def _quotes_a_label(ledger: Ledger) -> bool:
    """As against a calculator, or a tool of the user's."""
    quoted = (citation.last(finding, ledger.evidence) for finding in ledger.findings)
    return any(item["drug"] and "own" not in item for item in quoted)


def _is_needed(result: ResultEntry, case: Case, ledger: Ledger) -> bool:
    return _is_on_a_subject(result, case) or not ledger.evidence


def _is_on_a_subject(result: ResultEntry, case: Case) -> bool:
    return _drug_of(result) in map(str.casefold, case.subjects)


def _outcome(result: ResultEntry) -> str:
    """A call that was stopped is `unavailable` too, though no source failed."""
    was_not_run = {gap["why"] for gap in result["gaps"]} == {"not_checked"}
    return "not_checked" if result["status"] == "unavailable" and was_not_run else result["status"]


def _silence(
    case: Case, results: Sequence[ResultEntry], ledger: Ledger, found: Sequence[Extract]
) -> Iterator[Notice]:
    if not ledger.evidence and not any(result["status"] == "silent" for result in results):
        yield notice("Not answered", "No passage could be read for this question.")
    if case.wants_list and not found:
        yield notice("Not found", "None of the labels searched is indicated for this.")
    yield from _no_box(case, results)
    decisions = [result["decision"] for result in results if "decision" in result]
    has_a_dose = any("dosing" in result for result in results)
    if decisions and all(decision["unmet"] for decision in decisions):
        if not (has_a_dose and decisions[0]["is_doubtful"]):
            yield _not_in_the_label(decisions[0])
    elif has_a_dose:
        return
    if case.is_about_a_pair and not _pair_is_met(case, ledger):
        names = [*case.drugs, *case.classes]
        pair = " with ".join(names)
        if (case.topic != "general" and not case.asked.factors) or case.topic == "interaction":
            yield notice(
                _SILENT,
                f"No section that was read speaks of {pair}. {_NOT_SAFE}",
                "silent",
                names=names,
            )
    if len(case.drugs) == 1 and (unmet := _unaddressed(case, ledger)):
        yield notice(
            _SILENT, f"No section of the label that was read names {unmet}. {_NOT_SAFE}", "silent"
        )
    section = case.asked.sections[0]
    need = section_need(section)
    statuses = {r["status"] for r in results if need and r["call"]["name"] == need.tool}
    is_plain = case.topic not in ("general", "contraindication", "warnings")
    if statuses == {"silent"} and is_plain and not (case.asked.factors or case.drugs[1:]):
        yield notice(_SILENT, f"The label has no section on {section_title(section)}.", "silent")
    if decisions and case.topic != "general":
        return
    if not any(finding["score"] >= RELEVANT or finding["essential"] for finding in found):
        yield notice(_SILENT, f"No passage that was read bears on this. {_NOT_SAFE}", "silent")


def _no_box(case: Case, results: Sequence[ResultEntry]) -> Iterator[Notice]:
    """Another warning is no answer to whether there is a boxed one."""
    need = section_need("boxed_warning")
    read = [result for result in results if need and result["call"]["name"] == need.tool]
    if _A_BOX.search(case.asked.text) and {result["status"] for result in read} == {"silent"}:
        yield notice(_SILENT, " ".join(gap["what"] for r in read for gap in r["gaps"]), "silent")


def _not_in_the_label(decision: Decision) -> Notice:
    names = decision.get("lacking", [])
    plain = notice(_NOT_IN_LABEL, f"{decision['unmet']} {_NOT_SAFE}", "silent", names=names)
    text = f"{decision['unmet']} Nearest, and perhaps not on this: {decision['text']}"
    nearest = notice(_NOT_IN_LABEL, text, "silent", names=names)
    fits = len(notice_words(nearest)) <= LONGEST_BOTTOM_LINE
    return nearest if (decision["is_doubtful"] or decision.get("is_near")) and fits else plain


def _unaddressed(case: Case, ledger: Ledger) -> str:
    """The facts that the question turns on, if no passage speaks of any, even broadly."""
    facts = case.asked_facts
    if not facts and case.topic in ("contraindication", "pregnancy", "lactation"):
        facts = case.asked.factors
    asked = [fact for fact in facts if fact.status != "denied"]
    texts = [_words(finding, ledger) for finding in ledger.findings]
    if any(addresses(text, fact, broadly=True) for fact in asked for text in texts):
        return ""
    return " or ".join(dict.fromkeys(fact.name for fact in asked))


def _pair_is_met(case: Case, ledger: Ledger) -> bool:
    """Whether one drug's label speaks of another of the case, or of its class."""
    for finding in ledger.findings:
        product = (citation.last(finding, ledger.evidence)["drug"] or "").casefold()
        others = (drug for drug in case.said.drugs if drug.name.casefold() not in product)
        text = _words(finding, ledger)
        names_a_class = any(name.casefold() in text.casefold() for name in case.classes)
        is_named = any(addresses(text, drug) for drug in others) or (names_a_class and case.drugs)
        if finding.get("kind") == "pair" or is_named:
            return True
    return False


def _words(finding: Extract, ledger: Ledger) -> str:
    return f"{finding['heading']} {citation.words_of(finding, ledger.evidence)}"


def _drug_of(result: ResultEntry) -> str:
    """A model may give any JSON, and need not keep the question's capitals."""
    return str(result["call"]["arguments"].get("drug_name")).casefold()
