"""How large a PDF is when unpacked, which its reader would find out only by doing so."""

import zlib
from collections.abc import Iterator
from contextlib import suppress

from pdfminer import pdftypes
from pdfminer.ascii85 import ascii85decode, asciihexdecode
from pdfminer.pdfdocument import PDFDocument
from pdfminer.pdftypes import PDFStream
from pdfminer.psexceptions import PSException
from pdfminer.psparser import LIT

from athena_r1.evidence.documents.limits import MOST_UNPACKED_PDF_BYTES, UnreadableError


def check_unpacked_size(document: PDFDocument) -> None:
    room = MOST_UNPACKED_PDF_BYTES
    for stream in _streams(document):
        if stream.get("Subtype") is not LIT("Image"):  # pictures are not unpacked
            with suppress(zlib.error, ValueError):  # the reader makes what it can of it
                room -= _unpacked_size(stream, room)
        if room < 0:
            raise UnreadableError(
                f"unpacks to over the limit of {MOST_UNPACKED_PDF_BYTES >> 20} MB"
            )


def _streams(document: PDFDocument) -> Iterator[PDFStream]:
    for table in document.xrefs:
        for id in table.get_objids():
            found = None
            with suppress(PSException, KeyError):  # a damaged object that no page may need
                is_inside_a_stream = table.get_pos(id)[0] is not None
                found = None if is_inside_a_stream else document.getobj(id)
            if isinstance(found, PDFStream):
                yield found


def _unpacked_size(stream: PDFStream, room: int) -> int:
    """It stops just past `room`."""
    if (data := stream.rawdata) is None:
        return len(stream.get_data())
    if stream.decipher and stream.objid is not None and stream.genno is not None:
        data = stream.decipher(stream.objid, stream.genno, data, stream.attrs)
    for packing, _ in stream.get_filters():
        if packing in pdftypes.LITERALS_FLATE_DECODE:
            data = zlib.decompressobj().decompress(data, room + 1)
        elif packing in pdftypes.LITERALS_ASCII85_DECODE:
            data = ascii85decode(data)
        elif packing in pdftypes.LITERALS_ASCIIHEX_DECODE:
            data = asciihexdecode(data)
        if len(data) > room:
            break
    return len(data)
