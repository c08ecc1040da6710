"""Overlapping search terms reports, against settling them one row at a time."""

from datetime import date, timedelta

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from recommender.store.keywords.overlaps import settle

START, TODAY = date(2026, 3, 1), 12
SPANS = st.tuples(st.integers(0, 9), st.integers(0, 4)).map(lambda one: (one[0], sum(one)))
REPORTS = st.tuples(
    SPANS | st.just((None, TODAY)),
    st.sampled_from([None, "boats", "gear"]),
    st.sets(st.sampled_from("ab"), min_size=1),
)


def counted(reports, term):
    def strength(index):
        first, last = reports[index][0]
        return (99, 0, index) if first is None else (last - first, last, index)

    def clash(one, other):
        (first, last), (its_first, its_last) = one[0], other[0]
        is_apart = None not in (one[1], other[1]) and one[1] != other[1]
        return not is_apart and (first or 0) <= its_last and (its_first or 0) <= last

    holding = [index for index, report in enumerate(reports) if term in report[2]]
    kept = []
    for index in sorted(holding, key=strength, reverse=True):
        later = [reports[other] for other in holding if other > index]
        is_replaced = any(
            clash(reports[index], one) and one[0] == reports[index][0] for one in later
        )
        if not is_replaced and not any(clash(reports[index], reports[other]) for other in kept):
            kept.append(index)
    return sorted(kept)


@given(st.lists(REPORTS, min_size=1, max_size=7))
def test_each_query_counts_the_longest_periods_that_do_not_overlap(reports):
    rows = pl.DataFrame(
        [
            (index, *(None if day is None else START + timedelta(day) for day in span), place, term)
            for index, (span, place, terms) in enumerate(reports)
            for term in terms
        ],
        {"report": int, "first_day": pl.Date, "last_day": pl.Date, "campaign": str, "term": str},
        orient="row",
    )
    unknown = dict.fromkeys(("origin", "platform", "ad_group"), pl.lit(None, pl.String))
    settled = settle(rows.with_columns(advertiser_id=1, **unknown))
    for term in "ab":
        found = settled.filter(term=term, is_overlap=False)["report"].sort().to_list()
        assert found == counted(reports, term)
