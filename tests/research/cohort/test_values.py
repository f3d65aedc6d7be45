from datetime import date, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from athena_r1.research.cohort.records.values import Dates, UnreadableError, whole_numbers

DAYS = st.lists(st.dates(date(1900, 1, 1), date(2099, 12, 31)), min_size=1, max_size=5)
SPELLINGS = [
    "%Y-%m-%d",
    "%Y%m%d",
    "%Y/%m/%d",
    "%d-%b-%Y",
    "%d%b%Y:00:00:00",
    "%d-%b-%Y 11.59.00.000000 PM",
    "%B %d, %Y",
    "%Y-%m-%d 23:59:59.999",
    "%Y-%m-%dT23:59:59-05:00",
]


@given(DAYS, st.sampled_from(SPELLINGS))
def test_every_unambiguous_spelling_gives_the_day_as_written(days, spelling):
    written = pa.array([day.strftime(spelling).upper() for day in days])
    assert Dates(None).read(written).to_pylist() == days


@given(DAYS, st.sampled_from([("%d/%m/%Y", "dmy"), ("%m/%d/%Y 1:05 PM", "mdy")]))
def test_a_date_with_the_year_last_is_read_rightly_or_refused(days, form):
    written = pa.array([day.strftime(form[0]) for day in days])
    assert Dates(form[1]).read(written).to_pylist() == days
    if any(day.day > 12 for day in days) or all(day.day == day.month for day in days):
        assert Dates(None).read(written).to_pylist() == days
    else:
        with pytest.raises(UnreadableError, match="--date-order"):
            Dates(None).read(written)


@pytest.mark.parametrize(
    "written",
    [["31/01/2010", "01/31/2010"], ["2010-01-31", "2010-02-30"], ["20100131", "31-JAN-10"]],
)
def test_a_contradictory_impossible_or_centuryless_date_is_pointed_at(written):
    with pytest.raises(UnreadableError) as error:
        Dates(None).read(pa.array(written))
    assert error.value.index == 1


def test_a_table_follows_its_own_order_before_an_earlier_tables():
    dates = Dates(None)
    dates.read(pa.array(["31/01/2010"]))
    dates.begin_table()
    assert dates.read(pa.array(["02/03/2010"]))[0].as_py() == date(2010, 3, 2)
    dates.begin_table()
    assert dates.read(pa.array(["02/03/2010", "01/31/2010"]))[0].as_py() == date(2010, 2, 3)


def test_typed_timestamps_and_numbers_are_dates_too():
    for column in (pa.array([datetime(2010, 1, 31, 23, 59)]), pa.array([20100131])):
        assert Dates(None).read(column).to_pylist() == [date(2010, 1, 31)]


@given(st.lists(st.integers(1000, 2**63 - 1)), st.sampled_from(["{}", "{}.0", " {} ", "{},00"]))
def test_ids_keep_every_digit(ids, spelling):
    written = pa.array([spelling.format(id).encode() for id in ids], pa.binary())
    assert whole_numbers(written).to_pylist() == ids


def test_the_exponents_and_nulls_that_r_writes_are_read():
    assert whole_numbers(pa.array(["1e+05", "1.2e+07", "1.118084e+06", "NA"])).to_pylist() == [
        10**5,
        12 * 10**6,
        1118084,
        None,
    ]


@pytest.mark.parametrize("text", ["12.5", "1.23457E+11", "1.11808e+06", "1.000", "abc", "9" * 19])
def test_an_id_that_may_have_lost_digits_is_refused(text):
    with pytest.raises(UnreadableError):
        whole_numbers(pa.array(["1", text]))
