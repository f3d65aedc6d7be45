"""When a small model's answer does not stand as the conclusion. The label's words then open it."""

from collections.abc import Sequence

from athena_r1.core.blocks import LONGEST_BOTTOM_LINE, Notice, notice
from athena_r1.core.ledger import fresh_results
from athena_r1.core.markdown import notice_words
from athena_r1.core.trace import Entry, ResultEntry
from athena_r1.evidence.provisions.actions import BANS, instructions_in
from athena_r1.evidence.text import typed_sentence_spans
from athena_r1.models.quotes.lexical_mapper import closest_option
from athena_r1.models.quotes.opening import SURE, belief_in
from athena_r1.models.wording import prompt_file

LIKELY = 0.5  # of the belief that a passage decides. Below it, code's line is wrong half the time
# Of "Yes". On 41 answers of SmolLM3-3B it stopped 3 of the 9 bad ones, and 2 of the 32 good ones.
RELEVANT = 0.12

UNMATCHED = "The model's text did not all match a source."
UNSURE = "This may not settle the question."

_FOR_A_FINDING = 30  # characters, to say that a serious one follows
_TITLE, _NEUTRAL = "Not confirmed", "No conclusion was confirmed."


def not_confirmed(why: str, trace: Sequence[Entry]) -> Notice:
    if decided := _decided(trace):
        words = f"From the label: {decided['decision']['text']}"
        quoting = notice(_TITLE, f"{why} {words}", neutral=f"{_NEUTRAL} {words}")
        if len(notice_words(quoting)) <= LONGEST_BOTTOM_LINE - _FOR_A_FINDING:
            return quoting
    return notice(_TITLE, f"{why} Read the passages.", neutral=_NEUTRAL)


def code_agrees(answer: str, trace: Sequence[Entry]) -> bool:
    """Of two lines the model tends to copy the last, though the first is the likelier."""
    if (decided := _decided(trace)) is None:
        return True
    decision = decided["decision"]
    if belief_in(decided) < LIKELY and not decision["is_serious"]:
        return False
    if decision["is_serious"] and _bans(*decision["deciding"][:1]) and not _bans(answer):
        return False
    lines = {str(place): line for place, line in enumerate(decision["deciding"])}
    sentences = (answer[start:end] for start, end in typed_sentence_spans(answer))
    return len(lines) < 2 or any(closest_option(one, lines) == "0" for one in sentences)


def _bans(*texts: str) -> bool:
    return any(one.action in BANS for text in texts for one in instructions_in(text))


def code_is_sure(relied_on: Sequence[str], trace: Sequence[Entry]) -> bool:
    """Then the model's second look would stop more good answers than bad ones."""
    decided = _decided(trace)
    if decided is None or decided["findings"][0]["evidence"][-1] not in relied_on:
        return False
    return decided["decision"]["is_serious"] or belief_in(decided) >= SURE


def relevance_question(question: str, answer: str) -> str:
    """Each part is on one line, so that no text can pose as the next part."""
    asked, reply = (" ".join(text.split()) for text in (question, answer))
    return prompt_file("embedded_relevance").format(question=asked, reply=reply)


def _decided(trace: Sequence[Entry]) -> ResultEntry | None:
    """None for a comparison, which has a line for each drug, or where the label lacks the thing."""
    found = [result for result in fresh_results(trace) if "decision" in result]
    return found[0] if len(found) == 1 and not found[0]["decision"]["unmet"] else None
