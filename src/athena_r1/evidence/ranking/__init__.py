"""Orders a label's passages by how far they decide a question."""

from athena_r1.evidence.ranking.needs import addresses
from athena_r1.evidence.ranking.patients import concerns_children_alone
from athena_r1.evidence.ranking.repeats import repeats
from athena_r1.evidence.ranking.scoring import RELEVANT, Ranked, rank

__all__ = ["RELEVANT", "Ranked", "addresses", "concerns_children_alone", "rank", "repeats"]
