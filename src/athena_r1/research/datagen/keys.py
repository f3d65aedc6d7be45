"""A question as it is put to the agent, and whether an answer holds its key, by words alone."""

import re

from athena_r1.research.questions.question import Question
from athena_r1.research.words import spaced

_ONE_WORD_IN = 5  # of a long key may be lacking
# 2°C – 8°C, 2° to 8°C, -25°C to -15°C
_RANGE = re.compile(r"(?<=\d)(?: ?[°º] ?[CF]?)? ?(?:to|[-–]) ?(?=[-−–]?\d)")
_MINUS = re.compile(r"(?<![\w%)])[-−–](?=\d)")
_SIGNED = re.compile(r" minus (?=\d)")
# In a key's plain words: a number with the word after it, or a negation ("don t").
_ESSENTIAL = re.compile(r"(?<= )(?:-?\d\S*(?: [^\W\d]+)?|no|not|cannot|t|never|without)(?= )")


def asked(question: Question, *, with_options: bool = False) -> str:
    options = question.options.items() if with_options else ()
    return "\n".join([question.question, *(f"{letter}. {text}" for letter, text in options)])


def key_of(question: Question) -> str:
    return question.options.get(question.correct_answer, question.correct_answer)


def holds_key(text: str, question: Question) -> bool:
    """A short key must stand whole, since "5 mg" is not in "5 days of 10 mg".

    A long one may lack a word, but no amount and no negation.
    """
    key, said = _plain(key_of(question)), _plain(text)
    wanted = set(key.split())
    if may_lack := len(wanted) // _ONE_WORD_IN:
        is_exact = all(f" {part} " in said for part in _ESSENTIAL.findall(key))
        return is_exact and len(wanted - set(said.split())) <= may_lack
    return bool(wanted) and key in said


def matches_key(answer: str, question: Question) -> bool:
    """The answer holds the key's words and no wrong option. It cannot see an added negation."""
    key, said = _plain(key_of(question)), _plain(answer)
    wrong = (text for text in map(_plain, question.options.values()) if text not in key)
    return holds_key(answer, question) and not any(text in said for text in wrong)


def _plain(text: str) -> str:
    words = spaced(_MINUS.sub(" minus ", _RANGE.sub(" to ", text)))
    return _SIGNED.sub(" -", words).replace("s ", " ")
