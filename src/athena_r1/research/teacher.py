"""The configured model, asked for one structured reply at a time."""

import json
from dataclasses import dataclass
from importlib.resources import files
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from athena_r1.core.errors import ContextOverflowError, DeclinedError
from athena_r1.core.settings import Backend
from athena_r1.models.reasoner import Reasoner, Sampling
from athena_r1.nodes.workbench import Workbench
from athena_r1.research.stage import RejectedError

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class Teacher:
    reasoner: Reasoner
    name: str  # for cards and results
    # It reads a few thousand tokens, slowly, and a grammar keeps its replies to their shape.
    is_small: bool = False

    async def ask(
        self, request: str, shape: type[Shape], *, seed: int, temperature: float | None = None
    ) -> Shape:
        """A reply that does not fit `shape` costs the item, and no more."""
        schema = shape.model_json_schema()
        if self.is_small:
            request += f"\n\nReply in JSON: {', '.join(shape.model_fields)}."
        else:
            request += "\n\nReply with one JSON object that fits this schema:\n"
            request += json.dumps(schema)
        sampling = Sampling(temperature, seed=seed, schema=schema)
        try:
            output = await self.reasoner.reply(request, sampling)
        except ContextOverflowError as error:
            raise RejectedError("too long for the teacher") from error
        except DeclinedError as error:
            raise RejectedError("declined by the teacher") from error
        text = output.text if output else ""
        try:
            # Models put a code fence or a remark around the object.
            return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
        except ValidationError as error:
            raise RejectedError("unusable teacher reply", text[:200]) from error


async def find_teacher(bench: Workbench) -> Teacher | None:
    """None under `quotes`, which writes no text. A model that cannot be reached raises."""
    backend = bench.settings.backend
    if backend is Backend.QUOTES:
        return None
    reasoner = await bench.reasoner(backend)
    await reasoner.check()
    return Teacher(reasoner, await reasoner.name(), is_small=backend is Backend.EMBEDDED)


def prompt(package: str, name: str, /, **values: object) -> str:
    """The file `prompts/NAME.txt` of a package, with its `{placeholders}` filled."""
    return (files(package) / "prompts" / f"{name}.txt").read_text("utf-8").strip().format(**values)
