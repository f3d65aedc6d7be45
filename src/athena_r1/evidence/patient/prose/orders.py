"""Each drug of a sentence as an order, with its directions and whether it is taken."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from athena_r1.evidence.patient import coding
from athena_r1.evidence.patient.amounts import direction_spans, unknown_words
from athena_r1.evidence.patient.chart import Chart
from athena_r1.evidence.patient.dates import DATE, LENGTH, PAST, days_ago, days_in, start_and_stop
from athena_r1.evidence.patient.directions import read_order
from athena_r1.evidence.patient.medicines import STOPPED, other_words, split_line
from athena_r1.evidence.patient.privacy import blanked
from athena_r1.evidence.patient.prose import cues
from athena_r1.evidence.patient.prose.layout import TAKEN, Sentence
from athena_r1.evidence.patient.prose.responses import only_responded_to, was_tolerated
from athena_r1.evidence.patient.record import Medicine, Status
from athena_r1.evidence.patient.wording import pattern
from athena_r1.evidence.source import Mention
from athena_r1.evidence.text import frequencies_in, quantities_in
from athena_r1.evidence.vocabulary.conditions import concepts_in

_REACH = 200  # characters after a drug's name in which its directions may stand
_JOINT = re.compile(
    r"(?i)[,;(]| [-–—/+&] |\b(?:and|but|plus|or|while|who|which|because|alongside|so|despite)\b"
)
_GOES_ON = re.compile(
    r"(?i) ?(?:(?:one|two|three|four|half|\d)\b(?! ?[a-z]+s\b)|then\b|at \w+time"
    r"|\d[\d.]* (?:at|with|before|after)\b)"
)
_ENDS = re.compile(r"(?i)stop|disc|d/?c|held|hold|switch|chang|replac|first|1st")
_LEADS_ON = re.compile(r"(?i)(?:[ ,;(/+&>→-]|\b(?:to|with|by|and|or|on|plus|her|his)\b)+$")
_DOSE_FIRST = re.compile(
    r"(?i)(?:(?:(?P<count>\b(?:one|two|three|four|[1-4])) )?\d[\d.,]* ?(?:mg|mcg|g|units)|\w+ "
    r"(?:tablets?|tabs?|puffs?)|(?<!of )\b\d[\d.]*(?= of )) (?:of )?$"
)
_MAY_TAKE = re.compile(r"(?i)\b(?:can|could|should|may|to)(?: \w+){0,3} (?:take|use)(?: an?)? $")
_LEVEL = re.compile(r"(?i) (?:trough|level|concentration|lvl)(?: level)?[ a-z:=]{0,12}?(?=[<>]?\d)")
_LISTED = re.compile(r"(?i)(?:[,;+&/ ]|\b(?:and|or|nor|plus|her|his|the|with)\b)+$")
_GOES_ON_NOW = re.compile(
    r"(?i)\b(?:on|takes|taking|since|(?:re)?start\w*|beg[aiu]n|commenced|initiated|added|"
    r"prescribed|\w+creased|reduced|changed|switched|swapped|new|now|still|cont\w*)\b"
)
# How long it has not been taken: "off X for 3 weeks", "X stopped x 5 days", "a week since X".
_NOT_TAKEN_FOR = (
    rf"(?i)(?:(?:\b(?:off|not?|nil|washed out)|n't) (?:\w+ ){{0,3}}{TAKEN}"
    r"|\b(?:off|stopped|discontinued|held))"
    rf" (?:(?:for|in|x) ?(?:[a-z]+ ){{0,2}}?)?{LENGTH}",
    rf"(?i)\b{LENGTH} (?:since|after|off|out from) (?:\w+ ){{0,4}}{TAKEN}",
)
_DONE_TO_IT = re.compile(r"(?i) ?(?!(?:do|never|not|will|to)\b)(?:[a-z]+ )(?=\w+ed (?:it|this)\b)")
_PREVENTS = re.compile(r"(?i)(\w+) (?:ppx|prophylaxis|prevention)(?::| with| -)? $")
_OPENS_WITH_ITS_AIM = re.compile(r"(?i)for (\w+) (?:ppx|prophylaxis|prevention)\b[^\0]*$")
_HAD_A_COURSE = re.compile(
    r"(?i)\b(?:finished|completed|had|took|received|did|got|given|treated with) "
    rf"(?:(?!of\b)[\w/-]+ ){{0,3}}{cues.COURSE}(?:(?:oral|iv|po) )?$"
)
_BEFORE_ANOTHER_DOSE = re.compile(
    r"(?i)\b(?:except|(?:once,? )?then)(?= [\d.]+ ?(?:mc?g|g|units)\b)"
)
_SECTION_CUES = {"held", "stopped", "earlier", "starting", "family"}


@dataclass
class Order:
    medicine: Medicine
    cue: str
    place: int  # of its sentence


def read_orders(
    chart: Chart, sentence: Sentence, drugs: Sequence[Mention], has_patient: bool
) -> Iterator[Order]:
    previous, cue = None, ""
    untaken = {drug.start for drug in only_responded_to(sentence.text, drugs)}
    for mention, following in zip_longest(drugs, drugs[1:]):
        if not sentence.is_free(mention.start, mention.end):
            continue
        stop = _stretch_end(sentence.text, mention, following)
        end = _directions_end(sentence.left[:stop], mention.end)
        words = sentence.text[mention.start : end]
        if mention.start in untaken and not (re.search(r" \d", words) or frequencies_in(words)):
            continue
        between = sentence.text[previous : mention.start] if previous else ""
        cue = _cue(chart, sentence, mention, end, has_patient, (cue, between))
        if cue in ("", "taking", "started", "asked", sentence.section):
            cue = _of_remarks(chart, sentence, mention, end, stop) or cue
        previous = max(end, cues.cue_after(sentence.text, end)[1])
        if _read_level(chart, sentence, mention):
            end = mention.end
        if medicine := _add(chart, sentence, mention, end, stop, cue):
            yield Order(medicine, cue, sentence.start)


def _stretch_end(text: str, mention: Mention, following: Mention | None) -> int:
    """Where the words about a drug end, since the next drug's dose or cue may stand before it."""
    stop = min(following.start if following else len(text), mention.end + _REACH)
    if following is None:
        return stop
    lead = _DOSE_FIRST.search(text, mention.end, stop)
    if lead and (lead[0].endswith("of ") or text[: lead.start()].endswith((", ", "and "))):
        stop = lead.start()
    cue, start = cues.cue_before(text, following.start)
    return max(mention.end, min(stop, start)) if cue in ("adjusted", "starting") else stop


