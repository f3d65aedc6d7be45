"""Whether a question is on keeping a drug, found by meaning where it has no word for that."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from athena_r1.evidence.deciding.meaning import Encode
from athena_r1.evidence.deciding.terms import latest_question
from athena_r1.evidence.question import Question
from athena_r1.evidence.question.topics import topic_named
from athena_r1.evidence.source import LabelSource
from athena_r1.evidence.vocabulary.words import items, rows

_VAGUE = {"general", "contraindication", "administration"}  # all that "Can I use it?" raises
_WEAK = 0.4  # the weight of a topic that one weak word raised
_STORAGE = "storage"
# Cosines. The vague examples lie near every question, so a tie goes to storage.
_NEAR, _LEEWAY = 0.55, 0.02


def with_implied_topic(question: Question, source: LabelSource, encode: Encode | None) -> Question:
    """With nothing said of the patient or of a second drug, "Can I use it?" is about the rest."""
    if encode is None or question.factors or question.gives_values:
        return question
    drugs = source.mentions(question.text)
    plain = (topic.name for topic in question.topics if topic.weight > _WEAK)
    if len(drugs) != 1 or not _VAGUE.issuperset(plain):
        return question
    form = drugs[0].text.partition(" ")[2]  # "pen" says much
    latest = question.text[latest_question(question.text) :].strip()
    [asked] = encode([latest.replace(drugs[0].text, f"drug {form}".strip())])
    near = {name: float(centre @ asked) for name, centre in _examples(encode).items()}
    if near[_STORAGE] < max(_NEAR, max(near.values()) - _LEEWAY):
        return question
    others = (replace(one, weight=one.weight * _WEAK) for one in question.topics)
    return replace(question, topics=(topic_named(_STORAGE), *others))


@lru_cache(maxsize=2)
def _examples(encode: Encode) -> dict[str, NDArray[np.float32]]:
    """For each topic, the direction in which its examples lie together."""
    sums = {name: encode(items(examples)).sum(axis=0) for name, examples in rows("topic_examples")}
    return {name: one / np.linalg.norm(one) for name, one in sums.items()}
