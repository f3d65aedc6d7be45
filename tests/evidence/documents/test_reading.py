import io
import os
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.evidence.documents import limits
from athena_r1.evidence.documents.dates import stated_date, stated_standing
from athena_r1.evidence.documents.index import Index
from athena_r1.evidence.documents.limits import UnreadableError
from athena_r1.evidence.documents.naming import Names
from athena_r1.evidence.documents.readers import read_file, unpacking
from athena_r1.evidence.documents.readers.markup import read_markdown
from athena_r1.evidence.documents.readers.plain import read_plain
from athena_r1.evidence.documents.splitting import pieces_of
from support.documents import SCAN, add_table, pdf, row, word, words

HEADER = ("Drug", "CrCl (mL/min)", "Dose")
ROWS = [("Cefepime", "11–29", "2 g q24h"), ("Meropenem", "10–25", "500 mg q12h")]
PIPES = "\n".join(f"| {' | '.join(cells)} |" for cells in [HEADER, ["---"] * 3, *ROWS])
ALIGNED = "\n".join("".join(cell.ljust(16) for cell in cells) for cells in [HEADER, *ROWS])
TABS = "\n".join("\t".join(cells) for cells in [HEADER, *ROWS])


def printed(ruled):
    lines = (row(140 + 20 * at, *cells, ruled=ruled) for at, cells in enumerate([HEADER, *ROWS]))
    return pdf(words(50, 110, "Renal dosing", 16) + "".join(lines))


def in_word(document):
    document.add_heading("Renal dosing")
    add_table(document, HEADER, *ROWS)


@pytest.fixture
def read(tmp_path, shared_home):
    def read(name, data):
        (path := tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return pieces_of(read_file(path).elements, path.stem, Names(shared_home))

    return read


def files_of(folder, home):
    with Index(folder, home).up_to_date() as files:
        return {file.name: file for file in files}


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.md", lambda: f"# Renal dosing\n\n{PIPES}"),
        ("a.MD", lambda: f"**Renal dosing**\r\n\r\n{PIPES}".encode("utf-8-sig")),
        ("a.txt", lambda: f"Renal dosing\r\n\r\n{ALIGNED}".encode("cp1252")),
        ("a.txt", lambda: f"Renal dosing\n====\n{TABS}".encode("utf-16")),
        ("a.txt", lambda: f"Renal dosing\n\n{PIPES}"),
        ("a.docx", lambda: word(in_word)),
        ("a.pdf", lambda: printed(ruled=True)),
        ("a.pdf", lambda: printed(ruled=False)),
    ],
)
def test_a_row_keeps_its_heading_and_its_columns_in_every_format(read, name, make):
    pieces = read(name, make())
    assert [(p.headings, tuple(p.header), tuple(p.cells)) for p in pieces] == [
        (["Renal dosing"], HEADER, cells) for cells in ROWS
    ]
    assert [piece.subjects for piece in pieces] == [["cefepime"], ["meropenem"]]


def test_a_cell_that_the_page_cuts_is_not_taken_for_the_drug_above(read):
    def margins(number):
        return words(50, 30, "Effective 1 March 2026") + words(280, 770, f"Page {number} of 2")

    open_cell = "50 106 m 50 66 l S " + words(54, 705, "Gabapentin")
    first = (
        row(660, *HEADER, ruled=True)
        + row(680, *ROWS[0], ruled=True)
        + open_cell
        + row(700, None, "30–59", "400 mg", ruled=True)
        + row(720, None, "15–29", "300 mg", ruled=True)
    )
    second = row(120, *HEADER, ruled=True) + row(140, "", "<15", "100 mg", ruled=True)
    pieces = read("a.pdf", pdf(first + margins(1), second + margins(2)))
    assert [(piece.page, *piece.cells[::2]) for piece in pieces] == [
        (1, "Cefepime", "2 g q24h"),
        (1, "Gabapentin", "400 mg"),
        (1, "Gabapentin", "300 mg"),
        (2, "Gabapentin", "100 mg"),
    ]


def test_a_header_of_two_levels_names_each_column_in_full(read):
    spanning = f"50 646 130 40 re S 180 666 260 20 re S {words(54, 120, 'Drug')}"
    page = spanning + words(184, 120, "CrCl") + row(140, None, ">50", "10–50", ruled=True)
    [piece] = read("a.pdf", pdf(page + row(160, "Cefepime", "2 g q8h", "1 g q12h", ruled=True)))
    assert piece.header == ["Drug", "CrCl / >50", "CrCl / 10–50"]


