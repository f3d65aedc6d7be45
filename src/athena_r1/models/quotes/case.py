"""The drugs, classes and patient of the question in hand, and which drugs it is about."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from athena_r1.core.ledger import latest_turn, notes_in, results_in, said_in
from athena_r1.core.trace import Entry
from athena_r1.evidence.case import patient_in
from athena_r1.evidence.dosing import asks_for_a_figure
from athena_r1.evidence.patient import Patient
from athena_r1.evidence.patient.medicines import ingredients
from athena_r1.evidence.patient.prose.cues import clause_before, cue_at, status_at
from athena_r1.evidence.question import Keyword, Question, read_question
from athena_r1.evidence.question.keywords import keywords_in
from athena_r1.evidence.source import Mention
from athena_r1.evidence.vocabulary.class_names import class_mentions
from athena_r1.models.quotes.method import COMPARING, asks_for, beyond_quoting, relation_need

FindMentions = Callable[[str], list[Mention]]
_Slips = dict[frozenset[str], frozenset[str]]  # the ingredients that were named, and those meant

_BROAD = ("interaction", "contraindication", "general")
_MEMBERS_READ = 3
_CAUSED = re.compile(
    r"(?i)\b(?:caus(?:es?|ing)|lists?|explains?) (?:(?:his|her|my|the|this|an?) )?"
    r"(?!(?:it|this|that|of)\b)([a-z][a-z -]{2,40}?)(?= in\b| and\b| as\b|\s*[?.,;]|\s*$)"
)
_A_SLIP = re.compile(r"(?i)\b(?:I meant|wrong (?:drug|med\w*)|typo)\W*(?:(?:it'?s|it is) )?$")
_IN_PLACE_OF = re.compile(r"(?i)\W*(?:and )?(?:not|instead of|rather than) ")
_AGAIN = re.compile(r"(?i)\b(?:re-?(?:start|sum|initiat|challeng|try)\w*|again|back (?:on|to))\b")
_WITH = re.compile(r"(?i)(?:\b(?:with|plus)|\bw/|\+) ?$")
_AND = re.compile(r"(?i) ?(?:[/+&,]|and) ?")
_NDC = re.compile(r"(?i)\bNDC\W{0,3}\d[\d-]{6,11}\d")
_QUESTION = re.compile(r"(?:[^.;?!\n]|\.(?=\d))+\??")


@dataclass(frozen=True)
class Case:
    asked: Question  # of the latest question alone
    said: Question  # of everything said so far, with the patient's record
    concerns: list[Question]  # of a follow-up and of each note, which must all be addressed
    task: str | None  # a child's part of the question
    patient: Patient
    drugs: list[str]  # all that are in play
    subjects: list[str]  # those that it is about, or some members of the class that it is about
    classes: list[str]
    is_follow_up: bool
    is_review: bool
    wants_list: bool  # of the drugs in a class or for a disease

    @classmethod
    def of(cls, trace: Sequence[Entry], find_mentions: FindMentions) -> "Case":
        turn = latest_turn(trace)
        entry = turn[0]
        assert entry["kind"] == "question"
        question, task, said = entry.get("asked", entry["text"]), entry.get("task"), said_in(trace)
        patient = patient_in(trace, find_mentions)
        slips = _slips(turn, question, find_mentions)
        mentions = _in_play(said, find_mentions(said), patient)
        mentions = [one for one in mentions if ingredients(one.text) not in slips]
        if len(turn) == len(trace):  # a follow-up may go back to a brand by its generic name
            mentions = [one for one in mentions if not _renames(one, mentions, said)]
        drugs = _distinct([*(mention.text for mention in mentions), *_on_record(patient)])
        drugs = drugs or _NDC.findall(question)
        named = _distinct([mention.text for mention in find_mentions(task or question)])
        is_review = not task and bool(drugs) and _is_review(question, named, drugs, mentions)
        if task:
            subjects = named or drugs
        elif is_review:
            subjects = drugs
        else:
            subjects = _subjects(trace, drugs, slips, find_mentions)
            subjects = _not_over(subjects, question, patient) or subjects
            subjects = _not_beside(subjects, question, patient, find_mentions) or subjects
        wants_list = not drugs and asks_for("list", question)
        if not (drugs or wants_list):
            subjects = _members(turn)
        follow_up = [question] if len(turn) < len(trace) and not is_review else []
        notes = [note["text"] for note in notes_in(turn) if "correction" not in note]
        return cls(
            asked=read_question(question),
            said=read_question(said, patient),
            concerns=[*map(read_question, [*follow_up, *notes])],
            task=task,
            patient=patient,
            drugs=drugs,
            subjects=subjects,
            classes=_classes(said, find_mentions(said)),
            is_follow_up=bool(follow_up),
            is_review=is_review,
            wants_list=wants_list,
        )

    @property
    def conditions(self) -> list[Keyword]:
        return [f for f in self.said.factors if f.kind == "condition" and f.status != "denied"]

    @property
    def asked_facts(self) -> list[Keyword]:
        """Those of the sentences that ask, as against the history around them."""
        return read_question(_question_proper(self.asked.text)).factors

    @property
    def topic(self) -> str:
        """What it asks about: "general" where it does not plainly say."""
        names = [topic.name for topic in self.asked.topics]
        return "general" if "general" in names else names[0]

    @property
    def reaction(self) -> str:
        """The complaint for which it asks which of several drugs is to blame."""
        text = self.asked.text
        if len(self.subjects) < 2 or not asks_for("culprit", text):
            return ""
        named = _CAUSED.search(text)
        facts = read_question(named[1]).factors if named else self.asked_facts + self.asked.factors
        known = (f.name for f in facts if f.kind == "condition" and f.status != "denied")
        return next(known, named[1] if named else "")

    @property
    def is_comparison(self) -> bool:
        """Its drugs are alternatives, and are not taken together."""
        compares = COMPARING in beyond_quoting(self.asked.text)
        return (
            compares
            and len(self.subjects) > 1
            and self.subjects == self.drugs
            and self.topic not in ("interaction", "switching")
        )

    @property
    def is_about_a_pair(self) -> bool:
        several = len([*self.drugs, *self.classes]) > 1 and not self.reaction
        return several and not self.is_comparison and self.topic in (*_BROAD, "switching")

    @property
    def is_in_sequence(self) -> bool:
        """One drug follows others that were stopped, so that none are taken together."""
        stopped = sum(order["status"] == "past" for order in self.patient["medicines"])
        return 0 < stopped == len(self.drugs) - 1

    @property
    def has_factors(self) -> bool:
        """Whether there is anything to check the drugs against."""
        return bool(self.said.factors or self.patient["age"] is not None or self.drugs[1:])


def _question_proper(text: str) -> str:
    return " ".join(part for part in _QUESTION.findall(text) if part.endswith("?")) or text


def _in_play(text: str, mentions: Sequence[Mention], patient: Patient) -> list[Mention]:
    """No allergen, food, relative's or denied drug. A stopped one may be in a washout."""
    allergens = {ingredients(allergy["name"]) for allergy in patient["allergies"]}
    own = {m["name"]: m["status"] != "someone_else" for m in patient["medicines"]}
    allergens |= {ingredients(name) for name, is_own in own.items() if not is_own}
    allergens -= {ingredients(name) for name, is_own in own.items() if is_own}
    foods = {fact.start for fact in keywords_in(text) if fact.kind == "substance"}
    removed = set(patient.get("removed", ()))
    mentions = [m for m in mentions if not (m.ingredients and removed.issuperset(m.ingredients))]
    return [
        mention
        for mention in mentions
        if status_at(text, mention.start, mention.end) != "denied"
        and ingredients(mention.text) not in allergens
        and (mention.kind == "product" or mention.start not in foods)
    ] or list(mentions)


