"""Text that a user typed, checked before it is stored or shown to a model."""

import re

from athena_r1.core.errors import InputError

MAX_QUESTION_CHARACTERS = 20_000
MAX_NOTE_CHARACTERS = 4_000
# Control and direction characters, with which a text could redraw a screen or reverse a figure.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def checked_text(text: object, what: str, limit: int) -> str:
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text, not {type(text).__name__}.")
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    # No store accepts a lone surrogate, and Postgres refuses NUL.
    text = text.encode(errors="replace").decode().replace("\0", "").strip()
    if not text:
        raise InputError(f"The {what} is empty.")
    return text


def checked_question(text: object) -> str:
    return checked_text(text, "question", MAX_QUESTION_CHARACTERS)


def checked_note(text: object) -> str:
    return checked_text(text, "note", MAX_NOTE_CHARACTERS)


def checked_thread_id(thread_id: object) -> str:
    text = str(thread_id)
    if not (text.strip() and text.isprintable() and len(text) <= 200):
        raise InputError("A thread id is 1 to 200 printable characters.")
    return text
