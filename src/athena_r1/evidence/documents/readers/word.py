"""Word files. Tracked deletions, struck or hidden words and comments are left out."""

import io
import re
from zipfile import ZipFile

from athena_r1.evidence.documents.limits import MOST_UNPACKED_BYTES, UnreadableError, check_length
from athena_r1.evidence.documents.readers.content import Content
from athena_r1.evidence.documents.readers.markup import read_html
from athena_r1.evidence.passages.markup import render

_COMPOUND_FILE = bytes.fromhex("d0cf11e0")
_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name^='List Bullet 2'] => ul > li > ul > li:fresh
p[style-name^='List Bullet'] => ul > li:fresh
p[style-name^='List Number'] => ol > li:fresh
p[style-name^='toc'] => !
u => u
"""
_PICTURES = "word/media/"
_HIDDEN = re.compile(rb"<w:(?:vanish|dstrike)(?=[ /])(?![^<>]*\"(?:0|false)\")")
_MARGIN = re.compile(r"word/(?:header|footer)\d*\.xml")
_EXTENT = re.compile(rb'<wp:extent cx="(\d{1,12})" cy="(\d{1,12})"')
_LOGO = 6 * 914400**2  # six square inches, in Word's units; a larger picture may be a table
# Mammoth passes over these without a word.
_PASSED_OVER = {
    b"<m:oMath": "equations",
    b"<w:altChunk": "inserted files",
    b"<o:OLEObject": "embedded objects",
}
_NOTE_MARK = re.compile(r'<a href="#(?:foot|end)note-\d+" id="[^"]*">\[(\d+)\]</a>')
_NOTE = re.compile(r'<li id="(?:foot|end)note-\d+"><p>')
_BACK_FROM_NOTE = re.compile(r'<a href="#(?:foot|end)note-ref-\d+">↑</a>')


def read_word(data: bytes) -> Content:
    import mammoth

    if data.startswith(_COMPOUND_FILE):
        raise UnreadableError("is locked with a password, or is in Word's old format")
    with ZipFile(io.BytesIO(data)) as archive:
        parts = [one for one in archive.infolist() if not one.filename.startswith(_PICTURES)]
        if sum(one.file_size for one in parts) > MOST_UNPACKED_BYTES:
            raise UnreadableError(f"unpacks to over the limit of {MOST_UNPACKED_BYTES >> 20} MB")
        body = b"".join(archive.read(p) for p in parts if p.filename.startswith("word/document"))
        margins = [archive.read(one).decode() for one in parts if _MARGIN.fullmatch(one.filename)]
    markup = mammoth.convert_to_html(
        io.BytesIO(_without_hidden_words(data) if _HIDDEN.search(body) else data),
        style_map=_STYLES,
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    ).value
    check_length(len(render(markup)))
    content = read_html(_with_numbered_notes(markup))
    content.margins = "\n".join(map(_words, margins))
    has_a_picture = any(int(x) * int(y) > _LOGO for x, y in _EXTENT.findall(body))
    if has_a_picture and not content.elements:
        raise UnreadableError("is scanned: it holds pictures and no text")
    unread = ["pictures"] * has_a_picture + [v for tag, v in _PASSED_OVER.items() if tag in body]
    content.unread = [f"has {' and '.join(unread)}, which were not read"] if unread else []
    return content


def _without_hidden_words(data: bytes) -> bytes:
    """Mammoth takes hidden and doubly struck words for plain ones."""
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as archive, ZipFile(copy, "w") as shown:
        for name in archive.namelist():
            part = b"" if name.startswith(_PICTURES) else archive.read(name)
            is_text = name.startswith("word/document")
            shown.writestr(name, _HIDDEN.sub(b"<w:strike", part) if is_text else part)
    return copy.getvalue()


def _with_numbered_notes(markup: str) -> str:
    """Each note opens with the mark by which the text refers to it."""
    numbers = iter(_NOTE_MARK.findall(markup))
    markup = _NOTE.sub(lambda _: f"<li><p><sup>{next(numbers, '')}</sup> ", markup)
    return _BACK_FROM_NOTE.sub("", _NOTE_MARK.sub(r"\1", markup))


def _words(xml: str) -> str:
    return render(re.sub(r"<[^<>]*>", "", re.sub(r"</w:p>|<w:tab/>", " ", xml)))
