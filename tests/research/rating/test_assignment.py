from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.rating.assignment import pairings

CASES = [f"case {n}" for n in range(40)]


@given(st.integers(0, 99), st.text(max_size=5), st.integers(1, 25), st.integers(1, 4))
def test_each_case_comes_once_with_opponents_and_sides_in_balance(seed, rater, count, rivals):
    others = [f"other {n}" for n in range(rivals)]
    made = pairings(seed, rater, CASES[:count], ["ours", *others])

    assert sorted(pairing.case for pairing in made) == sorted(CASES[:count])
    sides = Counter((pairing.a, pairing.b) for pairing in made)
    met = [sides["ours", other] + sides[other, "ours"] for other in others]
    assert sum(met) == count
    assert max(met) - min(met) <= 1
    assert all(abs(sides["ours", other] - sides[other, "ours"]) <= 1 for other in others)


def test_a_rater_who_stops_early_has_seen_both_sides_about_equally():
    for rater in map(str, range(20)):
        lead = 0
        for pairing in pairings(1, rater, CASES, ["ours", "other"]):
            lead += 1 if pairing.a == "ours" else -1
            assert abs(lead) <= 2


def test_sides_differ_by_rater_and_seed_but_not_by_the_order_of_the_file():
    systems = ["ours", "other"]
    assert pairings(1, "r1", CASES, systems) == pairings(1, "r1", CASES[::-1], systems)
    assert pairings(1, "r1", CASES, systems) != pairings(2, "r1", CASES, systems)
    firsts = [pairings(1, f"r{n}", CASES[:5], systems)[0] for n in range(400)]
    assert 160 < sum(first.a == "ours" for first in firsts) < 240
    assert {first.case for first in firsts} == set(CASES[:5])
