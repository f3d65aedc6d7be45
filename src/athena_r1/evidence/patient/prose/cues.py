"""What the words around a drug or condition say of it.

A wrong "denied" or "stopped" hides a risk, so a cue counts only where nothing but filler, or the
other items of its list, stands between it and the thing.
"""

import re
from collections.abc import Mapping
from functools import cache

from athena_r1.evidence.patient.dates import LENGTH, PAST
from athena_r1.evidence.patient.record import Phase, Status
from athena_r1.evidence.patient.wording import data, meanings
from athena_r1.evidence.text.negation import is_negated, reach
from athena_r1.evidence.text.wording import either, phrases

# By the name of a cue in data/prose.toml. Any other leaves a thing present.
STATUSES: Mapping[str, Status] = {
    "denied": "denied",
    "refused": "denied",
    "held": "past",
    "stopped": "past",
    "last_taken": "past",
    "earlier": "past",
    "history": "past",
    "starting": "proposed",
    "considered": "proposed",
    "adjusted": "proposed",
    "suspected": "proposed",
    "family": "someone_else",
}
PHASES: Mapping[str, Phase | None] = {
    "held": "held",
    "starting": "starting",
    "started": "starting",
    "adjusted": "continuing",
    "considered": "starting",
}
TESTS = r"(?: (?:function(?: tests?)?|tests|panel|enzymes|check|exam|activity))?"
_WINDOW = 120  # characters read on each side
_CLAUSE_END = re.compile(r"[;?!\n]|\.\s|\.$")
# Set apart by a comma, a cue may be about what comes next: "warfarin, stopped smoking".
_ENDS_A_CUE = re.compile(
    r"(?i)\s*(?:$|[,;.:()]|\d|(?:on|in|at|for|x|due|because|since|last|about|by|an?|it|was|over|"
    r"after|before|when|and|this|altogether|completely|recently|already)\b|tak(?:en|ing)[,;.])"
)
COURSE = r"(?:\d+[ -]?)?(?:d|day|week|wk|month|mo|year|yr|cycle|course|dose|round)s? of "
# In "edoxaban, finished 7 days of enoxaparin" the course is the second drug's.
_OF_ANOTHER = re.compile(
    rf"(?i) (?:(?!of\b)[\w/-]+ ){{0,2}}{COURSE}(?!(?:it|this|that|the|therapy|treatment|tx|\d+)\b)"
)
_ON_A_CONDITION = r"(?i) (?:if|when|for \w+ ?[<>])"
# "Stopped when X began" tells what happened; "d/c when" and "is stopped when" set a condition.
_STOPPED_WHEN = re.compile(r"(?i)[\s,(-]*(?:(?:was|were) )?\w+(?:ed|'d) when\b")
_NOT_NOW = r"(?i)(?:\bno longer|(?<!why )\bnot|n't)(?: to| going to)? $"
_AN_AGE = r"(?i)(?:\b|\d)(?:y|yr|year|mo|month|w|wk|week|day)s?[ -]old$"
_OPEN_ENDED = ("off", "free", "complete", "tonight", "hold", "holding")  # "off label", "free level"
LATELY = re.compile(rf"(?i)(?:-free)? (?:since\b|(?:in|for|x) (?:\w+ ){{0,2}}?{LENGTH})")
_NONE_FOUND = re.compile(
    r"(?i)(?: [\w ]{1,25})? (?:found|showed|shows) (?:none|nothing)\b|(?: ?[-−]|\? ?no)(?=[,;.]|$)"
)


@cache
def listed(name: str, table: str = "words") -> tuple[str, ...]:
    return tuple(phrases(data("prose")[table][name]))


@cache
def one_of(name: str, table: str = "words") -> str:
    """A pattern for a list's phrases as whole words, to be used without case."""
    return rf"(?:(?<![\w/])|(?=n't)){either(listed(name, table))}(?![\w/'])"


def any_cue(table: str) -> str:
    """The longest cue of a table, whichever list it is in."""
    return rf"(?:(?<!\w)|(?=n't))(?P<cue>{either(_cues(table))})(?![\w'])"


