"""Steps from a small model. Code chooses what it reads, what it may write, and when to abstain."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from athena_r1.core.blocking import off_loop
from athena_r1.core.blocks import Notice
from athena_r1.core.errors import require_extra
from athena_r1.core.ledger import fresh_results, latest_turn, said_in
from athena_r1.core.records import Usage
from athena_r1.core.settings import Backend, Settings
from athena_r1.core.trace import TOOL_RAG, ThoughtEntry, Turn
from athena_r1.models.calls import call_block
from athena_r1.models.embedded.dialogue import Dialogue
from athena_r1.models.embedded.doubts import (
    RELEVANT,
    UNSURE,
    code_agrees,
    code_is_sure,
    not_confirmed,
    relevance_question,
)
from athena_r1.models.embedded.excerpts import dose_to_give
from athena_r1.models.embedded.model_file import DEFAULT_MODEL, ModelFile
from athena_r1.models.embedded.moves import CALL, SEARCH, split_citation
from athena_r1.models.embedded.runner import Runner, Slot
from athena_r1.models.markup import Output, defuse, read_output
from athena_r1.models.options import list_options
from athena_r1.models.quotes.case import Case, FindMentions
from athena_r1.models.quotes.cautions import unsettled
from athena_r1.models.reasoner import OnWriting, Sampling, Situation, Step
from athena_r1.models.steps import CallFree, Reply
from athena_r1.models.wording import check_prompts, prompt_file

_LONGEST_STEP, _LONGEST_REPLY = 300, 1200  # tokens
_NO_CONCLUSION = "No conclusion is drawn, since what could be read does not settle the question."


class EmbeddedReasoner:
    def __init__(self, settings: Settings, find_mentions: FindMentions) -> None:
        require_extra("embedded", "xllamacpp", "gguf", "psutil")
        check_prompts(settings)
        # Under another backend, `model` names that one's.
        named = settings.model if settings.backend is Backend.EMBEDDED else None
        self._runner = Runner(ModelFile(named or DEFAULT_MODEL))
        self._runner.file.on_disk()  # a wrong file shows before any label is read
        self._settings = settings
        self._find_mentions = find_mentions
        self._system = settings.system_prompt or prompt_file("embedded_system")

    async def think(self, situation: Situation) -> Step:
        case, dialogue, warnings = await off_loop(lambda: self._prepare(situation))
        # It answers from whatever it is shown, so it is not asked where code sees the label silent.
        has_no_more = not (dialogue.own or situation.own)
        if not dialogue.moves or (warnings and has_no_more):
            return Step(
                _unasked(_NO_CONCLUSION), insufficient=True, warnings=warnings, abstains=True
            )
        # Asked to put a worked dose into words, it gives the dose per kg and drops the caveats.
        has_written = dialogue.own or dialogue.was_sent_back
        dose = (
            None if has_written or warnings else dose_to_give(case, fresh_results(situation.trace))
        )
        if dose and not situation.own:
            return Step(_unasked(dose["summary"]))
        messages = [{"role": "system", "content": self._system}, *dialogue.turns]
        request = self._request(messages, situation.sampling, _LONGEST_STEP)
        request |= {"grammar": dialogue.moves.grammar(), "id_slot": Slot.STEP.value}
        generated = await self._runner.generate(request, _Preview(situation.on_writing).add)
        written = generated.text.strip()
        answer, cited = split_citation(written)
        move = _as_markup(written)
        if dose and not move:  # it was asked only in case one of the user's tools was wanted
            return Step({**_unasked(dose["summary"]), "usage": generated.usage})
        output = read_output(move or answer, cut_off=generated.cut_off)
        reply = Reply(answer, output, generated.usage)
        # An answer that runs to the limit is going round in a loop, and would do so again.
        is_last = situation.must_answer or (generated.cut_off and not move)
        step = reply.step(CallFree.ANSWERS, must_answer=is_last)
        if not step.thought["answer"]:
            return step
        relied_on = dialogue.excerpts[cited - 1].evidence if cited else ()
        is_in_question = not (warnings or step.warnings or case.is_review)
        if is_in_question and not await self._settles(answer, relied_on, dialogue, situation):
            warnings = [not_confirmed(UNSURE, situation.trace)]
        return replace(
            step,
            insufficient=step.insufficient or bool(warnings),
            warnings=[*warnings, *step.warnings],
            relied_on=relied_on,
        )

    async def summarise(self, thought: str, result: str) -> str:
        return result  # code chooses its passages

    async def reply(self, request: str, sampling: Sampling) -> Output:
        messages = [{"role": "user", "content": defuse(request)}]
        body = self._request(messages, sampling, _LONGEST_REPLY)
        if sampling.pattern:
            body["grammar"] = f"%llguidance {{}}\nstart: /{sampling.pattern}/"
        elif sampling.schema:
            # Left free, a small model can write spaces until the token limit.
            spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
            schema = json.dumps({**sampling.schema, "x-guidance": spacing})
            body["grammar"] = f"%llguidance {{}}\nstart: %json {schema}"
        generated = await self._runner.generate(body)
        output = read_output(generated.text, cut_off=generated.cut_off)
        return replace(output, usage=generated.usage)

    async def probability_of_yes(self, question: str, slot: Slot = Slot.JUDGING) -> float:
        body = self._request([{"role": "user", "content": defuse(question)}], Sampling(), 1)
        body |= {"logprobs": True, "top_logprobs": 10, "id_slot": slot.value}
        generated = await self._runner.generate(body)
        return sum(
            math.exp(logprob)
            for token, logprob in generated.first_tokens.items()
            if token.strip().lower() == "yes"
        )

    async def map_to_option(
        self, conversation: Sequence[Turn], options: Mapping[str, str], sampling: Sampling
    ) -> str | None:
        last = {t["role"]: read_output(str(t.get("content") or "")).text for t in conversation}
        if last.get("assistant", _NO_CONCLUSION) == _NO_CONCLUSION:
            return None
        asking = prompt_file("options").format(options=list_options(options))
        text = f"Question: {last.get('user', '')}\n\nAnswer: {last['assistant']}\n\n{asking}"
        request = self._request([{"role": "user", "content": defuse(text)}], sampling, 8)
        request["grammar"] = f"%llguidance {{}}\nstart: {' | '.join(map(json.dumps, options))}"
        letter = (await self._runner.generate(request)).text.strip()
        return letter if letter in options else None

    async def name(self) -> str:
        return self._runner.file.name

    def is_downloaded(self) -> bool:
        return self._runner.file.on_disk() is not None

    async def check(self) -> str:
        file = self._runner.file
        if await off_loop(file.on_disk) is None:
            return f"{file.name} will be downloaded when it is first needed."
        await self.reply("Reply with OK.", Sampling(max_new_tokens=1))
        return f"{file.name} in this process, on {(await self._runner.engine()).device}."

    async def aclose(self) -> None:
        await self._runner.aclose()

    async def _settles(
        self, answer: str, relied_on: Sequence[str], dialogue: Dialogue, situation: Situation
    ) -> bool:
        """A sentence can match the label word for word, and be beside the point."""
        if not situation.offered:  # it is being measured without tools
            return True
        if not (dialogue.own or code_agrees(answer, situation.trace)):
            return False
        if not dialogue.own and code_is_sure(relied_on, situation.trace):
            return True
        asking = relevance_question(said_in(latest_turn(situation.trace)), answer)
        return await self.probability_of_yes(asking, Slot.RELEVANCE) >= RELEVANT

    def _prepare(self, situation: Situation) -> tuple[Case, Dialogue, list[Notice]]:
        case = Case.of(situation.trace, self._find_mentions)
        dialogue = Dialogue.of(situation, case, self._settings.question_prompt)
        return case, dialogue, unsettled(case, dialogue.read, dialogue.own) if dialogue.read else []

    def _request(self, messages: list[Turn], sampling: Sampling, longest: int) -> dict[str, Any]:
        chosen = sampling.chosen()
        if "seed" in chosen:
            chosen["seed"] %= 2**31
        return {
            "temperature": 0,
            "presence_penalty": self._settings.presence_penalty,
            "repeat_penalty": self._settings.repetition_penalty or 1,
            "max_tokens": min(longest, chosen.pop("max_new_tokens", longest)),
            **chosen,
            "messages": messages,
            "id_slot": Slot.OTHER.value,
            "chat_template_kwargs": {"enable_thinking": False},
        }


class _Preview:
    """Passes an answer on as it is written, up to its citation. A search or a call is not shown."""

    def __init__(self, on_writing: OnWriting | None) -> None:
        self._on_writing = on_writing
        self._text, self._shown = "", 0

    def add(self, piece: str) -> None:
        self._text = (self._text + piece).lstrip()
        is_a_move = any(move.startswith(self._text[: len(move)]) for move in (SEARCH, CALL))
        new = self._text.partition("[")[0].rstrip()[self._shown :]
        if self._on_writing and new and not is_a_move:
            self._on_writing("draft", new)
            self._shown += len(new)


def _as_markup(written: str) -> str | None:
    """A search or a call, in the markup in which every backend's calls are read."""
    if written.startswith(SEARCH):
        return call_block(TOOL_RAG, json.dumps({"description": written.removeprefix(SEARCH)}))
    if written.startswith(CALL):
        return f"<tool_call>{written.removeprefix(CALL)}</tool_call>"
    return None


def _unasked(answer: str) -> ThoughtEntry:
    usage = Usage(prompt_tokens=0, completion_tokens=0)
    return ThoughtEntry(kind="thought", raw="", reasoning="", calls=[], answer=answer, usage=usage)