def _renames(mention: Mention, mentions: Sequence[Mention], text: str) -> bool:
    """A later remark calls a brand by its bare generic name, and does not say that it is taken."""
    is_bare = (mention.text.lower(),) == mention.ingredients
    lead = clause_before(text, mention.start)
    is_listed = re.search(r"(?i):|\b(?:with|and|or|vs|versus|than|to|from)\W*$|[,+] ?$", lead)
    if not is_bare or is_listed or cue_at(text, mention.start, mention.end):
        return False
    earlier = (one for one in mentions if one.end <= mention.start - len(lead))
    return any(one.ingredients == mention.ingredients for one in earlier)


def _slips(turn: Sequence[Entry], question: str, find_mentions: FindMentions) -> _Slips:
    """From notes such as "I meant X, not Y". Y may go unsaid if the question has no other drug."""
    slips: _Slips = {}
    for text in (note["text"] for note in notes_in(turn)):
        named = find_mentions(text)
        if not (named and _A_SLIP.search(text[: named[0].start])):
            continue
        meant, *others = named
        if others and not _IN_PLACE_OF.fullmatch(text, meant.end, others[0].start):
            continue
        mistaken = {ingredients(one.text) for one in others[:1] or find_mentions(question)}
        if len(mistaken) == 1:
            wrong, right = mistaken.pop(), ingredients(meant.text)
            is_added = not others and re.search(r"(?i)\b(?:too|also|as well)\b", text)
            if not is_added:
                slips = {a: right if b == wrong else b for a, b in slips.items()} | {wrong: right}
                slips.pop(right, None)
    return slips