@cache
def _cues(table: str) -> Mapping[str, str]:
    return {cue: name for name in data("prose")[table] for cue in listed(name, table)}


@cache
def _before() -> re.Pattern[str]:
    filler = rf"(?:{one_of('filler')}|{either(meanings('qualifiers'))}|\w+[ -](?:day|week|month))"
    return re.compile(rf"(?i){any_cue('before')}[\s:-]+(?:{filler}\s+){{0,4}}$")


@cache
def _after() -> re.Pattern[str]:
    return re.compile(rf"(?i)[\s:=,(–—-]*(?:{one_of('linking')}\s+){{0,3}}{any_cue('after')}")


def _named(found: re.Match[str], table: str) -> str:
    return _cues(table).get(" ".join(found["cue"].lower().split()), "")


@cache
def _plain_words() -> frozenset[str]:
    tables = data("prose").values()
    return frozenset(
        word for table in tables for words in table.values() for word in phrases(words)
    )


def is_plain_word(word: str) -> bool:
    """Whether any list has it, so that it is no drug's name."""
    return word.lower() in _plain_words()


def clause_before(text: str, at: int) -> str:
    return _CLAUSE_END.split(text[max(0, at - _WINDOW) : at])[-1]


def is_of_long_ago(text: str, at: int) -> bool:
    """In "Six years ago she had…" and "found in 2022, treated with…" all that follows is past."""
    before = clause_before(text, at)
    told = re.search(r"(?i)\b(?:years? ago|(?:in|found|diagnosed) (?:19|20)\d\d)\b(.*)", before)
    goes_on = r"(?i)\b(?:now|since|still|again|today|current\w*|on|is|has|takes|with(?<!ed with))\b"
    story = told[1] if told else ""
    return bool(re.search(r"\b(?:was|had|found|treated)\b", story)) and not re.search(
        goes_on, story
    )


def cue_before(text: str, at: int) -> tuple[str, int]:
    """The name of the cue that leads up to a place, and where it begins."""
    before = clause_before(text, at)
    found = _before().search(before)
    if found is None:
        return "", at
    name, start = _named(found, "before"), at - len(before) + found.start()
    if re.search(_AN_AGE, text[: start + len(found["cue"])]):
        return "", at
    if name in ("starting", "considered") and re.search(_NOT_NOW, text[:start]):
        return "refused", start
    # In "well replaced on hydrocortisone" the verb is the disease's.
    if verb := re.match(r"(?i)replaced (?=on |with )", found[0]):
        return "taking", start + verb.end()
    # In "eGFR declined on lisinopril" nobody declined a drug.
    is_verb = name == "refused" and " on " in found[0]
    return "taking" if is_verb else name, start


def cue_after(text: str, at: int, is_apart: bool = False) -> tuple[str, int]:
    """The name of the cue that follows a place, and where it ends."""
    found = _after().match(text, at)
    if found is None:
        return "", at
    name, rest = _named(found, "after"), text[found.end() :]
    is_told = name == "stopped" and _STOPPED_WHEN.match(text, at)
    if name in ("held", "stopped") and re.match(_ON_A_CONDITION, rest) and not is_told:
        return "", at
    if found["cue"].lower() in ("finished", "completed") and _OF_ANOTHER.match(rest):
        return "", at
    if name == "denied":
        ends = r"\s*(?:$|[,;.)]|(?:on|by|after|in) |(?<!no )\d{4})"
        is_own = "," not in found[0] and re.compile(ends).match(text, found.end())
    elif is_apart or re.search(r"[,:]| - ", found[0]) or found["cue"].lower() in _OPEN_ENDED:
        is_own = _ENDS_A_CUE.match(rest) or PAST.match(rest.lstrip())
    else:
        return name, found.end()
    return (name, found.end()) if is_own else ("", at)


