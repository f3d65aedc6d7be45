"""Stepping in through the page: notes, corrections and reviews, in two windows."""

import pytest

from support.consults import QUESTION, by_agent, dosage, rounds_in
from support.model_server import answer, calls, shown
from support.page import PHONE, Gate, ask, expect, press, reaches, type_in, window

pytestmark = pytest.mark.xdist_group("page")

RIGHT = "Metformin is contraindicated below an eGFR of 30."
MINE = "Hold metformin, and call me."


def send(page, text, box="Note to this consult"):
    type_in(page.get_by_label(box), text)
    page.keyboard.press("Enter")
    expect(page.locator("#said")).to_have_value("")


def decide(page, choice, field=None, text=None):
    page.get_by_label(choice, exact=True).check()
    if field:
        type_in(page.get_by_role("textbox", name=field), text)
    press(page, "Continue")


def fact(page, words):
    return page.locator("#understood").get_by_role("button", name=f"Correct {words}")


def test_a_stale_card_decides_nothing_and_a_rejection_is_shown_as_that(page, model):
    model.script = by_agent([dosage(), dosage("warfarin"), answer(RIGHT)])
    ask(page, QUESTION, "Review each step")
    other = window(page)
    expect(other.locator(".action")).to_contain_text("metformin")
    press(page, "Continue")
    expect(page.locator(".action")).to_contain_text("warfarin")

    decide(other, "Edit", "drug name", "lisinopril")
    expect(other.locator(".pending")).to_contain_text("Already decided")
    expect(other.locator(".action p")).to_contain_text("warfarin")
    expect(other.get_by_label("Approve")).to_be_checked()
    decide(other, "Reject")
    expect(other.locator(".preview")).to_contain_text("Rejected by you")
    expect(other.locator(".call .state").last).to_contain_text("Rejected by you")
    expect(other.locator(".decided")).to_have_count(0)

    send(other, "He has gout.")
    decide(other, "Edit", "answer", MINE)
    expect(other.locator(".pending .remark")).to_contain_text("This is not your edit")
    other.get_by_label("Edit", exact=True).check()
    expect(other.get_by_role("textbox", name="answer")).to_have_value(MINE)
    decide(other, "Reject")
    reaches(other, "Rejected by you")

    press(page, "Continue")
    reaches(page, "Rejected by you")
    expect(page.locator(".answer")).to_contain_text("Already decided")
    words = page.locator("#thread").text_content()
    assert not any(w in words for w in ("unavailable", "Insufficient", '"warfarin"}', "lisinopril"))


def test_the_patient_follows_notes_and_corrections_while_running_paused_and_finished(page, model):
    script = by_agent([dosage(), dosage("warfarin"), answer(RIGHT)])
    model.script = gate = Gate(script, lambda body: rounds_in(body) == 1)
    ask(page, f"Allergic to penicillin. {QUESTION}")
    expect(page.locator("#rounds > .round")).to_have_count(2)
    notes = ["eGFR is now 25", "eGFR is now 50", "eGFR is now 25"]
    for note in notes[:2]:
        send(page, note)
    expect(fact(page, "eGFR 50")).to_be_visible()

    press(page, "Pause")
    expect(page.locator("#facts")).to_contain_text("Pausing")
    page.reload()
    expect(page.locator("#facts")).to_contain_text("Pausing")
    gate.open()
    reaches(page, "Paused")
    send(page, notes[2])
    other = window(page)
    other.set_viewport_size(PHONE)
    expect(other.locator("#notes .unheard")).to_contain_text(notes)
    fact(other, "penicillin allergy").click()
    press(other, "Remove")
    expect(fact(other, "penicillin allergy")).to_have_count(0)
    assert other.locator("html").evaluate("html => html.scrollWidth") == PHONE["width"]

    fact(page, "penicillin allergy").click()
    page.keyboard.type("codeine\n")
    expect(page.locator("dialog .alert")).to_contain_text("has changed since it was shown")
    page.keyboard.press("Escape")
    expect(fact(page, "penicillin allergy")).to_have_count(0)
    press(page, "Resume")
    expect(page.locator(".answer .finding.serious")).to_contain_text("eGFR 25")
    expect(page.locator("#notes li:not(.unheard)")).to_contain_text([*notes, "is removed"])

    fact(page, "eGFR 25").press("Enter")
    page.keyboard.type("fifty\n")
    expect(page.locator("dialog .alert")).to_contain_text("not understood")
    type_in(page.get_by_label("It should be"), "52")
    page.keyboard.press("Enter")
    expect(fact(page, "eGFR 52")).to_be_visible()
    expect(page.locator(".answer:not(:has(.finding.serious))")).to_be_visible()
    assert "eGFR 52" in shown(model.bodies[-1])


