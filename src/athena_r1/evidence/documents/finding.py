"""The pieces that bear on a question: the asked drug's own, or else those on its subject."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from athena_r1.evidence.documents import scope
from athena_r1.evidence.documents.index import A_MEMBER, Index, Stored, drug_term, stems_in
from athena_r1.evidence.documents.naming import classes_of
from athena_r1.evidence.documents.piece import Piece, has_a_dose
from athena_r1.evidence.names.traits import traits_in
from athena_r1.evidence.provisions import Facts, facts_of
from athena_r1.evidence.provisions.actions import BANS, action_of
from athena_r1.evidence.provisions.wording import cue
from athena_r1.evidence.question import Keyword, Question, read_question
from athena_r1.evidence.ranking import addresses
from athena_r1.evidence.ranking.wording import pad, pad_all
from athena_r1.evidence.text import quantities_in
from athena_r1.evidence.vocabulary.words import cues

# Points, for what a piece shares with the question.
_BAND, _PARTNER, _FACT, _TOPIC, _RESTRICTION, _WORD = 2.0, 3.0, 1.5, 1.0, 1.5, 0.7
_ENOUGH = 0.7
_OF_THE_BEST = 0.3
_IN_PASSING = 0.75  # the factor where the piece is on a class, or on another drug
_OTHER_SUBJECT = 0.3  # the factor of a topic under a heading on something else
_MOST_WORDS = 0.66  # of a question that names no drug

_ON_AN_ORDER = ("general", "dose", "contraindication")
_ON_THE_DOCUMENTS = re.compile(r"(?i)\b(?:protocol|guideline|polic[yi]|formular[yi]|our\b|local)")
_ON_THE_FORMULARY = re.compile(r"(?i)formulary|restrict|stock|\bcarry\b|approval")
_RESTRICTED = re.compile(r"(?i)\b(?:non-?\s?formulary|not (?:on )?(?:the )?formulary|restricted)\b")
_NO_SUBJECT = (
    "protocol guideline guidance policy document hospital local institutional according "
    "recommend recommendation treat treatment manage management therapy us"
)


@dataclass(frozen=True)
class Drug:
    name: str  # as it was asked about
    keys: frozenset[str]  # as `Named.drug`; of a combination, each ingredient too

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset[str]().union(*map(classes_of, self.keys))


@dataclass(frozen=True)
class Sought:
    question: Question  # all that was said
    latest: str  # the words that are to be answered
    drugs: Sequence[Drug]
    classes: Sequence[str] = ()
    others: Sequence[Drug] = ()  # that the patient takes as well
    is_review: bool = False

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.question.patient)

    @cached_property
    def concepts(self) -> list[Keyword]:
        held = (one for one in self.question.keywords if one.status != "denied")
        return [one for one in held if one.kind not in ("drug", "drug_class")]

    @cached_property
    def words(self) -> frozenset[str]:
        """The stems of its words that are no concept's and no drug's."""
        known = [one.text for one in self.question.keywords] + [one.name for one in self.drugs]
        stems = {stem for stem in stems_in(self.latest) if len(stem) > 2 and stem.isalpha()}
        return frozenset(stems - set(stems_in(" ".join(known))) - _common_stems())


@dataclass(frozen=True)
class Found:
    stored: Stored
    points: float
    drug: Drug | None = None  # the asked drug whose piece it is

    @property
    def piece(self) -> Piece:
        return self.stored.piece


def find(index: Index, sought: Sought) -> list[Found]:
    """Each drug's best piece, then each one's second, and so on."""
    lists = [_on_a_drug(index, drug, sought) for drug in sought.drugs]
    lists += [_on_a_class(index, name, sought) for name in sought.classes]
    named = (one.name in sought.latest or index.names.drugs(sought.latest) for one in sought.drugs)
    names_a_drug = sought.classes or any(named)
    is_unmet = _ON_THE_DOCUMENTS.search(sought.latest) and not any(lists)
    if not sought.is_review and (not names_a_drug or is_unmet):
        lists.append(_on_the_subject(index, sought))
    ranked = sorted(
        ((place, one) for found in lists for place, one in enumerate(found)),
        key=lambda entry: (entry[0], -entry[1].points),
    )
    distinct: dict[int, Found] = {}
    for _, one in ranked:
        distinct.setdefault(one.stored.id, one)
    return list(distinct.values())


def files_naming(index: Index, drugs: Sequence[Drug]) -> list[str]:
    terms = [drug_term(key) for drug in drugs for key in drug.keys]
    return list(dict.fromkeys(one.file for one in index.search(terms)))


def _on_a_drug(index: Index, drug: Drug, sought: Sought) -> list[Found]:
    partners = [one for one in (*sought.drugs, *sought.others) if one.keys.isdisjoint(drug.keys)]
    own = index.search([drug_term(part) for key in drug.keys for part in key.split("+")])
    of_classes = index.search([drug_term(name) for name in drug.classes])
    routes = traits_in(drug.name).routes
    found = []
    for stored in {one.id: one for one in (*own, *of_classes)}.values():
        share = _share_in(stored.piece, drug, partners, sought)
        if share and not scope.is_for_another_route(stored.piece, routes):
            points = _points(stored.piece, sought, drug, partners)
            found.append(Found(stored, share * points, drug if share == 1 else None))
    return _best(_without_ingredients(found, drug), sought)


def _without_ingredients(found: Sequence[Found], drug: Drug) -> list[Found]:
    """A file that has lines for a combination means another drug by its ingredient alone."""
    whole = {key for key in drug.keys if "+" in key}
    files = {one.stored.file for one in found if whole.intersection(one.piece.subjects)}
    return [
        one
        for one in found
        if one.stored.file not in files
        or drug.keys.isdisjoint(one.piece.subjects)
        or whole.intersection(one.piece.subjects)
    ]


def _share_in(piece: Piece, drug: Drug, partners: Sequence[Drug], sought: Sought) -> float:
    """1 if the piece is this drug's, less if it covers it in passing, 0 if it is another's."""
    taken = {key for one in partners for key in one.keys}
    is_named = not drug.keys.isdisjoint(piece.named)
    is_under = not drug.keys.isdisjoint(piece.under)
    names_its_class = not drug.classes.isdisjoint(piece.named_classes)
    asks_for_partners = sought.question.topics[0].name == "interaction" and not partners
    if not drug.keys.isdisjoint(piece.subjects):
        # "Amiodarone: halve the warfarin dose" stands in warfarin's protocol.
        is_of_a_pair = piece.under and not is_under
        is_of_a_pair = is_of_a_pair and not (has_a_dose(piece.body) or _is_restricted(piece))
        return float(not is_of_a_pair or asks_for_partners or not taken.isdisjoint(piece.under))
    if piece.subjects:
        if not taken.isdisjoint(piece.subjects):
            covers = is_under or is_named or names_its_class
            return _IN_PASSING * (covers and not _is_an_alternative(piece, drug))
        return _IN_PASSING * (asks_for_partners if is_under else is_named and not piece.cells)
    if is_under or (is_named and not piece.under):
        return 1
    if piece.under:
        return _IN_PASSING * (is_named or (names_its_class and not taken.isdisjoint(piece.under)))
    is_advice = _instructs(piece.body) or quantities_in(piece.body) or piece.named_classes
    return _IN_PASSING * bool(is_advice and drug.classes & {*piece.classes} and not piece.named)


def _is_an_alternative(piece: Piece, drug: Drug) -> bool:
    """In another drug's row, a name or class with no advice beside it is no interaction."""
    return bool(piece.cells) and drug.keys.isdisjoint(piece.under) and not _instructs(piece.body)


