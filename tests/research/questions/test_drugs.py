import pytest

from athena_r1.evidence.names import make_label
from athena_r1.research.questions.drugs import approval_year, split_drugs
from support.formulary import FORMULARY, NEW, OLD, product


def year_of(application, **changes):
    return approval_year(make_label(product("Novatrel", "zelvatinib", application) | changes))


@pytest.mark.parametrize(
    ("application", "year"),
    [("NDA020500", 1995), ("NDA217800", 2024), ("BLA761430", 2025), ("ANDA219500", 0), ("M012", 0)],
)
def test_the_application_dates_a_product_and_a_late_revision_does_not(application, year):
    assert year_of(application) == year


def test_a_product_is_no_newer_than_its_label():
    assert year_of(NEW, effective_time="20220301") == 2022


def test_reports_from_the_market_show_an_older_drug():
    assert year_of(NEW, adverse_reactions=["6.2 Postmarketing Experience Rash."]) == 2023


def test_a_stated_year_outranks_the_estimate():
    assert year_of(NEW, spl_unclassified_section=["Initial U.S. Approval: 1987"]) == 1987


def test_salts_and_combinations_are_held_out_with_their_ingredient(store_of):
    split = split_drugs(store_of(*FORMULARY))
    assert {d.set_id for d in split.side(True)} == {"novatrel", "saltrel", "duotrel", "lonesta"}
    assert split.named_in("Take DUOTREL® daily.") == "duotrel"
    assert split.named_in("zelvatinib-treated patients") == "zelvatinib"
    assert split.named_in("Orbanidine is older.") is None


def test_a_new_application_for_an_old_ingredient_is_not_held_out(store_of):
    store = store_of(product("Newform", "orbanidine", NEW), product("Kiddora", "orbanidine", OLD))
    assert split_drugs(store, 2023).side(True) == []


def test_without_recent_drugs_only_the_default_draws_lots(store_of):
    names = ["alvatinib", "belmorazole", "cravoxetam", "dorbanidine", "fuorafexan"]
    store = store_of(*(product(f"Brand{name[0]}x", name, OLD) for name in names))
    assert len(split_drugs(store).side(True)) == 1
    assert split_drugs(store).cutoff is None
    assert split_drugs(store, 2023).side(True) == []
