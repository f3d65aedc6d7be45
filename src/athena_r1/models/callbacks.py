"""Model runs for LangChain's callback handlers, from the backends that are not LangChain models."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, LLMResult
from langchain_core.runnables.config import ensure_config, get_async_callback_manager_for_config

from athena_r1.core.records import Usage

T = TypeVar("T")


async def as_model_run(
    model: str,
    prompt: str | Sequence[BaseMessage],
    parameters: Mapping[str, Any],
    generate: Callable[[], Awaitable[T]],
    as_message: Callable[[T], AIMessage],
) -> T:
    callbacks = get_async_callback_manager_for_config(ensure_config())
    # A draft is unchecked, so it stays out of LangGraph's "messages" stream.
    callbacks.add_tags(["nostream"], inherit=False)
    callbacks.add_metadata({"ls_model_name": model}, inherit=False)
    about: dict[str, Any] = {"name": model, "invocation_params": {"model": model, **parameters}}
    if isinstance(prompt, str):
        [run] = await callbacks.on_llm_start({"name": model}, [prompt], **about)
    else:
        [run] = await callbacks.on_chat_model_start({"name": model}, [list(prompt)], **about)
    try:
        reply = await generate()
    except BaseException as error:
        await run.on_llm_error(error)
        raise
    await run.on_llm_end(LLMResult(generations=[[ChatGeneration(message=as_message(reply))]]))
    return reply


def reply_message(model: str, text: str, usage: Usage) -> AIMessage:
    read, written = usage["prompt_tokens"], usage["completion_tokens"]
    tokens = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
    return AIMessage(text, usage_metadata=tokens, response_metadata={"model_name": model})