def _on_a_class(index: Index, name: str, sought: Sought) -> list[Found]:
    """What is said of the class, and the lines of its members."""
    found = (
        Found(stored, _points(stored.piece, sought))
        for stored in index.search([drug_term(name), drug_term(f"{A_MEMBER} {name}")])
        if any(name in classes_of(drug) for drug in stored.piece.subjects)
        or (name in stored.piece.classes and not (stored.piece.subjects and stored.piece.cells))
    )
    return _best(found, sought)


def _on_the_subject(index: Index, sought: Sought) -> list[Found]:
    """Those that are headed by a disease of the question, or have most of its words."""
    latest = {one.concept for one in read_question(sought.latest).keywords}
    concepts = [one for one in sought.concepts if one.concept in latest]
    diseases = [one for one in concepts if one.kind in ("condition", "procedure")]
    phrases = [" ".join(stems_in(phrase)) for one in concepts for phrase in one.concept.phrases]
    said = set(stems_in(sought.latest)) - _common_stems()
    found = []
    for stored in index.search([*phrases, *said]):
        piece = stored.piece
        titles, text = "\n".join(scope.titles_of(piece)), _whole(piece)
        met = sum(addresses(text, one) for one in concepts) + len(_shared_words(text, sought))
        heading = set(stems_in("".join(piece.headings[-1:]))) - _common_stems()
        is_on_it = any(addresses(titles, one) for one in diseases) or (
            bool(heading) and heading <= said and scope.holds_a_result(piece, sought.facts)
        )
        # A drug that has no line of its own is not answered for by another's.
        terms = len(concepts) + len(sought.words) + len(index.names.drugs(sought.latest))
        if is_on_it or 0 < met >= terms * (1 if diseases else _MOST_WORDS):
            found.append(Found(stored, _ENOUGH + _points(piece, sought)))
    return _best(found, sought)


