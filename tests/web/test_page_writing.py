"""The page while a model writes."""

import pytest

from support.consults import QUESTION, REGIMEN, by_agent, delegations, dosage
from support.model_server import THINKING, Hold, ModelServer, answer, call, calls
from support.page import HTML, ask, expect, press, tab, type_in, window
from support.server import serving

pytestmark = pytest.mark.xdist_group("page")

RIGHT = "Metformin is contraindicated below an eGFR of 30."
WRONG = "Metformin is contraindicated below an eGFR of 60."
START = "Metformin is"


def draft(scope):
    return scope.locator(".writing .draft p")


def test_a_draft_is_live_text_in_every_window_until_the_answer_replaces_it(page, model):
    hold = Hold("</b>")
    model.script = [dosage(), answer(f"{HTML} {RIGHT}", f"Hm. {HTML[:-4]}", hold=hold)]
    ask(page, QUESTION)

    expect(draft(page)).to_have_text(HTML)
    expect(page.locator(".draft")).to_contain_text("Unchecked draft")
    expect(page.locator(".writing .thinking")).to_contain_text("Unchecked thinking")
    expect(page.locator("#rounds :is(img, b)")).to_have_count(0)
    expect(page.locator("#announcer")).to_have_text("An unchecked draft is being written")
    live_regions = ":is([aria-live], [role=status], [role=alert], [role=log]) .writing"
    expect(page.locator(live_regions)).to_have_count(0)
    page.reload()
    expect(draft(page)).to_have_text(HTML)
    second = window(page)
    expect(draft(second)).to_have_text(HTML)

    hold.release()
    for one in (page, second):
        expect(one.locator(".answer")).to_contain_text(RIGHT)
        expect(one.locator(".writing, .withdrawn")).to_have_count(0)
        expect(one.locator(".thought", has_text="Hm.")).to_have_count(1)


def test_drafts_are_withdrawn_for_a_failure_a_note_and_the_check(page, model):
    broken, noted, wrong, right = Hold(START), Hold("Ask a"), Hold(START), Hold("Avoid")
    model.script = [
        dosage(),
        answer(WRONG, hold=broken, finish_reason="error"),
        answer("Ask a pharmacist.", hold=noted),
        answer(WRONG, hold=wrong),
        answer(f"Avoid guessing. {RIGHT}", hold=right),
    ]
    withdrawn = page.locator(".withdrawn").last
    ask(page, QUESTION)
    expect(draft(page)).to_have_text(START)
    broken.release()
    expect(withdrawn.locator("summary")).to_have_text("Draft withdrawn: the run failed")
    expect(page.locator(".writing")).to_have_count(0)

    press(page, "Resume")
    expect(draft(page)).to_have_text("Ask a")
    expect(page.locator(".writing .thinking p")).to_have_text(THINKING)
    type_in(page.locator("#said"), "She drinks.")
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("She drinks.")
    noted.release()
    expect(draft(page)).to_have_text(START)
    expect(withdrawn.locator("summary")).to_have_text("Draft withdrawn: the model goes on")

    wrong.release()
    expect(withdrawn.locator("summary")).to_have_text("Draft withdrawn: it failed the check")
    expect(withdrawn.locator("del")).to_be_hidden()
    withdrawn.locator("summary").press("Enter")
    expect(withdrawn.locator("del")).to_be_visible()
    expect(withdrawn.locator("del")).to_have_text(WRONG)
    expect(draft(page)).to_have_text("Avoid")
    right.release()
    expect(page.locator(".answer")).to_contain_text(RIGHT)


def test_a_draft_that_runs_out_of_time_is_withdrawn_within_its_round(page, server, model):
    second = Hold("Ask a")
    model.script = [answer(WRONG, hold=Hold(START)), answer("Ask a pharmacist.", hold=second)]
    page.goto(f"/?thread={server.start(QUESTION, options={'timeout': 10})}")

    expect(page.locator(".withdrawn summary")).to_contain_text("the model started again")
    expect(page.locator(".withdrawn del")).to_have_text(START)
    expect(draft(page)).to_have_text("Ask a")
    expect(page.locator("#rounds > .round")).to_have_count(1)
    second.release()


def test_each_branch_writes_in_its_own_column(page, model):
    holds = {drug: Hold(drug) for drug in ("metformin", "lisinopril")}
    last = Hold(START)
    model.script = by_agent(
        [calls(*delegations(*holds)), answer(RIGHT, hold=last)],
        lambda task: [dosage(task), answer(f"Read {task} to the end.", hold=holds[task])],
    )
    ask(page, REGIMEN)

    for drug, hold in holds.items():
        expect(draft(page.locator(".branch", has_text=drug))).to_have_text(f"Read {drug}")
        hold.release()
    expect(draft(page)).to_have_text([START])
    last.release()
    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator(".writing, .withdrawn")).to_have_count(0)


def test_the_programs_reading_is_no_models_thinking_and_an_own_tool_is_no_label(browser):
    def formulary(drug: str):
        """Look a drug up in the hospital's formulary."""
        return "Needs approval by an endocrinologist."

    hold = Hold(START)
    text = f"{RIGHT} Metformin needs approval by an endocrinologist."
    with (
        ModelServer([call("formulary", drug="metformin"), answer(text, hold=hold)]) as model,
        serving(**model.settings("chat") | {"read_first": True}, tools=[formulary]) as server,
        tab(browser, server.url) as page,
    ):
        ask(page, QUESTION)
        expect(draft(page)).to_have_text(START)
        first_round = page.locator("#rounds > .round").first
        expect(first_round).to_contain_text("The program reads for the model. Drugs: metformin")
        expect(first_round).not_to_contain_text("Unchecked")

        hold.release()
        own = page.locator(".answer .quoted.own")
        expect(own).to_contain_text("Needs approval")
        expect(own.locator(".badge")).to_have_text("Not the label")
        press(own, "Open source")
        expect(page.locator("dialog h3")).to_have_text("Not the label Your tool formulary")