def _directions_end(text: str, start: int) -> int:
    """At the first comma or conjunction that no more directions follow."""
    tail = re.split(rf"{TAKEN}|[?!]|\.(?= [A-Z]|\s*$)", text[start:])[0]
    if ago := next((when for when in PAST.finditer(tail) if when["unit"] or when["year"]), None):
        tail = tail[: ago.start()]
    spans = direction_spans(tail)
    end = len(tail)
    joints = list(_JOINT.finditer(tail))
    for joint, following in zip(joints, [*joints[1:], None], strict=False):
        piece = tail[joint.end() : following.start() if following else len(tail)]
        own = [a - joint.end() for a, _ in spans if 0 <= a - joint.end() < len(piece)]
        goes_on = own or _GOES_ON.match(piece) or pattern("bears_on_dose").search(piece)
        facts = [one for one in concepts_in(piece[: min(own, default=None)]) if one.name != "food"]
        is_inside = any(a <= joint.start() < b for a, b in spans)
        is_anew = joint[0].lower() in ("who", "because", "despite", "so", "while") or (
            joint[0] in (" / ", " + ", ";") and re.match(r" ?[A-Z]\w+ \d", piece)
        )
        # In "5 mg nightly, emollient bd" the second frequency is the emollient's.
        is_anew = is_anew or (
            joint[0] in ",;" and _is_another(tail[: joint.start()], piece[: min(own, default=0)])
        )
        if not is_inside and piece.strip() and (facts or is_anew or not goes_on):
            end = joint.start()
            break
    remark = re.search(
        rf"(?i) (?:{cues.one_of('linking')} )*(?:{cues.any_cue('after')}|for(?! \d| \w+ (?:day|"
        rf"week))|to help)",
        tail[:end],
    )
    if remark and not any(remark.end() <= a < end for a, _ in spans if not _ENDS.search(remark[0])):
        end = remark.start()
    return start + len(_LEADS_ON.sub("", tail[:end]))


def _is_another(directions: str, lead: str) -> bool:
    is_named = any(not cues.is_plain_word(word) for word in unknown_words(lead))
    goes_on = any(pattern(name).search(lead) for name in ("bears_on_dose", "maximum", "changed"))
    return bool(frequencies_in(directions)) and is_named and not (goes_on or _GOES_ON.match(lead))


