"""The signs that a line decides a question, as numbers near 0 to 1 for the weights to add up."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from athena_r1.evidence.deciding.direction import role_in
from athena_r1.evidence.deciding.inquiry import Inquiry, Reading
from athena_r1.evidence.deciding.switches import covers_the_partner
from athena_r1.evidence.deciding.terms import plain_words, words
from athena_r1.evidence.passages import HIGHLIGHTS
from athena_r1.evidence.passages.lines import Line
from athena_r1.evidence.passages.lists import counts_criteria
from athena_r1.evidence.provisions import Provision, applies
from athena_r1.evidence.provisions.actions import BANS, action_of
from athena_r1.evidence.provisions.bands import bands_in, bands_of, fits
from athena_r1.evidence.provisions.facts import ADULT, CLEARANCE
from athena_r1.evidence.provisions.memberships import own_names
from athena_r1.evidence.provisions.reading import DOSING
from athena_r1.evidence.provisions.statements import in_full, title_of
from athena_r1.evidence.ranking.scoring import asked_for
from athena_r1.evidence.ranking.wording import Wording, pad_all
from athena_r1.evidence.text import Range, quantities_in
from athena_r1.evidence.vocabulary.concepts import vocabulary

Signals = dict[str, float]
Signal = tuple[str, float]

_SECTIONS = {
    "dosage_and_administration": "dosage",
    "contraindications": "contraindications",
    "do_not_use": "contraindications",
    "boxed_warning": "boxed warning",
    "warnings_and_cautions": "warnings",
    "warnings": "warnings",
    "precautions": "warnings",
    "general_precautions": "warnings",
    "drug_interactions": "interactions",
    "adverse_reactions": "reactions",
    "indications_and_usage": "indications",
    "information_for_patients": "counselling",
    "overdosage": "overdosage",
}
_TOPICS = {
    "dose": "dose",
    "contraindication": "safety",
    "interaction": "safety",
    "pregnancy": "safety",
    "lactation": "safety",
    "general": "anything",
    "switching": "timing",
    "stopping": "timing",
    "duration": "timing",
    "frequency": "timing",
    "missed dose": "timing",
    "monitoring": "monitoring",
    "administration": "giving",
    "storage": "giving",
}
_USUAL_DOSE = re.compile(r"(?i)\b(?:recommended|usual)(?: \w+){0,3} dos(?:e|age)\b.*\d")
_WITH_A_DRUG = (" concomitant", " coadminist", " co administ", " inhibitor ", " inducer ")
_FOR_A_GROUP = re.compile(
    r"(?i)\b(?:in|for) (?:\w+ )?patients (?:with|who|on|taking|receiving) ((?:[\w-]+ ?){1,5})"
)
_BY_BAND = re.compile(r" kg |renal|kidney|hepatic|liver|creatinine|weigh")
_A_POINT = re.compile(r"[\d.,]+ (?:mL/min|mg)")
_OR_WORSE = re.compile(r"(?i) (?:or|and) (?:greater|higher|above|worse|more)")
_STARTING = re.compile(r"(?i)\b(?:start|initia|begin|new\b|first|load|baseline|dose|ok\b|give)")
_AT_THE_START = re.compile(r"(?i)\binitiation\b|\bnot (?:be )?(?:initiat|start)|\bstarting dos")
_BEFORE_ANY_DOSE = ("eGFR", "creatinine", "creatinine clearance", "Child-Pugh", "BSA", "BMI")
_AFFIRMED = ("fact", "drug", "wider", "word")
_SHORTLIST = 80  # lines of one label


def shortlist(reading: Reading) -> list[Line]:
    """The lines that are worth reading closely."""
    points: dict[Line, float] = defaultdict(float)
    for one in reading.sought:
        for line in one.in_text | one.in_context:
            points[line] += one.weight * (0.1 if one.term.kind == "number" else 0.25)
    for line in reading.lines:
        is_advised = any(one.particulars for one in reading.advice.get(line.passage, ()))
        points[line] += reading.scores[line.passage] + 0.2 * is_advised
    return sorted(reading.lines, key=lambda line: -points[line])[:_SHORTLIST]


def signals_of(line: Line, reading: Reading, inquiry: Inquiry) -> Signals:
    wording = Wording(words(line.text).padded, words(line.context).padded)
    form = form_of(line)
    found = [
        *form.items(),
        *_shared_words(line, reading, inquiry),
        *_advice(line, reading, inquiry),
        *_patients(line, wording, reading, inquiry),
        *_topics(line, wording, form, inquiry),
        *_drugs(line, reading, inquiry),
    ]
    signals: Signals = {}
    for name, value in found:
        if value:
            signals[name] = max(signals.get(name, value), float(value))
    return signals


@lru_cache(maxsize=4096)
def form_of(line: Line) -> Signals:
    return {name: value for name, value in _form(line) if value}


def _form(line: Line) -> Iterator[Signal]:
    yield f"in {_SECTIONS.get(line.section, 'another section')}", 1
    yield "in highlights", line.passage.subsection == HIGHLIGHTS
    yield "row", bool(line.row)
    yield "opens its passage", line.previous is None
    yield "length", math.log(max(20, len(line.text)) / 150)
    yield "scrap", len(line.text) < 40 and not line.row
    own = Wording(words(line.text).padded, "")
    yield from ((cue, own.has(cue)) for cue in ("instructs", "narrates", "animals", "prepares"))
    yield "recommends a dose", bool(_USUAL_DOSE.search(line.text))
    yield "conditional", own.share((" if ", " when ")) > 0
    yield "forbids", own.share((" do not ", " not to ", " should not ", " only ", " must ")) > 0
    yield "leans", line.leans
    action = action_of(line.text)
    yield "bans", action in BANS
    yield "adjusts", action in ("adjust", "no_change")
    yield "monitors", action == "monitor"
    yield "has a dose", bool(line.row and re.search(r"\d (?:every|once|twice)\b", line.text))
    for quantity in quantities_in(line.text):
        yield "has a dose", quantity.kind == "dose"
        yield "has a dose by size", quantity.kind == "dose" and "/" in quantity.unit
        yield "has a time", quantity.kind == "duration"
        yield "has a frequency", bool(quantity.frequencies)


def _shared_words(line: Line, reading: Reading, inquiry: Inquiry) -> Iterator[Signal]:
    score = reading.scores[line.passage]
    yield "passage", math.log(score + 0.02)
    yield "best passage", (score / max(reading.scores.values()) if score else 0) ** 6
    sums: Signals = defaultdict(float)
    met = nearby = whole = 0.0
    for one in reading.sought:
        in_text, in_context = line in one.in_text, line in one.in_context
        is_before = line.previous in one.in_text
        sums[f"{one.term.kind} in text"] += one.weight * in_text
        sums[f"{one.term.kind} in heading"] += one.weight * (in_context and not in_text)
        if one.term.kind in ("fact", "drug", "term", "word") and one.is_found:
            sums["words just before"] += one.weight * (is_before and not (in_text or in_context))
            whole += one.weight
            met += one.weight * (in_text or in_context)
            nearby += one.weight * (in_context or line.place in one.places)
            if one.heads_a_dose and not (in_text or in_context) and one.term.kind == "fact":
                yield "under another heading", one.weight * (line.section == DOSING)
            if line.row and not in_text and one.term.kind == "fact":
                yield "in another row", line.place in one.tables and not in_context
            yield "rarest word", one.weight * (in_text or in_context)
    yield from ((name, math.log1p(total)) for name, total in sums.items())
    yield "share of words", met / whole if whole else 0
    for sign in ("in dosage", "in warnings", "has a dose"):
        yield f"unknown words: {sign}", unknown_share(reading) * form_of(line).get(sign, 0)
    yield "share of words nearby", nearby / whole if whole else 0
    yield "passage, by words alone", math.log(score + 0.02) * unknown_share(reading)
    asked, text = words(inquiry.latest).padded.split(), words(line.text).padded
    pairs = (pair for pair in pairwise(asked) if not plain_words().issuperset(pair))
    yield "word pairs", math.log1p(sum(f" {a} {b} " in text for a, b in set(pairs)))


def unknown_share(reading: Reading) -> float:
    """Of the question's own words, those that the label does not have."""
    own = [one.is_found for one in reading.sought if one.term.kind == "word"]
    return own.count(False) / (len(own) + 2)


