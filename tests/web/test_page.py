"""The page in Chromium, on the real server and graph, with a scripted model."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.consults import QUESTION, REGIMEN, by_agent, delegations, dosage, rounds_in, task_of
from support.label_files import bulk_json, record, saved
from support.model_server import answer, calls, failure, shown
from support.page import Gate, ask, expect, paste_in, press, reaches, tab, type_in
from support.server import server_process, serving
from support.workbooks import workbook

pytestmark = pytest.mark.xdist_group("page")

RIGHT = "Metformin is contraindicated below an eGFR of 30."
WRONG = "Metformin is contraindicated below an eGFR of 60."
CONSULT = by_agent([dosage(), answer(RIGHT)])
HTML = '<img src="x" onerror="document.title=1"><b>bold</b>'


def held_in_round_two(page, model):
    model.script = gate = Gate(CONSULT, lambda body: rounds_in(body) == 1)
    ask(page, QUESTION)
    expect(page.locator("#rounds > .round")).to_have_count(2)
    return gate


def test_the_start_form_takes_typing_tab_paste_and_control_enter(page, model):
    question, patient = (page.locator(field) for field in ("#question", "#patient"))
    page.keyboard.type("What dose of metformin?x")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    expect(question).to_have_value("What dose of metformin?\n")

    page.keyboard.press("Tab")
    expect(patient).to_be_focused()
    paste_in(patient, "65-year-old man\neGFR 35")
    for key in ("Tab", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_label("Ask me for missing facts")).not_to_be_checked()
    page.keyboard.press("Control+Enter")

    reaches(page, "Answered")
    expect(page.locator("#asked")).to_have_text("What dose of metformin?")
    expect(page.locator("#understood")).to_contain_text("eGFR 35")


def test_a_consult_shows_each_verdict_and_a_click_opens_its_passage(page, model):
    model.script = by_agent([dosage(), answer(f"- {RIGHT}\n- {WRONG}")])
    ask(page, QUESTION)

    reaches(page, "Insufficient evidence")
    expect(page.locator("#rounds")).to_be_hidden()
    expect(page.locator("#understood")).to_contain_text("eGFR 35")
    expect(page.locator(".answer li", has_text=RIGHT)).to_have_text(f"{RIGHT} ✓matches S1")
    verdict = page.locator(".answer li", has_text=WRONG).get_by_role("button", name="Contradicted")
    verdict.press("Enter")
    expect(page.locator("dialog mark").first).to_contain_text("below 30")
    expect(page.locator("dialog")).to_contain_text("not the label's words")
    page.keyboard.press("Escape")
    expect(verdict).to_be_focused()


def test_branches_stand_side_by_side_and_a_note_reaches_each_of_them(page, model):
    drugs = ["metformin", "lisinopril", "hydrochlorothiazide"]
    script = by_agent([calls(*delegations(*drugs)), answer(RIGHT)])
    model.script = gate = Gate(script, task_of)
    ask(page, REGIMEN)
    expect(page.locator(".branch .round")).to_have_count(3)
    assert len({branch.bounding_box()["y"] for branch in page.locator(".branch").all()}) == 1

    type_in(page.get_by_label("Note to this consult"), "worried about lactic acidosis")
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("not yet heard")
    gate.open()

    reaches(page, "Answered")
    expect(page.locator("#notes li")).to_have_text(["worried about lactic acidosis"])
    expect(page.locator(".branch .heard")).to_have_count(3)
    assert "worried about lactic acidosis" in shown(model.bodies[-1])


def test_a_reload_mid_run_keeps_the_trace_and_the_typed_text(page, model):
    gate = held_in_round_two(page, model)
    type_in(page.get_by_label("Note to this consult"), "half a thou")

    page.reload()
    reaches(page, "Running")
    expect(page.locator("#rounds .call")).to_contain_text(["passages"])
    gate.open()

    reaches(page, "Answered")
    expect(page.get_by_label("Follow-up question")).to_have_value("half a thou")
    assert len(model.bodies) == 2


def test_a_stream_that_is_cut_is_taken_up_where_it_stopped(page, server):
    thread = server.start(QUESTION)
    server.finish(thread)
    opening = "\n\n".join(server.http.get(f"/threads/{thread}/events").text.split("\n\n")[:4])
    page.route("**/events*", lambda route: route.fulfill(body=f"{opening}\n\nid: 5\nda"), times=1)

    with page.expect_request(lambda sent: sent.headers.get("last-event-id") == "4"):
        page.goto(f"/?thread={thread}")

    reaches(page, "Answered")
    expect(page.locator("#trace-summary")).to_have_text("2 rounds · 1 look-up")
    expect(page.locator("#thread-alert")).to_be_empty()


def test_a_question_card_takes_the_missing_fact(page, model):
    ask(page, "What dose of metformin for a 72-year-old woman?")
    expect(page.locator("#reply")).to_be_focused()
    page.keyboard.type("eGFR 35")

    page.reload()
    page.locator("#reply").press("Enter")

    reaches(page, "Answered")
    assert "eGFR 35" in shown(model.bodies[-1])


def test_a_review_edits_a_call_rejects_an_answer_and_approves_the_next(page, model):
    model.script = by_agent([dosage("lisinopril"), answer("Ask a colleague."), answer(RIGHT)])
    ask(page, QUESTION, "Review each step")
    page.get_by_label("Edit", exact=True).check()
    type_in(page.get_by_role("textbox", name="drug name"), "metformin")
    press(page, "Continue")

    expect(page.locator(".preview")).to_contain_text("Ask a colleague.")
    expect(page.locator(".call summary")).to_contain_text("Dosage and storage metformin")
    page.get_by_label("Reject", exact=True).check()
    type_in(page.get_by_label("What should change?"), "Give the threshold.")
    press(page, "Continue")

    expect(page.locator(".preview")).to_contain_text(f"{RIGHT} ✓matches S1")
    expect(page.get_by_label("Approve")).to_be_checked()
    press(page, "Continue")
    reaches(page, "Answered")
    assert "Give the threshold." in shown(model.bodies[-1])


def test_a_paused_run_and_a_failed_run_say_so_and_resume(page, model):
    model.script = gate = Gate(CONSULT, lambda body: True)
    ask(page, QUESTION)
    expect(page.locator(".round")).to_have_count(1)
    press(page, "Pause")
    expect(page.locator("#facts")).to_contain_text("Pausing")
    gate.open()
    expect(page.locator(".stopped h2")).to_have_text("The consult is paused")

    model.script = lambda body: failure(400, "The weights are gone.")
    press(page, "Resume")
    reaches(page, "Failed")
    expect(page.locator(".stopped")).to_contain_text("The weights are gone")

    model.script = CONSULT
    press(page, "Resume")
    reaches(page, "Answered")
    expect(page.locator(".number")).to_have_text(["Round 1", "Round 2"])


def test_a_run_whose_server_was_killed_is_shown_as_cut_short(browser, model, tmp_path):
    settings = {**model.settings("chat"), "database": str(tmp_path / "threads.sqlite")}
    with server_process(**settings) as first, tab(browser, first.url) as page:
        gate = held_in_round_two(page, model)
        first.process.kill()
        expect(page.locator("#thread-alert")).to_contain_text("connection to the server was lost")
        path = page.url.removeprefix(first.url)
    gate.open()

    with serving(**settings) as second, tab(browser, second.url) as page:
        page.goto(path)
        expect(page.locator(".stopped h2")).to_have_text("The consult was cut short")
        press(page, "Resume")
        reaches(page, "Answered")
        expect(page.locator(".number")).to_have_text(["Round 1", "Round 2"])


def test_a_fork_stands_beside_its_original_with_the_difference_marked(page, model):
    ask(page, QUESTION)
    reaches(page, "Answered")
    press(page, "Fork")
    type_in(page.get_by_role("textbox", name="Changed fact"), "what if eGFR is 28?")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Think again from")).to_be_focused()
    page.keyboard.type("After round 1")
    press(page, "Start fork")

    original, fork = (page.locator(".comparison .answer").nth(side) for side in (0, 1))
    expect(fork.locator(".differs", has_text="eGFR 28 mL")).to_be_visible()
    expect(original.locator(".differs", has_text="eGFR 35 mL")).to_be_visible()
    assert [rounds_in(body) for body in model.bodies] == [0, 1, 1]


def test_a_follow_up_keeps_the_earlier_answer_and_the_thread_exports_and_deletes(page, server):
    ask(page, QUESTION)
    type_in(page.get_by_label("Follow-up question"), "And below 30?")
    press(page, "Ask")
    expect(page.locator("#earlier")).to_contain_text(QUESTION)
    reaches(page, "Answered")
    expect(page.locator("#asked")).to_have_text("And below 30?")

    press(page, "Past consults")
    entry = page.locator(".history li", has_text="And below 30?")
    with page.expect_download() as download:
        press(entry, "Export")
    exported = json.loads(Path(download.value.path()).read_bytes())
    press(entry, "Delete")
    press(entry, "Delete for good")

    expect(page.get_by_role("heading", name="New consult")).to_be_visible()
    page.goto(f"/?thread={exported['thread_id']}")
    expect(page.locator("#thread-alert")).to_contain_text("no thread")


def test_html_in_a_question_a_label_and_an_answer_stays_text(browser, model, tmp_path):
    cited = f"Take 5 mg of velotrazine once daily {HTML} if CYP2C9 is *2/*3."
    section = f"2.1 Adults {cited} 2.2 Storage Keep the bottle shut."
    table = "<table><tr><th>GFR</th><th>Dose</th></tr><tr><td>&lt;30</td><td>2 mg</td></tr></table>"
    label = record(
        "velotrazine", dosage_and_administration=[section], dosage_and_administration_table=[table]
    )
    labels = saved(tmp_path / "labels.json", bulk_json([label]))
    model.script = by_agent([dosage("velotrazine"), answer(f"{HTML} [x](javascript:0)", HTML)])

    with serving(**model.settings("chat"), labels=str(labels)) as server:
        with tab(browser, server.url) as page:
            ask(page, f"What dose of velotrazine? {HTML}")
            quotation = page.locator(".answer .quoted", has_text="Take 5 mg")
            expect(quotation).to_contain_text(cited)
            press(quotation, "Open label")

            expect(page.locator(".label-text")).to_have_text(section)
            expect(page.locator("dialog mark")).to_have_text(cited)
            for place in ("#asked", ".thought >> nth=-1", ".answer"):
                expect(page.locator(place)).to_contain_text(HTML)
            expect(page.locator(":is(main, dialog) :is(img, b, [href^=java])")).to_have_count(0)

            press(page, "Close")
            press(page.locator(".answer .quoted", has_text="2 mg"), "Open label")
            expect(page.locator(".label-rows tr").last.locator("td")).to_have_text(["<30", "2 mg"])


def test_a_workbook_is_uploaded(browser, tmp_path):
    rows = [["Medication", "Dose", "Frequency"], ["metformin", "500 mg", "bid"]]
    with serving({}) as server, tab(browser, server.url) as page:
        chosen = saved(tmp_path / "list.xlsx", workbook({"Sheet1": rows}))
        page.locator("#patient-file").set_input_files(chosen)
        expect(page.locator("#attached")).to_contain_text("list.xlsx")
        type_in(page.get_by_label("Question", exact=True), "Review this regimen.")
        press(page, "Start consult")
        expect(page.locator("#understood")).to_contain_text("metformin 500 mg")


def test_unread_words_are_shown_only_in_the_tab_that_typed_them(browser):
    with serving({}) as server, tab(browser, server.url) as page:
        type_in(page.get_by_label("Question", exact=True), "Review this regimen.")
        paste_in(page.locator("#patient"), "😀 70M on metformin. <i>Wobbly</i> after gardening.")
        press(page, "Start consult")
        expect(page.locator("#understood q")).to_have_text("Wobbly</i> after gardening")
        assert "Wobbly" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
        page.reload()
        expect(page.locator("#understood")).to_contain_text("line 1")
        expect(page.locator("#understood q")).to_have_count(0)


def test_a_patient_file_is_reviewed_on_a_phone_behind_a_key(browser, tmp_path):
    chart = "Age 65, male, eGFR 28\nMetformin 500 mg twice daily\nSimvastatin 40 mg daily\n"
    phone = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
    with serving({"ATHENA_API_KEY": "the-right-key-of-this-server"}) as server:
        with tab(browser, server.url, **phone) as page:
            chooser = page.locator("#patient-file")
            chooser.set_input_files(saved(tmp_path / "old.txt", "50 µg".encode("cp1252")))
            expect(page.get_by_role("alert")).to_contain_text("old.txt is not UTF-8")
            chooser.set_input_files(saved(tmp_path / "chart.txt", chart.encode("utf-16")))
            expect(page.locator("#attached")).to_contain_text("chart.txt")
            type_in(page.get_by_label("Question", exact=True), "Review this regimen.")
            page.reload()
            press(page, "Start consult")
            type_in(page.get_by_label("Key", exact=True), "wrong")
            page.keyboard.press("Enter")
            expect(page.locator("dialog")).to_contain_text("not accepted")
            paste_in(page.get_by_label("Key", exact=True), "the-right-key-of-this-server")
            page.keyboard.press("Enter")

            press(page, "Coverage")
            cell = page.locator(".grid :focus")
            expect(cell).to_have_accessible_name("Contraindicated: metformin and kidney")
            page.keyboard.press("ArrowRight")
            expect(cell).to_have_accessible_name("Adjust: simvastatin and kidney")
            page.keyboard.press("Enter")
            expect(page.locator("dialog mark").first).to_contain_text("renal impairment")
            page.keyboard.press("Escape")
            assert page.locator("html").evaluate("html => html.scrollWidth") == 360

            press(page, "Detailed report")
            expect(page.locator("dialog")).to_contain_text("No recommendation is made")
            with page.expect_download() as download:
                press(page, "Save printable form")
            assert "Key Evidence</h2>" in Path(download.value.path()).read_text(encoding="utf-8")


def test_an_outage_of_every_source_is_a_failure_that_can_be_asked_again(browser):
    with serving(labels="live") as server, tab(browser, server.url) as page:
        ask(page, QUESTION)
        reaches(page, "Failed")
        expect(page.locator(".stopped .badge").first).to_contain_text("Source unavailable")
        with page.expect_response("**/threads") as response:
            press(page, "Ask again")
        assert response.value.status == 202


DRAW = """async (answer) => {
    const { prose } = await import("/static/answer.js");
    return prose({ answer, evidence: [] }).firstChild.innerHTML;
}"""
MARKDOWN = {
    "*2/*3 or *1/*3, eGFR <30, 5 mg/m²": "<p>*2/*3 or *1/*3, eGFR &lt;30, 5 mg/m²</p>",
    "In **CYP2C9 *2/*3** take 2**3": "<p>In <strong>CYP2C9 *2/*3</strong> take 2**3</p>",
    r"FDA_get_x \[Toprol\] \*": "<p>FDA_get_x [Toprol] *</p>",
    ">60 years": "<p>&gt;60 years</p>",
    "> 50 mL/min: 5 mg": "<blockquote><p>&gt; 50 mL/min: 5 mg</p></blockquote>",
    "-5 mmHg": "<p>-5 mmHg</p>",
    "3. a\n   - b": '<ol><li value="3">a<ul><li>b</li></ul></li></ol>',
    "| a | b |\n|---|---|\n| - | - |": (
        '<div class="scroller" tabindex="0"><table><thead><tr><th>a</th><th>b</th></tr></thead>'
        "<tbody><tr><td>-</td><td>-</td></tr></tbody></table></div>"
    ),
    "[a](data:text/html,b)": "<p>[a](data:text/html,b)</p>",
    "No claim says so. [matches S1]": "<p>No claim says so. [matches S1]</p>",
}


def test_markdown_keeps_the_signs_that_clinical_text_needs(page):
    assert {text: page.evaluate(DRAW, text) for text in MARKDOWN} == MARKDOWN


LARGEST = """() => {
    const size = (element) => parseFloat(getComputedStyle(element).fontSize);
    const shown = [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility());
    const largest = Math.max(...shown.map(size));
    return shown.filter((e) => size(e) === largest).every((e) => e.closest(".bottom-line"));
}"""


def test_the_bottom_line_is_largest_and_on_a_phones_first_screen_and_the_rest_a_key_away(browser):
    phone = {"viewport": {"width": 360, "height": 740}}
    with serving({}) as server, tab(browser, server.url, **phone) as page:
        patient = "70 M, eGFR 25. Metformin 500 mg bid, lisinopril 10 mg daily"
        thread = server.start("Review this regimen.", patient=patient)
        server.finish(thread)
        page.goto(f"/?thread={thread}")

        expect(page.locator(".bottom-line.serious mark")).to_contain_text("metformin and kidney")
        expect(page.locator(".bottom-line mark")).to_be_in_viewport()
        assert page.evaluate(LARGEST)
        expect(page.locator(".finding.serious .badge.grave")).to_contain_text("Contraindicated")
        page.locator(".further summary").press("Enter")
        press(page.locator(".further"), "Open digest")
        expect(page.locator("dialog mark").first).to_be_visible()


def test_the_patients_cell_is_marked_and_in_sight_on_a_phone(browser, server):
    header = ["Creatinine clearance", "Loading dose", "Interval", "Route", "Maintenance dose"]
    table = {
        "kind": "table",
        "drug": "A",
        "passages": [],
        "evidence": [],
        "titles": [],
        "notes": [],
    }
    table |= {"header": header, "rows": [["30 to 60", "5 mg", "daily", "oral", "4 mg"]]}
    draw = """async (table) => {
        const { prose } = await import("/static/answer.js");
        document.body.replaceChildren(prose({ evidence: [] }, [table]));
    }"""
    with tab(browser, server.url, viewport={"width": 320, "height": 600}) as page:
        page.wait_for_load_state("networkidle")
        page.evaluate(draw, table | {"marked": [[0, 4]]})

        expect(page.get_by_role("cell", name="4 mg (applies here)")).to_be_in_viewport(ratio=0.9)
        assert page.locator("html").evaluate("html => html.scrollWidth") == 320


def test_an_answer_from_before_blocks_is_shown_whole(browser, tmp_path):
    dump = Path(__file__).parents[1] / "cli/data/answered-threads-format-1.sql.gz"
    with closing(sqlite3.connect(path := tmp_path / "threads.sqlite")) as database:
        database.executescript(gzip.decompress(dump.read_bytes()).decode())
    with serving(database=str(path)) as server, tab(browser, server.url) as page:
        page.goto("/?thread=done")
        expect(page.locator(".answer blockquote").first).to_contain_text("below 30")
        expect(page.locator(".answer")).to_contain_text("70-year-old")
        page.goto("/?thread=waiting")
        expect(page.locator(".preview")).to_contain_text("below 30")


def test_a_pasted_text_is_shown_beside_the_label_with_what_it_left_out(page):
    page.get_by_role("link", name="Check a text").click()
    paste_in(page.get_by_label("Text", exact=True), f"{WRONG} Metformin is safe {HTML}.")
    type_in(page.get_by_label("Patient"), "eGFR 20")
    page.keyboard.press("Control+Enter")

    wrong, reassuring = (
        page.locator("#statements > li.loud").nth(0),
        page.locator("#statements > li").nth(1),
    )
    expect(wrong).to_contain_text("CONTRADICTED")
    expect(wrong.locator("blockquote")).to_contain_text("30")
    expect(reassuring).to_contain_text(HTML)
    expect(page.locator("#left-out")).to_contain_text("Contraindicated")
