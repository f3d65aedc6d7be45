"""A stage's records as a model, since a person may have edited the file."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from athena_r1.core.errors import InputError
from athena_r1.research.stage import Stage

Shape = TypeVar("Shape", bound=BaseModel)


def records_as(shape: type[Shape], stage: Stage, context: object = None) -> Iterator[Shape]:
    for number, record in enumerate(stage.records(), 1):
        try:
            yield shape.model_validate(record, context=context)
        except ValidationError as error:
            first = error.errors()[0]
            fault = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise InputError(
                f"Record {number} of {stage.path()} cannot be used: {fault}. Mend or delete it."
            ) from None
