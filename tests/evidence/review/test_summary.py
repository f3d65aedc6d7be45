from athena_r1.core.blocks import FindingBlock, Quotation
from athena_r1.core.records import Gap, Review
from athena_r1.evidence.review.summary import review_blocks
from support.consults import quoting

NO_LABEL = Gap(what="No label for zorvatan.", why="not_found")


def finding(severity, text, words="Stop it."):
    quotation = Quotation(
        kind="quotation",
        drug="A",
        place="",
        caption="",
        passages=[[text]],
        evidence=[text],
        lines=[words],
        deciding=[],
    )
    return FindingBlock(
        kind="finding",
        severity=severity,
        title=severity.title(),
        text=text,
        quotations=[quotation],
        evidence=[text],
        essential=severity == "serious",
    )


def reviewed(*findings, gaps=()):
    return review_blocks(Review(cells=[], outside_label=[], blocks=list(findings)), gaps)


def test_the_bottom_line_counts_and_names_the_worst_first():
    line, *_ = reviewed(finding("serious", "a"), finding("possible", "b"), finding("caution", "c"))

    assert line["text"] == "1 serious and 1 possible finding. Serious: a. Possible: b."
    assert (line["severity"], line["evidence"]) == ("serious", ["a"])


def test_a_count_of_findings_names_the_drugs_that_had_no_label():
    cell = {"drug": "zorvatan", "factor": "kidney", "state": "not_found", "evidence": []}
    review = Review(cells=[cell], outside_label=[], blocks=[finding("serious", "a")])
    line, *_ = review_blocks(review, [NO_LABEL])
    assert line["text"].endswith("Serious: a. Not fully checked, for lack of a label: zorvatan.")


def test_a_dose_that_another_drugs_label_only_mentions_is_no_limit():
    patient = "On lisinopril 20 mg daily and hydrochlorothiazide 25 mg daily, eGFR 80"
    with quoting() as agent:
        result = agent.answer("Review this regimen.", patient=patient)
    assert result.coverage
    assert not [one for one in result.findings if "12.5 mg" in one["summary"]]


def test_a_possible_finding_alone_is_never_none_found():
    line, *_ = reviewed(finding("possible", "b"))
    assert line["text"] == "No serious and 1 possible finding. Possible: b."


def test_none_found_says_what_was_not_checked_or_how_much():
    [line] = reviewed(gaps=[NO_LABEL])
    assert line["text"].startswith("No serious or possible problem was found")
    assert line["text"].endswith("No label for zorvatan.")

    [line] = reviewed(gaps=[NO_LABEL, Gap(what="word " * 200, why="not_checked")])
    assert line["text"].endswith("Not checked: guidelines, and 2 points listed below.")


def test_serious_findings_are_always_quoted_and_the_rest_at_least_named():
    long = "Words. " * 100
    serious = [finding("serious", f"drug {n}", long) for n in range(20)]
    line, *shown = reviewed(*serious, finding("possible", "b", long), finding("caution", "c", long))

    assert len(line["text"]) <= 600
    assert shown[:20] == serious
    assert (shown[20]["text"], shown[20]["quotations"]) == ("b", [])
    assert shown[21]["lines"] == ["Caution: c"]