def test_two_columns_are_read_in_turn_without_the_watermark(read):
    page = (
        words(50, 110, "Digoxin", bold=True)
        + words(50, 130, "Give 125 mcg daily, and")
        + words(50, 142, "check the level after")
        + words(320, 110, "seven days.")
        + words(320, 135, "Heparin", bold=True)
        + words(320, 155, "Stop if platelets are below 50 x 10")
        + words(471, 151, "9", 7)
        + words(475, 155, "/L.")
        + "BT /R 60 Tf 0.7 0.7 -0.7 0.7 60 600 Tm (DRAFT) Tj ET"
    )
    assert [(piece.under, piece.text) for piece in read("a.pdf", pdf(page))] == [
        (["digoxin"], "Give 125 mcg daily, and check the level after seven days."),
        (["heparin"], "Stop if platelets are below 50 x 10⁹/L."),
    ]


def test_what_word_has_struck_out_is_not_read_and_a_bold_ban_is_no_heading(read):
    def fill(document):
        paragraph = document.add_paragraph("Digoxin ")
        paragraph.add_run("250 ").font.strike = True
        paragraph.add_run("62.").italic = True
        paragraph.add_run("5").bold = True
        paragraph.add_run(" mcg daily.")
        paragraph.add_run(" Or 500?").font.hidden = True
        document.add_paragraph().add_run("Do not crush nifedipine").bold = True
        add_table(document, ("Drug", "Status"), ("Statins",), ("Zocor", "Restricted\nAsk first"))

    assert [piece.text for piece in read("a.docx", word(fill))] == [
        "Digoxin 62.5 mcg daily.",
        "Do not crush nifedipine",
        "Statins\nDrug | Status || Zocor | Restricted; Ask first",
    ]


def test_each_drug_gets_its_own_sentences_items_column_and_footnote(read):
    pieces = read(
        "a.md",
        """Ketorolac 15 mg IV. Stop after 3 days. Ibuprofen 400 mg if <LLN or > 2.

Morphine: avoid in renal failure; use hydromorphone instead.

Not stocked:
- edoxaban
- dabigatran

Reduce apixaban if any two of:
- age 80 or more
- weight 60 kg or less

| CrCl | Apixaban | Xarelto |
|-|-|-|
| >50 | 5 mg* | 20 mg |

\\* Halve it with ketoconazole.

Note: use actual weight.

# References
Warfarin 5 mg in a trial.
""",
    )
    assert [piece.text for piece in pieces] == [
        "Ketorolac 15 mg IV. Stop after 3 days.",
        "Ibuprofen 400 mg if <LLN or > 2.",
        "Morphine: avoid in renal failure; use hydromorphone instead.",
        "Not stocked:\n• edoxaban",
        "Not stocked:\n• dabigatran",
        "Reduce apixaban if any two of:\n• age 80 or more\n• weight 60 kg or less",
        "CrCl | Apixaban || >50 | 5 mg*\n* Halve it with ketoconazole.\nNote: use actual weight.",
        "CrCl | Xarelto || >50 | 20 mg\nNote: use actual weight.",
    ]


LINES = ["", "# Heparin", "RENAL", "Digoxin", "**Note**", "Avoid in:", "- rash", "  - pain", "* x"]
LINES += ["| a | b |", "|-|-|", "Drug    Dose", "a\tb\t", "---", "Table 1", "Note: none", "1. Use"]
DOSES = ["Give 7.5 mg daily.", "- 7.5 mg", "| Digoxin | 7.5 mg |", "Zocor    7.5 mg", "**7.5 mg**"]


@given(
    st.lists(st.sampled_from(LINES), max_size=8),
    st.sampled_from(DOSES),
    st.lists(st.sampled_from(LINES), max_size=8),
    st.sampled_from([read_markdown, read_plain]),
)
def test_no_dose_is_lost_whatever_stands_around_it(shared_home, before, dose, after, reader):
    content = reader("\n".join([*before, dose, *after]))
    pieces = pieces_of(content.elements, "", Names(shared_home))
    assert any("7.5 mg" in piece.place + piece.text for piece in pieces)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("Next review: March 2028 | Effective date: 1 March 2026", "effective 1 March 2026"),
        ("Approved by the committee on January 12, 2026", "approved January 12, 2026"),
        ("Approved by P&T 12 Jan 2026", "approved 12 Jan 2026"),
        ("Approved by the committee, next review March 2028", ""),
        ("Approved by P&T (expires March 2028)", ""),
        ("Revised 03/2021. Revised 01/02/2024. Issued 2019-05-01", "revised 01/02/2024"),
        ("Review date: 2028-03-01. Expiry date: 2029-01-01", ""),
    ],
)
def test_the_date_says_which_date_it_is(text, date):
    assert stated_date(text) == date