def _cue(
    chart: Chart,
    sentence: Sentence,
    mention: Mention,
    end: int,
    has_patient: bool,
    previous: tuple[str, str],
) -> str:
    """Its own cue, or that of the drug before it in a list, of its heading, or of a question."""
    text = sentence.text
    own = cues.cue_at(text, mention.start, mention.end, has_patient)
    is_dosed = bool(re.search(r"\d", text[mention.start : end]))
    if (
        own == "denied"
        and is_dosed
        and not re.search(r"(?i)\b(?:no|not|never)\b[\w ]{0,12}$", text[: mention.start])
    ):
        own = ""
    if own in ("", "taking", "history", "started"):
        purpose = re.compile(r" for [\w -]{1,40}?(?=[,(]| was| is)| ?\([^()]*\)").match(text, end)
        after = cues.cue_after(text, end)[0] or (purpose and cues.cue_after(text, purpose.end())[0])
        own = after if after and after not in ("history", "unrelated", "last_taken") else own
    if own == "rejected":  # no cue for a condition, since a graft is rejected too
        return "refused"
    if own == "history":
        is_old = re.search(r"(?i)(?:prev\w*|prior|past|h/o|of) $", text[: mention.start])
        own = "earlier" if is_old and sentence.section != "history" else ""
    if own == "started" and re.match(
        r"(?i)[^,;]{0,40}?\b(?:ago|last|in (?:19|20)\d\d)\b", text[mention.end :]
    ):
        return "taking"
    if own == "avoided":
        return "denied" if chart.origin == "record" else "considered"
    if own in ("stopped", "held") and sentence.asks and _is_imperative(text, mention.start):
        return "unchanged"
    if sentence.asks and _MAY_TAKE.search(text[: mention.start]):
        return "asked"
    if own and own not in ("unrelated", "suspected"):
        return own
    return _inherited(text[end:], is_dosed, *previous) or _of_context(chart, sentence, mention)


def _of_remarks(chart: Chart, sentence: Sentence, mention: Mention, end: int, stop: int) -> str:
    """What the words between its directions and the next drug say, or a time that is past."""
    text, remarks = sentence.text, sentence.text[end:stop]
    for joint in re.finditer(r"^|[,;(]| [-–—] |\b(?:but|and|then)\b", remarks):
        if cue := ending_cue(chart, text, end + joint.end()):
            sentence.take(end + joint.end(), cues.cue_after(text, end + joint.end())[1])
            return cue
    is_last = re.search(r"(?i)\b(?:last|final) $", text[: mention.start])
    if is_last and (when := PAST.search(remarks)):
        return "last_taken" if (days_ago(when[0], chart.today) or 0) > 1 else "taking"
    if re.fullmatch(r" ?(?:-+>|→) ?", remarks) and stop < len(text):
        return "stopped"
    clause = cues.clause_before(text, mention.start).rpartition(",")[2]
    if _is_a_past_course(chart, clause, text[mention.end : stop], text[mention.end :]):
        return "stopped"
    is_timed = frequencies_in(text[mention.start : end])
    if (
        not is_timed
        and sentence.section != "medicines"
        and was_tolerated(text, mention.start, mention.end)
    ):
        return "earlier"
    if is_timed or sentence.section == "medicines" or _GOES_ON_NOW.search(clause + remarks):
        return ""
    if cues.is_of_long_ago(text, mention.start) and not re.search(r"\d", text[mention.end : end]):
        return "earlier"
    has_harmed = rf"(?i){cues.one_of('history', 'before')} .* (?:with|from|after|due to) $"
    # In "tamoxifen for a cancer found two years ago" the time is the cancer's.
    when = PAST.search(re.split(r"[,;(]", remarks)[0])
    was_given = re.search(r"(?i)\b(?:had|took|used|given|received)\b", clause)
    is_dated = when and (was_given or not remarks[: when.start()].strip())
    is_over = when and is_dated and (days_ago(when[0], chart.today) or 0) > 1
    return "earlier" if is_over or (re.search(has_harmed, clause) and end == mention.end) else ""


def _is_a_past_course(chart: Chart, before: str, after: str, rest: str) -> bool:
    """ "Completed 2 months of X" may be part of a course, unless a past time goes with it."""
    course = _HAD_A_COURSE.search(before)
    own = re.split(r"(?i)[,;]|\bfor (?!\d)", after)[0]
    goes_on = r"(?i)\b(?:so far|to go|remain\w*|still|ongoing|cont\w*)\b"
    if course is None or _GOES_ON_NOW.search(own) or re.search(goes_on, after):
        return False
    # The time of "4 months of X and Y last year" is that of both.
    shared = re.match(r"(?i) (?:and|\+|plus) \w+ [^,;]*", rest)
    words = shared[0] if shared and not _GOES_ON_NOW.search(shared[0]) else own
    when = PAST.search(words) or PAST.search(before)
    if when is None:
        return bool(re.match(r"(?i)finished|completed .*course\b", course[0]))
    return bool(when["period"]) or (days_ago(when[0], chart.today) or 0) > 1


