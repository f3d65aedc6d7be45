"""A label's provisions on other drugs.

An instruction often stands apart from the drugs that it is about, so a subsection or a table's row
is read as a whole, and only once some drug that it may concern is asked about.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby, pairwise

from athena_r1.evidence.label import Label
from athena_r1.evidence.names import other_products
from athena_r1.evidence.passages import HIGHLIGHTS, Passage, passages_of
from athena_r1.evidence.passages.passage import LEVELS
from athena_r1.evidence.passages.tables import CELLS, ROWS
from athena_r1.evidence.provisions import wording
from athena_r1.evidence.provisions.actions import BANS, action_of, instruction_in
from athena_r1.evidence.provisions.conditions import Condition, Unread, all_of, any_of
from athena_r1.evidence.provisions.doses import doses_in, ingredients_in_order
from athena_r1.evidence.provisions.drug_mentions import drug_mentions
from athena_r1.evidence.provisions.drugs import SECTIONS, Drug, drug_of
from athena_r1.evidence.provisions.memberships import own_names
from athena_r1.evidence.provisions.other_drugs import Takes
from athena_r1.evidence.provisions.provision import Action, Dose, Mention, Provision
from athena_r1.evidence.provisions.reading import _action as action_in_place
from athena_r1.evidence.provisions.some_patients import item_at, patients_of
from athena_r1.evidence.provisions.statements import Statement, statements_in
from athena_r1.evidence.provisions.washouts import washout_in
from athena_r1.evidence.text import Span
from athena_r1.evidence.vocabulary.class_names import class_phrases
from athena_r1.evidence.vocabulary.phrases import cue, padded, phrase_pattern

# Any drug that these sections name is named as one not to be combined freely.
_ABOUT_OTHER_DRUGS = ("contraindications", "drug_interactions", "do_not_use", "ask_doctor")
_ARROW = re.compile("[↑↓↔]")  # marks the cell that gives the effect
_BRACKETS = re.compile(r" ?\([^()]*\)")
_REACH = 3  # how many clauses after a drug's name may hold the instruction about it


@dataclass(frozen=True, eq=False, kw_only=True)
class Interaction(Provision):
    """Its condition is `takes` and, where it is only for some patients, `patients`."""

    takes: Takes
    patients: Condition | None = None
    is_firm: bool = True  # False for "consider an alternative" and "reserve for"

    @property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(sorted((self.passage, *self.further), key=lambda one: one.start))


@dataclass(frozen=True, eq=False)
class _Part:
    passages: tuple[Passage, ...]
    words: str
    read: dict[frozenset[str], list[Interaction]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Subject:
    """The drugs that an instruction is about, and where they are named."""

    takes: Takes
    passage: Passage
    span: Span = (0, 0)
    statement: Statement | None = None


def interactions_with(label: Label, drug: Drug) -> Iterator[Interaction]:
    """Those that may concern the drug. `takes.covers(drug)` says whether each does."""
    parts, index = _parts_of(label)
    keys = [*drug.by_family, *(name.partition(" ")[0] for name in drug.keys)]
    for part in (parts[at] for at in sorted({at for key in keys for at in index.get(key, ())})):
        names = frozenset(name for name in drug.keys if f" {name} " in part.words)
        if names not in part.read:
            part.read[names] = list(_read(label, part.passages, names))
        yield from part.read[names]


@lru_cache(maxsize=128)
def _parts_of(label: Label) -> tuple[list[_Part], dict[str, list[int]]]:
    """With an index of the words and classes in each."""
    parts: list[_Part] = []
    index: dict[str, list[int]] = defaultdict(list)
    for section in SECTIONS:
        for _, run in groupby(passages_of(label, section), key=_place):
            passages = tuple(run)
            stem = passages[0].stem.display if passages[0].stem else ""
            text = " ".join([_heading(passages[0]), stem, *(one.display for one in passages)])
            if _is_about_combining(passages[0], text):
                families = {one.family for phrase in class_phrases(text) for one in phrase.classes}
                parts.append(_Part(passages, padded(text)))
                for key in families.union(parts[-1].words.split()):
                    index[key].append(len(parts) - 1)
    return parts, dict(index)


def _place(passage: Passage) -> object:
    """The points of the Highlights have nothing to do with one another, nor have drugs' rows."""
    is_alone = passage.subsection == HIGHLIGHTS or _is_a_row_of_drugs(passage)
    return passage if is_alone else (passage.heading, passage.stem)


