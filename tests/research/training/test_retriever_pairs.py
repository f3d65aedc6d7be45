from itertools import islice, permutations

from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.training.retriever_pairs import batches, pairs_in, split_needs
from athena_r1.tools.catalogue import load_catalogue
from athena_r1.tools.search.vocabulary import documents
from support.consults import BOXED, DOSAGE
from support.searches import search, trace_record, use

BY_DOSAGE = "FDA_get_drug_name_by_dosage_info"
TOOLS = [BOXED, DOSAGE, BY_DOSAGE, "FDA_get_indications_by_drug_name"]
CATALOGUE = load_catalogue(["fda_drug_label"])
DESCRIBED = {document.tool.name: document for document in documents(CATALOGUE)}


def test_a_search_is_paired_only_with_what_it_found_and_then_brought_data():
    trace = [
        search("dosing", DOSAGE, BY_DOSAGE),
        search("warnings", BOXED),
        use(DOSAGE),
        use(BOXED, "bad_arguments"),
        search("too late", DOSAGE),
    ]
    assert pairs_in("How much?", trace) == [("dosing", DOSAGE), ("How much?", DOSAGE)]


def test_a_question_that_took_two_tools_is_the_requirement_of_neither():
    trace = [search("dosing", DOSAGE), search("warnings", BOXED), use(DOSAGE), use(BOXED)]
    assert pairs_in("Is it safe?", trace) == [("dosing", DOSAGE), ("warnings", BOXED)]


def test_a_trace_is_held_out_whole_and_the_rest_is_worded_as_search_embeds_it():
    records = [trace_record(n, f"Dose {n} of atorvastatin", DOSAGE) for n in range(40)]
    split = split_needs(records, CATALOGUE, seed=0)
    held = {n for n in range(40) if f"Dose {n} of atorvastatin" in split.held_out}
    assert 0 < len(held) < 20 and len(split.held_out) == 2 * len(held)
    assert split.training.keys() == {
        f"dose {n} of this drug{mark}" for n in set(range(40)) - held for mark in ("", "?")
    }


@given(
    st.dictionaries(st.text(max_size=3), st.sets(st.sampled_from(TOOLS), min_size=1), min_size=1)
)
def test_no_batch_counts_a_right_tool_or_its_twin_as_wrong(needs):
    by_summary = {DESCRIBED[name].texts[-1]: name for name in TOOLS}
    for batch in islice(batches(needs, CATALOGUE, 3, seed=1), 5):
        assert 1 <= len(batch) <= 3
        assert all(by_summary[pair.positive] in needs[pair.anchor] for pair in batch)
        for pair, other in permutations(batch, 2):
            wrong = by_summary[other.positive]
            assert wrong not in needs[pair.anchor]
            assert {wrong, by_summary[pair.positive]} != {DOSAGE, BY_DOSAGE}
