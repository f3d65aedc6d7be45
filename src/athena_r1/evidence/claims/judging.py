"""Judges a claim against one passage."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from athena_r1.core.errors import InputError
from athena_r1.evidence.claims.asking import question_on, settled_by, yes_in
from athena_r1.evidence.claims.figures import invented_figures
from athena_r1.evidence.claims.fits import (
    AMBIGUOUS,
    UNRELATED,
    Fit,
    best,
    echoes,
    fits_of,
    is_telling,
    worst,
)
from athena_r1.evidence.claims.markdown import Statement, statements
from athena_r1.evidence.claims.reading.assertions import LONGEST_CLAIM, assertions_of
from athena_r1.evidence.claims.reading.drugs import Aliases, all_names
from athena_r1.evidence.claims.reading.mark import Mark
from athena_r1.evidence.claims.reading.terms import marks_in
from athena_r1.evidence.claims.reading.wording import pattern, respell
from athena_r1.evidence.claims.sources import LONGEST_PASSAGE, Source
from athena_r1.evidence.claims.verdicts import LOUD, Checked, Judgement

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

NOTHING_TO_CHECK = Judgement("not_checked", "It asserts nothing that can be checked.")
TOO_LONG = Judgement("unsupported", "It holds too much to be checked as one statement.")


def judge(
    claim: str,
    passage: str,
    drug: str = "",
    aliases: Aliases | None = None,
    *,
    chat_model: "BaseChatModel | None" = None,
) -> Judgement:
    """Whether this passage of the drug's label, alone, says what the claim says.

    `chat_model` is asked only if the wording is all that is in doubt.
    """
    checked = check_claim(claim, passage, drug, aliases)
    if chat_model is not None and checked.excerpt:
        checked = settled_by(checked, yes_in(chat_model.invoke(question_on(checked)).text))
    return Judgement(checked.verdict, checked.reason)


def check_claim(claim: str, passage: str, drug: str, aliases: Aliases | None) -> Checked:
    for name, text, limit in (
        ("claim", claim, LONGEST_CLAIM),
        ("passage", passage, LONGEST_PASSAGE),
    ):
        if len(text) > limit:
            raise InputError(
                f"A {name} may have {limit:,} characters, not {len(text):,}. Split it."
            )
    statement, source = Statement(claim, 0, len(claim), True, claim), Source((), passage, drug)
    if (read := assertions_of(claim)) is None:
        return Checked.of(statement, TOO_LONG)
    names = all_names(drug, aliases)
    assertions = [a for a in (a.about(names) for a in read) if is_telling(a)]
    if not assertions:
        return Checked.of(statement, NOTHING_TO_CHECK)
    fits = [best(fits_of(assertion, source.passages, drug)) for assertion in assertions]
    checked = conclude(statement, fits, (), [replace(source, ids=("",))])
    unknown = (one.unknown for one in statements(claim, names))
    name = next((one for one in unknown if one.casefold() not in passage.casefold()), "")
    return of_another(checked, name) if name else checked


def of_another(checked: Checked, name: str) -> Checked:
    """One drug's passages do not settle what is said of a name that they lack."""
    if checked.verdict == "not_checked":
        return checked
    reason = f'It may be about "{name}", which no source that was read names.'
    if checked.kind in LOUD:  # the word may be no drug, so the warning stays
        return replace(checked, reason=f"{checked.reason} {reason}", excerpt="")
    return Checked.of(checked.statement, Judgement("unsupported", reason))


def conclude(
    statement: Statement, fits: Sequence[Fit], evidence: Sequence[str], sources: Sequence[Source]
) -> Checked:
    """From the best fit of each assertion, or from none if there was no source to compare."""
    judgement = worst(fits).judgement if fits else Judgement("unsupported", "No source was read.")
    checked = Checked.of(statement, judgement, evidence)
    if checked.verdict != "unsupported":
        return checked
    if figures := invented_figures(statement, sources):
        listed = " or ".join(f'"{figure}"' for figure in dict.fromkeys(figures))
        return replace(
            checked, kind="invented", reason=f"No passage or calculation gives {listed}."
        )
    checked = replace(checked, excerpt=_excerpt(statement, fits))
    if any(one.reassures for one in assertions_of(statement.claim) or ()):
        return replace(checked, kind="reassurance", reason="No passage gives this assurance.")
    if pattern("beyond").search(statement.claim) or all(UNRELATED in f.faults for f in fits):
        return replace(checked, kind="beyond")
    return checked


def _excerpt(statement: Statement, fits: Sequence[Fit]) -> str:
    """Empty if a fact differs, or if a figure of the statement is not in it."""
    if not all(fit.may_be_judged and UNRELATED not in fit.faults for fit in fits):
        return ""
    dosed = (fit for fit in fits if any(mark.kind == "dose" for mark in fit.shared))
    if any(AMBIGUOUS in fit.faults for fit in dosed):  # a model would see one dose of the two
        return ""
    lines: dict[str, list[str]] = {}
    for provision in (fit.provision for fit in fits if fit.provision):
        lines.setdefault(provision.heading, []).append(provision.shown)
    excerpt = "\n".join(
        f"{heading}: ".removeprefix(": ") + " ".join(dict.fromkeys(shown))
        for heading, shown in lines.items()
    )
    said = marks_in(respell(excerpt))
    for mark in (m for m in marks_in(respell(statement.claim)) if m.amount and m.amount.unit):
        is_daily = mark.kind == "interval" and not any(m.kind == "interval" for m in said)
        is_there = any(echoes(mark, m) or _gives(m, mark) for m in said)
        if not (is_there or (is_daily and mark.value == "total")):
            return ""
    drugs = dict.fromkeys(fit.drug for fit in fits if fit.drug)
    return "".join(f"{drug}. " for drug in drugs) + excerpt


def _gives(said: Mark, mark: Mark) -> bool:
    """The same figure, the top of a range of doses, or a time that a threshold takes in."""
    if not (said.amount and mark.amount):
        return False
    is_top = mark.kind == "dose" and said.amount.scaled.high == mark.amount.scaled.low
    is_within = mark.kind == said.kind == "time" and said.amount.side > 0
    holds = mark.amount.is_point and said.amount.holds(mark.amount)
    return said.amount.same_numbers(mark.amount) or (holds and (is_top or is_within))
