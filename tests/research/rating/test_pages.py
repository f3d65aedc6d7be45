"""The raters' pages, over HTTP and in Chromium."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from athena_r1.research.rating.answers import read_systems
from athena_r1.research.rating.rubric import CRITERIA
from athena_r1.research.rating.study import Study, open_study
from support.page import chromium, expect, paste_in, press, tab, type_in
from support.rating import (
    GOOD,
    POOR,
    Rater,
    rating_process,
    serving_study,
    two_systems,
    write_answers,
)
from support.shared import require_module

pytestmark = pytest.mark.xdist_group("rating")


@pytest.fixture(scope="module", autouse=True)
def extra():
    for module in ("scipy", "matplotlib", "fastapi"):
        require_module(module)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rating")
    with (
        open_study(folder, read_systems(two_systems(folder)), None) as study,
        serving_study(study) as url,
    ):
        yield url, folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def saved(folder, rater):
    return [rating for rating in Study(folder).ratings() if rating.rater == rater]


def test_nothing_that_reaches_a_rater_tells_the_systems_apart(served):
    url, folder = served
    rater = Rater(url, "curious")
    pages = [rater.get(f"/case/{n}") for n in range(1, 5)]
    replies = [
        *pages,
        *map(rater.get, ["/", "/style.css", "/case.js", "/case/9", "/ratings.jsonl"]),
    ]
    replies += [rater.post(1, {}), rater.get("/", headers={"Host": "example.org"}), rater.rate(1)]

    study = Study(folder)
    secrets = "|".join(["zephyr", "rival", "athena", "Hmm", str(study.seed), *study.cases])
    assert not any(re.search(secrets, f"{r.headers} {r.text}", re.IGNORECASE) for r in replies)
    assert sum(page.text.index(GOOD) < page.text.index(POOR) for page in pages) == 2
    skeletons = {re.sub(r'Give 50? mg|="\w{16}"|\d', "", page.text) for page in pages}
    assert len(skeletons) == 1


def test_a_rater_goes_on_where_they_stopped_and_a_correction_replaces_the_rating(served):
    url, folder = served
    assert Rater(url, "Dr  Ré").rate(1, comment="First").headers["location"].startswith("/case/2?")

    again = Rater(url, "dr ré ")
    assert "Rate case 2" in again.get("/").text
    assert len(again.page(1).select("[checked]")) == 3 * len(CRITERIA)
    again.rate(1, POOR, completeness="unable")

    (rating,) = saved(folder, "dr ré")
    assert rating.winner(rating.verdicts["task_success"]) == "rival_x"
    assert rating.scores(rating.verdicts["task_success"], "zephyr-7") == (2, 5)
    assert (rating.verdicts["completeness"], rating.comment) == (None, "")


@pytest.mark.parametrize(
    ("changes", "status", "told"),
    [
        ({"harm_avoided": ""}, 422, "Say which is better"),
        ({"harm_avoided.b": "6"}, 422, "Give a score to B."),
        ({"comment": "x" * 4001}, 422, "within 4,000"),
        ({"shown": "another text"}, 409, "has changed"),
    ],
)
def test_a_faulty_form_comes_back_unsaved(served, changes, status, told):
    url, folder = served
    rater = Rater(url, "hasty")
    response = rater.post(1, rater.filled(1) | changes)

    assert (response.status_code, told in response.text) == (status, True)
    assert (response.text.count(" checked") >= 23) == (status == 422)
    assert not saved(folder, "hasty")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.org", "Origin": "http://example.org"},
    ],
)
def test_a_post_from_another_site_or_to_a_foreign_name_is_refused(served, headers):
    url, folder = served
    rater = Rater(url, "tricked")
    assert rater.post(1, rater.filled(1), headers=headers).status_code == 403
    assert not saved(folder, "tricked")


def test_raters_who_work_at_once_lose_nothing(served):
    url, folder = served
    names = [f"crowd {n}" for n in range(4)]
    with ThreadPoolExecutor(8) as pool:
        jobs = [pool.submit(Rater(url, name).rate, n) for name in names for n in range(1, 5)]
    assert all(job.result() for job in jobs)
    assert [len(saved(folder, name)) for name in names] == [4] * 4


def test_a_case_can_be_rated_with_the_keyboard_alone(served, browser):
    url, folder = served
    with tab(browser, url) as page:
        expect(page.get_by_label("Your name or code")).to_be_focused()
        page.keyboard.type("keys\n")
        expect(page.get_by_role("link", name="Rate case 1")).to_be_focused()
        page.keyboard.press("Enter")
        page.get_by_role("region", name="Answer B").focus()
        tie, unable = "Tab ArrowRight Tab Space Tab ArrowRight ", "Tab ArrowLeft "
        for key in f"{tie * 7}{unable}Tab x".split():
            page.keyboard.press(key)
        expect(page.locator("textarea")).to_have_value("x")
        paste_in(page.locator("textarea"), "Pasted")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Case 2 of 4")).to_be_visible()

    (rating,) = saved(folder, "keys")
    assert rating.verdicts["task_success"].model_dump() == {"better": "tie", "a": 1, "b": 2}
    assert (rating.verdicts["clinical_relevance"], rating.comment) == (None, "Pasted")


@pytest.mark.parametrize(
    ("better", "a", "b", "is_queried"),
    [
        ("a", 1, 5, True),
        ("b", 4, 3, True),
        ("tie", 2, 4, True),
        ("a", 3, 3, False),
        ("tie", 3, 4, False),
    ],
)
def test_scores_against_the_choice_are_saved_only_once_confirmed(served, better, a, b, is_queried):
    url, folder = served
    rater = Rater(url, name := f"odd {better}{a}{b}")
    fields = rater.filled(1) | {"completeness": better, "completeness.a": a, "completeness.b": b}
    response = rater.post(1, fields | {"completeness.meant": "a 2 5"})  # of other scores

    assert (response.status_code, len(saved(folder, name))) == (
        (422, 0) if is_queried else (303, 1)
    )
    assert (f"but scored A {a} and B {b}" in response.text) == is_queried
    assert rater.post(1, fields | {"completeness.meant": f"{better} {a} {b}"}).status_code == 303
    assert saved(folder, name)[0].verdicts["completeness"].model_dump() == {
        "better": better,
        "a": a,
        "b": b,
    }


def test_only_a_case_that_was_saved_is_said_to_be(served):
    rater = Rater(served[0], "")
    assert "is saved" not in rater.get("/", params={"rater": "idle", "saved": 1}).text


def test_choices_outlast_a_reload_and_back_and_a_correction_is_confirmed(served, browser):
    url, folder = served
    rater = Rater(url, "careful")
    rater.rate(1)
    first = saved(folder, "careful")
    with tab(browser, url) as page:
        page.goto("/case/1?rater=careful")
        state, comment = page.locator("#state"), page.locator("textarea")
        tie = page.locator("[name=task_success][value=tie]")
        expect(state).to_have_text("Saved")
        tie.press("Space")
        type_in(comment, "Hm")
        page.reload()
        expect(tie).to_be_checked()
        expect(comment).to_have_value("Hm")
        expect(state).to_have_text("Changes not saved yet")

        press(page, "Save and go on")
        expect(page.get_by_role("alert")).to_contain_text("your earlier rating stands")
        expect(state).to_have_text("Changes not saved yet")
        assert saved(folder, "careful") == first
        page.get_by_label("That is what I mean").press("Space")
        press(page, "Save and go on")
        expect(page.get_by_role("status")).to_have_text("Your rating of case 1 is saved.")
        assert page.evaluate("localStorage.length") == 0

        page.go_back()
        expect(state).to_have_text("Saved")
        expect(tie).to_be_checked()
        expect(comment).to_have_value("Hm")

        type_in(comment, "Old")
        rater.rate(1, comment="From elsewhere")
        page.reload()
        expect(comment).to_have_value("From elsewhere")


def test_on_a_phone_each_part_is_one_press_away_and_keeps_its_place(browser, tmp_path):
    long = "## Dose\n\n| CrCl | " + "Recommendation | " * 6 + "\n|-|-|\n| > 50 | 5 mg |\n\n"
    long += "Check the kidneys.\n\n" * 80
    files = [write_answers(tmp_path / f"{name}.jsonl", long) for name in ("one", "two")]
    with (
        open_study(tmp_path, read_systems(files), 0) as study,
        serving_study(study) as url,
        tab(browser, url, viewport={"width": 390, "height": 800}) as page,
    ):
        page.goto("/case/1?rater=r1")
        a, b = (page.get_by_role("region", name=f"Answer {letter}") for letter in "AB")
        a.locator("p").last.scroll_into_view_if_needed()
        for link, reached in [
            ("Answer B", b.get_by_role("heading", name="Dose")),
            ("Answer B", b.get_by_role("cell", name="> 50")),
            ("Your rating", page.get_by_role("group", name="Task success")),
            ("Answer A", a.locator("p").last),
        ]:
            page.get_by_role("link", name=link).press("Enter")
            expect(reached).to_be_in_viewport(ratio=0.9)
            expect(page.locator("nav [aria-current=true]")).to_have_text(link)
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_study_that_began_in_plain_text_goes_on_in_it(tmp_path):
    shutil.copytree(Path(__file__).parent / "data/study-format-1", tmp_path, dirs_exist_ok=True)
    cases, words = tmp_path / "ratings.cases.jsonl", "# of doses | 2"
    cases.write_text(cases.read_text().replace(POOR, words))
    with (
        open_study(tmp_path, read_systems(two_systems(tmp_path)), None) as study,
        serving_study(study) as url,
    ):
        rater = Rater(url, "new")
        assert words in [text.text for text in rater.page(1).select(".answer .text")]
        rater.rate(1)
    assert len(Study(tmp_path).ratings()) == 4


def test_ratings_and_sides_outlast_a_kill_and_a_stop_gives_the_results(tmp_path):
    arguments = [*two_systems(tmp_path), "--out", tmp_path / "study"]
    with rating_process(*arguments) as process:
        rater = Rater(process.url, "r1")
        rater.rate(1)
        open_forms = [rater.filled(n) for n in (2, 3, 4)]
    with (tmp_path / "study/ratings.jsonl").open("a") as file:
        file.write('{"rater": "r1", "ca')

    with rating_process(*arguments, ATHENA_API_KEY="r1:key1") as process:
        rater = Rater(process.url, "r1", auth=("", "key1"))
        assert rater.get("/", auth=None).status_code == 401
        for number, fields in enumerate(open_forms, 2):
            assert rater.post(number, fields).status_code == 303
        process.terminate()
        line = json.loads(process.stdout.read())
        assert process.wait() == 0

    assert (line["n"], line["criteria"]["task_success"]["wins"]) == (4, 4)
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "study").glob("ratings*"))


def test_a_key_names_its_rater_and_text_stays_text(tmp_path):
    markup = "<img src=x onerror=alert(1)></p><script>alert(2)</script>"
    files = [
        write_answers(tmp_path / f"{name}.jsonl", GOOD + markup, [markup], reasoning=markup)
        for name in ("one", "two")
    ]
    with (
        open_study(tmp_path, read_systems(files), None) as study,
        serving_study(study, ATHENA_API_KEY="r1:key1,r2:key2") as url,
    ):
        refused = [Rater(url, "r1", auth=auth).get("/") for auth in (None, ("r1", "no"))]
        rater = Rater(url, "r2", auth=("", "key1"))
        rater.rate(1, comment=f"</textarea>{markup}")
        forged = rater.post(1, rater.filled(1), headers={"Origin": "http://example.org"})
        page = rater.page(1)

    assert [reply.status_code for reply in (*refused, forged)] == [401, 401, 403]
    assert (len(saved(tmp_path, "r1")), saved(tmp_path, "r2")) == (1, [])
    assert not page.select("img, script:not([src='/case.js'])")
    assert (page.text.count(markup), page.text.count("Reasoning behind")) == (6, 2)
