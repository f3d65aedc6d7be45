"""Finds a term in the vocabulary: one concept of that very name, or a list to choose from."""

from dataclasses import dataclass
from typing import Literal

from athena_r1.evidence.vocabulary.concepts import label_wordings
from athena_r1.research.cohort import spelling
from athena_r1.research.cohort.concepts import Concept, descendants, named_concepts
from athena_r1.research.cohort.records import Records
from athena_r1.research.cohort.records.values import whole_number

Domain = Literal["Drug", "Condition"]

_CANDIDATES = 8
_STEM = 5  # letters of a word that a name must hold to be looked at
_LOOKED_AT = 2000
_NAMES = """
    CREATE TABLE names AS
    SELECT *,
        replace(replace(replace(lower(wording), 'ae', 'e'), 'oe', 'e'), 'sulph', 'sulf') AS plain
    FROM vocabulary JOIN (
        SELECT concept_id, concept_name AS wording FROM vocabulary UNION FROM synonyms
    ) USING (concept_id)
"""


@dataclass(frozen=True)
class Match:
    term: str
    state: Literal["resolved", "ambiguous", "unmatched"]
    concepts: list[Concept]  # the one and then the others that matched, or else the candidates

    @property
    def candidates(self) -> list[Concept]:
        return self.concepts[1:] if self.concept else self.concepts

    @property
    def concept(self) -> Concept | None:
        return self.concepts[0] if self.state == "resolved" else None


class Terms:
    """Reads `concept`, `concept_synonym` and `concept_ancestor`, and no table of patients."""

    def __init__(self, records: Records) -> None:
        self._records = records
        texts = ("concept_name", "domain_id", "standard_concept", "concept_class_id")
        records.load(
            "vocabulary",
            "concept",
            {"concept_id": "id", **dict.fromkeys(texts, "text")},
            where="standard_concept IS NOT NULL AND lower(domain_id) IN ('drug', 'condition')",
        )
        if records.columns("concept_synonym") is None:
            records.sql.execute("CREATE TABLE synonyms (concept_id BIGINT, wording TEXT)")
        else:
            records.load(
                "synonyms", "concept_synonym", {"concept_id": "id", "concept_synonym_name": "text"}
            )
        records.sql.execute(f"{_NAMES}; DROP TABLE synonyms")

    def find(self, term: str, domain: Domain) -> Match:
        if (id := whole_number(term)) is not None:
            concept = named_concepts(self._records, [id])[id]
            return Match(concept.name, "resolved", [concept])
        near, wanted = self._near(term, domain), spelling.words(term)
        exact = {
            one: is_standard for one, text, is_standard in near if spelling.words(text) == wanted
        }
        named = [one for one in exact if exact[one] and spelling.words(one.name) == wanted]
        if exact:
            is_settled = len(exact) == 1 or len(named) == 1
            ranked = list(dict.fromkeys([*named, *exact]))
            return Match(term, "resolved" if is_settled else "ambiguous", ranked)
        # Our own wordings are looser than synonyms, so they only suggest.
        suggested = [
            concept
            for wording in dict.fromkeys([term, *label_wordings(term)])
            for concept, name, _ in self._near(wording, domain)
            if spelling.distinctive_words(wording) <= set(spelling.words(name))
        ]
        candidates = dict.fromkeys(suggested or (concept for concept, _, _ in near))
        return Match(term, "unmatched", list(candidates)[:_CANDIDATES])

    def families(self, concepts: list[Concept]) -> dict[int, set[int]]:
        """Each concept counts among its own."""
        found = descendants(self._records, {concept.id for concept in concepts})
        return {id: family | {id} for id, family in found.items()}

    def ingredients(self, concept: Concept) -> list[str]:
        """Of a class. An ingredient has itself alone, and a product none."""
        rows = self._records.rows(
            "SELECT DISTINCT concept_name FROM vocabulary WHERE concept_class_id = 'Ingredient' "
            "AND concept_id IN (SELECT unnest($ids)) ORDER BY 1",
            ids=list(self.families([concept])[concept.id]),
        )
        return [name for (name,) in rows]

    def _near(self, term: str, domain: Domain) -> list[tuple[Concept, str, bool]]:
        """Names that share words with the term: those that share most, shortest first."""
        stems = [
            "|".join(other[:_STEM] for other in spelling.alternatives(word))
            for word in sorted(spelling.distinctive_words(term))
        ]
        tests = (f"regexp_matches(plain, $stem{number})::INT" for number in range(len(stems)))
        rows = self._records.rows(
            f"SELECT concept_id, concept_name, wording, upper(standard_concept) = 'S', "
            f"{' + '.join(['0', *tests])} AS shared FROM names "
            "WHERE lower(domain_id) = lower($domain) AND shared > 0 "
            f"ORDER BY shared DESC, length(wording), concept_id, wording LIMIT {_LOOKED_AT}",
            domain=domain,
            **{f"stem{number}": stem for number, stem in enumerate(stems)},
        )
        return [(Concept(id, name, domain), text, standard) for id, name, text, standard, _ in rows]
