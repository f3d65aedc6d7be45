import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from matplotlib.text import Text

from athena_r1.research.cohort.cautions import grouped_warnings, shared_warnings
from athena_r1.research.cohort.report import write_report
from athena_r1.research.cohort.results import ComparisonResult, Result
from support.omop import BLEED, DRUG, GOUT, INDEX, OTHER, SPRAIN, Omop, findings_in, study
from support.page import chromium, expect

pytestmark = pytest.mark.xdist_group("cohort report")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Its negative control fails, its positive one holds, and its status has three levels."""
    omop, folder = Omop(), tmp_path_factory.mktemp("report")
    for drug, events in ((DRUG, 12), (OTHER, 4)):
        for level, size in ((1, 40), (2, 30), (10, 30)):
            common = {"drugs": [(drug, INDEX)], "statuses": [(level, 5)]}
            omop.add(events, conditions=[(id, 500) for id in (BLEED, SPRAIN, GOUT)], **common)
            omop.add(size - events, **common)
    planned = study({"negative_controls": "sprain", "positive_controls": "gout"})
    findings = findings_in(omop.write(folder / "cdm"), planned)
    on_plot, save = [], Figure.savefig

    def read_and_save(figure, path):
        on_plot.extend((text.get_text(), text.get_position()[1]) for text in figure.findobj(Text))
        save(figure, path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", read_and_save)
        path = write_report(findings, folder)
    return path, BeautifulSoup(path.read_text(), "lxml"), on_plot


def test_a_failed_control_is_marked_beside_each_estimate_that_it_concerns(report):
    _, page, on_plot = report
    expected = {"bleed": "Negative control failed", "sprain": "Control FAILED"}
    for rows in (page.select(".forest .row"), page.table.select("tbody tr")):
        marks = {row.text.split()[0]: row.select_one("span.failed") for row in rows}
        assert {name: mark.text for name, mark in marks.items() if mark} == expected
    row_of = dict(on_plot)
    assert row_of["Negative control failed"] == row_of["bleed"]
    assert row_of["Control FAILED"] == row_of["sprain (negative control)"]


def test_the_page_explains_itself_and_says_each_warning_once(report):
    _, page, _ = report
    assert page.table.thead.text.count("odds ratio(95 % interval)") == 2
    assert "label was not searched for this outcome" in page.dd.text
    assert page.text.count("the estimate is fragile") == 1
    links = {link["href"] for link in page.select("a[href^='#']")}
    assert links == {"#overview", "#comparison-1", "#method", "#labels"}
    assert all(map(page.select_one, links))


def test_the_balance_has_every_level_of_status_in_order(report):
    rows = [row for row in report[1].select("tr") if row.th.text.startswith("Socioeconomic")]
    shares = [(row.th.text.split()[-1], row.td.text) for row in rows]
    assert shares == [("1", "40.0 %"), ("2", "30.0 %"), ("10", "30.0 %")]


def test_a_warning_stands_at_the_widest_place_to_which_it_applies():
    def compared(**warnings):
        results = [
            Result("hypothesis", name, "listed", [], 9, 5, 9, 5, interval=(1, 2), warnings=own)
            for name, own in warnings.items()
        ]
        return ComparisonResult(study().comparisons[0], [], results, warnings=["No control."])

    first, second = compared(a=["All.", "Few."], b=["All."]), compared(c=["All.", "Few."])
    assert grouped_warnings(first) == {"No control.": [], "All.": [], "Few.": ["a"]}
    assert shared_warnings([first, second]) == ["No control.", "All."]
    assert shared_warnings([first]) == []


def test_on_a_phone_the_plot_and_the_adjusted_estimate_are_on_screen(report):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto(report[0].as_uri())
        page.get_by_role("link", name="Overview", exact=True).press("Enter")
        expect(page.locator(".forest .figure").first).to_be_in_viewport(ratio=1)
        assert page.locator(".forest svg").first.bounding_box()["width"] > 340
        page.locator(".forest h3 a").press("Enter")
        expect(page.locator("td strong").first).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