def is_someone_elses(text: str, start: int, has_patient: bool) -> bool:
    """Where no patient has been named yet, "Dad has gout" and "my mother" speak of the patient."""
    before = clause_before(text, start).rpartition(",")[2]
    for cue in re.finditer(f"(?i){one_of('family', 'before')}", clause_before(text, start)):
        if reach(text, start - len(cue.string) + cue.end(), "and|or") > start:
            return True
    found = re.search(
        rf"(?i)(?P<lead>\b(?:her|his|their|whose|patient's|pt's|by|per|with|w/|to) )*"
        rf"{one_of('relative')}(?:'s)?(?P<rest>[\s:-]+(?:{one_of('relates')}"
        rf"(?:(?!{one_of('back_to_patient')}).){{0,60}})?)$",
        before,
    )
    if found is None:
        return False
    is_company = re.match(r"(?i)(?:by|per|with|w/|to) ", found[0]) and "who" not in found["rest"]
    is_other = has_patient or found["lead"] or re.search(r"(?i)\bdied\b", found["rest"])
    return bool(is_other and not is_company)


def organ_state(text: str, start: int, end: int) -> str:
    """ "normal" or "impaired", as in "LFTs, CK and renal function normal", or else ""."""
    before, after = text[max(0, start - 40) : start], text[end : end + 80]
    others = rf"(?:(?:,| and| or|/) ?[\w&]+{TESTS}){{0,3}}"
    link = rf"[\s:]*(?:(?:{one_of('linking')}|all|both|\w+ly) ){{0,3}}"
    for state in ("normal", "impaired"):
        leads = re.search(rf"(?i)(?<!not ){one_of(state)} (?:\w+(?: and |/))?$", before)
        ends = r"(?=\s*(?:$|[,;.()]|and|but))"
        if leads or re.match(rf"(?i){TESTS}{others}{link}{one_of(state)}{ends}", after):
            return state
    return ""


def _is_denied(text: str, start: int, end: int) -> bool:
    before = clause_before(text, start)
    if re.fullmatch(rf"(?i)(?:{one_of('kidney')}|{one_of('liver')}){TESTS}", text[start:end]):
        return organ_state(text, start, end) == "normal" or is_negated(text, start, end)
    # "And on", "and has" and "and pregnant" begin a new statement.
    is_anew = re.search(r"(?i)\band (?:on|has|is|takes|taking) $", before) or (
        before.endswith("and ") and re.match(r"(?i)pregnant|\w+ continue", text[start:])
    )
    is_listed = re.search(
        r"(?i)\b(?:denies|neg(?:ative)? (?:hx|history):?) (?:[\w/-]+(?: [\w-]+)?, ){0,6}$",
        before,
    ) and re.match(r"(?: use)?(?:[,.;]|$)", text[end:])
    return not is_anew and bool(
        is_listed or is_negated(text, start, end) or _NONE_FOUND.match(text, end)
    )


def cue_at(text: str, start: int, end: int, has_patient: bool = False) -> str:
    """The name of the one cue that decides, or ""."""
    (before, cue_start), after = cue_before(text, start), cue_after(text, end)[0]
    if "unchanged" in (before, after):
        return "unchanged"
    denies_itself = re.match(r"(?i)(?:\w+ ?)?(?:no longer|not?|n't) ", text[cue_start:start])
    if _is_denied(text, start, end) and not (denies_itself and before not in ("", "refused")):
        # "No seizures since 2019" says that there were some.
        return "earlier" if LATELY.match(text, end) else "denied"
    whose = rf"(?i) (?:in (?:her |his |a )?|(?:\(|- )(?=\w+(?:[,;.)]|$))){one_of('relative')}"
    if (
        after == "family"
        or re.compile(whose).match(text, end)
        or is_someone_elses(text, start, has_patient)
    ):
        return "family"
    if after not in ("", "last_taken") and before in ("", "taking", "history", "started"):
        return after
    return before or _history_list(text, start)


def _history_list(text: str, start: int) -> str:
    before = clause_before(text, start)
    cues = re.finditer(r"(?i)\b(?:history|hx|h/o|s/p|pmhx?|prior|previous)(?: of)?(?= )", before)
    ends = (reach(text, start - len(before) + cue.end(), "and|or") for cue in cues)
    return "history" if any(end > start for end in ends) else ""


def status_at(text: str, start: int, end: int) -> Status:
    """The status of the thing that is named at `text[start:end]`."""
    return STATUSES.get(cue_at(text, start, end), "present")