def ending_cue(chart: Chart, text: str, at: int) -> str:
    """One that has ended an order. A last dose does so only if it was days ago."""
    if done := _DONE_TO_IT.match(text, at):
        at = done.end()
    cue = cues.cue_after(text, at, is_apart=True)[0]
    if cue == "last_taken":
        words = re.split(r"[,;)]", text[at:])[0]
        is_to_come = re.search(r"(?i)till? (?!last|.*ago)", words)
        return cue if (days_ago(words, chart.today) or 0) > 1 and not is_to_come else ""
    return {"stopped": cue, "held": cue, "refused": cue, "rejected": "refused"}.get(cue, "")


def _is_imperative(text: str, start: int) -> bool:
    """ "When to hold warfarin?" and "Stop warfarin?" stop nothing."""
    cue = text[cues.cue_before(text, start)[1] : start].lower()
    return (
        re.match(
            r"(?:stop|hold|withhold|discontinue|d/c|dc|pause|switch|change|instead|"
            r"replace)\b(?!')|\w+ing ",
            cue,
        )
        is not None
    )


def _inherited(after: str, is_dosed: bool, cue: str, between: str) -> str:
    if (
        re.fullmatch(r"(?i) ?(?:to|with|by|for|-+>|→)? ", between)
        and cue == "stopped"
        and between.strip()
    ):
        return "started"  # what it is switched to
    if (
        not _LISTED.fullmatch(re.sub(r"\([^()]*\)|\bfor [\w-]+(?: [\w-]+)?(?=,| and)", "", between))
        or ";" in between
    ):
        return ""
    if cue in ("starting", "started", "considered", "taking"):
        return cue if "with" not in between else ""
    # In "stopped aspirin, warfarin 5 mg daily" the warfarin goes on.
    is_closed = (
        "," not in between
        or re.match(r"(?i)(?:, \w+)*,? (?:and|or) ", after)
        or re.search(r"\b(?:and|or)\b", between)
    )
    return cue if is_closed and (not is_dosed or cue == "family") and cue != "adjusted" else ""


def _of_context(chart: Chart, sentence: Sentence, mention: Mention) -> str:
    text = sentence.text
    if sentence.section in _SECTION_CUES:
        return sentence.section
    if (
        re.search(r"(?i)\b(?:switch|chang)\w+ (?:her |his )?$", text[: mention.start])
        and not sentence.asks
    ):
        return "stopped" if re.match(r"(?i)[^,;]{0,25} to [a-z]{5}", text[mention.end :]) else ""
    if chart.origin == "case" and sentence.asks and sentence.section != "medicines":
        return "asked"
    is_put_forward = re.match(
        rf"(?i) {cues.one_of('verdict')}(?:$| (?:for|with|in)\b)", text[mention.end :]
    )
    return "asked" if is_put_forward else "starting" if sentence.section == "plan" else ""


def _read_level(chart: Chart, sentence: Sentence, mention: Mention) -> bool:
    cue = _LEVEL.match(sentence.left, mention.end)
    value = next(iter(quantities_in(sentence.text[cue.end() :][:30])), None) if cue else None
    if cue is None or value is None:
        return False
    name = "/".join(mention.ingredients) or mention.text.lower()
    chart.add_lab(f"{name} level", value.value, value.unit, value.range.sign, sentence.when)
    sentence.take(mention.end, cue.end() + value.end)
    return True


