import random

import pytest

from recommender.errors import InputError
from recommender.readers.inputs.ideas import read_ideas
from recommender.readers.inputs.purchases import read_purchases
from recommender.terms import normalise_term
from tests.readers.loads import EXPORTS, negatives_of
from tests.shared import shared


def pairs(files):
    return files.purchases.select("advertiser", "term").rows()


@pytest.mark.parametrize(
    ("content", "bought", "negatives"),
    [
        ("Keyword,Match type\na,Exact\nb,negativePhrase\n[c],Negative\n", "a", "b:phrase c:exact"),
        ("Keyword,Type\na,Brand\nb,Negative exact\n", "a", "b:exact"),
        ("Keyword,Match type,Keyword type\na,Exact,\nb,Exact,Negative\n", "a", "b:exact"),
        ("Keyword,Negative\na,FALSE\nb,TRUE\nc,\n", "a c", "b:broad"),
        ("Keyword,Negative keywords\na,[b]\nc,\n,d\n", "a c", "b:exact d:broad"),
        ("Keyword,Max. CPC\na,1\n-b,\n-[c],\n-5,1\n", "a -5", "b:broad c:exact"),
        ("Keyword\n-a\n-[b]\n", "", "a:broad b:exact"),
        ("Negative keyword details report\nkeyword_text,match_type\na,Phrase\n", "", "a:phrase"),
        ("Negative keyword,Keyword or list\na,Keyword\nMy list,List\n", "", "a:broad"),
        ("Keyword,Status,Campaign status\na,Paused,\nb,Enabled,Removed\nc,DELETED,\n", "a", ""),
        ("Keyword,Status reasons\na,ad group paused\nb,campaign removed\n", "a", ""),
        ("Keyword-Status,Keyword\nAktiviert,a\nEntfernt,b\nGesamt: Konto,\n", "a", ""),
        ("Keyword,Clicks\ntotal,1\nb,2\nTotal: Account,3\nTotal,3\n", "total b", ""),
        ("Keyword,Match type\na,Exact\ntotal,Exact\n", "a total", ""),
        ("Keyword\na\ntotal\n", "a total", ""),
        ("Campaign,Keyword\nc,a\nTotal,-\n", "a", ""),
        ("Keyword,Clicks\na,1\n\n©2026 Microsoft Corporation. All rights reserved.", "a", ""),
        ("ad_group_criterion.keyword.text,metrics.clicks\na,0\n", "a", ""),
        ("Keyword,Criterion Type,Negative keywords,Keyword #\na,Exact,3,1\n", "a", ""),
        ("Type,Status,Id,Keyword,Match Type\nKeyword Best Position Bid,,1,a,Exact\n", "", ""),
        ("ERROR 50 :: NOTHING FOUND", "", ""),
        ("advertiser,term\n", "", ""),
    ],
)
def test_what_each_row_is(write, content, bought, negatives):
    files = read_purchases([write(content)], advertiser="acme")
    assert files.purchases["term"].to_list() == bought.split()
    assert [f"{term}:{kind}" for _, term, kind in negatives_of(files).rows()] == negatives.split()


def test_a_list_named_as_negatives_is_not_bought(write, workbook):
    book = workbook(Keywords=[["Keyword"], ["a"]], Negatives=[["Keyword"], ["b"]])
    sources = [book, write("c\n", "acme_negative_keywords.txt"), write("d\n", "no_negatives.txt")]
    files = read_purchases(sources, advertiser="acme")
    assert files.purchases["term"].to_list() == ["a", "d"]
    assert negatives_of(files)["term"].to_list() == ["b", "c"]
    assert "read as negatives" in files.summaries[1].notes[-1]


@pytest.mark.parametrize(
    "header",
    [
        "Search term,Keyword,Match type",
        "Keyword,Position,Position Type",
        "Keyword,Volume,Keyword Difficulty",
    ],
)
def test_keywords_that_were_not_bought_are_sent_to_ideas(write, header):
    path = write(f"{header}\na,1,2\n")
    kind = "search-terms" if header.startswith("Search term") else "ideas"
    with pytest.raises(InputError, match=f"`recommender load {kind}`"):
        read_purchases([path], advertiser="acme")
    assert read_ideas([path]).ideas["term"].to_list() == ["a"]


def test_semrush_says_paid_or_organic_in_the_file_name(write):
    content = "Keyword,Position\na,1\n"
    paid = read_purchases([write(content, "a.example-adwords.Positions-us.csv")], advertiser="a")
    assert pairs(paid) == [("a", "a")]
    with pytest.raises(InputError, match="organic"):
        read_purchases([write(content, "a.example-organic.Positions-us.csv")], advertiser="a")


