"""A question on keeping a drug that has none of the usual words. The encoder is scripted."""

import numpy as np
import pytest

from athena_r1.core.ledger import NEXT_TURN
from athena_r1.evidence.deciding.implied import with_implied_topic
from athena_r1.evidence.patient.medicines import known_drugs
from athena_r1.evidence.question import read_question
from athena_r1.evidence.vocabulary.words import items, rows

KEPT = set(items(dict(rows("topic_examples"))["storage"]))


class Names:
    mentions = staticmethod(known_drugs)


def encode(texts):
    near = [text in KEPT or "suitcase" in text for text in texts]
    return np.array([[one, not one] for one in near], dtype=np.float32)


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("My warfarin was in a suitcase. Can I use it?", "storage"),
        (f"Warfarin in a suitcase, ok?{NEXT_TURN}Who should not use it?", "contraindication"),
        ("Can I use warfarin?", "contraindication"),
        ("My warfarin is in a suitcase. What dose is it?", "dose"),
        ("I have cirrhosis, and warfarin in a suitcase. Can I use it?", "contraindication"),
    ],
)
def test_only_a_vague_question_takes_its_topic_from_its_meaning(question, topic):
    assert with_implied_topic(read_question(question), Names(), encode).topics[0].name == topic