def _add(
    chart: Chart, sentence: Sentence, mention: Mention, end: int, stop: int, cue: str
) -> Medicine | None:
    text = sentence.text
    status: Status = "proposed" if cue == "asked" else cues.STATUSES.get(cue, "present")
    lead = sentence.left[: mention.start]
    aim = _PREVENTS.search(text[: mention.start]) or _OPENS_WITH_ITS_AIM.match(lead)
    name, directions = _read_directions(chart, sentence, mention, end)
    name = chart.medicine_name(name)
    medicine = chart.add_order(name, *read_order(name, chart.directions(directions)), status)
    sentence.take(cues.cue_before(text, mention.start)[1] if cue else mention.start, mention.end)
    sentence.take(end, cues.cue_after(text, end)[1])
    if medicine is None:
        return None
    left = sentence.left[:end]
    for joint in _BEFORE_ANOTHER_DOSE.finditer(text, mention.end, end):
        left = blanked(left, *joint.span())
    if not (medicine["dose_doubt"] or unknown_words(left[mention.end :])):
        sentence.take(mention.end, end)
    if mention.kind != "misspelt":  # it may be known only in its context
        medicine["ingredients"] = medicine["ingredients"] or list(mention.ingredients)
        unknown = chart.patient["unrecognised"]
        unknown[:] = [one for one in unknown if not name.startswith(one["word"])]
    _read_times(chart, sentence, mention, stop, medicine)
    medicine["purpose"] = coding.purpose_in(STOPPED.split(text[mention.end : stop])[0])
    if aim:
        medicine["purpose"] = medicine["purpose"] or coding.purpose_in(f"to prevent {aim[1]}")
    take_cue(medicine, cue)
    return medicine


def take_cue(medicine: Medicine, cue: str) -> None:
    medicine["phase"] = cues.PHASES.get(cue, medicine["phase"])
    if cue == "last_taken" and (medicine["times_a_day"] or 1) < 1:  # the next may not yet be due
        medicine.update({"status": "present", "phase": "continuing", "stopped_days_ago": None})


def _read_directions(
    chart: Chart, sentence: Sentence, mention: Mention, end: int
) -> tuple[str, str]:
    """Its name with any strength, and its directions, which may also stand before it."""
    directions = sentence.text[mention.end : end].replace("|", " ")
    aside = re.search(r"\([^()]*\)", directions)
    if aside and chart.find_mentions(aside[0]):  # its ingredients
        directions = blanked(directions, *aside.span())
    spans = direction_spans(directions)
    for start, stop in spans:
        sentence.take(mention.end + start, mention.end + stop)
    directions = directions if spans else ""
    name, rest = split_line(mention.text + directions)
    is_cut = len(name) < len(mention.text) and not frequencies_in(mention.text)
    if is_cut or other_words(name[len(mention.text) :]):
        name, rest = mention.text, directions
    if dose := _DOSE_FIRST.search(sentence.left, max(0, mention.start - 30), mention.start):
        amount = dose[0].removesuffix("of ")
        rest = f"{amount.replace(' ', ' tablets of ', 1) if dose['count'] else amount} {rest}"
        sentence.take(*dose.span())
    rest = re.sub(r"(?i)^ ?(?=(?:am|pm|morning|evening)\b)", " in the ", rest)
    if sentence.timing and not frequencies_in(rest):
        rest += f" at {sentence.timing}"
    return name, rest


def _read_times(
    chart: Chart, sentence: Sentence, mention: Mention, stop: int, medicine: Medicine
) -> None:
    """When it was begun or stopped."""
    is_past = medicine["status"] == "past"
    before = cues.clause_before(sentence.text, mention.start)
    after = re.split(
        r"\?|,(?= today is)" if is_past else "[;?]", sentence.text[mention.end : stop]
    )[0]
    began, ended = start_and_stop(after)
    if not is_past:
        began, ended = began or (ended if DATE.fullmatch(ended) else ""), ""
    for when in filter(None, (began, ended)):
        sentence.take(at := mention.end + after.index(when), at + len(when))
    if (
        is_past
        and not ended
        and (led := re.search(rf"(?i)({PAST.pattern}),? (?:\w+ ){{0,4}}$", before))
    ):
        ended = led[1]
    elif is_past and not ended:
        lengths = (re.search(one, f"{before}{TAKEN}{after}") for one in _NOT_TAKEN_FOR)
        ended = next((f"{days_in(length)} days ago" for length in lengths if length), "")
    # "Switched from A to B 2 weeks ago", "replace A with B; A last given today"
    again = rf"{re.escape(mention.text)} last \w+"
    later = rf"(?i)(?:^ to |\b{again})[^,;]*?({PAST.pattern})"
    if is_past and not ended and (told := re.search(later, sentence.text[mention.end :])):
        ended = told[1]
    chart.date_order(medicine, began, ended)


def read_ending(chart: Chart, sentence: Sentence, order: Order) -> None:
    """Such as "Stopped 5 days ago", after a sentence that names one drug."""
    cue, when = ending_cue(chart, sentence.text, 0), PAST.search(sentence.text)
    if cue not in ("", "refused") and when and order.medicine["status"] in ("present", "past"):
        order.medicine.update({"status": "past", "phase": "stopped"})
        chart.date_order(order.medicine, "", when[0])
        take_cue(order.medicine, cue)
        sentence.take(0, when.end())
