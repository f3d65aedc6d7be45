"""The patient that a trace speaks of."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, cast

from athena_r1.core.blocks import Notice, notice
from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.ledger import corrections_in, patient_record, said_in
from athena_r1.core.trace import Entry
from athena_r1.evidence.patient import Patient, with_case
from athena_r1.evidence.patient.case import under_record
from athena_r1.evidence.patient.medicines import known_drugs
from athena_r1.evidence.source import LabelSource, Mention


def patient_in(trace: Sequence[Entry], find_mentions: Callable[[str], list[Mention]]) -> Patient:
    """The record, with what the questions and notes add to it or change."""
    return with_case(
        cast(Patient | None, patient_record(trace)),
        said_in(trace, since_record=True),
        find_mentions,
        corrections=corrections_in(trace, since_record=True),
    )


def patient_to_check(trace: Sequence[Entry]) -> Patient:
    """Read with no source of labels, so that a record is judged alike without them."""
    return patient_in(trace, known_drugs)


def after_earlier_words(
    record: Patient, trace: Sequence[Entry], find_mentions: Callable[[str], list[Mention]]
) -> Patient:
    """A record that comes with a follow-up keeps what was said before, where it is silent."""
    said = with_case(None, said_in(trace), find_mentions, corrections=corrections_in(trace))
    return under_record(said, record)


def over_all_words(
    record: Patient, trace: Sequence[Entry], find_mentions: Callable[[str], list[Mention]]
) -> dict[str, Any]:
    """A record that is edited during a run prevails even over the question."""
    merged, said = after_earlier_words(record, trace, find_mentions), said_in(trace)
    doubts = with_case(None, said, find_mentions)
    return {
        **merged,
        "unread": [*merged["unread"], *doubts["unread"]],
        "unrecognised": [*merged["unrecognised"], *doubts["unrecognised"]],
        "characters_held": len(said_in(trace, since_record=True)),
    }


def unrecognised_drugs(patient: Patient, source: LabelSource) -> dict[str, Notice]:
    """A warning for each likely drug that nothing knows, by its name in lower case."""
    warnings = {}
    for drug in patient["unrecognised"]:
        word, near = drug["word"], drug["suggestions"]
        with suppress(SourceUnavailableError):  # a source may know a name by its label
            found = source.resolve(word)
            if found.matches or found.ingredients:
                continue
            near = near or [product.name for product in found.suggestions]
        guess = f"Did you mean {' or '.join(near[:3])}?" if near else "Check its spelling."
        warnings[word.casefold()] = notice(
            "Not found",
            f'"{word}" was not recognised as a drug. {guess} Nothing was checked for it.',
            "not_found",
        )
    return warnings