def _on_record(patient: Patient) -> list[str]:
    return [
        m["name"]
        for m in patient["medicines"]
        if m["status"] in ("present", "proposed") and m["origin"] == "record"
    ]


def _distinct(names: Sequence[str]) -> list[str]:
    """Each drug under the first of its names."""
    first: dict[frozenset[str], str] = {}
    for name in names:
        first.setdefault(ingredients(name) or frozenset([name.casefold()]), name)
    return list(first.values())


def _is_review(
    question: str, named: Sequence[str], drugs: Sequence[str], ever_named: Sequence[Mention]
) -> bool:
    """A broad question on a record's medicines, such as "Any interactions?", is one too."""
    if not ever_named and read_question(question).topics[0].name in _BROAD:
        return not class_mentions(question) or asks_for("review", question)
    return asks_for("review", question) and (len(drugs) > 1 or not named)


def _subjects(
    trace: Sequence[Entry], drugs: list[str], slips: _Slips, find_mentions: FindMentions
) -> list[str]:
    """The drugs of the latest question that names any: of its asking sentence, if that has some."""
    questions = [e.get("asked", e["text"]) for e in reversed(trace) if e["kind"] == "question"]
    if questions[1:] and _is_news_of_the_patient(questions[0], find_mentions):
        return drugs
    for text in (part for question in questions for part in (_question_proper(question), question)):
        named = {ingredients(mention.text) for mention in find_mentions(text)}
        # The vocabulary knows nicknames, such as "dig", that are no product's name.
        named |= {ingredients(drug.name) for drug in keywords_in(text) if drug.kind == "drug"}
        named = {slips.get(drug, drug) for drug in named}
        if subjects := [drug for drug in drugs if ingredients(drug) in named]:
            return subjects
    return drugs


def _not_over(subjects: Sequence[str], question: str, patient: Patient) -> list[str]:
    """What to give, and how much, is not asked of a drug that is finished or stopped."""
    if read_question(question).topics[0].name not in (*_BROAD, "dose") or _AGAIN.search(question):
        return list(subjects)
    over: dict[frozenset[str], bool] = {}
    for order in patient["medicines"]:
        drug, is_over = ingredients(order["name"]), order["status"] == "past"
        over[drug] = over.get(drug, True) and is_over and order["phase"] != "held"
    return [drug for drug in subjects if not over.get(ingredients(drug))]


def _not_beside(
    subjects: Sequence[str], question: str, patient: Patient, find_mentions: FindMentions
) -> list[str]:
    """A dose that is to be worked out is not that of the unread names after "with"."""
    beside: set[str] = set()
    end = None  # of the last name that stands beside
    for one in find_mentions(question):
        if _WITH.search(question, 0, one.start) or (
            end and _AND.fullmatch(question, end, one.start)
        ):
            end = one.end
            beside.update([one.text] if one.kind == "misspelt" else [])
    is_worked_out = beside and asks_for_a_figure(read_question(question), patient)
    return [drug for drug in subjects if not (is_worked_out and drug in beside)]


def _is_news_of_the_patient(follow_up: str, find_mentions: FindMentions) -> bool:
    """ "His eGFR is now 25. Still OK?" is about all his drugs, and not the last one discussed."""
    asked = read_question(follow_up)
    is_broad = asked.topics[0].name in _BROAD
    return is_broad and bool(asked.factors or asked.gives_values) and not find_mentions(follow_up)


def _members(turn: Sequence[Entry]) -> list[str]:
    """The first products that were found to be in the class by their own labels."""
    names = (
        item["drug"]
        for result in results_in(turn)
        if result["call"]["name"] == relation_need("members").tool
        for item in result["evidence"]
        if item["drug"] and any(item["drug"] in f.get("drugs", ()) for f in result["findings"])
    )
    return _distinct([name.partition(" (")[0] for name in names])[:_MEMBERS_READ]


def _classes(text: str, drugs: Sequence[Mention]) -> list[str]:
    named = (
        found.name
        for found in class_mentions(text)
        if status_at(text, found.start, found.end) != "denied"
        and not any(drug.start < found.end and found.start < drug.end for drug in drugs)
    )
    return list(dict.fromkeys(named))