def is_of(provision: Provision, line: Line) -> bool:
    sentence = provision.sentence
    if line.row:
        return not sentence or sentence in line.row
    return not sentence or sentence in line.text or line.text in sentence


def _advice(line: Line, reading: Reading, inquiry: Inquiry) -> Iterator[Signal]:
    if is_before_its_time(line, inquiry):
        yield "on starting it", 1
        return
    for advice in reading.advice.get(line.passage, ()):
        if not is_of(advice.provision, line):
            continue
        action = "ban" if advice.action in BANS else advice.action or "remark"
        if advice.other or advice.particulars:
            of_whom = "pair" if advice.other else "patient"
            yield f"{of_whom}'s {action}" if advice.is_certain else f"{of_whom}'s, perhaps", 1
            yield "facts met", math.log(len({one.factor for one in advice.particulars}) or 1)
        else:
            yield "usual case", advice.is_certain
    for at, problem in enumerate(inquiry.problems):
        for first in problem.advice[:1]:
            if line.passage in first.passages and is_of(first.provision, line):
                yield f"{problem.group.severity} finding", 1
                yield "worst finding", at == 0


def bands_held(line: Line, reading: Reading) -> dict[str, bool]:
    """For each factor that the line or its headings give bands of, whether one is the patient's."""
    if not reading.facts.values or counts_criteria(line.whole):
        return {}
    titles = line.titles or [line.lead] * len(line.cells)
    cells = [
        in_full(cell, title_of(line.cells, at, title))
        for at, (cell, title) in enumerate(zip(line.cells[:-1], titles, strict=False))
        if not action_of(cell)
    ]
    own = [one for one in reading.provisions.get(line.passage, ()) if is_of(one, line)]
    held: dict[str, bool] = {}
    for text in (line.passage.heading, line.lead, " ".join(line.titles), line.text):
        held |= fits(bands_in(text), reading.facts)
    held |= fits(bands_of(one.condition for one in own), reading.facts)
    held |= fits(bands_in(line.group), reading.facts)
    headings = cells[: 1 if line.group else 2]
    return held | fits((band for cell in headings for band in bands_in(cell)), reading.facts)


