import html
import re

from hypothesis import given
from hypothesis import strategies as st

from athena_r1.evidence.label import Label
from athena_r1.evidence.passages import passages_of

DOSING = "dosage_and_administration"
TABLES = f"{DOSING}_table"
ADVICE = "Measure the level first, then halve the dose and measure it again each week for a month."


def row(*cells):
    return "<tr>" + "".join(c if c.startswith("<t") else f"<td>{c}</td>" for c in cells) + "</tr>"


def flattened(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def label_with(*parts, prose="{}"):
    markup = f"<table>{''.join(parts)}</table>"
    record = {"set_id": "s", DOSING: [prose.format(flattened(markup))], TABLES: [markup]}
    return Label(record, "Zorvex")


def shown(*parts, prose="{}"):
    passages = passages_of(label_with(*parts, prose=prose), DOSING)
    return [(passage.stem and passage.stem.display, passage.display) for passage in passages]


def test_a_small_table_replaces_its_flattened_copy_in_place():
    parts = (
        "<caption>Doses</caption>",
        row("Weight", "Dose"),
        row("&lt;40 kg", "5 mg"),
        row("40 kg", "9 mg"),
    )
    assert shown(*parts, prose="Dose by weight. {} Swallow whole.") == [
        (None, "Dose by weight."),
        ("Doses || Weight | Dose", "<40 kg | 5 mg || 40 kg | 9 mg"),
        (None, "Swallow whole."),
    ]


def test_a_cell_that_spans_rows_is_in_each_and_within_each_span():
    rows = [row(f"Drug {n}") for n in range(2, 7)]
    label = label_with(
        row("Drug", "Advice"), row("Drug 1", f'<td rowspan="6">{ADVICE}</td>'), *rows
    )
    passages = passages_of(label, TABLES)
    assert [passage.text for passage in passages] == [f"Drug {n} | {ADVICE}" for n in range(1, 7)]
    span = label.text(TABLES)[passages[2].start : passages[2].end]
    assert ADVICE in span
    assert span.endswith(row("Drug 3"))
    assert passages[2].evidence(label, "tool")["section"] == TABLES


def test_an_empty_first_cell_continues_the_one_above():
    found = shown(
        row("Site", "Grade", "Dose"), row("Ear", "mild", "5 mg"), row("", "severe", "9 mg")
    )
    assert found[0][1] == "Ear | mild | 5 mg || Ear | severe | 9 mg"


def test_the_levels_of_a_header_are_joined_by_column():
    assert shown(
        "<thead>",
        row('<th rowspan="2">Use</th>', '<th colspan="2">CrCl</th>', '<th rowspan="2">Days</th>'),
        row("<th>30-50</th>", "<th>&lt;30</th>"),
        "</thead>",
        row("Gout", "", "5 mg", "7"),
        row("Lupus", '<td colspan="2">Avoid</td>', "0"),
    ) == [("Use | CrCl / 30-50 | CrCl / <30 | Days", "Gout | | 5 mg | 7 || Lupus | Avoid | 〃 | 0")]


def test_a_name_that_spans_two_cells_stands_over_each():
    assert shown(
        row("<th>With</th>", '<th colspan="2">At first</th>', "<th>Later</th>"),
        row("Azoles", "Gout", "5 mg", "70 mg"),
        row("Others", '<td colspan="2">9 mg</td>', "90 mg"),
    ) == [
        (
            "With | At first | At first | Later",
            "Azoles | Gout | 5 mg | 70 mg || Others | 9 mg | 〃 | 90 mg",
        )
    ]


def test_a_row_that_names_a_group_is_in_the_stem_of_its_rows():
    assert shown(
        row("Weight", "Dose"),
        row('<td colspan="2">Adults</td>'),
        row("50 kg", "9 mg"),
        row('<td colspan="2">Children</td>'),
        row("20 kg", "2 mg"),
    ) == [
        ("Weight | Dose || Adults", "50 kg | 9 mg"),
        ("Weight | Dose || Children", "20 kg | 2 mg"),
    ]


def test_a_first_row_of_data_is_not_a_header():
    assert shown(row("adults", "take two"), row("children", "do not use")) == [
        (None, "adults | take two || children | do not use")
    ]


def test_an_interactions_advice_stays_with_its_examples():
    found = shown(
        row('<td colspan="2">Strong Inducers</td>'),
        row("Clinical Impact:", ADVICE * 8),
        row("Intervention:", "Avoid them."),
        row("Examples:", "rifampin"),
    )
    assert found[1] == ("Strong Inducers", "Intervention: | Avoid them. || Examples: | rifampin")


def test_a_row_carries_the_footnotes_that_it_cites_and_the_others_stand_alone():
    notes = "<paragraph><sup>a</sup>After dialysis.</paragraph><paragraph>QD = daily</paragraph>"
    assert shown(
        f"<tfoot>{row(notes)}</tfoot>", row("CrCl", "Dose"), row("15<sup>a</sup>", "5 mg")
    ) == [
        ("CrCl | Dose", "15^a | 5 mg [^a After dialysis.]"),
        (None, "QD = daily"),
    ]


def test_a_footnote_written_in_one_row_follows_a_reference_from_another():
    found = shown(
        row("Use", "Dose"),
        row("Gout", '5 mg<footnote ID="f">With food.</footnote>'),
        row('<td colspan="2">Children</td>'),
        row("Gout", '2 mg<footnoteRef IDREF="f"/>'),
    )
    assert [text for _, text in found] == ["Gout | 5 mg [With food.]", "Gout | 2 mg [With food.]"]


def test_powers_fractions_and_underlined_signs_keep_their_meaning():
    count = '<content styleCode="underline">&gt;</content>50 x 10<sup>9</sup>/L'
    dose = "1<sup>1</sup>/<sub>2</sub> mg/m<sup>2</sup>"
    assert shown(row("Count", "Dose"), row(count, dose))[0][1] == "≥50 x 10⁹/L | 1 1/2 mg/m²"


def test_a_huge_cell_is_split_and_each_part_keeps_the_rows_other_cells():
    cell = " ".join(f"Step {n} is to wait and then to check the level again." for n in range(60))
    texts = [text for _, text in shown(row("Drug", "Advice"), row("Rifampin", cell))]
    assert all(text.startswith("Rifampin | ") and len(text) < 500 for text in texts)
    assert " ".join(text.removeprefix("Rifampin | ") for text in texts) == cell


def test_text_after_a_table_within_a_cell_is_kept():
    found = shown(row(f"Signs:<table>{row('rash', 'fever')}</table>Call for help."))
    assert "Call for help." in found[-1][1]


def test_a_caption_in_the_prose_heads_its_table():
    label = label_with(
        row("Use", "Dose"), row("Gout", "5 mg"), prose="2.1 Dosage Table 1: Doses {}"
    )
    assert [passage.heading for passage in passages_of(label, DOSING)] == [
        "2.1 Dosage > Table 1: Doses"
    ]


def test_nothing_is_lost_when_the_prose_has_no_copy_of_the_table():
    assert shown(row("Use", "Dose"), row("Gout", "5 mg"), prose="Gout takes five.") == [
        (None, "Gout takes five."),
        ("Use | Dose", "Gout | 5 mg"),
    ]


CELL = st.tuples(
    st.sampled_from(["td", "th"]),
    st.sampled_from(["", ' colspan="2"', ' rowspan="3"', ' colspan="9999" rowspan="0"']),
    st.sampled_from(["", "{}", "5 {}", "*{}", "{}:", "<sup>a</sup> {}", ADVICE * 12 + " {}"]),
)
ROW = st.tuples(st.sampled_from(["thead", "tbody", "tbody", "tfoot"]), st.lists(CELL, max_size=4))


@given(st.lists(ROW, max_size=7))
def test_every_cell_of_any_table_lands_in_a_passage_whose_span_holds_it(rows):
    markup = "".join(
        f"<{part}><tr>"
        + "".join(
            f"<{tag}{span}>{text.format(f'cell{r}x{c}')}</{tag}>"
            for c, (tag, span, text) in enumerate(cells)
        )
        + f"</tr></{part}>"
        for r, (part, cells) in enumerate(rows)
    )
    label = label_with(markup)
    seen = set()
    for passage in passages_of(label, DOSING):
        for part in filter(None, (passage, passage.stem)):
            cells = set(re.findall(r"cell\dx\d", part.text))
            assert all(cell in label.text(TABLES)[part.start : part.end] for cell in cells)
            seen |= cells
    assert seen == set(re.findall(r"cell\dx\d", markup))


def shown_rows(*rows):
    return [passage.display for passage in passages_of(label_with(*rows), DOSING)]


def test_a_fraction_drawn_as_two_rows_keeps_its_division():
    above, below = "(140-age) × weight", row("", "72 × creatinine")
    underlined = row("CrCl =", f'<content styleCode="underline">{above}</content>')
    ruled = row("CrCl =", f'<td styleCode="Botrule">{above}</td>')
    for numerator in (underlined, ruled, row("CrCl =", above) + row("", "————————")):
        assert shown_rows(numerator, below) == [f"CrCl = | ({above}) / (72 × creatinine)"]


def test_an_underlined_limit_above_another_row_is_no_fraction():
    limit = row("Liver", '<content styleCode="underline">ALT over 6 x ULN</content>')
    assert " / " not in " ".join(shown_rows(limit, row("", "Stop the drug")))


def test_a_flattened_clearance_formula_keeps_its_division():
    prose = "Men: Weight (kg) x (140 - age) 72 x serum creatinine (mg/dL)"
    (passage,) = passages_of(label_with(prose=prose), DOSING)
    assert "(140 - age) / (72 x serum creatinine (mg/dL))" in passage.display
