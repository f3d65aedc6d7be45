"""Patients and sources in Chromium, on a phone: files, labels, reports and checked texts."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from lxml import html

from support.label_files import record, saved
from support.openfda import OpenFda
from support.page import (
    HTML,
    PHONE,
    ask,
    choose_file,
    expect,
    paste_in,
    press,
    reaches,
    tab,
    type_in,
    window,
)
from support.server import serving
from support.workbooks import workbook

pytestmark = pytest.mark.xdist_group("page")

KEY = "the-right-key-of-this-server"
LARGEST = """() => {
    const size = (element) => parseFloat(getComputedStyle(element).fontSize);
    const shown = [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility());
    const largest = Math.max(...shown.map(size));
    return shown.filter((e) => size(e) === largest).every((e) => e.closest(".bottom-line"));
}"""


def fits(page):
    return page.locator("html").evaluate("html => html.scrollWidth") == page.viewport_size["width"]


def printed_report(page):
    press(page, "Detailed report")
    expect(page.locator("dialog")).to_contain_text("No recommendation is made")
    with page.expect_download() as download:
        press(page, "Save printable form")
    page.keyboard.press("Escape")
    return html.fromstring(Path(download.value.path()).read_text(encoding="utf-8"))


def test_a_pharmacist_signs_in_reviews_a_file_with_a_typed_allergy_and_signs_out(browser, tmp_path):
    chart = "Age 65, male, eGFR 28\nMetformin 500 mg twice daily\nSimvastatin 40 mg daily\n"
    with (
        serving({"ATHENA_API_KEY": f"ana:{KEY}"}) as server,
        tab(browser, server.url, viewport=PHONE, color_scheme="dark") as page,
    ):
        expect(page.locator("#account")).to_have_text("Sign in")
        type_in(page.get_by_label("Question", exact=True), "Review this regimen.")
        paste_in(page.locator("#patient"), "😀 Allergic to codeine. <i>Wobbly</i> after gardening.")
        choose_file(page, saved(tmp_path / "old.txt", "50 µg".encode("cp1252")))
        expect(page.get_by_role("alert")).to_contain_text("old.txt is not UTF-8")
        choose_file(page, saved(tmp_path / "chart.txt", chart.encode("utf-16")))
        expect(page.locator("#attached")).to_contain_text("chart.txt")
        page.get_by_role("button", name="An interaction").click()
        expect(page.get_by_role("button", name="Keep mine")).to_be_focused()
        page.keyboard.press("Enter")
        page.reload()

        press(page, "Start consult")
        press(page.locator("dialog"), "Close")
        expect(page.locator("#ask-alert")).to_contain_text("You are not signed in.")
        press(page, "Start consult")
        type_in(page.get_by_label("Key", exact=True), "wrong")
        page.keyboard.press("Enter")
        expect(page.locator("dialog")).to_contain_text("not accepted")
        paste_in(page.get_by_label("Key", exact=True), KEY)
        page.keyboard.press("Enter")

        expect(page.locator(".bottom-line.serious mark")).to_contain_text("metformin and kidney")
        expect(page.locator("#account")).to_contain_text("Signed in as ana")
        expect(page.locator("#understood")).to_contain_text("codeine allergy")
        expect(page.locator("#understood q")).to_have_text("Wobbly</i> after gardening")
        assert "Wobbly" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
        page.reload()
        expect(page.locator(".bottom-line mark")).to_be_in_viewport()
        assert page.evaluate(LARGEST)
        expect(page.locator("#understood")).to_contain_text("line 1")
        expect(page.locator("#understood q")).to_have_count(0)
        expect(page.locator(".finding.serious .badge.grave")).to_contain_text("Contraindicated")
        page.locator(".further summary").press("Enter")
        press(page.locator(".further"), "Open digest")
        expect(page.locator("dialog mark").first).to_be_visible()
        page.keyboard.press("Escape")

        press(page, "Coverage")
        cell = page.locator(".grid :focus")
        expect(cell).to_have_accessible_name("Contraindicated: metformin and kidney")
        page.keyboard.press("ArrowRight")
        expect(cell).to_have_accessible_name("Adjust: simvastatin and kidney")
        page.keyboard.press("Enter")
        expect(page.locator("dialog mark").first).to_contain_text("renal impairment")
        page.keyboard.press("Escape")
        assert fits(page)

        report = printed_report(page)
        assert "Key Evidence" in report.xpath("//h2/text()")
        in_print = report.xpath("//table[@class='grid']//td/div/text()[1]")
        on_screen = page.locator(".grid button").evaluate_all("all => all.map(one => one.title)")
        assert [word.replace("\N{SOFT HYPHEN}", "").strip() for word in in_print] == [
            title.partition(":")[0] for title in on_screen
        ]

        type_in(page.get_by_label("Follow-up question"), "unsent")
        press(page, "Sign out")
        expect(page.locator("#account")).to_have_text("Sign in")
        assert page.evaluate("sessionStorage.length") == 0


def test_live_labels_fail_are_asked_again_and_open_at_the_deciding_words(browser):
    ban = "eGFR below 30 mL/min/1.73 m 2."
    first = f"Take 5 mg of metformin once daily {HTML} if CYP2C9 is *2/*3."
    section = f"2.1 Adults {first} Take metformin with food. 2.2 Storage Keep the bottle shut."
    bans = " ".join(f"• A transplant of kind {n} within the last {n} years." for n in range(2, 20))
    rows = [
        [
            "Indication",
            "CrCl &gt;90 mL/min",
            "CrCl 60 to 90 mL/min",
            "CrCl 30 to 59 mL/min",
            "CrCl &lt;30 mL/min",
        ],
        ["Hypertension", "8 mg daily", "6 mg daily", "4 mg daily", "2 mg daily"],
    ]
    table = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    label = record(
        "metformin",
        dosage_and_administration=[section],
        dosage_and_administration_table=[f"<table>{table}</table>"],
        contraindications=[f"Metformin is contraindicated in patients with: {bans} • {ban}"],
    )
    with (
        OpenFda([label]) as openfda,
        serving(labels="live", openfda_url=openfda.url) as server,
        tab(browser, server.url, viewport={"width": 320, "height": 480}) as page,
    ):
        openfda.fail(403, times=1000)
        ask(page, f"What dose of metformin? {HTML}")
        reaches(page, "Failed")
        expect(page.locator(".stopped .badge").first).to_contain_text("Source unavailable")
        openfda.recover()
        press(page, "Ask again")

        quotation = page.locator(".answer .quoted", has_text="Take 5 mg")
        expect(quotation).to_contain_text(first)
        expect(page.locator("#asked")).to_contain_text(HTML)
        press(quotation, "Open label")
        expect(page.locator(".label-text")).to_have_text(section)
        expect(page.locator("dialog mark")).to_have_text(first)
        expect(page.locator(":is(main, dialog) :is(img, b)")).to_have_count(0)
        press(page, "Close")

        type_in(
            page.get_by_label("Follow-up question"), "Metformin dose for hypertension, CrCl 45?"
        )
        page.keyboard.press("Enter")
        cell = page.locator("#outcome").get_by_role("cell", name="4 mg daily (applies here)")
        cell.locator("xpath=ancestor::figure").scroll_into_view_if_needed()
        expect(cell).to_be_in_viewport(ratio=0.9)
        assert fits(page)
        press(cell.locator("xpath=ancestor::figure"), "Open label")
        expect(page.locator("dialog mark")).to_have_text("4 mg daily")
        expect(page.locator("dialog mark")).to_be_in_viewport()
        expect(page.locator(".label-rows td")).to_contain_text(["CrCl <30 mL/min", *rows[1]])

        page.goto("/")
        paste_in(page.locator("#patient"), "70 F, eGFR 60 (fell to 24). Metformin 5 mg daily")
        ask(page, "Review this regimen.")
        expect(page.locator(".grid button").first).to_have_text("◇May be contraindicated")
        press(page.locator(".finding.possible"), "Open label")
        expect(page.locator(".label-text")).to_have_count(1)
        expect(page.locator("dialog mark")).to_have_text(ban)
        expect(page.locator("dialog mark")).to_be_in_viewport(ratio=1)


def test_old_answers_a_workbook_an_example_and_a_pasted_text_in_a_second_window(browser, tmp_path):
    dump = Path(__file__).parents[1] / "cli/data/answered-threads-format-1.sql.gz"
    with closing(sqlite3.connect(path := tmp_path / "threads.sqlite")) as database:
        database.executescript(gzip.decompress(dump.read_bytes()).decode())
    rows = [["Medication", "Dose", "Frequency"], ["metformin", "500 mg", "bid"]]
    with serving(database=str(path)) as server, tab(browser, server.url) as page:
        question = page.get_by_label("Question", exact=True)
        page.get_by_role("button", name="An interaction").click()
        type_in(page.locator("#patient"), "gout")
        page.get_by_role("button", name="A fact is missing").click()
        press(page, "Use the example")
        expect(question).to_have_value("What starting dose of metformin for a 72-year-old woman?")
        expect(page.locator("#patient")).to_be_empty()
        expect(page.get_by_label("One branch per drug")).not_to_be_checked()
        choose_file(page, saved(tmp_path / "list.xlsx", workbook({"Sheet1": rows})))
        expect(page.locator("#attached")).to_contain_text("list.xlsx")
        paste_in(question, "Review this \u202eregimen.")
        press(page, "Start consult")
        expect(page.locator("#understood")).to_contain_text("metformin 500 mg")
        expect(page.locator("#asked")).to_have_text("Review this regimen.")

        page.goto("/?thread=done")
        expect(page.locator(".answer blockquote").first).to_contain_text("below 30")
        expect(page.locator(".answer")).to_contain_text("70-year-old")
        page.goto("/?thread=waiting")
        expect(page.locator(".preview")).to_contain_text("below 30")

        page = window(page)
        page.set_viewport_size(PHONE)
        page.get_by_role("link", name="Check").click()
        text = f"Metformin is contraindicated below an eGFR of 60. Metformin is safe {HTML}."
        paste_in(page.get_by_label("Text", exact=True), text)
        type_in(page.get_by_label("Patient"), "eGFR 20")
        page.keyboard.press("Control+Enter")
        wrong = page.locator("#statements > li.loud").first
        expect(wrong).to_contain_text("CONTRADICTED")
        expect(wrong.locator("blockquote")).to_contain_text("30")
        expect(page.locator("#statements > li").nth(1)).to_contain_text(HTML)
        expect(page.locator("#left-out")).to_contain_text("Contraindicated")
        expect(page.get_by_text("Serious, and left out: 1").first).to_be_in_viewport()
        expect(page.locator(".understood").first).to_contain_text("eGFR 20")
        assert fits(page)
