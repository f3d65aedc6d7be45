"""What a passage tells the prescriber to do."""

import re
from typing import Literal

from athena_r1.evidence.relations.wording import cue, sentence_at

Action = Literal["contraindicated", "avoid", "adjust", "monitor", "no_change"]
ACTIONS: tuple[Action, ...] = ("contraindicated", "avoid", "adjust", "monitor", "no_change")

_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "ten": 10}
_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0}
_PERIOD = re.compile(rf"\b(\d{{1,3}}|{'|'.join(_NUMBERS)})[\s-](hour|day|week)", re.IGNORECASE)
_STOPPED = re.compile(
    r"\b(?:stopping|discontinu\w+|withdrawal|last dose),? (?:of )?"
    r"([^.;•]{1,120}?)(?= (?:before|and (?:the )?(?:initi|institu|start))|[.;•]|$)",
    re.IGNORECASE,
)


def action_of(text: str, section: str = "") -> Action | None:
    """The strictest instruction in the text. Some sections instruct by their very title."""
    text = cue("no_instruction").sub(" ", text)
    rest, reassurances = cue("no_change").subn(" ", text)
    stated = next((action for action in ACTIONS[:-1] if cue(action).search(rest)), None)
    if stated is None and reassurances:
        return "no_change"
    if stated in (None, "monitor") and washout_days(text) and "caution" not in text:
        stated = "avoid"
    if section.startswith("contraindications") and stated in (None, "avoid"):
        return "contraindicated"
    if section == "do_not_use":
        return "avoid"
    return stated or ("monitor" if section.startswith("ask_doctor") else None)


def washout_days(text: str) -> float:
    """The longest wait that the text asks for after a drug is stopped; 0 if it asks for none."""
    return max((days for days, _ in washouts(text)), default=0)


def washouts(text: str) -> list[tuple[float, str]]:
    """Each wait in days, with the words for the drugs that it follows; "" if it may be either."""
    if not (cue("washout").search(text) and cue("stopping").search(text)):
        return []
    found = []
    for period in _PERIOD.finditer(text):
        count, unit = period[1].lower(), period[2].lower()
        rest = text[period.end() : sentence_at(text, period.start())[1]]
        rest = _PERIOD.split(rest, maxsplit=1)[0]
        stopped = _STOPPED.findall(rest)
        is_vague = cue("either_order").search(rest) or any(
            map(cue("some_treatment").match, stopped)
        )
        days = (_NUMBERS.get(count) or int(count)) * _DAYS[unit]
        found.append((days, "" if is_vague else "; ".join(stopped)))
    return found
