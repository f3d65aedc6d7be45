"""Native tool calling, for `chat` and `gpt`. Its client is imported on first use."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain_core.messages import BaseMessage, HumanMessage

from athena_r1.core.errors import DeclinedError
from athena_r1.core.trace import Turn
from athena_r1.models.chat.functions import function_name, functions
from athena_r1.models.chat.messages import chat_messages, transcript
from athena_r1.models.chat.providers import Provider
from athena_r1.models.chat.relay import RELAY_SPEC, unwrap_calls
from athena_r1.models.endpoint import RefusalError
from athena_r1.models.markup import Output, defuse
from athena_r1.models.options import choose_option, list_options
from athena_r1.models.reasoner import Sampling, Situation, Step
from athena_r1.models.steps import CallFree, Reply
from athena_r1.models.summaries import SUMMARY_SAMPLING, summary_or_original
from athena_r1.models.wording import Prompts, load_prompts

if TYPE_CHECKING:
    from athena_r1.models.chat.client import ChatClient


class ChatReasoner:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._loaded: tuple[ChatClient, Prompts] | None = None
        self._reasoning_field: str | None = None

    async def think(self, situation: Situation) -> Step:
        _, prompts = await self._load()
        messages = chat_messages(situation, prompts, self._reasoning_field)
        early = [spec for spec in situation.retrieved if spec["name"] not in situation.found_late]
        declared = [*early, RELAY_SPEC] if early else []
        tools = functions(situation.offered, declared, azure=self._provider.azure)
        reply = await self._reply(
            messages, situation.sampling, [] if situation.must_answer else tools
        )
        unwrap_calls(reply.output)
        specs = (*situation.offered, *situation.retrieved)
        names = {function_name(spec["name"]): spec["name"] for spec in specs}
        for call in reply.output.calls:
            call["name"] = names.get(call["name"], call["name"])
        return reply.step(CallFree.ANSWERS, must_answer=situation.must_answer)

    async def summarise(self, thought: str, result: str) -> str:
        _, prompts = await self._load()
        output = await self._ask(prompts.summarising(thought, result), SUMMARY_SAMPLING)
        return summary_or_original(output, result)

    async def reply(self, request: str, sampling: Sampling) -> Output:
        return await self._ask(defuse(request), sampling)

    async def map_to_option(
        self, conversation: Sequence[Turn], options: Mapping[str, str], sampling: Sampling
    ) -> str | None:
        _, prompts = await self._load()
        request = f"{transcript(conversation)}\n\n{prompts.choosing(list_options(options))}"
        return await choose_option(lambda drawn: self._ask(request, drawn), options, sampling)

    async def name(self) -> str:
        return await self._provider.model()

    async def check(self) -> str:
        endpoint, model = self._provider.endpoint, await self._provider.model()
        if not self._provider.azure:
            return await endpoint.confirm_model(model)
        # An Azure key cannot list deployments, so this costs one short reply.
        await self._ask("Reply with OK.", Sampling(max_new_tokens=256))
        return f"{model} at {endpoint.url}"

    async def aclose(self) -> None:
        """No connection outlives its request."""

    async def _ask(self, request: str, sampling: Sampling) -> Output:
        reply = await self._reply([HumanMessage(request)], sampling, [])
        return replace(reply.output, usage=reply.usage)

    async def _reply(
        self, messages: Sequence[BaseMessage], sampling: Sampling, tools: list[dict[str, Any]]
    ) -> Reply:
        client, _ = await self._load()
        parameters = self._provider.parameters(sampling)
        try:
            response = await client.respond(
                messages, **parameters, **({"tools": tools} if tools else {})
            )
        except RefusalError as refusal:
            if not self._provider.learn_from(refusal, parameters):
                raise
            return await self._reply(messages, sampling, tools)
        choice = response.choices[0]
        if choice.message.refusal:
            raise DeclinedError(
                "The model declined to answer. Reword the question, or change model."
            )
        self._reasoning_field = choice.message.reasoning_field or self._reasoning_field
        return response.reply(cut_off=self._provider.endpoint.was_cut_off(choice.finish_reason))

    async def _load(self) -> tuple["ChatClient", Prompts]:
        if self._loaded is None:
            self._loaded = await asyncio.to_thread(self._build, await self._provider.model())
        return self._loaded

    def _build(self, model: str) -> tuple["ChatClient", Prompts]:
        from athena_r1.models.chat.client import ChatClient

        prompts = load_prompts("chat", self._provider.settings)
        return ChatClient.at(self._provider.endpoint, model), prompts
