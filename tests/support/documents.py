"""Small PDF and Word files, written as the tests need them."""

import io
import zlib

SCAN = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
_FONT = "<< /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
_LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"


def words(x, top, text, size=10, bold=False):
    hexadecimal = text.encode("cp1252").hex()
    return f"BT /{'B' if bold else 'R'} {size} Tf {x} {792 - top} Td <{hexadecimal}> Tj ET "


def row(top, *cells, bold=False, ruled=False):
    """Cells 130 points wide. One that is None has neither words nor rules."""
    drawn = ""
    for at, cell in enumerate(cells):
        if cell is not None:
            drawn += f"{50 + 130 * at} {786 - top} 130 20 re S " * ruled
            drawn += words(54 + 130 * at, top, cell, bold=bold)
    return drawn


def pdf(*pages, locked=False, packed=False):
    fonts = f"<< /R {_FONT.format('Helvetica')} /B {_FONT.format('Helvetica-Bold')} >>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792]"
        f" /Resources << /Font {fonts} >> >>",
    ]
    for at, page in enumerate(pages):
        objects.append(f"<< /Type /Page /Parent 2 0 R /Contents {4 + 2 * at} 0 R >>")
        data = f"{zlib.compress(page.encode()).hex()}>" if packed else page
        packing = "/Filter [/ASCIIHexDecode /FlateDecode]" * packed
        objects.append(f"<< /Length {len(data)} {packing} >>\nstream\n{data}\nendstream")
    body, places = "%PDF-1.4\n", ""
    for number, one in enumerate(objects, 1):
        places += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{one}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{body}xref\n0 {size}\n0000000000 65535 f \n{places}trailer\n"
        f"<< /Size {size} /Root 1 0 R /ID [<00> <00>] {_LOCK * locked} >>\n"
        f"startxref\n{len(body)}\n%%EOF"
    ).encode()


def word(fill):
    """`fill` is given a python-docx document."""
    import docx

    document, saved = docx.Document(), io.BytesIO()
    fill(document)
    document.save(saved)
    return saved.getvalue()


def add_table(document, *rows):
    """A row of one cell spans the table."""
    table = document.add_table(0, len(rows[0]))
    for texts in rows:
        cells = table.add_row().cells
        cells = cells if texts[1:] else [cells[0].merge(cells[-1])]
        for cell, text in zip(cells, texts, strict=True):
            cell.text = text
