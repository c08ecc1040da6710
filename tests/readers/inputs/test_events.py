from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pytest

from recommender.errors import InputError
from recommender.readers.hosts import normalise_site
from recommender.readers.inputs.events import read_events
from recommender.readers.inputs.sites import read_sites
from tests.readers.loads import events
from tests.shared import shared

MOMENT = datetime(2026, 3, 14, 15, 30)
SPELLINGS = [
    *["2026-03-14T15:30:00", "2026-03-14 15:30:00.000", "2026-03-14T15:30:00Z", "2026-03-14 15:30"],
    *["2026-03-14T21:00:00+05:30", "2026-03-14 11:30:00-0400", "2026-03-14 16:30:00+01"],
    *["2026-03-14 15:30:00 UTC", "2026/03/14 15:30", "20260314T153000Z", "20260314153000"],
    *["1773502200", "1773502200.0", "1773502200000", "1773502200000000", "1773502200000000000"],
    *["14 Mar 2026 15:30", "March 14th, 2026 at 3:30pm", "Sat, 14 Mar 2026 15:30:00 GMT"],
    *["14/Mar/2026:16:30:00 +0100", "14-MAR-26 15:30", "46095.645833333336"],
    *["14/03/2026 15:30", "14.3.26 15:30:00", "14-03-2026 15:30:00,000"],
]


def times(cells, **options):
    return events([("u", "s", cell) for cell in cells], **options)["time"].to_list()


@pytest.mark.parametrize("text", [*SPELLINGS, "3/14/2026 3:30:00 PM", "03/14/26 15:30"])
def test_times(text):
    assert times([text, None]) == [MOMENT, None]


def test_spellings_may_be_mixed():
    assert set(times(SPELLINGS)) == {MOMENT}


def test_typed_times(workbook):
    aware = MOMENT.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=-4)))
    frame = pl.DataFrame({"user": ["u"], "site": ["s"], "time": [MOMENT.replace(tzinfo=UTC)]})
    for source in [
        [("u", "s", aware)],
        frame.with_columns(pl.col("time").dt.convert_time_zone("Asia/Tokyo")),
        pd.DataFrame({"user": ["u"], "site": ["s"], "time": [aware]}),
        workbook(Log=[["user", "site", "time"], ["u", "s", MOMENT]]),
        [{"user": "u", "site": "s", "date": MOMENT.date(), "time": MOMENT.time()}],
    ]:
        assert events(source)["time"].to_list() == [MOMENT]


def test_day_and_month_are_never_guessed():
    with pytest.raises(InputError, match=r"row 2: '01/02/2026'.*--date-order dmy"):
        times(["03/03/2026", "01/02/2026"])
    assert times(["01/02/2026"], date_order="mdy") == [datetime(2026, 1, 2)]
    assert times(["01/02/2026", "13/02/2026"])[0] == datetime(2026, 2, 1)
    assert times(["01.02.2026"]) == [datetime(2026, 2, 1)]


@pytest.mark.parametrize(
    "bad",
    ["soon", "2026-02-30", "02/13/2026", "17", "1.77236E+15", "2026-03-14 10:00 PST", "0001-01-01"],
)
def test_a_bad_time_names_its_row(bad):
    with pytest.raises(InputError, match=r"row 2: .* is not a time"):
        times(["13/02/2026", bad])


@pytest.mark.parametrize(
    ("text", "site"),
    [
        ("HTTPS://me@WWW.News.example.:8080/a?b#c", "news.example"),
        ("//news.example?x", "news.example"),
        ("www.news.example/a", "news.example"),
        (" News.EXAMPLE ", "news.example"),
        ("http://[::1]:80/", "[::1]"),
        *[(same, same) for same in ("/regwiz", "Obi-Wan_Kenobi", "AC/DC", "St._Louis", "0042")],
        *[(same, same) for same in ("blogs.example/Ann", "com.shop.myApp", "C#", "Re:_a")],
    ],
)
def test_sites_are_spelt_alike_in_loads_and_lookups(text, site):
    assert normalise_site(text) == normalise_site(site) == site
    assert events([("u", text)])["site"].to_list() == [site]


def test_a_url_column_needs_no_scheme():
    rows = [{"user": "u", "Page URL": url} for url in ("News.example/a?b", "/about")]
    assert events(rows)["site"].to_list() == ["news.example", "/about"]


def test_event_types_and_counts(write):
    path = write(
        "user,site,event type,clicks\nu,a,Impression,\nu,a,CLICK,\nu,a,click,3\n,a,sale,\n"
        "u,,view,\nTotal,,,3\n"
    )
    files = read_events([[("u", "b")], path])
    rows = pl.concat(files.batches())
    assert rows.select("source", "visitor", "impressions", "clicks").rows() == [
        *[(0, "u", 1, 0), (1, "u", 1, 0), (1, "u", 0, 1), (1, "u", 0, 3), (1, None, 0, 0)]
    ]
    assert files.summaries[1].counts == {"event": 4, "total": 1, "no site": 1}
    assert "'sale'" in files.summaries[1].notes[0]
    assert rows.schema == {
        "source": pl.Int32,
        **dict.fromkeys(["visitor", "site"], pl.String),
        "time": pl.Datetime("us"),
        **dict.fromkeys(["session", "campaign", "event_id"], pl.String),
        **{"impressions": pl.Int64, "clicks": pl.Int64, "revenue": pl.Float64},
        **{"detail": pl.Int64, "old_visitor": pl.String, "was_untimed": pl.Boolean},
    }


def test_snowplow():
    row = dict.fromkeys(["user_id", "derived_tstamp", "event_name", *map(str, range(120))], "") | {
        **{"event": "page_view", "event_id": "e1", "collector_tstamp": "2026-03-14 15:30:00.000"},
        **{"network_userid": "n", "domain_userid": "d", "domain_sessionid": "s"},
        **{"page_url": "https://a.example/x", "page_urlhost": "a.example", "mkt_campaign": "c"},
    }
    assert events([row]).row(0)[:10] == (0, "n", "a.example", MOMENT, "s", "c", "e1", 1, 0, 0.0)


def test_events_are_streamed():
    taken = []
    endless = (taken.append(n) or ("u", "s") for n in range(10**9))
    first = next(read_events([endless]).batches())
    assert first.height == len(taken) < 10**6


def test_a_sites_rows_add_up_and_a_later_file_replaces_them(write):
    first = write(
        "url,topic,clicks\nhttp://a.example/1,News,1\na.example/2,Sport,2\nb,,\nTotal,,3\n"
    )
    assert read_sites([first, first]).sites.select("site", "topic", "clicks").rows() == [
        ("a.example", "News", 3),
        ("b", None, None),
    ]
    files = read_sites([first, [{"site": "a.example", "clicks": 9}]])
    assert files.sites.row(0) == ("a.example", "News", None, None, 9, None)
    assert files.summaries[0].counts == {"site": 2, "repeated": 1, "total": 1, "no site": 0}


@pytest.mark.parametrize(
    "name",
    [
        *[
            "polblogs_labels.csv",
            "wikispeedia_labels.csv",
            "football_labels.csv",
            "msweb_sites.csv",
        ],
        *["email_eu_core_labels.csv", "drosophila_left_labels.csv"],
        *["msweb_events.csv.gz", "wikispeedia_events.csv.gz"],
    ],
)
def test_public_sites_stay_as_they_are(name):
    path = shared(f"websites/{name}")
    rows = events(path) if "events" in name else read_sites([path]).sites
    assert rows["site"].equals(pl.read_csv(path, infer_schema=False)["site"].str.strip_chars())
