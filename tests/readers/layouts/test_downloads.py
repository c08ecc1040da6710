"""Other platforms' downloads, organic rankings and archives."""

import contextlib
import gzip
import io
import random
import zipfile

import polars as pl
import pytest

from recommender.errors import InputError
from recommender.readers.inputs.ideas import read_ideas
from recommender.readers.inputs.purchases import read_purchases
from tests.readers.loads import EXPORTS, LOADS, negatives_of


def keywords(path):
    found = read_purchases([path], advertiser="acme")
    return found.purchases["term"].to_list(), negatives_of(found)["term", "match_type"].rows()


@pytest.mark.parametrize(
    ("name", "bought", "negatives"),
    [
        ("amazon_targeting.xlsx", ["green tea", "loose leaf tea"], []),
        ("google_keywords_pt.csv", ["aula de violão", "aula de piano"], []),
        (
            "yandex_keywords.xlsx",
            ["ремонт окон", "замена в окне стекла"],
            [("своими", "broad"), ("руками", "broad")],
        ),
        ("google_api_negatives.csv", [], [("free", "broad"), ("kayak jobs", "phrase")]),
    ],
)
def test_purchases(name, bought, negatives):
    assert keywords(EXPORTS / name) == (bought, negatives)
    for kind in LOADS.keys() - {"purchases"}:
        with pytest.raises(InputError, match="`recommender load purchases`"):
            LOADS[kind](EXPORTS / name)


def test_the_operators_of_yandex(workbook):
    phrases = ['"[из москвы] +в !тверь" -!авиа', "---autotargeting", "санкт-петербург - тверь"]
    rows = [["Название группы", "Фраза (с минус-словами)"], *(["Билеты", text] for text in phrases)]  # noqa: RUF001
    bought = ["из москвы в тверь", "санкт-петербург - тверь"]
    assert keywords(workbook(Sheet=rows)) == (bought, [("авиа", "broad")])


@pytest.mark.parametrize(
    "header",
    [
        "ad_group_criterion.keyword.text,ad_group_criterion.keyword.match_type,"
        "ad_group_criterion.negative,ad_group_criterion.status",
        "adGroupCriterion.keyword.text,adGroupCriterion.keyword.matchType,"
        "adGroupCriterion.negative,adGroupCriterion.status",
    ],
)
def test_rows_from_googles_api(write, header):
    rows = "kayak,EXACT,false,ENABLED\njobs,PHRASE,true,ENABLED\ncanoe,BROAD,false,REMOVED\n"
    assert keywords(write(f"{header}\n{rows}")) == (["kayak"], [("jobs", "phrase")])


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("search_console_queries.csv", 2),
        ("search_console.zip", 2),
        ("organic_rankings.csv", 2),
        ("semrush_api_organic.txt", 1),
    ],
)
def test_what_a_site_ranks_for_is_ideas(name, count):
    terms = LOADS["ideas"](EXPORTS / name)["term"].to_list()
    assert terms == ["kayak sizes", "how to roll a kayak"][:count]
    for kind in LOADS.keys() - {"ideas"}:
        with pytest.raises(InputError, match="`recommender load ideas`"):
            LOADS[kind](EXPORTS / name)


def test_semrushs_paid_reply_is_still_bought(write):
    paid = (EXPORTS / "semrush_api_organic.txt").read_text().replace(";Url;", ";Visible Url;")
    assert keywords(write(paid)) == (["kayak sizes"], [])


@pytest.mark.parametrize("header", ["", "Keyword\n"])
def test_a_minus_sign_marks_a_negative_in_a_plain_list(write, header):
    found = keywords(write(f"{header}kayak\n-jobs\n-20 sleeping bag\n"))
    assert found == (["kayak", "-20 sleeping bag"], [("jobs", "broad")])


def test_iab_codes():
    assert LOADS["ontology"](EXPORTS / "iab_codes.tsv").drop("is_keyword").rows() == [
        ("IAB1", None, "Outdoors"),
        ("IAB10", None, "Kitchen"),
        ("IAB1-1", "IAB1", "Paddling"),
        ("IAB1-2", "IAB1", "Climbing"),
        ("IAB10-1", "IAB10", "Baking"),
    ]


def test_a_term_given_as_a_path_shows_how_to_pass_terms():
    with pytest.raises(InputError, match=r"no such file.*\[\('tent pegs',\), \.\.\.\]"):
        read_ideas(["tent pegs"])
    assert LOADS["ideas"]([("tent pegs",), ("tarp",)])["term"].to_list() == ["tent pegs", "tarp"]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_an_archive_is_read_like_a_folder(write, workbook):
    parquet = io.BytesIO()
    pl.DataFrame({"Keyword": ["raft"]}).write_parquet(parquet)
    files = {
        "march/north.csv": "Keyword\nkayak\n".encode("utf-16"),
        "march/lake.xlsx": workbook(Data=[["Keyword"], ["canoe"]]).read_bytes(),
        "river.parquet": parquet.getvalue(),
        "__MACOSX/._north.csv": "\0",
        "notes.pdf": "%PDF-",
    }
    found = read_purchases([write(zipped(files), "all.zip")], advertiser_from_filename=True)
    pairs = [("lake", "canoe"), ("north", "kayak"), ("river", "raft")]
    assert found.purchases["advertiser", "term"].rows() == pairs
    assert "notes.pdf" in found.summaries[0].notes[0]


def test_an_archive_of_one_report_lends_it_its_name(write):
    path = write(zipped({"30000000123.csv": "Keyword\ndrill\n"}), "downloads/Alder.zip")
    found = read_purchases([path.parent], advertiser_from_filename=True)
    assert found.purchases["advertiser", "term"].rows() == [("Alder", "drill")]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a.csv": "advertiser,term\n,x\n"}), r"in\.zip/a\.csv, row 2"),
        (lambda: zipped({"a.zip": zipped({"a.csv": "x"})}), "archive within an archive"),
        (lambda: zipped({"a.csv": gzip.compress(b"x")}), "archive within an archive"),
        (lambda: zipped({"a.csv": zipped({"a.csv": "x"})}), "no xlsx workbook"),
        (lambda: zipped({"a.csv": b"a,b\n" * 2**23}), "decompressed size is over the limit"),
        (lambda: zipped({f"{n}.csv": "" for n in range(2001)}), "limit of 2,000 files"),
        (lambda: zipped({"a.csv": "x"}, zipfile.ZIP_BZIP2), "unusual compression"),
        (lambda: zipped({"a.png": "x"}), "holds no file that ends in"),
        (lambda: zipped({"a.csv": "Keyword\nx\n"})[:-30], "truncated"),
    ],
)
def test_bad_archives(write, make, cause):
    with pytest.raises(InputError, match=cause):
        read_purchases([write(make(), "in.zip")])


def test_a_damaged_archive_never_gives_another_kind_of_error(write):
    good = zipped({"a.csv": (EXPORTS / "microsoft_report.csv").read_bytes()})
    chance, expected = random.Random(3), LOADS["purchases"](write(good, "in.zip"))
    for at in range(4, len(good), 2):
        bad = good[:at] + chance.randbytes(1) + good[at + 1 :]
        with contextlib.suppress(InputError):
            assert LOADS["purchases"](write(bad, "in.zip")).equals(expected)
