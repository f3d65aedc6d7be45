"""Reads a file of any supported format as headings, paragraphs and tables."""

import re
from pathlib import Path

from athena_r1.core.files import decode
from athena_r1.evidence.documents.limits import MOST_BYTES, UnreadableError, check_length
from athena_r1.evidence.documents.readers.content import Content
from athena_r1.evidence.documents.readers.markup import read_markdown
from athena_r1.evidence.documents.readers.pdf import read_pdf
from athena_r1.evidence.documents.readers.plain import read_plain
from athena_r1.evidence.documents.readers.word import read_word

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # in text that was copied from a terminal
_OF_BYTES = {".docx": read_word, ".pdf": read_pdf}
_OF_TEXT = {".md": read_markdown, ".markdown": read_markdown, ".txt": read_plain}


def read_file(path: Path) -> Content:
    """Raises UnreadableError, or an OSError that may pass."""
    suffix = path.suffix.lower()
    if suffix not in _OF_BYTES and suffix not in _OF_TEXT:
        raise UnreadableError("is not a .md, .txt, .docx or .pdf file; save it as one")
    if path.stat().st_size > MOST_BYTES:
        raise UnreadableError(f"is over the limit of {MOST_BYTES >> 20} MB")
    if not (data := path.read_bytes()):
        raise UnreadableError("is empty")
    try:
        content = _OF_BYTES[suffix](data) if suffix in _OF_BYTES else _OF_TEXT[suffix](_text(data))
    except UnreadableError:
        raise
    except Exception as error:  # the libraries raise whatever a damaged file runs them into
        raise UnreadableError(f"is damaged, or is not a {suffix} file") from error
    if not content.elements:
        raise UnreadableError("holds no text")
    return content


def _text(data: bytes) -> str:
    text = decode(data).removeprefix("\ufeff").rstrip("\0\x1a")
    check_length(len(text))
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise UnreadableError("is not plain text; save it as UTF-8")
    return _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
