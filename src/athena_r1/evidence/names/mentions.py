"""Find the drugs in running text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from athena_r1.evidence.names.clipped import begins_a_name, is_added, stands_as_a_drug
from athena_r1.evidence.names.index import Candidate
from athena_r1.evidence.names.ingredients import recipe_of
from athena_r1.evidence.names.standing import is_prescription
from athena_r1.evidence.names.terms import Recogniser, Term
from athena_r1.evidence.names.traits import Traits, trait_at
from athena_r1.evidence.names.vocabulary import brand_presentations, table, word_list
from athena_r1.evidence.names.words import Word, listed_at, split_words
from athena_r1.evidence.source import Mention
from athena_r1.evidence.vocabulary.concepts import vocabulary
from athena_r1.evidence.vocabulary.shorthand import abbreviations_in

_MOST_INGREDIENTS = 5
_SHORTEST_NAME = 4
_CHEMICAL = re.compile(r"[a-z]{6,}(?:ine|one|ide)")
_CLINICAL_ENDING = re.compile(r"(?:ic|al|ed|is|ia|ing|ous|ive|ity|ion|ase|oma)s?$|is$")


@dataclass
class Span:
    """One product's name, in words. A misspelt name has no terms."""

    start: int
    end: int
    terms: list[Term] = field(default_factory=list)
    traits: Traits = field(default_factory=Traits)