def _heading(passage: Passage) -> str:
    return "" if passage.subsection == HIGHLIGHTS else passage.heading.rpartition(LEVELS)[2]


def _is_a_row_of_drugs(passage: Passage) -> bool:
    """As against the rows "Clinical Impact", "Intervention" and "Examples" of one class."""
    is_a_row = CELLS in passage.display and not _is_a_list(passage)
    return is_a_row and not cue("row_title").search(passage.display)


def _is_a_list(passage: Passage) -> bool:
    """One that is set in columns, and so is served as a table with no header."""
    return passage.stem is None and passage.display.startswith("•") and CELLS in passage.display


def _is_about_combining(passage: Passage, text: str) -> bool:
    if passage.section.startswith(_ABOUT_OTHER_DRUGS):
        return True
    context = f"{passage.heading} {text}"
    if passage.section.startswith("dosage") and cue("for_reactions").search(context):
        return False
    return any(cue(name).search(context) for name in ("together", "another_treatment", "wait"))


def _read(
    label: Label, passages: Sequence[Passage], names: frozenset[str]
) -> Iterator[Interaction]:
    def subjects_in(text: str, passage: Passage, of: Statement | None = None) -> list[_Subject]:
        mentions = (one for one in drug_mentions(text, label, names, title) if _is_taken(text, one))
        return [_Subject(one.condition, passage, (one.start, one.end), of) for one in mentions]

    title = _title(passages[0])
    titled = subjects_in(title, passages[0])
    instructed: list[Interaction] = []
    earlier: list[tuple[Statement, list[_Subject]]] = []
    for passage in passages:
        for statement in (one for one in statements_in(label, passage) if not _is_on_allergy(one)):
            own = subjects_in(statement.text, passage, statement)
            context = f"{statement.lead} {statement.sentence} {statement.caption}"
            if _is_about_combining(passage, context) and _is_of_this_product(statement):
                row = CELLS.join(one for one in statement.headings[:2] if not _ARROW.search(one))
                around = subjects_in(row, passage) or subjects_in(statement.lead, passage)
                subjects = _subjects(statement, own, around, earlier[-_REACH:], titled)
                instructed += _provisions(statement, subjects, own) if subjects else ()
            earlier.append((statement, own))
    for before, passage in pairwise(passages):
        if _is_a_list(passage) and (lead := before.display.rpartition(". ")[2]).endswith(":"):
            listed = subjects_in(passage.display, passage)
            instructed += _provisions(Statement(label, before, lead, lead), listed, ())
    yield from instructed
    for passage in passages:
        for text in passage.display.split(ROWS):
            if examples := cue("examples").search(text):
                listed = subjects_in(_examples_in(text[examples.start() :]), passage)
                yield from _for_examples(instructed, listed)
            whole = Statement(label, passage, "", text)
            if _is_about_combining(passage, text) and _is_of_this_product(whole):
                for one in subjects_in(text, passage):
                    yield Interaction(label, passage, "", one.takes, None, takes=one.takes)


def _examples_in(rest_of_a_row: str) -> str:
    """A list that begins in the cell of its title ends there. The next cells comment on it."""
    cell = rest_of_a_row.partition(CELLS)[0]
    return cell if re.search(r": *\w[^:]*,", cell) else rest_of_a_row