@pytest.mark.parametrize(
    ("title", "standing"),
    [
        ("Statins (draft)", "marked draft"),
        ("Statins\nStatus: Superseded by version 4", "marked superseded"),
        ("Withdrawn drugs", ""),
        ("Formulary\nRanitidine | Withdrawn", ""),
    ],
)
def test_a_title_may_say_that_a_document_is_not_in_force(title, standing):
    assert stated_standing("", f"{title}\nGive 20 mg.") == standing


def test_a_draft_is_known_by_its_header(tmp_path, shared_home):
    def fill(document):
        document.sections[0].header.paragraphs[0].text = "Pharmacy DRAFT, issued 2026-01-12"
        in_word(document)

    (tmp_path / "a.docx").write_bytes(word(fill))
    with Index(tmp_path, shared_home).up_to_date() as [file]:
        assert file.date == "marked draft, issued 2026-01-12"


def test_each_file_that_cannot_be_read_is_named_with_its_cause(tmp_path, shared_home):
    text = words(50, 200, "Give digoxin 125 mcg daily.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(limits.MOST_UNPACKED_BYTES + 1))
    causes = {
        "scan.pdf": (pdf(SCAN + words(50, 780, "Scanned copy")), "is scanned"),
        "partly.pdf": (pdf(text, SCAN, SCAN), "has scanned text on pages 2–3"),
        "locked.pdf": (pdf(text, locked=True), "is locked"),
        "locked.docx": (bytes.fromhex("d0cf11e0a1b11ae1"), "is locked"),
        "cut.pdf": (pdf(text)[:200], "is damaged"),
        "cut.docx": (b"PK\3\4", "is damaged"),
        "long.pdf": (pdf(*[""] * 501), "is over the limit of 500 pages"),
        "packed.docx": (packed.getvalue(), "unpacks to over the limit of 30 MB"),
        "long.txt": (b"a" * 2_000_001, "is over the limit of 2,000,000 characters"),
        "large.pdf": (b"", "is over the limit of 50 MB"),
        "empty.md": (b"", "is empty"),
        "sheet.xlsx": (b"PK", "is not a .md, .txt, .docx or .pdf file"),
    }
    for name, (data, _) in causes.items():
        (tmp_path / name).write_bytes(data)
    os.truncate(tmp_path / "large.pdf", limits.MOST_BYTES + 1)
    (tmp_path / "~$open.docx").write_bytes(b"x")
    os.mkfifo(tmp_path / "pipe.txt")

    files = files_of(tmp_path, shared_home)
    assert files.keys() == {*causes, "pipe.txt"}
    for name, (_, cause) in causes.items():
        assert files[name].unread[0].startswith(cause), name
    assert [name for name, file in files.items() if file.pieces] == ["partly.pdf"]


def test_indexes_share_one_private_file_and_mend_it(tmp_path, shared_home):
    (path := tmp_path / "a.md").write_text("Give digoxin 125 mcg daily.")
    os.utime(path, (0, 1_700_049_600))
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: files_of(tmp_path, shared_home)["a.md"], range(4)))
    assert {(file.pieces, file.date[:25]) for file in seen} == {(1, "file last changed 2023-11")}

    stored = Index(tmp_path, shared_home).path
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    written = stored.stat().st_mtime_ns
    files_of(tmp_path, shared_home)
    assert stored.stat().st_mtime_ns == written

    stored.write_bytes(b"no database" * 100)
    assert files_of(tmp_path, shared_home)["a.md"].pieces == 1


def test_a_small_pdf_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(unpacking, "MOST_UNPACKED_PDF_BYTES", 2**20)
    page, path = words(50, 200, "Give 5 mg."), tmp_path / "a.pdf"
    path.write_bytes(pdf(page, packed=True))
    assert [one.text for one in read_file(path).elements] == ["Give 5 mg."]

    path.write_bytes(pdf(*[page + " " * 600_000] * 2, packed=True))
    with pytest.raises(UnreadableError, match="unpacks to over the limit of 1 MB"):
        read_file(path)