def _rows_at(reading: Reading, line: Line) -> list[Line]:
    """In a table whose rows are single values, those of the patient's value."""
    kidney = line.cells[0].endswith("mL/min") and reading.facts.values.get(CLEARANCE)
    orders = (order["given"] for one in reading.facts.others for order in one.orders)
    doses = (one for order in orders for one in quantities_in(order) if one.kind == "dose")
    given = [f"{kidney.range.low:g} mL/min"] if kidney else [one.text for one in doses]
    rows = (one for one in reading.lines if one.row and one.place == line.place)
    return [one for one in rows if one.cells[0] in given]


def _grades(text: str) -> list[Range]:
    """Of a toxicity. "Or greater" opens the range."""
    steps = [one for one in quantities_in(text) if one.unit == "grade"] if "rade" in text else []
    return [Range(one.range.low) if _OR_WORSE.match(text, one.end) else one.range for one in steps]


@lru_cache(maxsize=8)
def _is_adjusted(reading: Reading) -> bool:
    advice = (one for of_a_passage in reading.advice.values() for one in of_a_passage)
    return any(
        one.is_certain and one.action == "adjust" and one.provision.doses and one.particulars
        for one in advice
    )


def is_before_its_time(line: Line, inquiry: Inquiry) -> bool:
    """It is about starting the drug, and the question only reports a result that is monitored."""
    results = (lab["name"] for lab in inquiry.question.patient["labs"])
    is_monitored = any(name not in _BEFORE_ANY_DOSE for name in results)
    is_starting = _STARTING.search(inquiry.question.text)
    return is_monitored and not is_starting and _AT_THE_START.search(line.text) is not None


def _patients(line: Line, wording: Wording, reading: Reading, inquiry: Inquiry) -> Iterator[Signal]:
    """Whether it is said of patients like this one."""
    own = [one for one in reading.provisions.get(line.passage, ()) if is_of(one, line)]
    verdicts = [applies(one, reading.facts) for one in own]
    if counts_criteria(line.whole):  # that the patient falls short of them decides too
        yield "in the band", any(fits(bands_in(line.whole), reading.facts))
        own, verdicts = [], []
    yield "for others", bool(own) and all(one.answer == "no" for one in verdicts)
    yield "for some", bool(own) and not any(one.matches or one.answer == "yes" for one in verdicts)
    held = bands_held(line, reading)
    yield "in the band", any(held.values())
    yield "outside the band", not all(held.values())
    asked, graded = _grades(inquiry.latest), _grades(" ".join([line.group, *line.cells[:-1]]))
    if asked and graded:
        is_held = any(one.overlaps(other) for one in asked for other in graded)
        yield "in the band" if is_held else "outside the band", 1
    if line.row and _A_POINT.fullmatch(line.cells[0]) and (own_rows := _rows_at(reading, line)):
        yield "in the band" if line in own_rows else "outside the band", 1
    is_own = any(one.particulars or one.other for one in reading.advice.get(line.passage, ()))
    if "has a dose" in form_of(line) and not (is_own or any(held.values())):
        yield "usual dose, though one is adjusted", _is_adjusted(reading)
    question = inquiry.question
    age = question.patient["age"]
    is_a_child = any(one.family == "pediatric" for one in question.factors)
    is_a_child = is_a_child or (age is not None and age < ADULT)
    for_children = wording.share(pad_all(vocabulary()["pediatric"].phrases)) > 0
    if for_children != (wording.share((" adult ",)) > 0):
        yield "for this age" if for_children == is_a_child else "for another age", 1
    if groups := _FOR_A_GROUP.findall(line.context):
        named = words(" ".join(groups))
        said = (one.term for one in reading.sought if one.term.start >= 0)
        affirmed = (term for term in said if term.kind in _AFFIRMED)
        is_by_band = (any(held.values()) or is_own) and _BY_BAND.search(named.padded)
        yield "for another group", not (is_by_band or any(one.is_in(named) for one in affirmed))
    families = {one.family for one in question.factors}
    for factor in ("renal impairment", "hepatic impairment", "pregnancy", "elderly"):
        concept = vocabulary()[factor]
        if concept.key not in families:
            yield "on another factor", wording.share(pad_all(concept.phrases))