def _points(
    piece: Piece, sought: Sought, drug: Drug | None = None, partners: Sequence[Drug] = ()
) -> float:
    text = _whole(piece)
    in_band = {factor for factor, holds in scope.bands_held(piece, sought.facts).items() if holds}
    facts = [one for one in sought.concepts if addresses(text, one)]
    points = _BAND * len(in_band) + _PARTNER * any(_names(piece, one, drug) for one in partners)
    points += _FACT * len({one.family for one in facts if one.is_factor and not one.is_measured})
    if sought.is_review:  # a heading such as "Renal dosing" alone is no reason to quote a row
        is_a_limit = cue("limit").search(piece.body) and has_a_dose(piece.body)
        is_a_limit = is_a_limit or action_of(piece.body) in BANS
        return points + _RESTRICTION * _is_restricted(piece) + _ENOUGH * bool(is_a_limit)
    points += _WORD * (sum(one.is_measured or not one.is_factor for one in facts))
    return points + _topic_points(piece, sought) + _WORD * len(_shared_words(text, sought))


def _names(piece: Piece, partner: Drug, drug: Drug | None) -> bool:
    """A class that both drugs are in says nothing of the two together."""
    classes = partner.classes - (drug.classes if drug else frozenset())
    if not partner.keys.isdisjoint([*piece.named, *piece.under]):
        return not _is_an_alternative(piece, partner)
    return not classes.isdisjoint([*piece.classes, *piece.named_classes])


def _topic_points(piece: Piece, sought: Sought) -> float:
    asked = {topic.name: topic for topic in sought.question.topics}
    first = sought.question.topics[0].name
    if _ON_THE_FORMULARY.search(sought.latest):
        return _RESTRICTION * 2 * bool(_ON_THE_FORMULARY.search(_whole(piece)))
    heading = read_question("".join(piece.headings[-1:])).topics[0].name
    words = pad("\n".join([*piece.header, *piece.lead, piece.body]))
    shares = [
        topic.weight
        for topic in asked.values()
        if (topic.name in _ON_AN_ORDER and _is_on_an_order(piece, topic.name))
        or (topic.name not in _ON_AN_ORDER and any(p in words for p in pad_all(topic.phrases)))
    ]
    points = _TOPIC * max(shares, default=0)
    if heading in asked and heading != "general":
        points += _TOPIC * asked[heading].weight
    elif heading not in _ON_AN_ORDER and first != "general":
        points *= _OTHER_SUBJECT
    return points + _RESTRICTION * (first in _ON_AN_ORDER and _is_restricted(piece))


def _is_on_an_order(piece: Piece, topic: str) -> bool:
    if topic == "contraindication":
        return action_of(piece.body) in BANS or bool(cue("limit").search(piece.body))
    words = "\n".join([*piece.lead, piece.body])
    return _instructs(words) if topic == "general" else _doses_or_bans(words)


def _best(found: Iterable[Found], sought: Sought) -> list[Found]:
    kept = [one for one in found if one.points and not scope.is_for_others(one.piece, sought.facts)]
    kept = _without_other_uses(_without_other_bands(kept, sought), sought)
    least = max(_ENOUGH, _OF_THE_BEST * max((one.points for one in kept), default=0))
    kept = [one for one in kept if one.points >= least or (one.drug and _is_restricted(one.piece))]
    return sorted(kept, key=lambda one: -one.points)


def _without_other_bands(found: Sequence[Found], sought: Sought) -> list[Found]:
    """Where no row holds the patient they all stay, since that may be the answer."""

    def table(one: Found) -> tuple[object, ...]:
        piece = one.piece
        rows = (
            (*piece.headings, *piece.header, *piece.subjects)
            if piece.cells
            else piece.headings[:-1]
        )
        return (one.stored.file, bool(piece.cells), *rows)

    held = [scope.bands_held(one.piece, sought.facts) for one in found]
    met = {
        (table(one), factor)
        for one, factors in zip(found, held, strict=True)
        for factor in factors
        if factors[factor]
    }
    return [
        one
        for one, factors in zip(found, held, strict=True)
        if any(factors.values())
        or not any(sought.is_review or (table(one), factor) in met for factor in factors)
    ]


def _without_other_uses(found: Sequence[Found], sought: Sought) -> list[Found]:
    """Where some pieces are headed by the patient's disease, not those headed by another."""
    known = {c for one in sought.concepts for c in (one.concept, *one.broader)}
    uses = [{use.concept for use in scope.uses_in(scope.titles_of(one.piece))} for one in found]
    if not any(known & own for own in uses):
        return list(found)
    return [one for one, own in zip(found, uses, strict=True) if known & own or not own]


def _whole(piece: Piece) -> str:
    return "\n".join([*piece.headings, piece.text])


def _shared_words(text: str, sought: Sought) -> frozenset[str]:
    return sought.words.intersection(stems_in(text))


def _is_restricted(piece: Piece) -> bool:
    return bool(_RESTRICTED.search("\n".join([*piece.headings[-1:], *piece.lead, piece.body])))


def _doses_or_bans(text: str) -> bool:
    return has_a_dose(text) or action_of(text) in (*BANS, "adjust", "no_change")


def _instructs(text: str) -> bool:
    return has_a_dose(text) or action_of(text) is not None


@cache
def _common_stems() -> frozenset[str]:
    return frozenset(stems_in(" ".join([*cues()["common"], *cues()["uninformative"], _NO_SUBJECT])))
