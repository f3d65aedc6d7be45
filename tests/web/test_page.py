"""Consults in Chromium, on the real server and graph, with a scripted `chat` model."""

import json
from pathlib import Path

import pytest

from support.consults import QUESTION, REGIMEN, by_agent, delegations, dosage, rounds_in, task_of
from support.model_server import answer, calls, failure, shown
from support.page import HTML, Gate, ask, expect, paste_in, press, reaches, tab, type_in, window
from support.server import server_process, serving

pytestmark = pytest.mark.xdist_group("page")

RIGHT = "Metformin is contraindicated below an eGFR of 30."
WRONG = "Metformin is contraindicated below an eGFR of 60."
CONSULT = by_agent([dosage(), answer(RIGHT)])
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


def held_in_round_two(page, model):
    model.script = gate = Gate(CONSULT, lambda body: rounds_in(body) == 1)
    ask(page, QUESTION)
    expect(page.locator("#rounds > .round")).to_have_count(2)
    return gate


def test_a_consult_by_keyboard_shows_each_verdict_and_keeps_markup_as_text(page, model):
    text = f"- {RIGHT}\n- {WRONG}\n\n{HTML} [x](javascript:0)"
    model.script = by_agent([dosage(), answer(text, HTML)])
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

    reaches(page, "Insufficient evidence")
    expect(page.locator("#asked")).to_have_text("What dose of metformin?")
    expect(page.locator("#rounds")).to_be_hidden()
    expect(page.locator("#understood")).to_contain_text("eGFR 35")
    expect(page.locator("#account")).to_be_empty()
    expect(page.locator(".answer li", has_text=RIGHT)).to_have_text(f"{RIGHT} ✓matches S1")
    for place in (".thought >> nth=-1", ".answer"):
        expect(page.locator(place)).to_contain_text(HTML)
    expect(page.locator("main :is(img, b, [href^=java])")).to_have_count(0)

    verdict = page.locator(".answer li", has_text=WRONG).get_by_role("button", name="Contradicted")
    verdict.press("Enter")
    expect(page.locator("dialog mark").first).to_contain_text("below 30")
    expect(page.locator("dialog")).to_contain_text("not the label's words")
    page.keyboard.press("Escape")
    expect(verdict).to_be_focused()

    assert {text: page.evaluate(DRAW, text) for text in MARKDOWN} == MARKDOWN


def test_branches_stand_side_by_side_and_a_note_reaches_each_of_them(page, model):
    drugs = ["metformin", "lisinopril", "hydrochlorothiazide"]
    script = by_agent([calls(*delegations(*drugs)), answer(RIGHT)])
    model.script = gate = Gate(script, task_of)
    ask(page, REGIMEN)
    expect(page.locator(".branch .round")).to_have_count(3)
    tops = page.locator(".branch").evaluate_all("all => all.map(one => one.offsetTop)")
    assert len(set(tops)) == 1

    type_in(page.get_by_label("Note to this consult"), "worried about lactic acidosis")
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("not yet heard")
    gate.open()

    reaches(page, "Answered")
    expect(page.locator("#notes li")).to_have_text(["worried about lactic acidosis"])
    expect(page.locator(".branch .heard")).to_have_count(3)
    assert "worried about lactic acidosis" in shown(model.bodies[-1])


def test_a_consult_outlasts_a_reload_and_a_cut_stream_and_is_then_forked(page, model, server):
    gate = held_in_round_two(page, model)
    type_in(page.get_by_label("Note to this consult"), "half a thou")
    page.reload()
    reaches(page, "Running")
    expect(page.locator("#rounds .call")).to_contain_text(["passages"])
    gate.open()
    reaches(page, "Answered")
    expect(page.get_by_label("Follow-up question")).to_have_value("half a thou")
    assert len(model.bodies) == 2

    events = server.http.get(f"/threads/{page.url.partition('=')[2]}/events").text
    opening = "\n\n".join(events.split("\n\n")[:4])
    page.route("**/events*", lambda route: route.fulfill(body=f"{opening}\n\nid: 5\nda"), times=1)
    with page.expect_request(lambda sent: sent.headers.get("last-event-id") == "4"):
        page.reload()
    reaches(page, "Answered")
    expect(page.locator("#trace-summary")).to_have_text("2 rounds · 1 look-up")
    expect(page.locator("#thread-alert")).to_be_empty()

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


def test_cards_take_a_fact_edit_a_call_reject_an_answer_and_approve_the_next(page, model):
    ask(page, "What dose of metformin for a 72-year-old woman?")
    expect(page.locator("#reply")).to_be_focused()
    page.keyboard.type("eGFR 35")
    page.reload()
    page.locator("#reply").press("Enter")
    reaches(page, "Answered")
    assert "eGFR 35" in shown(model.bodies[-1])

    model.script = by_agent([dosage("lisinopril"), answer("Ask a colleague."), answer(RIGHT)])
    page.get_by_role("link", name="New consult").click()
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


def test_a_run_is_paused_fails_resumes_is_followed_up_exported_and_deleted(page, model):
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

    type_in(page.get_by_label("Follow-up question"), "And below 30?")
    press(page, "Ask")
    expect(page.locator("#earlier")).to_contain_text(QUESTION)
    reaches(page, "Answered")
    expect(page.locator("#asked")).to_have_text("And below 30?")

    press(page, "Past consults")
    entry = page.locator(".history li", has_text="Last asked: And below 30?")
    expect(entry.get_by_role("link")).to_have_text(QUESTION)
    with page.expect_download() as download:
        press(entry, "Export")
    exported = json.loads(Path(download.value.path()).read_bytes())
    press(entry, "Delete")
    press(entry, "Delete for good")
    expect(page.get_by_role("heading", name="New consult")).to_be_visible()
    page.goto(f"/?thread={exported['thread_id']}")
    expect(page.locator("#thread-alert")).to_contain_text("no thread")


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_killed_servers_run_goes_on_at_another_and_is_found_among_past_consults(
    browser, model, database
):
    settings = {**model.settings("chat"), "database": database}
    with server_process(**settings) as first, tab(browser, first.url) as page:
        gate = held_in_round_two(page, model)
        first.process.kill()
        expect(page.locator("#thread-alert")).to_contain_text("connection to the server was lost")
        path = page.url.removeprefix(first.url)
    gate.open()

    with serving(**settings, retention_days=90) as second, tab(browser, second.url) as page:
        page.goto(path)
        expect(page.locator(".stopped h2")).to_have_text("The consult was cut short")
        press(page, "Resume")
        reaches(page, "Answered")
        expect(page.locator(".number")).to_have_text(["Round 1", "Round 2"])

        model.script = lambda body: answer("Ask a colleague.")
        for question in ("Ward one?", "Ward two?"):
            second.finish(second.start(question))
        other = window(page)
        # Pages of two stand in for a hundred consults.
        other.route(
            "**/threads?*",
            lambda route: route.continue_(url=route.request.url.replace("limit=25", "limit=2")),
        )
        press(other, "Past consults")
        links = other.locator(".history a")
        expect(other.locator("search")).to_contain_text("deleted 90 days after")
        expect(links).to_have_text(["Ward two?", "Ward one?"])
        press(other, "Show older")
        expect(links).to_have_text(["Ward two?", "Ward one?", QUESTION])
        expect(links.last).to_be_focused()
        expect(other.get_by_role("button", name="Show older")).to_be_hidden()
        type_in(other.get_by_label("Search past consults"), "METF egfr")
        expect(links).to_have_text([QUESTION])
        other.keyboard.type(" gout")
        expect(other.locator("dialog")).to_contain_text("No consult has these words")
