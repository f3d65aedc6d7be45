"""The published wire format, over any completer."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from athena_r1.core.errors import ModelError
from athena_r1.core.settings import Settings
from athena_r1.core.trace import FINISH, Turn
from athena_r1.models.athena.completer import Completer, Completion, OnText
from athena_r1.models.athena.messages import messages_of, published_message
from athena_r1.models.athena.model_files import find_template
from athena_r1.models.athena.template import ChatTemplate
from athena_r1.models.callbacks import as_model_run, reply_message
from athena_r1.models.conversation import output_of
from athena_r1.models.markup import FINAL_ANSWER, Output, defuse, read_output
from athena_r1.models.options import choose_option, list_options
from athena_r1.models.reasoner import Sampling, Situation, Step
from athena_r1.models.steps import CallFree, Reply
from athena_r1.models.summaries import SUMMARY_SAMPLING, summary_or_original
from athena_r1.models.wording import Prompts, load_prompts
from athena_r1.models.writing import Writing


class AthenaReasoner:
    def __init__(self, completer: Completer, settings: Settings) -> None:
        self._completer = completer
        self._settings = settings
        self._loaded: tuple[ChatTemplate, Prompts] | None = None

    async def think(self, situation: Situation) -> Step:
        template, prompts = await self._load()
        messages = messages_of(situation.trace, prompts, wrap=situation.wrap_prompt)
        tools, prefill = situation.offered, ""
        if situation.must_answer:
            tools = [spec for spec in tools if spec["name"] == FINISH]
            prefill = f"<think>\n{prompts.forced}\n</think>\n\n{FINAL_ANSWER}"
        prompt = template.render(messages, tools) + prefill
        writing = Writing(situation.on_writing, thinking=prompt.rstrip().endswith("<think>"))
        on_text = writing.add if situation.on_writing else None
        completion = await self._complete(prompt, situation.sampling, on_text)
        writing.end()
        raw = prefill + completion.text
        reply = Reply(raw, read_output(raw, cut_off=completion.cut_off), completion.usage)
        last = situation.trace[-1]
        if last["kind"] == "thought" and not last["calls"] and last["answer"] is None:
            said = output_of(last).text
            return reply.step(CallFree.ENDS, must_answer=situation.must_answer, said_before=said)
        return reply.step(CallFree.CONTINUES, must_answer=situation.must_answer)

    async def summarise(self, thought: str, result: str) -> str:
        template, prompts = await self._load()
        request = {"role": "user", "content": prompts.summarising(thought, result)}
        prompt = template.render([request], thinking=False)
        return summary_or_original(await self._ask(prompt, SUMMARY_SAMPLING), result)

    async def reply(self, request: str, sampling: Sampling) -> Output:
        template, _ = await self._load()
        message = {"role": "user", "content": defuse(request)}
        return await self._ask(template.render([message], thinking=False), sampling)

    async def map_to_option(
        self, conversation: Sequence[Turn], options: Mapping[str, str], sampling: Sampling
    ) -> str | None:
        template, prompts = await self._load()
        messages = [published_message(turn) for turn in conversation]
        if not messages or messages[0]["role"] != "system":
            messages.insert(0, {"role": "system", "content": prompts.system})
        messages.append({"role": "user", "content": prompts.choosing(list_options(options))})
        prompt = template.render(messages)
        return await choose_option(lambda drawn: self._ask(prompt, drawn), options, sampling)

    async def name(self) -> str:
        return await self._completer.model()

    async def check(self) -> str:
        description = await self._completer.check()
        await self._load()
        return description

    async def aclose(self) -> None:
        await self._completer.aclose()

    async def _ask(self, prompt: str, sampling: Sampling) -> Output:
        completion = await self._complete(prompt, sampling)
        output = read_output(completion.text, cut_off=completion.cut_off)
        return replace(output, usage=completion.usage)

    async def _complete(
        self, prompt: str, sampling: Sampling, on_text: OnText | None = None
    ) -> Completion:
        model = await self.name()
        return await as_model_run(
            model,
            prompt,
            sampling.or_published(),
            lambda: self._completer.complete(prompt, sampling, on_text),
            lambda completion: reply_message(model, completion.text, completion.usage),
        )

    async def _load(self) -> tuple[ChatTemplate, Prompts]:
        if self._loaded is None:
            model = await self._completer.model()
            try:
                self._loaded = await asyncio.to_thread(self._read_files, model)
            except ModelError:
                # A server that is down, or a mistyped model, is the cause to report first.
                await self._completer.check()
                raise
        return self._loaded

    def _read_files(self, model: str) -> tuple[ChatTemplate, Prompts]:
        template = ChatTemplate(find_template(self._settings.chat_template, model))
        return template, load_prompts("athena", self._settings)
