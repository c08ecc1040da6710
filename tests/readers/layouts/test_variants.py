"""Less usual forms of the known files, each of which could pass for something else."""

import pytest

from recommender.errors import InputError
from recommender.readers import tables
from recommender.readers.inputs.purchases import read_purchases
from tests.readers.loads import LOADS, events, negatives_of


def keywords(path):
    found = read_purchases([path], advertiser="acme")
    return found.purchases["term"].to_list(), negatives_of(found)["term", "match_type"].rows()


@pytest.mark.parametrize(
    "text",
    [
        "Keyword,Match type,Account,Impr.\nkayak,Exact,acme,1\nTotal: Account, --,acme,1\n",
        "Keyword,Status,Campaign,Impr.\nkayak,Eligible,c,1\nTotal: Search,Eligible, --,1\n",
        "Keyword,Impr.\nkayak,1\nToplam: Hesap,1\n",
        "Search keyword,Search keyword status reasons\nkayak,\ncanoe,campaign removed\n",
        "Palavra-chave,Motivos do status\nkayak,\ncanoa,campanha removida\n",
        "Entität,Zustand,Keyword-Text\nKeyword,Aktiviert,kayak\nKeyword,Archiviert,kanu\n",
        "Keyword,Type\nkayak,list\n",
    ],
)
def test_only_the_live_keyword_is_bought(write, text):
    assert keywords(write(text)) == (["kayak"], [])


@pytest.mark.parametrize(
    "text",
    [
        "Keyword,Targeting\nkayak,Exact\nfree hire,Negative Phrase\n",
        "Row Type,Keyword,Type\nKeyword,kayak,Exact\nNegative keyword,free hire,Phrase match\n",
        "Keyword,Negative Keyword,Criterion Type\nkayak,,Exact\n,free hire,Negative Phrase\n",
        "Keyword,Criterion Type,Match Type\nkayak,Keyword,Exact\nfree hire,Negative,Phrase\n",
        "Keyword,Criterion Type,Shared set type\nkayak,Exact,\nfree hire,Phrase,Negative keyword\n",
        "Keyword-Text,Übereinstimmungstyp\nkayak,Genau\nfree hire,Negative Wortgruppe\n",
    ],
)
def test_negatives_are_told_apart_with_their_match_type(write, text):
    assert keywords(write(text)) == (["kayak"], [("free hire", "phrase")])


def test_a_translated_report_may_name_a_shared_list(write):
    text = "Auszuschließendes Keyword,Keyword oder Liste\n[gratis],Keyword\nMarken,Liste\n"
    assert keywords(write(text)) == ([], [("gratis", "exact")])


@pytest.mark.parametrize("name", ["negatives.txt", "neg_kw.txt", "acme-negative-list.csv"])
def test_a_list_of_negatives_keeps_its_marks(write, name):
    found = keywords(write('"free hire"\n[jobs]\n-used boat\n"""for sale"""\n', name))[1]
    assert found == [
        *[("free hire", "phrase"), ("jobs", "exact")],
        *[("used boat", "broad"), ("for sale", "phrase")],
    ]


def test_quotes_round_every_cell_are_no_marks(write):
    assert keywords(write('"Negative keyword"\n"free hire"\n'))[1] == [("free hire", "broad")]


def test_an_editor_sheet_named_as_negatives(write):
    path = write("Campaign,Keyword,Criterion Type\nc,jobs,Exact\n", "negative keywords.csv")
    assert keywords(path) == ([], [("jobs", "exact")])


@pytest.mark.parametrize(
    "text",
    [
        "Suchbegriff,Hinzugefügt/Ausgeschlossen,Keyword,Impr.\nkayak,Keine,boot,1\n",
        "Keyword Forecasts 2026-03-01\nCampaign,Keyword,Max CPC\nc,kayak,1\n",
        "#,Keyword,Position,Position History,Volume\n1,kayak,3,4,90\n",
    ],
)
def test_what_nobody_bought_is_ideas(write, text):
    with pytest.raises(InputError, match="load search-terms" if "Such" in text else "load ideas"):
        keywords(write(text))
    assert LOADS["ideas"](write(text))["term"].to_list() == ["kayak"]


@pytest.mark.parametrize(
    "text",
    [
        "1,Boats,,\n2,Boats,Kayaks,\n3,Boats,Kayaks,Sea\n",
        "1;Boats\n2;Boats > Kayaks\n3;Boats > Kayaks > Sea\n",
        "ID,Level 1,Level 2,Level 3\n1,Boats,,\n2,Boats,Kayaks,\n3,Boats,Kayaks,Sea\n",
        "id,category\n1,Boats\n2,Boats > Kayaks\n3,Boats > Kayaks > Sea\n",
        "# Version 1,\n1 - Boats,\n2 - Boats > Kayaks,\n3 - Boats > Kayaks > Sea,\n",
        "gid://1  : Boats\ngid://2  : Boats > Kayaks\ngid://3 : Boats > Kayaks > Sea\n",
    ],
)
def test_taxonomies_as_tables(write, text):
    nodes = LOADS["ontology"](write(text))
    assert nodes["name"].to_list() == ["Boats", "Kayaks", "Sea"]
    assert nodes["node_id"].str.strip_prefix("gid://").to_list() == ["1", "2", "3"]
    assert nodes["parent_id"].to_list() == [None, *nodes["node_id"][:2]]


def test_a_taxonomy_workbook(workbook):
    nodes = LOADS["ontology"](workbook(Sheet1=[[1, "Boats"], [2, "Boats", "Kayaks"]]))
    assert nodes["node_id", "parent_id", "name"].rows() == [
        ("1", None, "Boats"),
        ("2", "1", "Kayaks"),
    ]


@pytest.mark.parametrize("nothing", ["NULL", "\\N", "(not set)"])
def test_a_database_null_is_no_site_and_no_id(write, nothing):
    text = "user,site,session,event_id,campaign\nu,_,_,_,_\nu,a.example,_,_,_\n"
    found = events(write(text.replace(",_", f",{nothing}")))
    assert found["site", "session", "event_id", "campaign"].rows() == [("a.example", *[None] * 3)]


def test_a_snowplow_event_resent_under_a_new_visitor_id_counts_once(monkeypatch):
    monkeypatch.setattr(tables, "BATCH_ROWS", 1)
    rows = [
        {"event_id": f"e{n % 3000}" if n < 8990 else None, "network_userid": n, "page_urlhost": "a"}
        for n in range(9000)
    ]
    assert events(rows)["visitor"].cast(int).to_list() == [*range(3000), *range(8990, 9000)]


def test_ids_that_pandas_wrote_as_floats(write):
    nodes = LOADS["ontology"](write("id,parent,name\n1,,Boats\n1.10,1.0,Kayaks\n"))
    assert nodes["node_id", "parent_id"].rows() == [("1", None), ("1.10", "1")]
    found = events(write("user,site,campaign\n0.0,101.0,7.0\nv1.0,101,\n"))
    assert found["visitor", "site", "campaign"].rows() == [("0", "101", "7"), ("v1.0", "101", None)]


def test_ids_that_a_spreadsheet_rounded_are_refused(write):
    with pytest.raises(InputError, match=r"row 3: '1\.23457E\+15' in column 'user' .*rounded"):
        events(write("user,site\n1E5,a\n1.23457E+15,a\n"))
