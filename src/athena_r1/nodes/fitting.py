"""Ask a language model for its next step, in a prompt that fits its context."""

from dataclasses import replace

from athena_r1.core.errors import ContextOverflowError
from athena_r1.core.settings import Settings
from athena_r1.models.reasoner import Reasoner, Situation, Step
from athena_r1.nodes import compaction
from athena_r1.nodes.offer import tools_found_late
from athena_r1.nodes.state import Compaction, State, Update

_OVERFLOW_RETRIES = 2


class Fitter:
    """Holds the marks and summaries that one thought moves, for the state's next update."""

    def __init__(self, state: State, reasoner: Reasoner, settings: Settings) -> None:
        self._reasoner = reasoner
        self._settings = settings
        self._marks = state["compaction"]
        self._summaries = {pair[0]: pair[1] for pair in state["summaries"]}
        self._new_summaries: list[list[str]] = []

    @property
    def update(self) -> Update:
        return {"compaction": self._marks} | (
            {"summaries": self._new_summaries} if self._new_summaries else {}
        )

    async def think(self, situation: Situation) -> Step:
        room = compaction.room_in(self._settings.max_token, situation.offered)
        retries = _OVERFLOW_RETRIES
        while True:
            fitted = await self._fit(situation, room)
            try:
                return await self._reasoner.think(fitted)
            except ContextOverflowError:
                # The server counts real tokens, and its context may be under max_token.
                room = compaction.size(fitted.trace)
                if (
                    not retries
                    or compaction.tighten(situation.trace, self._marks, room) == self._marks
                ):
                    raise
                retries -= 1

    async def _fit(self, situation: Situation, room: int) -> Situation:
        trace = situation.trace
        marks = compaction.moved(trace, self._marks, self._summaries, room)
        if marks != self._marks and self._settings.enable_summary:
            await self._summarise(situation, marks)
        self._marks = marks
        shown = compaction.view(trace, marks, self._summaries, room)
        if compaction.size(shown) > room:
            raise ContextOverflowError(
                f"The question and the latest round do not fit in max_token "
                f"({self._settings.max_token:,}) or in the model's context. "
                "Shorten the question, or raise the limit."
            )
        late = () if situation.must_answer else tools_found_late(trace, marks)
        return replace(situation, trace=shown, found_late=late)

    async def _summarise(self, situation: Situation, marks: Compaction) -> None:
        thought = ""
        for entry in situation.trace[marks["folded_before"] : marks["shortened_before"]]:
            if entry["kind"] == "thought":
                thought = entry["reasoning"]
            elif (
                entry["kind"] == "result"
                and not entry["tools"]
                and len(entry["content"]) >= compaction.LONG_RESULT
                and entry["call"]["id"] not in self._summaries
            ):
                summary = await self._reasoner.summarise(thought, entry["content"])
                self._summaries[entry["call"]["id"]] = summary
                self._new_summaries.append([entry["call"]["id"], summary])
