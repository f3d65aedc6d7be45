"""Whether the words tell of an overdose, or of danger signs, in someone now."""

import re

from athena_r1.core.blocks import Emergency
from athena_r1.core.package_data import toml_reader
from athena_r1.evidence.text import is_negated, typed_sentence_spans

_data = toml_reader("athena_r1.evidence.deciding")

_CARE = "Get emergency care now: in the US, call 911"
_POISON = " or Poison Control at 1-800-222-1222"
_BREAK = re.compile(r"[,;]|\b(?:but|now)\b", re.IGNORECASE)
_AND = re.compile(r"\band\b", re.IGNORECASE)


def emergency_in(text: str) -> Emergency | None:
    if tells_of_an_overdose(text):
        return Emergency(kind="emergency", text=f"{_CARE}{_POISON}. This may be an overdose.")
    if _pattern("a_person").search(text) and _happens_in("danger", text):
        return Emergency(kind="emergency", text=f"{_CARE}. These may be danger signs.")
    return None


def tells_of_an_overdose(text: str) -> bool:
    return _happens_in("overdose", text)


def _happens_in(kind: str, text: str) -> bool:
    text = text.replace("’", "'")  # as a phone types it
    return any(_happens(kind, text[start:end]) for start, end in typed_sentence_spans(text))


def _happens(kind: str, sentence: str) -> bool:
    """Not what is denied, feared, warned of or long past."""
    for sign in _pattern(kind).finditer(sentence):
        is_supposed = _pattern("supposed").search(sentence, 0, sign.start())
        is_denied = _pattern("denial").search(sign[0]) or is_negated(sentence, *sign.span())
        if not (is_supposed or is_denied or _is_past(sign)):
            return True
    return False


def _is_past(sign: re.Match[str]) -> bool:
    """A history or a date speaks for its own clause, and a date alone for the next one."""
    sentence = sign.string
    before = _BREAK.split(sentence[: sign.start()])[-1]
    after = _BREAK.split(sentence[sign.end() :])[0]
    # In "a man with a history of depression took 30 tablets", the history ends at the verb.
    if _pattern("history").search(before) and not _pattern("a_verb").match(sign[0]):
        return True
    lead = sentence[: sign.start() - len(before)].rstrip(", ")
    is_fronted = _pattern("long_ago").fullmatch(lead)
    return bool(is_fronted or _pattern("long_ago").search(_AND.split(before)[-1] + sign[0] + after))


def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(_data('emergency')[name])})", re.IGNORECASE)
