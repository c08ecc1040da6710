"""However a table is saved or handed over, every reader gives the same result."""

import csv
import gzip
import io
import json
from collections import namedtuple
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recommender.errors import InputError
from recommender.readers.cells import as_spelt, map_distinct
from recommender.readers.formats import decoding, separated
from recommender.readers.formats.sheets import Header
from recommender.readers.inputs.purchases import read_purchases
from recommender.terms import normalise_advertiser, normalise_term
from tests.readers.loads import LOADS, TABLES, events

TITLES = ["Keyword report", "sep=;", "", "Account: Acme", '"March 1, 2026"', "Campaign,,", "# x"]


def as_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def check(kind, source):
    expected = TABLES[kind][1]
    assert LOADS[kind](source).select(*expected).to_dict(as_series=False) == expected


@pytest.mark.parametrize("kind", LOADS)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_the_header_is_found_however_the_text_is_saved(kind, write, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    header, *rows = TABLES[kind][0]
    spell = pick(str, str.upper, str.lower, " {} ".format, lambda name: name.replace(" ", "_"))
    extra = pick([], [""], ["Keyword count"], [f"x{n}" for n in range(190)])
    table = [[*map(spell, header), *extra], *([*row, *[""] * len(extra)] for row in rows)]
    order = [*data.draw(st.permutations(range(len(header)))), *range(len(header), len(table[0]))]
    table = [[row[at] for at in order] for row in table]
    table.insert(pick(1, 2, 3), pick([], [" "], [""] * len(order)))
    end = pick("\n", "\r\n", "\r")
    titles = "".join(
        line + end for line in data.draw(st.lists(st.sampled_from(TITLES), max_size=4))
    )
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    body = as_csv(table, delimiter=pick(*",;\t|"), lineterminator=end, quoting=quoting)
    content = (titles + body).removesuffix(pick("", end))
    content = content.encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))
    check(kind, write(pick(content, gzip.compress(content, mtime=0))))


@pytest.mark.parametrize("kind", LOADS)
def test_other_formats_frames_and_rows(kind, write, workbook, tmp_path):
    header, *rows = TABLES[kind][0]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    frame = pl.DataFrame(records)
    frame.write_parquet(tmp_path / "a [1].parquet")
    row_type = namedtuple("Row", [name.replace(" ", "_") for name in header])
    for source in [
        write("\n\n".join(map(json.dumps, records)), "a.jsonl"),
        workbook(Notes=[["Read me"]], Empty=[], Data=[["Title"], [], header, *rows]),
        tmp_path / "a [1].parquet",
        frame,
        frame.lazy(),
        pd.DataFrame(records),
        iter(records),
        [header, *rows],
        (row_type(*row) for row in rows),
    ]:
        check(kind, source)


@given(st.lists(st.sampled_from(["keyword", "domain", "term", "path", "user"]), min_size=1))
def test_data_that_looks_like_a_heading_stays_data(words):
    rows = [("acme", word) for word in words]
    assert LOADS["purchases"](rows)["term"].to_list() == list(dict.fromkeys(words))


def test_a_list_without_a_header_keeps_every_line(write):
    files = read_purchases([write("seo\ndomain\nkeyword\nhotels, paris\n")], advertiser="a")
    assert files.purchases["term"].to_list() == ["seo", "domain", "keyword", "hotels, paris"]
    assert "no header" in files.summaries[0].notes[0]


def test_typed_cells_read_as_they_would_be_written(workbook):
    expected = [("42", "7"), ("43", "1.5")]
    for source in [
        [(42, 7.0), (Decimal("43.0"), 1.5), (44, float("nan"))],
        pd.DataFrame({"advertiser": [42, 43, 44], "term": [7, 1.5, None]}),
        pl.DataFrame({"advertiser": [42, 43, 44], "term": [7.0, 1.5, float("nan")]}),
        workbook(Data=[["advertiser", "term"], [42, 7], [43, 1.5], [44, None]]),
    ]:
        assert LOADS["purchases"](source).select("advertiser", "term").rows() == expected


def test_stray_quotes_within_a_line_are_tolerated(write):
    path = write('Title;Keyword\n"Buy "best" lamps";"lamp"\nx;15" tv\n')
    assert LOADS["purchases"](path, advertiser="a")["term"].to_list() == ["lamp", '15" tv']