def _topics(line: Line, wording: Wording, form: Signals, inquiry: Inquiry) -> Iterator[Signal]:
    yield "section asked for", asked_for(line.section, inquiry.question)
    own = Wording(wording.body, "")
    for topic in inquiry.question.topics:
        phrases = pad_all(topic.phrases)
        group = _TOPICS.get(topic.name, "other")
        yield f"{group}: its words", topic.weight * own.share(phrases)
        yield "topic in heading", topic.weight * Wording(wording.context, "").share(phrases)
        for sign in ("has a dose", "has a time", "bans", "adjusts", "monitors", "in dosage"):
            yield f"{group}: {sign}", topic.weight * form.get(sign, 0)
    patient = inquiry.question.patient
    is_sized = patient["weight_kg"] or any(lab["name"] == "BSA" for lab in patient["labs"])
    yield "dose for the size given", bool(is_sized) * form.get("has a dose by size", 0)
    for sign in ("in dosage", "in counselling", "in warnings", "has a dose", "instructs"):
        yield f"lay: {sign}", inquiry.is_lay * form.get(sign, 0)
    is_a_dose = any(topic.name == "dose" for topic in inquiry.question.topics[:1])
    yield "dose: recommends one", is_a_dose * form.get("recommends a dose", 0)
    if inquiry.question.topics[0].name == "storage":  # "Is it good after 5 weeks?" asks how long
        is_timed = any(one.kind == "duration" for one in quantities_in(inquiry.latest))
        yield "time asked", is_timed * form.get("has a time", 0)
    asked = words(inquiry.latest).padded
    for name, phrases, answers in _ASKS:
        if any(phrase in asked for phrase in pad_all(phrases)):
            yield name, wording.share(pad_all(answers)) if answers else form.get("has a time", 0)


_ASKS: Sequence[tuple[str, tuple[str, ...], tuple[str, ...]]] = (
    ("time asked", ("how long", "when", "how soon", "how many days", "time"), ()),
    (
        "speed asked",
        ("how fast", "how slow", "faster", "rate", "push", "run", "over how long"),
        ("min", "minute", "per hour", "rate", "hr"),
    ),
    (
        "limit asked",
        ("max", "maximum", "limit", "ceiling", "cap", "how high", "highest"),
        ("maximum", "exceed", "more than", "up to", "limit"),
    ),
    (
        "start asked",
        ("starting dose", "start dose", "start at", "initial dose", "first dose"),
        ("starting", "initial", "start", "initiate"),
    ),
    ("load asked", ("load", "loading", "bolus"), ("loading dose", "loading dosage", "bolus")),
)


def _drugs(line: Line, reading: Reading, inquiry: Inquiry) -> Iterator[Signal]:
    """Which of several labels speaks, and of which way round."""
    # "Valproate" is no other drug to the label of divalproex, whose indications use that name.
    uses = words(reading.label.text("indications_and_usage")).padded
    named = (one for one in reading.facts.others if one.drug.names)
    others = [one for one in named if not any(n in uses for n in pad_all(tuple(one.drug.names)))]
    text = words(f"{line.context} {line.text}").padded
    names = pad_all(tuple(name for one in others for name in one.drug.names))
    names_another = any(name in text for name in names)
    yield "excepts the other drug", any(f"other than{name}" in text for name in names)
    names_another = names_another or bool(covers_the_partner(line, reading, inquiry))
    is_advice = any(one.other in others for one in reading.advice.get(line.passage, ()))
    yield "names the other drug", names_another
    if not (names_another or is_advice):
        yield "on other drugs", Wording(text, "").share(_WITH_A_DRUG)
        yield "on another pair", bool(others) and line.section == "drug_interactions"
    if len(inquiry.readings) > 1 and not (names_another or is_advice):
        yield "of one drug alone", 1
        yield "of a drug not asked about", not reading.is_subject
        yield "of a drug named earlier", reading is not inquiry.readings[-1]
    if reading.role and (role := role_in(line, own_names(reading.label), reading.lines)):
        yield "this direction" if role == reading.role else "other direction", 1