class Scan:
    """One pass over one text."""

    def __init__(self, text: str, recogniser: Recogniser) -> None:
        self.text = text
        self.words = split_words(text)
        self._recogniser = recogniser
        self._misspelt: dict[str, bool] = {}
        self._speaks_of_two = any(word.text in word_list("apart") for word in self.words)

    def spans(self) -> list[Span]:
        spans = self._combined(list(self._names()))
        for before, span in zip([Span(0, 0), *spans], spans, strict=False):
            self._take_leading_traits(span, before.end)
        return spans

    def mention(self, span: Span, kind: Literal["product", "absent", "misspelt"]) -> Mention:
        start, end = self.words[span.start].start, self.words[span.end - 1].end
        unclosed = self.text.count("(", start, end) > self.text.count(")", start, end)
        end += unclosed and self.text[end : end + 1] == ")"
        bases = dict.fromkeys(base for term in span.terms for base in self._bases(term))
        word, known = self.words[span.start].text, self._recogniser
        near = [] if span.terms else known.completions(word) or known.spellings(word)
        return Mention(self.text[start:end], start, end, kind, tuple(bases), tuple(near))

    def _bases(self, term: Term) -> Sequence[str]:
        return term.bases or [b for one in self._sold_as(term) for b in one.profile.ingredients]

    def _sold_as(self, brand: Term) -> list[Candidate]:
        index = self._recogniser.index
        return index.candidates(brand.key, "brand", limit=1) if index else []

    def _names(self) -> Iterator[Span]:
        at = 0
        while at < len(self.words):
            term = None if self.words[at].is_strength else self._recogniser.term_at(self.words, at)
            if term and self._is_drug_here(term):
                span = Span(at, term.end, [term])
            elif not term and self._is_near_a_name(at):
                span = Span(at, at + 1)
            else:
                at += 1
                continue
            self._take_trailing_traits(span)
            yield span
            at = span.end

    def _is_drug_here(self, term: Term) -> bool:
        following = listed_at(self.words, term.end, word_list("not_a_drug_before"))
        if following and self.words[term.end].joint in ("", "-"):
            return False
        if any(
            word.gap == "-" and word.text in word_list("not_a_drug_if_hyphened")
            for word in self.words[term.end : term.end + 1]
        ):
            return False
        if term.key in word_list("hormones") and self._is_measured(term):
            return False
        if term.is_nickname:
            return self._is_nickname_here(term)
        if term.key in table("shorthand") or term.key in brand_presentations():
            return True
        if term.key in word_list("analytes") | word_list("heads"):
            return self._is_dosed(term) or self._is_taken(term)
        if len(term.key) < _SHORTEST_NAME or term.key in word_list("salts") | word_list("jargon"):
            return False
        if not self._is_ordinary(term):
            return True
        if term.is_brand and not term.stored:
            return self._is_capitalised(term) and self._is_dosed(term)
        if term.is_brand:
            is_marked = self._is_capitalised(term) or self._is_taken(term)
            return is_marked and self._is_prescribed_brand(term)
        return self._is_dosed(term) or (self._is_taken(term) and term.entry is not None)

    def _is_nickname_here(self, term: Term) -> bool:
        """Not the "EPI" of "CKD-EPI", an "inh" that is an inhaler, or plain English."""
        if self.words[term.start].gap == "-" or trait_at(self.words, term.start):
            return False
        if term.key in word_list("jargon"):
            return begins_a_name(self.words, term.start)
        is_word = self._recogniser.lexicon.is_english(term.key)
        return not is_word or stands_as_a_drug(self.words, term.start)

    def _is_ordinary(self, term: Term) -> bool:
        """Whether the name is also plain English, and no established drug's."""
        entry = term.entry
        if not term.is_brand and entry and entry.named and (entry.sold or term.stored):
            return False
        if not term.is_brand and entry and entry.sold and _CHEMICAL.fullmatch(term.key):
            return False
        if term.key.split()[0] in word_list("families") | word_list("heads"):
            return term.key == "vitamin"
        return all(map(self._recogniser.lexicon.is_english, term.key.split()))

    def _is_dosed(self, term: Term) -> bool:
        if term.end == len(self.words) or self.words[term.end].joint:
            return False
        word, trait = self.words[term.end], trait_at(self.words, term.end)
        is_amount = word.is_strength and not word.text.endswith(("%", "l"))
        return (
            is_amount
            or word.text in word_list("supplements")
            or bool(trait and trait[0].forms - {"liquid"})
        )

    def _is_taken(self, term: Term) -> bool:
        following = self.words[term.end : term.end + 1]
        if any(w.is_number or w.text in ("level", "levels") for w in following):
            return False
        before = self.words[term.start - 1].text if term.start else ""
        return before in word_list("taking") and not self.words[term.start].joint

    def _is_measured(self, term: Term) -> bool:
        before = self.words[term.start - 1].text if term.start else ""
        return before in ("low", "serum") or bool(
            listed_at(self.words, term.end, ("level", "levels"))
        )

    def _is_capitalised(self, term: Term) -> bool:
        return self.text[self.words[term.start].start].isupper()

    def _is_prescribed_brand(self, term: Term) -> bool:
        """Over the counter, brands are such phrases as "Pain Relief"."""
        return any(is_prescription(one.standing) for one in self._sold_as(term))

    def _is_near_a_name(self, at: int) -> bool:
        """Whether a word is a drug's name misspelt or clipped."""
        word, known = self.words[at].text, self._recogniser
        is_other = any(word in word_list(name) for name in ("salts", "analytes", "jargon"))
        if is_other or not word.isalpha() or trait_at(self.words, at):
            return False
        stands = stands_as_a_drug(self.words, at)
        if word not in self._misspelt:
            self._misspelt[word] = (
                len(word) > _SHORTEST_NAME + (not stands)
                and not known.lexicon.is_english(word)
                and any(self._is_slip(word, name) for name in known.spellings(word))
            )
        return self._misspelt[word] or (
            stands
            and (is_added(self.words, at) or not known.lexicon.is_english(word))
            and not vocabulary().book.meanings(word)
            and bool(known.completions(word))
        )

    def _is_slip(self, word: str, name: str) -> bool:
        """A plural is a class of drugs, and a near miss of a test's name is no drug at all."""
        if word in (name, f"{name}s") or name in word_list("analytes"):
            return False
        if _CLINICAL_ENDING.search(word) and not _is_one_slip(word, name):
            return False
        entry = self._recogniser.lexicon.entries([name]).get(name)
        is_obscure_brand = entry and entry.kind == "brand" and name not in brand_presentations()
        is_listed = name in vocabulary().drug_names or self._recogniser.kinds([name])
        return not is_obscure_brand or bool(is_listed)

    def _take_trailing_traits(self, span: Span) -> None:
        while span.end < len(self.words):
            word = self.words[span.end]
            if word.joint not in ("", "-", "(") and not (word.is_strength and self._in_ratio(span)):
                return
            at = span.end + (word.text in word_list("bridges") and span.end + 1 < len(self.words))
            trait = None if self.text[word.start : word.end] == "Dr" else trait_at(self.words, at)
            if self._extends_line(span):
                span.end += 1
            elif trait and (at == span.end or trait[0].routes):
                span.traits |= trait[0]
                span.end = at + trait[1]
            else:
                return

    def _in_ratio(self, span: Span) -> bool:
        return self.words[span.end].joint == "/" and self.words[span.end - 1].is_strength

    def _extends_line(self, span: Span) -> bool:
        """Whether a brand goes on, as in "Brand PM", and so names another product."""
        if not span.terms or not span.terms[-1].is_brand or span.terms[-1].end != span.end:
            return False
        word = self.words[span.end]
        written = self.text[word.start : word.end]
        is_marked = len(written) <= 3 or written[0].isupper()
        is_suffix = word.text in word_list("line_extensions") and is_marked and word.joint != "("
        return is_suffix and not self._is_its_use(span.terms[-1], written)

    def _is_its_use(self, brand: Term, letters: str) -> bool:
        """The "PE" after a prescription drug for pulmonary embolism is that disease."""
        index, purpose = self._recogniser.index, f"for {letters.upper()}"
        meant = [one for _, _, one, _ in abbreviations_in(purpose, "") if one]
        meant += vocabulary().book.meanings(letters)
        names = [set(one.name.lower().split()) for one in meant if one.kind == "condition"]
        if not (index and names) or len(letters) > 2:
            return False
        sold = self._sold_as(brand) or index.candidates(recipe_of(brand.bases), "recipe", limit=1)
        uses = (set(one.uses.split()) for one in sold if is_prescription(one.standing))
        return any(name <= words for words in uses for name in names)

    def _take_leading_traits(self, span: Span, floor: int) -> None:
        """Routes and spelt-out releases come before a name too. "ER" there is a place."""
        while not self.words[span.start].joint.strip("-"):
            for length in (2, 1):
                at = span.start - length
                trait = trait_at(self.words, at) if at >= floor else None
                if trait and trait[1] == length and _may_lead(trait[0], self.words[at]):
                    span.traits |= trait[0]
                    span.start = at
                    break
            else:
                return

    def _combined(self, spans: Sequence[Span]) -> list[Span]:
        combined, at = [], 0
        while at < len(spans):
            runs = (spans[at : at + size] for size in range(_MOST_INGREDIENTS, 1, -1))
            run = next(
                (run for run in runs if len(run) > 1 and self._is_one_product(run)), [spans[at]]
            )
            span = Span(run[0].start, run[-1].end)
            for part in run:
                span.terms += part.terms
                span.traits |= part.traits
            combined.append(span)
            at += len(run)
        return combined

    def _is_one_product(self, run: Sequence[Span]) -> bool:
        links = {self._link(a, b) for a, b in pairwise(run)}
        if "" in links or not all(span.terms for span in run):
            return False
        terms = [term for span in run for term in span.terms]
        if any(term.is_brand for term in terms):
            return self._is_brand_and_generic(run)
        bases = {base for term in terms for base in term.bases}
        recipe, has_partner = recipe_of(bases), bool(bases & word_list("partners"))
        is_stored = bool(self._recogniser.kinds([recipe]))
        is_known = len(bases) > 1 and (is_stored or self._recogniser.lexicon.is_combination(recipe))
        if links == {"/"}:
            return is_known or (has_partner and len(run) == 2)
        if not is_known or links == {","} or any(span.traits != Traits() for span in run[:-1]):
            return False
        return (
            has_partner
            or self._is_said_to_be_one(run)
            or (is_stored and self._is_only_sold_so(run))
        )

    def _is_said_to_be_one(self, run: Sequence[Span]) -> bool:
        """Such as "A and B tablets", "A and B 5/325 mg" or "A and B combination"."""
        last = run[-1]
        said = listed_at(self.words, last.end, ("combination", "combo", "fixed dose"))
        return bool(said or last.traits.forms) or len(last.traits.amounts) == len(run)

    def _is_only_sold_so(self, run: Sequence[Span]) -> bool:
        """One of the drugs has no product of its own, and nothing says that they are two."""
        first = run[0].start
        before = self.words[first - 1].text if first else ""
        in_list = self.words[first].joint or before == "on" or before in word_list("taking")
        if in_list or self._speaks_of_two:
            return False
        bases = [base for span in run for term in span.terms for base in term.bases]
        kinds = self._recogniser.kinds(bases)
        return any("recipe" not in kinds.get(base, ()) for base in bases)

    def _link(self, first: Span, second: Span) -> str:
        """How two names are joined: tightly ("/"), by a word ("and"), in a list (",") or not."""
        between = [word.text for word in self.words[first.end : second.start]]
        joint = self.words[second.start].joint
        if between:
            return "and" if between in (["and"], ["with"]) else ""
        if joint in ("/", "-", "+") or (not joint and first.traits == Traits()):
            return "/"
        return {",": ",", "(": "(", "[": "(", "&": "and"}.get(joint, "")

    def _is_brand_and_generic(self, run: Sequence[Span]) -> bool:
        """Such as "Brand (generic)", which names one product twice."""
        if self._link(run[0], run[1]) != "(":
            return False
        terms = [term for span in run for term in span.terms]
        brands = [term for term in terms if term.is_brand]
        recipe = recipe_of({base for term in terms if not term.is_brand for base in term.bases})
        stored = self._sold_as(brands[0])
        recipes = {recipe_of(brands[0].bases), *(r for c in stored for r in c.profile.recipes)}
        return len(brands) == 1 and recipe in recipes


def _is_one_slip(word: str, name: str) -> bool:
    from rapidfuzz.distance import OSA

    return len(word) > 6 and OSA.distance(word, name) == 1


def _may_lead(traits: Traits, word: Word) -> bool:
    is_route = bool(traits.routes) and word.text not in ("pill", "pills", "shot", "shots")
    return is_route or (bool(traits.releases) and len(word.text) > 2)