def test_a_lone_quote_among_full_lines_of_tabs_is_text(write):
    rows = ['a\t"We will win\tx', 'b\t"""c"""\t"one\ntwo"', 'c\tTV 55"\t"so', '"d\ne"\tf\t']
    rows.insert(3, 'c\t"\t')
    path = write("\n".join(["Advertiser\tKeyword\tMemo", *rows, ""]))
    assert LOADS["purchases"](path)["advertiser", "term"].rows() == [
        *[("a", '"we will win'), ("b", "c"), ("c", 'tv 55"'), ("c", '"'), ("d e", "f")]
    ]


def test_the_fields_of_nested_objects_are_columns(write):
    record = {
        "customer": {"descriptiveName": "acme"},
        "adGroupCriterion": {"keyword": {"text": "kayak"}, "labels": [{"id": 1}]},
        "extras": [{"key": "group", "value": {"int_value": None, "string_value": "Sea"}}],
    }
    path = write(json.dumps(record), "rows.jsonl")
    for source in (path, pl.DataFrame([record])):
        assert LOADS["purchases"](source)["advertiser", "term"].rows() == [("acme", "kayak")]
    named = LOADS["purchases"](path, columns={"ad_group": "extras group"})
    assert named["ad_group"].to_list() == ["Sea"]


def test_files_joined_end_to_end(write):
    path = write("advertiser,term\na,x\n\ufeffadvertiser,term\nb,term\n")
    assert LOADS["purchases"](path)["term"].to_list() == ["x", "term"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_and_their_numbers_survive_block_boundaries(write, monkeypatch, encoding):
    monkeypatch.setattr(decoding, "_BLOCK", 101)
    monkeypatch.setattr(separated, "MAX_CELL", 60)  # Regular blocks take the fast way.
    sites = [f"é {n}\r\nx" if n % 40 < 9 else f"é {n} x" for n in range(200)]
    rows = [["user", "site", "clicks"], *([n, site, n] for n, site in enumerate(sites))]
    rows.insert(60, ["", "", ""])
    found = events(write(as_csv(rows), encoding=encoding))
    assert found.select("site", "clicks").rows() == [(f"é {n} x", n) for n in range(200)]
    for row in (70, 85, 201):
        bad = [*rows[: row - 1], ["u", "s", "many"], *rows[row:]]
        with pytest.raises(InputError, match=f"row {row}: 'many'"):
            events(write(as_csv(bad), encoding=encoding))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    rows=st.lists(st.lists(st.text('ab" ,\né', max_size=4), min_size=2, max_size=2), min_size=1),
    stray=st.sampled_from(["", "", "", 'a"b,c\n', "a\n", "\n", ' "a,b",c\n', "x^,é\n"]),
)
def test_long_blocks_are_read_as_the_csv_module_reads_them(monkeypatch, rows, stray):
    text = "a,b\n" + stray + as_csv(rows, lineterminator="\n")

    def read(shortest_fast_block):
        monkeypatch.setattr(separated, "MAX_CELL", shortest_fast_block)
        sheet = separated.separated_sheet("file", "", iter([text]))
        frame = pl.concat(sheet.read(Header(["a", "b"], 1, ","), {"a", "b"}))
        return frame.with_columns(pl.col("a", "b").str.strip_chars().fill_null("")).rows()

    assert read(8) == read(10_000)


@given(st.lists(st.text("aZ9 +[]\"'.-&é\t", max_size=5), min_size=1))
def test_a_long_column_is_cleaned_like_a_short_one(texts):
    column = pl.Series(texts * 2001)
    for clean in (normalise_term, normalise_advertiser, as_spelt):
        found = map_distinct(column, clean).head(len(texts)).to_list()
        assert found == [clean(text) or None for text in texts]


def test_a_key_that_first_occurs_late_is_read():
    records = [{"user": n, "site": "a"} for n in range(9000)]
    found = events([*records, {"user": 1, "site": "a", "revenue": 2.5}])
    assert (found["revenue"].sum(), found["impressions"].sum()) == (2.5, 9001)


@pytest.mark.parametrize("kind", LOADS)
def test_control_characters_never_come_out(kind):
    header, *rows = TABLES[kind][0]
    is_text = [not name.startswith(("Volume", "CPC", "Revenue", "Clicks")) for name in header]
    dirty = [
        [f"\x07{cell}\0\ud800" if spoil else cell for cell, spoil in zip(row, is_text, strict=True)]
        for row in rows
    ]
    check(kind, [header, *dirty])