def test_the_patient_stands_at_a_question_and_a_follow_up_and_a_fork_keeps_its_original(
    page, model
):
    ask(page, "What dose of metformin for a 72-year-old woman?")
    expect(page.locator("#reply")).to_be_focused()
    expect(fact(page, "72-year-old")).to_be_visible()
    page.keyboard.type("a bit low\n")
    expect(page.locator(".pending")).to_contain_text("That reply did not give the eGFR")
    type_in(page.locator("#reply"), "normal")
    page.keyboard.press("Enter")
    expect(fact(page, "no renal impairment")).to_be_visible()
    reaches(page, "Answered")

    fork = window(page)
    press(fork, "Fork")
    fork.keyboard.type("what if eGFR is 28?")
    press(fork, "Start fork")
    expect(fork.locator(".comparison")).to_be_visible()

    model.script = gate = Gate(lambda body: answer("Take it with food."), lambda body: True)
    send(page, "She weighs 61 kg. With food?", "Follow-up question")
    reaches(page, "Running")
    for words in ("72-year-old", "weight 61 kg"):
        expect(fact(page, words)).to_be_visible()
    gate.open()
    expect(page.locator("#outcome")).to_contain_text("Take it with food.")

    fork.reload()
    expect(fork.locator(".comparison .answer").first).to_contain_text(RIGHT)
    send(fork, "With food?", "Follow-up question")
    expect(fork.locator("#earlier .comparison .answer")).to_have_count(2)


def test_a_window_says_when_its_consult_was_changed_or_deleted_elsewhere(page, model):
    model.script = by_agent([dosage(), answer(RIGHT)])
    ask(page, "What dose of metformin for a 72-year-old woman?")
    other = window(page)
    reaches(other, "Waiting for you")

    def is_told(words):
        other.evaluate("dispatchEvent(new Event('focus'))")  # headless windows never lose it
        expect(other.locator("#outdated")).to_contain_text(words)
        expect(other.locator("#outdated")).to_be_in_viewport()

    send(page, "She has gout.")
    is_told("out of date")
    press(other, "Show the latest")
    expect(fact(other, "gout")).to_be_visible()
    expect(page.locator("#outdated")).to_be_empty()

    other.set_viewport_size(PHONE)
    type_in(page.locator("#reply"), "25")
    page.keyboard.press("Enter")
    reaches(page, "Answered")
    is_told("out of date")
    expect(other.locator("#reply")).to_be_visible()
    press(other, "Show the latest")
    expect(other.locator(".answer .finding.serious")).to_contain_text("eGFR 25")
    expect(other.locator("#outdated")).to_be_empty()

    press(page, "Past consults")
    current = page.locator(".history li:has([aria-current])")
    press(current, "Delete")
    press(current, "Delete for good")
    expect(page.locator("#start")).to_be_visible()
    is_told("has been deleted")


def test_a_whole_step_is_decided_at_once_and_an_unknown_name_is_not_an_empty_section(page, model):
    both = calls(*(("FDA_get_contraindications_by_drug_name", {"drug_name": d}) for d in "XY"))
    model.script = by_agent([both, dosage("zorblatin"), answer(RIGHT)])
    ask(page, QUESTION, "Review each step")
    press(page, "Reject all")
    expect(page.get_by_role("radio", name="Reject", checked=True)).to_have_count(2)
    press(page, "Continue")
    expect(page.locator(".action p")).to_contain_text(["zorblatin"])
    press(page, "Continue")
    states = ["Rejected by you", "Rejected by you", "Name not found"]
    expect(page.locator(".call .state")).to_contain_text(states)
