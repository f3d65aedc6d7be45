"""The date that a document gives itself. It is kept as written, since 01/02 has two readings."""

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
_BETWEEN = r"(?: (?:date|on|from|as of)\b| by [^\d.|\n]{1,60}?(?: on|,))?[\s:|\"']{1,6}"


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
