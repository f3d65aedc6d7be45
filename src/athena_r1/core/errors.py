"""Failures, sorted by who can act on them. Each message names the cause and the mend."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from athena_r1.core.result import AnswerResult


class AthenaError(Exception):
    """The base of every failure that athena-r1 reports."""

    # What the run had when it failed, if it had started. Its `thread_id` can be resumed.
    result: "AnswerResult | None" = None


class InputError(AthenaError, ValueError):
    """The user gave a question, file or setting that cannot be used."""


class ThreadStateError(InputError):
    """The thread is running, or has finished, so this cannot be done to it now."""


class ModelError(AthenaError):
    """The model gave no reply."""


class ContextOverflowError(ModelError):
    """The prompt is longer than the model accepts."""


class DeclinedError(ModelError):
    """The model, or its server's filter, would not answer this question."""


class SourceUnavailableError(AthenaError):
    """A source gave no answer, so the question stays open. This never means "nothing found"."""


class LabelMissingError(SourceUnavailableError):
    """The source answered, and does not hold the label with this set id."""


class StorageError(AthenaError):
    """The database of threads cannot be reached or written."""


def require_extra(extra: str, *modules: str) -> None:
    """Refuse with the install command unless these top-level modules are installed."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"This needs {', '.join(missing)}. In a checkout of athena-r1, run: "
            f'pip install ".[{extra}]"'
        )