def _title(passage: Passage) -> str:
    """What heads a table's rows on one class, or else the subsection."""
    last = passage.stem.display.rpartition(ROWS)[2] if passage.stem else ""
    is_a_title = passage.section.endswith("_table") and last and CELLS not in last
    return "" if _is_a_row_of_drugs(passage) else last if is_a_title else _heading(passage)


def _is_taken(text: str, mention: Mention) -> bool:
    """Not a drug that the patient is without, or one to use instead."""
    before = text[: mention.start]
    return not (cue("without").search(before[-70:]) or cue("instead").search(before[-70:]))


def _is_on_allergy(statement: Statement) -> bool:
    text = f"{statement.lead} {statement.text}"
    return bool(cue("allergy").search(text)) and not cue("together").search(statement.text)


@lru_cache(maxsize=128)
def _companions(label: Label) -> frozenset[str]:
    """The drugs that it is meant to be given with, which its bans name in passing."""
    uses = (
        one for p in passages_of(label, "indications_and_usage") for one in statements_in(label, p)
    )
    return frozenset(
        named.name
        for use in uses
        if cue("companion").search(use.text) and not cue("not_indicated").search(use.text)
        for mention in drug_mentions(use.text, label)
        for named in mention.condition.named
    )


def _is_of_this_product(statement: Statement) -> bool:
    others = other_products(statement.label)
    if not others:
        return True
    passage, theirs = statement.passage, phrase_pattern(*others)
    places = [statement.text, statement.lead, *reversed(passage.heading.split(LEVELS))]
    places[2:2] = [passage.stem.display if passage.stem else ""]
    for text in places:
        if own_names(statement.label).search(theirs.sub("", text)):
            return True
        if theirs.search(text):
            return False
    return True


def _subjects(
    statement: Statement,
    own: list[_Subject],
    around: list[_Subject],
    earlier: Sequence[tuple[Statement, list[_Subject]]],
    titled: list[_Subject],
) -> list[_Subject]:
    """Its own drugs or, failing them, those of its row, list, last sentence or heading."""
    if own and around and action_of(statement.text) in BANS and not _banned(statement.text, own):
        return around  # it names drugs only in its reason
    if own and _is_a_row_of_drugs(statement.passage) and statement.headings:
        # A row speaks for its own drugs, whatever class its comment calls them.
        is_by_name = any(one.takes.named for one in own)
        return [*map(_only_some, own), *([] if is_by_name else around)]
    if own or _has_another_object(statement):
        return own
    if around or _is_a_row_of_drugs(statement.passage):
        return around
    if statement.headings and not titled and not any(subjects for _, subjects in earlier):
        return [_Subject(Takes(), statement.passage)]  # its examples may follow
    is_ban = action_of(statement.text) in BANS
    if is_ban and not (statement.headings or cue("points_back").search(statement.text)):
        return []
    if statement.section == "contraindications" and not (
        is_ban or cue("wait").search(statement.text)
    ):
        return []
    if is_ban and earlier and not statement.headings:  # a ban reaches back one sentence only
        near = (statement.sentence, earlier[-1][0].sentence)
        earlier = [one for one in earlier if one[0].sentence in near]
    if not (statement.headings or is_ban or cue("goes_on").search(statement.text)):
        earlier = [one for one in earlier if one[0].sentence == statement.sentence]
    last = next((subjects for _, subjects in reversed(earlier) if subjects), [])
    is_by_class = any(one.takes.classes for one in last)
    if last and (is_by_class or not any(one.takes.classes for one in titled)):
        return last
    # A heading on substrates often stands over advice on one named drug.
    return [*last, *(map(_only_some, titled) if last else titled)]


def _only_some(subject: _Subject) -> _Subject:
    classes = tuple(replace(phrase, partial=True) for phrase in subject.takes.classes)
    return replace(subject, takes=replace(subject.takes, classes=classes))


