"""Accounts that share a name stay apart."""

import pytest

from recommender.errors import InputError
from recommender.readers.inputs.purchases import read_purchases
from tests.readers.loads import negatives_of

HEADER = "Account name,Customer ID,Keyword,Match type\n"
ROWS = ["Shop,111-222,a,Exact\nShop,111222,b,Exact\nInn,555,a,Exact\n", "Shop,333-444,a,Exact\n"]


def advertisers(*sources, **options):
    return read_purchases(sources, **options).purchases["advertiser"].to_list()


def test_namesakes_are_told_apart_in_one_file_or_several(write):
    apart = [write(HEADER + rows, f"{index}.csv") for index, rows in enumerate(ROWS)]
    for sources in ([write(HEADER + "".join(ROWS))], apart):
        assert advertisers(*sources) == ["Shop (111222)", "Shop (111222)", "Inn", "Shop (333444)"]
        assert "'Shop'" in read_purchases(sources).summaries[-1].notes[-1]


def test_a_negative_stays_with_its_account(write):
    files = read_purchases([write(HEADER + "Shop,1,a,Exact\nShop,2,b,Negative exact\n")])
    assert files.purchases["advertiser"].to_list() == ["Shop (1)"]
    assert negatives_of(files).rows() == [("Shop (2)", "b", "exact")]


def test_a_given_name_does_not_merge_them(write):
    path = write(HEADER + "Shop,1,a,Exact\nShop,2,b,Exact\n")
    with pytest.raises(InputError, match=r"'Shop \(1\)' and 'Shop \(2\)'.*would merge"):
        advertisers(path, advertiser="Acme")
    assert advertisers(path, advertiser_from_filename=True) == ["Shop (1)", "Shop (2)"]


def test_one_advertiser_may_have_several_accounts(write):
    rows = "Shop,1,a\nShop,2,b\n"
    assert advertisers(write("Advertiser,Account ID,Keyword\n" + rows)) == ["Shop"] * 2
    path = write("Account,Account ID,Keyword\n" + rows)
    assert advertisers(path, columns={"advertiser": "Account"}) == ["Shop"] * 2
    google = write(HEADER + "Shop,1,a,Exact\n", "google.csv")
    microsoft = write("AccountName,AccountNumber,Keyword\nShop,X2,b\n", "microsoft.csv")
    assert advertisers(google, microsoft) == ["Shop"] * 2
    other = write(HEADER + "Shop,2,b,Exact\n")
    assert advertisers(google, other, advertiser="Acme") == ["Acme"] * 2


def test_an_id_stands_in_for_a_missing_name(write):
    assert advertisers(write("Customer ID,Keyword\n1-2,a\n3-4,b\n")) == ["1-2", "3-4"]
    assert advertisers(write(HEADER + ",1,a,Exact\nShop,2,b,Exact\n")) == ["1", "Shop"]
    assert advertisers(write(HEADER)) == []
