from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from athena_r1 import AnswerResult
from athena_r1.core.ledger import Ledger
from athena_r1.core.records import Extract, own_evidence, plain_evidence
from athena_r1.report.composing import compose_report
from athena_r1.report.dossier import Dossier
from athena_r1.report.markup import inert
from support.consults import QUESTION, dosage, quoting, scripted
from support.model_server import answer

MARKUP = "<script>go()</script> <img src=x> ![a](http://a.example/b.png) [c](javascript:go())"
EMPTY = Dossier(AnswerResult("Done."), "Why?", "Why?", "", "", Ledger({}, [], [], [], []))


def page_with(**changes):
    return html.fromstring(compose_report(replace(EMPTY, **changes), None).html())


def words(element):
    return " ".join(element.text_content().split())


@pytest.fixture
def report():
    text = (
        "## Recommendation\nMetformin is contraindicated with an eGFR below 60.\n"
        f"## Reasoning\n{MARKUP}"
    )
    with scripted([dosage(), answer("Done."), text, text]) as (agent, _):
        result = agent.answer(f"{QUESTION} {MARKUP}", thread_id="ward-7")
        return agent.generate_report(result), agent.generate_report(result, format="html")


def test_a_verdict_stands_in_words_beside_its_passage(report):
    page = html.fromstring(report[1])
    verdict, statement, passage = map(words, page.xpath("//table[@class='statements']//tr[td]")[0])
    assert "CONTRADICTED" in verdict and "below 60" in statement and "below 30" in passage
    assert "ward-7" in words(page) and "not a medical device" in words(page)


def test_markup_from_a_user_or_a_model_stays_text_in_both_formats(report):
    markdown, page = html.fromstring(MarkdownIt().render(report[0])), html.fromstring(report[1])
    for document in (markdown, page):
        assert not document.xpath("//script | //img | //a | //link | //*[@src]")
        assert "<script>go()</script>" in words(document)


def test_control_and_direction_characters_reach_no_report():
    codes = "\x1b[2J\x9b\x07\u202e01\u2066"
    item = plain_evidence("source", "tool", f"Give {codes} mg.", drug=f"drug {codes}")
    extract = Extract(evidence=[item["id"]], heading=codes, caption="", score=1, essential=True)
    ledger = Ledger({item["id"]: item}, [extract], [], [], [])
    report = compose_report(replace(EMPTY, question=f"Why {codes}?", ledger=ledger), None)
    for text in (report.html(), report.markdown()):
        assert "[2J01 mg." in text
        assert not set(text) & set("\x1b\x9b\x07\u202e\u2066")


def test_each_source_that_is_no_label_says_what_it_is():
    own = own_evidence("document", "ward.md", "search", "Ask the pharmacy first.")
    figure = plain_evidence("calculator", "calculate_bmi", "BMI is 22.\nFormula: kg ÷ m².")
    extract = Extract(evidence=[own["id"]], heading="", caption="", score=1, essential=True)
    page = page_with(ledger=Ledger({own["id"]: own, figure["id"]: figure}, [extract], [], [], []))

    (passage,) = page.find_class("own")
    assert words(passage) == "Not the label. Your document ward.md Ask the pharmacy first."
    assert "Worked out by this program: BMI is 22" in words(page)
    assert "calculat" not in words(page.body)


@given(st.lists(st.sampled_from([*"><*_`#-+[]()!&;1. a", "&lt;", "1. "]), min_size=1).map("".join))
def test_a_quotation_shows_every_sign_that_its_source_has(text):
    shown = html.fromstring(MarkdownIt().render(inert(f"> {text}")))
    assert words(shown) == " ".join(text.split())


def test_a_threshold_in_a_list_keeps_its_sign():
    assert words(html.fromstring(MarkdownIt().render(inert("- > 50 mL/min")))) == "> 50 mL/min"


def test_only_web_addresses_become_links():
    urls = ["javascript:go()", "https://labels.example/a"]
    evidence = {item["id"]: item for item in (plain_evidence("x", "t", u, url=u) for u in urls)}
    assert page_with(ledger=Ledger(evidence, [], [], [], [])).xpath("//a/@href") == urls[1:]


def test_a_ban_is_possible_where_a_fact_points_to_it_and_not_where_none_was_given():
    with quoting() as agent:
        patient = "70 F, eGFR 60 (fell to 24). Metformin 500 mg daily"
        result = agent.answer("Review this regimen.", patient=patient)
        report = agent.generate_report(result)

    bans = {cell["factor"]: cell.get("possible_ban") for cell in result.coverage}
    assert (bans["kidney"], bans["liver"]) == ("contraindicated", None)
    assert "metformin. May be contraindicated: kidney. May apply: liver." in report


def test_the_grid_names_each_kind_of_nothing_and_is_split_past_twelve_drugs():
    item = plain_evidence("digest", "t", "Do not use it.", drug="drug 0")
    states = ["addressed", "silent", "not_found", "unavailable", "not_checked", *["silent"] * 8]
    cells = [
        {"drug": f"drug {n}", "factor": "kidney", "state": state, "action": None, "evidence": []}
        for n, state in enumerate(states)
    ]
    cells[0] |= {"action": "avoid", "evidence": [item["id"]]}
    page = page_with(
        result=AnswerResult("Done.", coverage=cells),
        ledger=Ledger({item["id"]: item}, [], [], [], []),
    )

    first, second = (list(map(words, grid.iter("td"))) for grid in page.find_class("grid"))
    assert first[:5] == [
        "Avoid 1",
        "Source unavailable",
        "Not found",
        "Not checked",
        "Source silent",
    ]
    assert (len(first), len(second)) == (12, 1)
    assert words(page.find_class("behind")[0]) == "1 drug 0 (demo digest) Do not use it."