def _has_another_object(statement: Statement) -> bool:
    """It is about a food, or about drugs whose name was not understood."""
    text = own_names(statement.label).sub("it", statement.text)
    return any(cue(name).search(text) for name in ("food", "own_title", "another_object"))


def _provisions(
    statement: Statement, subjects: Sequence[_Subject], own: Sequence[_Subject]
) -> Iterator[Interaction]:
    """`own` are the drugs that the statement itself names."""
    label, text = statement.label, statement.text
    column = statement.caption.rpartition(" • ")[2] if statement.headings else ""
    if cue("unadjusted").search(column):
        return
    washout = washout_in(text, own_names(label), [one.span for one in own])
    has_washout = bool(washout) or any(one.takes.washout for one in own)
    action = _action(statement, own)
    is_a_wait = action not in BANS and has_washout and bool(cue("wait").search(text))
    if is_a_wait:  # a wait that is asked for forbids until it ends
        action = "contraindicated" if statement.section == "contraindications" else "avoid"
    is_dosed = action == "adjust" or (not action and statement.section.startswith("dosage"))
    doses = _doses(statement, subjects) if is_dosed and not cue("narrative").search(text) else ()
    if not action and not doses:
        return
    is_ban = action in BANS
    is_soft = cue("soft").search(text) and action_of(cue("soft").sub("", text)) not in BANS
    banned = _banned(text, subjects) if is_ban else ()
    thirds = _third_drugs(text, own, label) if is_ban else {}
    for subject in banned if is_ban else subjects:
        if any(subject.span == one.span for one in thirds.values()) and subject in own:
            continue
        is_own = subject.statement is statement
        item = item_at(text, subject.span[0] if is_own else None)
        if is_ban and wording.cue("by_reference").search(item):
            continue
        takes = subject.takes if is_own else replace(subject.takes, washout=washout)
        if is_ban:
            on_starting = not has_washout and cue("on_starting").search(f"{item} {column}")
            takes = _within_reason(takes, action, label)
            takes = replace(takes, only_on_starting=is_a_wait or bool(on_starting))
        patients = patients_of(statement, item, is_ban)
        if is_own and (third := thirds.get(subject.span)):
            # A booster is often left off a list of medicines, so its absence rules nothing out.
            beside = any_of([third.takes, Unread(f"use with {text[slice(*third.span)]}")])
            patients = all_of([patients, beside]) if patients else beside
        yield Interaction(
            label,
            statement.passage,
            statement.sentence,
            all_of([takes, patients]) if patients else takes,
            action or "adjust",
            doses,
            further=() if subject.passage is statement.passage else (subject.passage,),
            takes=takes,
            patients=patients,
            is_firm=not (action == "avoid" and is_soft),
        )


def _doses(statement: Statement, subjects: Sequence[_Subject]) -> tuple[Dose, ...]:
    """A sentence that never names the label's drug doses the other, unless that is only taken."""
    label, sentence = statement.label, _sentence_of(statement)
    own = [Mention(*one.span, one.takes) for one in subjects if one.statement is statement]
    doses = doses_in(statement.text, ingredients_in_order(label), own)
    names = [
        named.name
        for one in subjects
        if one.statement and one.statement in sentence
        if one.statement.text[one.span[1] :][:1] != ":"
        if not cue("the_partner").search(one.statement.text, 0, one.span[0])
        for named in one.takes.named
    ]
    if any(own_names(label).search(one.text) for one in sentence):
        return doses
    if len(names) == 1:
        return tuple(replace(dose, of=dose.of or names[0]) for dose in doses)
    is_shared = len(doses) == 1 and doses[0].of in names  # "A and B doses above 40 mg"
    return tuple(replace(doses[0], of=name) for name in names) if is_shared else doses


def _sentence_of(clause: Statement) -> list[Statement]:
    """The clause, and those before it in its sentence."""
    previous = clause.previous
    goes_on = previous and not previous.text.endswith(".")
    return [clause, *(_sentence_of(previous) if previous and goes_on else ())]


