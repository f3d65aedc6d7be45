"""What must stay with the Helper: the answer out of a hint, and a hint out of a step."""

import re
from collections.abc import Sequence

from athena_r1.core.records import ToolSpec
from athena_r1.core.trace import Entry, ThoughtEntry
from athena_r1.models.reasoner import Situation
from athena_r1.research.datagen.keys import key_of
from athena_r1.research.datagen.provider import VIRTUAL
from athena_r1.research.questions.question import Question
from athena_r1.research.words import spaced, words

# So many words in a row are copied, and not said again by chance.
_RUN = 6
# With the word before it, by which a source's own use of the phrase is known.
_SPEAKS_OF_HELP = re.compile(
    r"\b(?:\w+ )?(?:hint(?:s|ed|ing)?|(?<!\bT[ -])helper(?! T\b| cells?\b)|program[ _]notice"
    r"|(?:suggested|initial|virtual) (?:tools?|calls?|Tool_?RAG)|tool provider|answer key"
    r"|(?:I|we)(?: was| were| am| have been|['’]ve been|['’]m) (?:told|advised|instructed|guided)"
    r"|the (?:notice|tip|clue|suggestion|feedback) (?:sa|sugg|tell|point|mention)\w+"
    r"|(?:previous|earlier|last|first|wrong|deleted) (?:answer|attempt)"
    r"|(?:answer|attempt|step) was (?:wrong|incorrect|deleted|rejected))\b",
    re.IGNORECASE,
)
_NAMES_A_LETTER = re.compile(r"\b(?i:option|choice|answer(?: is)?:?) \(?[A-Z]\b")


def leak_in(
    step: ThoughtEntry, situation: Situation, hints: Sequence[str], initial: Sequence[ToolSpec]
) -> bool:
    """Whether the step speaks of its help, copies a hint, or names a tool before finding it."""
    arguments = (v for call in step["calls"] for k, v in call["arguments"].items() if k != VIRTUAL)
    said = "\n".join([step["reasoning"], step["answer"] or "", *map(str, arguments)])
    shown = spaced(_text_of(situation.trace))
    at_hand = {spec["name"] for spec in (*situation.offered, *situation.retrieved)}
    return (
        any(spaced(found) not in shown for found in _SPEAKS_OF_HELP.findall(said))
        or any(spec["name"] in said and spec["name"] not in at_hand for spec in initial)
        or _copies(said, hints, shown)
    )


def gives_away(hint: str, question: Question) -> bool:
    """Whether a hint holds the answer, its letter or its explanation."""
    secrets, known = [key_of(question), question.explanation], spaced(question.question)
    return bool(_NAMES_A_LETTER.search(hint)) or _copies(hint, secrets, known)


def _copies(text: str, sources: Sequence[str], known: str) -> bool:
    said = spaced(text)
    return any(run in said and run not in known for source in sources for run in _runs(source))


def _runs(text: str) -> list[str]:
    """A text shorter than a run is one run."""
    all_words = words(text)
    starts = range(max(1, len(all_words) - _RUN + 1)) if all_words else ()
    return [f" {' '.join(all_words[start : start + _RUN])} " for start in starts]


def _text_of(trace: Sequence[Entry]) -> str:
    return "\n".join(
        entry["content"] if entry["kind"] == "result" else entry["text"]
        for entry in trace
        if entry["kind"] != "thought"
    )
