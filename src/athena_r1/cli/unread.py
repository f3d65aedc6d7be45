"""The words of a patient's file that were not understood, taken from the file itself."""

from pathlib import Path

from athena_r1.core.errors import InputError
from athena_r1.core.files import decode, read_bytes
from athena_r1.core.result import AnswerResult, CheckResult
from athena_r1.core.unread import unread_in, unread_parts

_LONGEST_FILE = 2**20  # bytes; a longer one is no note


def unread_words(result: AnswerResult | CheckResult, path: Path | None) -> str:
    """Empty if there are none, or the file cannot be read again. The answer gives their lines."""
    if not (unread_parts(result.understood) and path and path.is_file()):
        return ""
    try:
        return unread_in(result.understood, decode(read_bytes(path, _LONGEST_FILE)), path.name)
    except InputError:
        return ""
