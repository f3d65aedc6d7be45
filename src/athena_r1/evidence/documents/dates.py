"""The date that a document gives itself. It is kept as written, since 01/02 has two readings.

So is any mark by which it says that it is not in force.
"""

import re

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{4}}-\d\d(?:-\d\d)?|(?:\d\d?[/.-])?\d\d?[/.-]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|(?:{_DAY}[ -])?{_MONTH}[ -](?:{_DAY},? )?\d{{4}}"
)
# The first that is found is shown. A review that is still to come is no date of the text.
_KINDS = {
    "revised": r"revised|revision|amended",
    "updated": r"updated",
    "effective": r"effective|in effect|valid from",
    "approved": r"approved|approval|ratified",
    "issued": r"issued?|published",
    "reviewed": r"reviewed|last review",
    "dated": r"(?:^|(?<=\|) ?)date|dated",
}
_BY_WHOM = r" by (?:[^\d.|\n]{1,60}?(?: on|,)|(?:(?!next|review|expir|until|due)[a-z& ]){1,60}?)"
_BETWEEN = rf"(?: (?:date|on|from|as of)\b|{_BY_WHOM})?[\s:|\"']{{1,6}}"
_NOT_IN_FORCE = r"draft|superseded|withdrawn|retired|obsolete|archived|expired"
# It stands alone, unlike the same word in "Withdrawn drugs".
_A_MARK = re.compile(
    rf"(?im)(?:^|\bstatus[ :|]+|[(\[]|\s[-\u2013\u2014] )[ \"']*({_NOT_IN_FORCE})"
    r"(?= *(?:$|[-\u2013\u2014,.:|)\]\"']|(?:by|on|for|copy|version|v?\d+)\b))"
)
_A_STAMP = re.compile(rf"\b({_NOT_IN_FORCE.upper()})\b")
_TITLE = 200  # characters


def stated_standing(margins: str, text: str) -> str:
    """ "marked draft", by a header, a footer or the first lines; else empty."""
    title = text[:_TITLE].rpartition("\n")[0]
    found = _A_STAMP.search(margins) or _A_MARK.search(f"{margins}\n{title}")
    return f"marked {found[1].lower()}" if found else ""


def stated_date(text: str) -> str:
    """ "effective 1 March 2026"; empty if the text has none."""
    for kind, words in _KINDS.items():
        pattern = rf"(?im)(?<!next )(?<!to be )(?<![a-z])(?:{words}){_BETWEEN}({_DATE})\b"
        if dates := re.findall(pattern, text):
            # A history of revisions lists several.
            return f"{kind} {max(dates, key=_year)}"
    return ""


def _year(date: str) -> str:
    return found[0] if (found := re.search(r"\d{4}", date)) else ""