def test_naming_the_keyword_column_overrules_a_guess_but_not_a_vendor(write):
    options = {"advertiser": "acme", "columns": {"term": "keyword"}}
    files = read_purchases([write("Keyword,Volume\na,5\n")], **options)
    assert (pairs(files), files.metrics.rows()) == ([("acme", "a")], [("a", 5, None)])
    with pytest.raises(InputError, match="load ideas"):
        read_purchases([EXPORTS / "keyword_planner_es.csv"], **options)
    assert read_ideas([write("Campaign,Keyword\nc,a\n")], columns={"term": "Keyword"}).ideas.height


def test_headers_in_another_language(write):
    path = write("報告\n顧客;語句;状態\n甲;東京;active\n乙;大阪;deleted\n")
    columns = {"advertiser": "顧客", "term": "語句", "status": "状態"}
    assert pairs(read_purchases([path], columns=columns)) == [("甲", "東京")]


def test_a_given_advertiser_renames_one_account_and_never_merges_several(write):
    files = read_purchases([write("Account,Keyword\n123,a\n,b\n")], advertiser=" Acme ")
    assert pairs(files) == [("Acme", "a"), ("Acme", "b")]
    assert "'123' was loaded as 'Acme'" in files.summaries[0].notes[0]
    with pytest.raises(InputError, match=r"2 advertisers.*would merge"):
        read_purchases([EXPORTS / "microsoft_report.csv"], advertiser="Acme")
    with pytest.raises(InputError, match="name needs 1 to"):
        read_purchases([["a"]], advertiser=" ")


def test_a_folder_of_accounts(write, tmp_path):
    write("Keyword\nx\n", "acme.com.CSV")
    write("advertiser,term\nb,x\nc,y\nacme.com,x\n", "more/both.csv")
    for junk in (".DS_Store", "~$lock.xlsx", "logo.png"):
        write(b"\0\1", junk)
    steps = []
    files = read_purchases(
        [tmp_path], advertiser_from_filename=True, progress=lambda *step: steps.append(step)
    )
    assert pairs(files) == [("acme.com", "x"), ("b", "x"), ("c", "y")]
    assert [(s.counts["bought"], s.counts["repeated"]) for s in files.summaries] == [(1, 0), (2, 1)]
    assert "logo.png" in files.summaries[0].notes[0]
    assert steps == sorted(steps)
    assert steps[-1][1] == steps[-1][2]


def test_baskets_are_named_by_file_and_line(write):
    files = read_purchases([write("1 2 \n\n2\t3\n", "a.dat"), write("red wine,tea\n", "b.dat")])
    assert pairs(files) == [
        *[("a-1", "1"), ("a-1", "2"), ("a-3", "2"), ("a-3", "3")],
        *[("b-1", "red wine"), ("b-1", "tea")],
    ]
    with pytest.raises(InputError, match="same name"):
        read_purchases([write("1\n", "x/a.dat"), write("2\n", "y/a.dat")])


def test_a_gap_file_with_unused_columns_and_a_total(write):
    path = write("Keyword;a.example;Domain4 Pos;Search Volume\nx;2;7;10\ny;0;7;20\nTotal;2;14;30\n")
    files = read_purchases([path])
    assert pairs(files) == [("a.example", "x")]
    assert files.summaries[0].rows == 3


def test_many_rows_agree_with_a_plain_loop():
    chance = random.Random(3)
    forms = ["{}", "[{}]", " +{} ", "{}\0", "É {}", "é  {}"]
    rows = [
        (f"a{chance.randrange(50)}", chance.choice(forms).format(chance.randrange(99)), f"c  {n}")
        for n in range(9000)
    ]
    expected = {}
    for advertiser, term, campaign in rows:
        expected.setdefault((advertiser, normalise_term(term)), campaign)
    files = read_purchases([rows])
    assert files.purchases.rows() == [(*pair, first, None) for pair, first in expected.items()]
    assert files.summaries[0].counts["repeated"] == len(rows) - len(expected)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("overture/purchases.csv", (2000, 3000, 92_345)),
        ("baskets/retail.dat.gz", (88_162, 16_470, 908_576)),
    ],
)
def test_public_data(name, sizes):
    rows = read_purchases([shared(name)]).purchases
    assert (rows["advertiser"].n_unique(), rows["term"].n_unique(), rows.height) == sizes
