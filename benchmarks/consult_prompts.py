"""The prompts of a run as a model's server would see them: their tokens, and what it can reuse."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from athena_r1.models.athena.model_files import find_template
from athena_r1.models.athena.template import ChatTemplate

REPLY_OPENS = "<|im_start|>assistant"


@dataclass(frozen=True)
class Prompt:
    tokens: int
    earlier: int  # the tokens before the model's latest reply
    reused: int  # those of them that begin the prompt before, too


class Reader:
    """The tokenizer and chat template of a ChatML model, from its folder or the hub."""

    def __init__(self, model):
        self.template = find_template(None, model)
        self._template = ChatTemplate(self.template)
        file = Path(model, "tokenizer.json")
        self._tokenizer = Tokenizer.from_file(
            str(file) if file.is_file() else hf_hub_download(model, file.name)
        )

    def count(self, text):
        return len(self._tokenizer.encode(text))

    def prompts(self, bodies):
        texts = [self.text_of(body) for body in bodies]
        encoded = [self._tokenizer.encode(text) for text in texts]
        prompts = [Prompt(len(encoded[0]), 0, 0)]
        for text, (before, now) in zip(texts[1:], pairwise(encoded), strict=True):
            earlier = now.char_to_token(_latest_reply(text))
            prompts.append(Prompt(len(now), earlier, _shared(before.ids, now.ids[:earlier])))
        return prompts

    def text_of(self, body):
        """A chat server renders a request's functions at the head of its prompt."""
        if "prompt" in body:
            return body["prompt"]
        return self._template.render(list(map(_turn, body["messages"])), body.get("tools", ()))


def unchanged_share(prompts):
    return sum(prompt.reused for prompt in prompts) / sum(prompt.earlier for prompt in prompts)


def worst_share(prompts):
    return min(prompt.reused / prompt.earlier for prompt in prompts if prompt.earlier)


def latest_results(text):
    return re.findall(r"<tool_response>(.*?)</tool_response>", text[_latest_reply(text) :], re.S)


def _shared(first, second):
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _latest_reply(text):
    """The very last opening asks for the next reply."""
    return text.rindex(REPLY_OPENS, 0, text.rindex(REPLY_OPENS))


def _turn(message):
    calls = [
        {"name": call["function"]["name"], "arguments": json.loads(call["function"]["arguments"])}
        for call in message.get("tool_calls", ())
    ]
    return {**message, "content": message["content"] or "", "tool_calls": calls}
