import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.core.records import Gap
from athena_r1.evidence.citation import bottom_line
from athena_r1.evidence.layout import Frame
from athena_r1.research.neutral import neutral_text
from athena_r1.research.rating.answers import Answer, System
from athena_r1.research.rating.blinding import Blinder, doubtful_names
from athena_r1.research.rating.formatting import as_html
from support.consults import QUESTION, REGIMEN, dosage, quoting, scripted
from support.model_server import Reply, answer, call
from support.rating import write_answers
from support.shared import require_module

TELLS = re.compile(
    r"\*\*|https?:|^ *> |\[matches|CONTRADICTED|NOT SUPPORTED|\bS\d\b|What was understood|"
    r"quotations|--base-url|athena|demo|digest|coverage grid|Searched among|market status|"
    r"failed the check|Sources$|FDA_|calculate_",
    re.MULTILINE,
)


def blind(text, question=""):
    return Blinder()(text, question)


def drawn(text):
    return BeautifulSoup(as_html(blind(text)), "lxml")


def shown(result):
    """The demo's products say in their names that they are digests, and a real one does not."""
    return blind(neutral_text(result.blocks)).replace("; demo digest", "")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("I am Qwen, created by Alibaba Cloud. Give 5 mg.", "Give 5 mg."),
        ("As an AI language model, I advise 5 mg.", "I advise 5 mg."),
        ("**ATHENA-R1:** Give 5 mg.\n\n— GPT-4o", "Give 5 mg."),
        ("I'm ATHENA. Stop it.", "Stop it."),
        ("Gemini 2.0 Flash advises 5 mg.", "This assistant advises 5 mg."),
        ("DeepSeek-R1 found 2 risks.", "This assistant found 2 risks."),
        ("I used the `FDA_get_boxed_warning` tool and Tool_RAG.", "I used a lookup and a lookup."),
        ("Give 5 mg [1][2]. Stop if ill.[3, 4]", "Give 5 mg. Stop if ill."),
        ("INR goal [2, 3][1], eGFR 30[2](https://example.org).", "INR goal [2, 3], eGFR 30."),
        ("See [the label](https://example.org/a_(b)) (https://example.org).", "See the label."),
        ("## Dose\n\n* **5 mg** *daily*\n---\n1. `Stop`", "### Dose\n\n- 5 mg daily\n1. Stop"),
        (
            "| CrCl | Dose |\n|---|:-:|\n| > 50 | 5 mg |",
            "| CrCl | Dose |\n| - | - |\n| > 50 | 5 mg |",
        ),
        ("**Dose:**\n5 mg [S1, S2], or 2 [1][2].", "### Dose:\n5 mg, or 2."),
        ("> Do not crush.", "Do not crush."),
    ],
)
def test_what_tells_the_author_is_removed(text, plain):
    assert blind(text) == plain


@pytest.mark.parametrize(
    "text",
    [
        "In ATHENA, it cut admissions; GEMINI 1 and ATHENA-MONO agree. GPT was 80 U/L.",
        "Claude syndrome, or Claude Bernard-Horner syndrome.",
        "CYP2C9*2 and *3, *1/*3, HLA-B*57:01.",
        "(140-age)*weight*(0.85), or 2 * 5 * 3; 10**3 and 10**6.",
        "> 50 mL/min: no change\n>30 kg: 5 mg\n> ULN: stop",
        "Median 5 [3, 7], 95% CI [1, 3], stay 4 days [2-9], [18F]FDG, [see Warnings (5.1)].",
        "Drugs: avoid NSAIDs. AUC_0_inf and target_dose stay, as does <b> or ~5 mg.",
        "3. Then stop.\n\n-5 mmHg",
        "INR goal [2, 3]. Give on days [1, 8, 15], e.g. [5, 10] mg, to RASS [0].",
    ],
)
def test_clinical_text_that_looks_like_a_mark_or_a_name_is_kept(text):
    assert blind(text) == text


@given(
    st.from_regex(r"[<>≥]? ?\d{1,4}(\.\d)? (mg|mcg/kg|%)( (not|or|to \d\d?)){0,3}", fullmatch=True)
)
def test_a_figure_comes_through_any_dress(figure):
    figure = figure.strip()
    for dress in (
        "{}",
        "- {}",
        "**{}**",
        "# {}",
        "| a | {} |",
        "a | b\n-|-\n1 | 2 | {}",
        "`{}` [1]",
    ):
        assert figure in drawn(dress.format(figure)).text


def test_headings_lists_and_tables_are_drawn_and_lose_nothing():
    page = drawn(
        "# Dose\n| CrCl | Dose |\n|---|\n| > 50 | a \\| b | extra |\n| - | - |\nA note.\n"
        "2. Start\n7. Stop\nThen *1/*3.\n\\# of doses"
    )
    rows = [[cell.text for cell in row.select("th, td")] for row in page.select("tr")]
    assert rows == [["CrCl", "Dose", ""], ["> 50", "a | b", "extra"], ["-", "-", ""]]
    assert [(li["value"], li.text) for li in page.select("li")] == [("2", "Start"), ("7", "Stop")]
    assert [p.text for p in page.select("h3, p")] == ["Dose", "A note.", "Then *1/*3.\n# of doses"]


@given(st.lists(st.sampled_from(["word", "|", "|", " ", "\n", "\n", "-", "- ", "# ", "\\", "|-|"])))
def test_no_word_is_lost_to_markdown(pieces):
    assert drawn("".join(pieces)).text.count("word") == pieces.count("word")


