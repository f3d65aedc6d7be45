from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.rating.rubric import Rating
from support.shared import require_module


@pytest.fixture(scope="module")
def statistics():
    require_module("scipy")
    from athena_r1.research.rating import statistics

    return statistics


def rating(number, own, other, against="other"):
    """Ours is on the left in every second one."""
    sides, scores = [("ours", against), (against, "ours")], [(own, other), (other, own)]
    (a, b), (left, right) = sides[number % 2], scores[number % 2]
    better = "tie" if left == right else "a" if left > right else "b"
    verdicts = {"task_success": {"better": better, "a": left, "b": right}, "completeness": None}
    rater, case = f"r{number % 6}", str(number)
    return Rating(rater=rater, case=case, a=a, b=b, verdicts=verdicts, comment="", saved_at="")


def test_counts_and_tests_agree_with_scipy_whichever_side_a_system_was_on(statistics):
    from scipy import stats

    own, other = [5, 4, 4, 3, 5, 2, 4, 5, 3, 4] * 3, [2, 4, 3, 1, 3, 3, 2, 1, 3, 3] * 3
    ratings = [rating(n, *pair) for n, pair in enumerate(zip(own, other, strict=True))]

    (comparison,) = statistics.comparisons(ratings, ["ours", "other"])

    outcome, unjudged = comparison.criteria["task_success"], comparison.criteria["completeness"]
    assert (comparison.n, comparison.raters) == (30, 6)
    assert (outcome.wins, outcome.ties, outcome.losses) == (21, 6, 3)
    assert (outcome.preferred.value, outcome.preferred_of_decided.value) == (0.7, 0.875)
    assert outcome.sign_p == pytest.approx(2 * (1 + 24 + 276 + 2024) / 2**24)
    assert outcome.wilcoxon_p == pytest.approx(stats.wilcoxon(own, other).pvalue)
    assert (outcome.scores.mean, outcome.other_scores.mean) == pytest.approx((3.9, 2.5))
    assert outcome.scores.sd == pytest.approx(stats.tstd(own))
    assert outcome.difference.value == pytest.approx(1.4)
    assert (unjudged.cannot_judge, unjudged.preferred.value, unjudged.sign_p) == (30, None, None)


def test_several_opponents_are_reported_together_and_apart(statistics):
    ratings = [rating(0, 5, 1, "x"), rating(1, 5, 1, "x"), rating(2, 1, 5, "y")]
    made = statistics.comparisons(ratings, ["ours", "x", "y"])
    wins = [(c.against, c.n, c.criteria["task_success"].wins) for c in made]
    assert wins == [(["x", "y"], 3, 2), (["x"], 2, 2), (["y"], 1, 0)]


def test_with_one_rating_a_rater_the_interval_is_students(statistics):
    from scipy import stats

    differences = [2, 1, 0, 3, -1, 2, 1, 1, 0, 2, 4, -2]
    ours = statistics.mean_difference(list("abcdefghijkl"), differences).interval
    assert ours == pytest.approx(stats.ttest_1samp(differences, 0).confidence_interval(), abs=0.02)


def test_saying_the_same_again_does_not_narrow_an_interval(statistics):
    raters = list("abcdefgh")
    for estimate, values in [
        (statistics.share, [True] * 6 + [False] * 2),
        (statistics.share, [True] * 8),
        (statistics.mean_difference, [2, 1, 0, 3, -1, 2, 1, 1]),
    ]:
        once, often = estimate(raters, values), estimate(raters * 20, values * 20)
        assert often.interval == pytest.approx(once.interval, abs=0.03)
        assert often.interval[1] - often.interval[0] > 0.3


def test_four_raters_give_no_interval_however_much_they_rate(statistics):
    raters = list("abcd") * 50
    assert statistics.share(raters, [True, False] * 100) == statistics.Estimate(0.5, None)
    assert statistics.mean_difference(raters, [1, 2] * 100) == statistics.Estimate(1.5, None)


@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.integers(-4, 4)), min_size=1, max_size=40))
def test_an_interval_holds_its_estimate_and_stays_on_the_scale(statistics, rated):
    raters, differences = zip(*rated, strict=True)
    share = statistics.share(raters, [difference > 0 for difference in differences])
    for estimate, least, most in [
        (share, 0, 1),
        (statistics.mean_difference(raters, differences), -4, 4),
    ]:
        low, high = estimate.interval or (least, most)
        assert least <= low <= estimate.value <= high <= most
        assert low < high


def simulated(random, loads, edge):
    """Differences in score, of which half the variance is the rater's own leaning."""
    raters = np.repeat(np.arange(len(loads)), loads)
    felt = edge + random.normal(size=len(loads))[raters] + random.normal(size=len(raters))
    return raters, np.clip(np.rint(felt), -4, 4).astype(int)


@pytest.mark.parametrize(
    ("loads", "edge"),
    [([20] * 5, 0), ([10] * 10, 2), ([40, 20, 5, 5, 3, 2], 0), ([20, 12, 10, 8] + [3] * 19, 1)],
    ids=["5 raters", "10 raters, a wide lead", "6 uneven raters", "23 uneven raters"],
)
def test_intervals_cover_the_truth_though_a_raters_ratings_are_alike(statistics, loads, edge):
    from scipy import stats

    random, studies = np.random.default_rng(0), 400
    _, everyone = simulated(random, [1] * 1_000_000, edge)
    true_share, true_difference = np.mean(everyone > 0), everyone.mean()
    covered = np.zeros(3)
    wilson = cache(lambda wins: stats.binomtest(wins, sum(loads)).proportion_ci(method="wilson"))
    for _ in range(studies):
        raters, differences = simulated(random, loads, edge)
        names, wins = list(map(str, raters)), (differences > 0).tolist()
        intervals = [
            (statistics.share(names, wins).interval, true_share),
            (statistics.mean_difference(names, differences.tolist()).interval, true_difference),
            (wilson(sum(wins)), true_share),
        ]
        covered += [low <= truth <= high for (low, high), truth in intervals]
    share, difference, unclustered = covered / studies
    print(f"\nshare {share:.1%}, difference {difference:.1%}, unclustered {unclustered:.1%}")

    assert min(share, difference) >= 0.915  # three standard errors of 400 studies below 95 %
    assert max(share, difference) <= 0.97 or len(set(loads)) > 1  # uneven loads widen them
    assert unclustered < 0.85
