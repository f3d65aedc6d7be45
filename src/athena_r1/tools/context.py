"""What a tool of ours is given besides its arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from athena_r1.core.ledger import PlacedCorrection
from athena_r1.evidence.patient import Patient, with_case
from athena_r1.evidence.question import Question, read_question
from athena_r1.evidence.source import LabelSource

if TYPE_CHECKING:
    from athena_r1.evidence.deciding.meaning import Encode


@dataclass(frozen=True)
class CallContext:
    # Patient, question and notes. It ranks passages here and is never sent out.
    question: str = ""
    budget: int = 3000  # characters of `content`; 0 for no limit
    # The two parts that `question` is made of, for a tool that needs the patient as data.
    said: str = ""
    record: dict[str, Any] | None = None
    corrections: Sequence[PlacedCorrection] = ()
    encoder: Callable[[], "Encode | None"] = lambda: None  # loads the model that compares meanings

    def patient(self, source: LabelSource) -> Patient:
        record = cast(Patient | None, self.record)
        return with_case(record, self._words, source.mentions, corrections=self.corrections)

    def asked(self, source: LabelSource) -> Question | None:
        return read_question(self._words, self.patient(source)) if self.question.strip() else None

    @property
    def _words(self) -> str:
        return self.said or self.question