def _action(statement: Statement, own: Sequence[_Subject]) -> Action | None:
    """What is to be avoided must be a drug. To keep two doses hours apart bans neither."""
    text = cue("not_a_ban").sub("", statement.text)
    if text != statement.text and not action_of(text):
        return None
    spans = (statement.text[slice(*one.span)] for one in own)
    edges = [re.escape(edge) for span in spans for edge in (span[:8], span[-8:])]
    drugs = re.compile("|".join([own_names(statement.label).pattern, *edges]), re.IGNORECASE)
    instruction = instruction_in(re.sub(r"^(?=should|must)", "it ", text), drugs)
    if instruction is None and cue("narrative").search(text):
        return None
    action = action_in_place(replace(statement, text=_BRACKETS.sub("", text)), instruction)
    if action == "avoid" and cue("apart").search(text):
        return "adjust"
    return action or ("monitor" if statement.section.startswith("ask_doctor") else None)


def _banned(text: str, subjects: Sequence[_Subject]) -> Sequence[_Subject]:
    """Not the drugs in a ban's reason or sequel."""
    asides = [one.span() for one in cue("beside_a_ban").finditer(text)]
    named = [one for one in subjects if one.statement and one.statement.text == text]
    aside = [one for one in named if any(start <= one.span[0] < end for start, end in asides)]
    has_its_reason_first = asides and asides[0][0] == 0 and cue("points_back").search(text)
    return [one for one in subjects if one not in aside] or (
        subjects if has_its_reason_first else []
    )


def _third_drugs(text: str, own: Sequence[_Subject], label: Label) -> dict[Span, _Subject]:
    """The B of "not with A when given with B", by A's span. B is a condition, and is not banned."""
    thirds = {}
    for first, second in pairwise(own):
        before, between = text[: first.span[0]], text[first.span[1] : second.span[0]]
        if before.endswith(" with ") and cue("when_given_with").fullmatch(between.lstrip(", ")):
            thirds[first.span] = second
        elif cue("when_given_with").search(before) and cue("use_of").fullmatch(
            between.lstrip(", ")
        ):
            thirds[second.span] = first
    # A label may speak of its own drug by its class, which is then no third.
    return {at: b for at, b in thirds.items() if b.takes.covers(drug_of(label)).answer != "yes"}


def _within_reason(takes: Takes, action: Action | None, label: Label) -> Takes:
    """No label bans every substrate of an enzyme: it means the sensitive, or those it names."""
    classes = []
    for phrase in takes.classes:
        is_of_substrates = phrase.classes[0].family.endswith("substrate") and not phrase.narrow
        sensitive = tuple(replace(one, strength="sensitive") for one in phrase.classes)
        is_some = phrase.partial or action == "contraindicated"
        classes.append(
            replace(phrase, classes=sensitive, partial=is_some) if is_of_substrates else phrase
        )
    named = tuple(one for one in takes.named if one.name not in _companions(label))
    return replace(takes, named=named, classes=tuple(classes))


def _for_examples(
    instructed: Sequence[Interaction], examples: Sequence[_Subject]
) -> Iterator[Interaction]:
    """Examples share their class's instructions, unless those differ among several classes."""
    general = [one for one in instructed if one.takes.classes or not one.takes.named]
    rules = {
        frozenset(c for phrase in one.takes.classes for c in phrase.classes) for one in general
    }
    for provision in general if len(rules) == 1 else ():
        for subject in examples:
            # A ban on a class reaches no further for naming other classes among its examples.
            is_closed = provision.action in BANS and provision.takes.classes
            classes = () if is_closed else subject.takes.classes
            takes = replace(provision.takes, named=subject.takes.named, classes=classes)
            further = {*provision.further, subject.passage} - {provision.passage}
            condition = all_of([takes, provision.patients]) if provision.patients else takes
            yield replace(provision, condition=condition, takes=takes, further=tuple(further))