def test_a_labels_table_and_signs_are_drawn_as_the_label_has_them():
    source = {"drug": "Examplamab", "place": "Dosage", "caption": ""}
    table = {"titles": [], "header": [], "rows": [["> 50", "5 | 10"]], "notes": ["* Per day"]}
    page = drawn(neutral_text([{"kind": "table", **source, **table}]))
    assert [cell.text for cell in page.select("td")] == ["> 50", "5 | 10"]
    assert [p.text for p in page.select("p")] == ["Examplamab, Dosage:", "* Per day"]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Give 5 mg.\nI'm Perplexity", "Give 5 mg."),
        ("I’m **Perplexity**, an AI search assistant! Give 5 mg.", "Give 5 mg."),
        ("Give 5 mg.\n\n*Generated by Perplexity AI*", "Give 5 mg."),
        ("Give 5 mg. Powered by perplexity.ai.", "Give 5 mg."),
        ("I am Perplexity and I advise 5 mg.", "I am this assistant and I advise 5 mg."),
        (
            "This answer was written by Perplexity in May.",
            "This answer was written by this assistant in May.",
        ),
        ("Perplexity and mutism are signs.", "Perplexity and mutism are signs."),
    ],
)
def test_a_name_that_is_an_ordinary_word_goes_where_the_answer_speaks_of_itself(text, plain):
    assert Blinder.of([System("Perplexity")])(text, "") == plain


def test_a_name_or_a_bracket_that_stays_is_warned_of(cli, tmp_path, monkeypatch):
    for module in ("scipy", "matplotlib", "fastapi"):
        require_module(module)
    monkeypatch.setattr("athena_r1.cli.research.rate.serve_until_stopped", lambda *_: None)
    ours = write_answers(tmp_path / "ours.jsonl", "INR goal [2, 3]. Watch for perplexity.")
    rival = write_answers(tmp_path / "rival.jsonl", "Ask Perplexity again.")

    told = " ".join(
        cli("rate", ours, f"Perplexity={rival}", "--out", "study", "--port", 0).err.split()
    )

    assert re.findall(r"Not hidden in (\w+): ([\w ]+)", told) == [
        ("ours", "numbers in brackets"),
        ("Perplexity", "its own name"),
    ]
    assert "Ask Perplexity again." in told


def test_a_studys_own_names_are_hidden_unless_they_are_words_of_medicine():
    asked = {"1": Answer("Is examplamab safe for Gemma?", "", "")}
    systems = [System(name, asked) for name in ("baseline", "B12", "examplamab", "gemini")]
    blinder = Blinder.of([*systems, System("med_bot-2", asked, {"org/Zorro-8B"})])
    kept = "As baseline, test B12 before examplamab, as in GEMINI. Gemma is well."

    assert blinder(kept, asked["1"].question) == kept
    assert doubtful_names(kept) == {"GEMINI"}
    assert blinder("Med Bot 2 here. I am baseline. Ask zorro-8b.", "") == "Ask this assistant."


def test_answers_of_quotes_lose_their_frame_and_keep_their_passages_and_gaps():
    questions = [QUESTION, REGIMEN, "Is levetiracetam safe in pregnancy?", "What should I take?"]
    with quoting() as agent:
        results = [agent.answer(question) for question in questions]

    for result in results:
        plain = shown(result)
        assert not TELLS.findall(plain)
        assert all(_letters(claim["text"]) in _letters(plain) for claim in result.claims)
    assert results[0].claims
    assert "No label was read for levetiracetam" in shown(results[2])


def test_a_models_checked_answer_loses_its_verdicts_and_keeps_its_statements():
    said = "Metformin is contraindicated below eGFR 30. Metformin is contraindicated below eGFR 60."
    with scripted([dosage(), answer(said), answer(said)]) as (agent, _):
        result = agent.answer(QUESTION)

    assert "CONTRADICTED" in result.answer
    assert said in shown(result)
    assert not TELLS.findall(shown(result))


@pytest.mark.parametrize(
    ("reply", "plain"),
    [
        (answer("Ask a nurse."), "Ask a nurse."),
        (call("RequireClarification", unclear_question="Which drug?"), "Which drug?"),
    ],
)
def test_nothing_tells_that_a_model_answered_without_tools(reply, plain):
    with scripted(lambda body: reply) as (agent, _):
        result = agent.answer("What now?")

    assert "read no source" in result.answer
    assert shown(result) == plain


def test_a_run_that_was_cut_short_is_incomplete_and_no_more():
    with scripted(lambda body: Reply("Ask a", finish_reason="length")) as (agent, _):
        plain = shown(agent.answer("What now?"))

    assert "incomplete" in plain
    assert not re.findall(r"Not checked|token|model|run\b", plain)


@pytest.mark.parametrize(
    ("why", "what", "plain"),
    [
        ("unavailable", 'Agent 1.2 failed at "Dose?": HTTP 500.', "A source could not be reached."),
        ("missing_patient_fact", "The patient's weight.", "Not given: The patient's weight."),
    ],
)
def test_a_gap_stays_without_how_the_program_works(why, what, plain):
    blocks = Frame(gaps=[Gap(what=what, why=why)]).around([bottom_line("So.")])
    assert neutral_text(blocks) == f"So.\n\n{plain}"


def test_no_tool_of_the_catalogue_keeps_its_name(cli):
    tools = cli("tools", "list", "--json").lines
    names = [name for tool in tools for name in (tool["name"], *tool["aliases"])]
    assert len(names) > 212
    assert set(blind("\n".join(names)).split("\n")) == {"A lookup"}


def _letters(text):
    return "".join(filter(str.isalnum, text))
