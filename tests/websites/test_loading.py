"""Events and sites go in once, whole or not at all, and can be taken out again."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import pytest

from recommender.errors import DatabaseError, InputError, NotFoundError, SettingsError
from recommender.store.database import as_time
from recommender.websites import event_spool

AD_SERVER = Path(__file__).parents[1] / "readers/exports/ad_server_events.csv.gz"


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def hour(number):
    return [f"u{minute % 3},s{minute % 2},2026-03-01 {number}:{minute}" for minute in range(10, 20)]


def fates(summary):
    assert all(sum(file.counts.values()) == file.rows for file in summary.files)
    return [{fate: n for fate, n in file.counts.items() if n} for file in summary.files]


def test_the_ad_server_log(cli, sql):
    assert "Events added: 8" in cli("load", "events", AD_SERVER).out
    assert "8 already stored" in cli("load", "events", AD_SERVER).out
    totals = "SELECT count(DISTINCT site), sum(impressions), sum(clicks) FROM events"
    assert sql(totals) == [(4, 7, 1)]
    [(first,)] = sql("SELECT min(time) FROM events")
    assert as_time(first) == datetime(2026, 3, 1, 10, tzinfo=UTC)
    # Visitor 0 would add three edges.
    assert "Too little data" in cli("recompute", "websites", status=1).err
    assert "edges 2" in cli("runs", 1).out


def test_overlaps_and_an_hour_delivered_twice_count_once(client, sql):
    header = "user,site,time"
    first = write("first.csv", header, *hour(10), *hour(11), *hour(10))
    second = write("second.csv", header, *hour(11), *hour(12))
    assert fates(client.load_events(first, second)) == [
        {"event": 20, "repeated": 10},
        {"event": 10, "repeated": 10},
    ]
    third = write("third.csv", header, *hour(13), *hour(12))
    assert fates(client.load_events(third)) == [{"event": 10, "already stored": 10}]
    assert sql("SELECT count(*) FROM events") == [(40,)]


@pytest.mark.parametrize(("header", "row"), [("", ""), (",date", ",2026-03-01")])
def test_repeats_count_where_no_clock_or_id_could_tell_them_apart(client, header, row):
    def added(*copies):
        names = [write(f"{n}.csv", f"user,site{header}", *[f"u,a{row}"] * n) for n in copies]
        return client.load_events(names).changes["events added"]

    assert [added(3, 2), added(3), added(2), added(5)] == [3, 0, 0, 2]


def test_an_id_marks_an_event_that_is_sent_again_later(client, sql):
    header = "event_id,user,site,time,event_type"
    rows = ["1,u,a,2026-03-01 10:05,view", "1,u,a,2026-03-01 10:00,view"]
    client.load_events(write("a.csv", header, *rows, "2,u,a,2026-03-01 10:00,view"))
    later = ["1,u,a,2026-03-01 19:00,view", "1,u,a,2026-03-01 10:01,click", "1,v,b,,view"]
    client.load_events(write("b.csv", header, *later))
    stored = sql("SELECT event_id, visitor, clicks, time FROM events ORDER BY 1, 2, 3")
    assert [(*row[:3], row[3] and as_time(row[3]).minute) for row in stored] == [
        ("1", "u", 0, 0),
        ("1", "u", 1, 1),
        ("1", "v", 0, None),
        ("2", "u", 0, 0),
    ]


def test_a_load_in_many_parts_stores_the_union_of_its_files(client, sql, monkeypatch):
    monkeypatch.setattr(event_spool, "_ROWS_AT_ONCE", 150)
    random, expected = Random(0), Counter()
    for _ in range(2):
        files = [
            [
                (f"u{random.randrange(30)}", random.choice("abc"), random.choice([0.1 + 0.2, 1e-7]))
                for _ in range(200)
            ]
            for _ in range(3)
        ]
        header = ("visitor", "site", "revenue")
        client.load_events(*([dict(zip(header, row, strict=True)) for row in f] for f in files))
        for rows in files:
            expected |= Counter(rows)
        assert Counter(sql("SELECT visitor, site, revenue FROM events")) == expected


@pytest.mark.parametrize("bad", ["u,b,soon,1", "u,b,2026-03-01,many"])
@pytest.mark.without_schema
def test_a_bad_time_or_number_names_its_row_and_loads_nothing(cli, client, sql, bad):
    good = write("good.csv", "user,site,time,clicks", "u,a,2026-03-01,1")
    faulty = write("faulty.csv", "user,site,time,clicks", "v,a,2026-03-01,1", bad)
    assert "faulty.csv, row 3" in cli("load", "events", good, faulty, status=1).err
    assert "Events added: 1" in cli("load", "events", good, "--dry-run").out
    with pytest.raises(DatabaseError, match="no recommender data"):
        client.clusters()
    assert not list(Path().glob("*.db"))

    client.load_events(good)
    with pytest.raises(InputError):
        client.load_events(faulty)
    client.load_events(AD_SERVER, dry_run=True)
    assert sql("SELECT visitor FROM events") == [("u",)]


def test_columns_and_the_date_order_can_be_named(cli, sql):
    log = write("log.csv", "Kennung,Wo,time", "u,https://www.News.example/a,01/02/2026 10:00")
    named = ["load", "events", log, "--column", "visitor=Kennung", "--column", "site=Wo"]
    assert "--date-order" in cli(*named, status=1).err
    cli(*named, "--date-order", "dmy")
    [(site, time)] = sql("SELECT site, time FROM events")
    assert (site, as_time(time).month) == ("news.example", 2)


def test_a_later_load_of_sites_sets_only_what_it_gives(client, sql):
    first = [{"site": "a", "topic": "cars", "revenue": 0.1}, {"site": "b", "topic": "pets"}]
    later = [{"site": "a", "title": "A"}, {"site": "b", "title": None}]
    counts = [client.load_sites(rows).changes["sites described"] for rows in (first, first, later)]
    assert counts == [2, 0, 1]
    assert sql("SELECT site, title, topic, revenue FROM sites ORDER BY 1") == [
        ("a", "A", "cars", 0.1),
        ("b", None, "pets", None),
    ]


def test_removing_a_visitor_deletes_the_id(cli, client, sql):
    write("log.txt", "user,site,session", "jane-4711,a,jane-4711-1", "jane-4711,b,", "joe,a,")
    cli("load", "events", "log.txt")
    assert "Events removed: 2" in cli("remove", "visitor", "jane-4711").err
    assert not any(b"jane-4711" in path.read_bytes() for path in Path().glob("test.db*"))
    assert sql("SELECT name FROM visitor") == sql("SELECT visitor FROM events") == [("joe",)]
    with pytest.raises(NotFoundError) as error:
        client.remove_visitor("jo")
    assert "joe" not in str(error.value)


def test_removing_old_events(cli, client, sql):
    recent = datetime.now(UTC) - timedelta(days=2)
    times = {"a": "2020-01-01 09:59", "b": "2020-01-01 10:00", "c": recent, "d": None}
    client.load_events([{"user": name, "site": "s", "time": time} for name, time in times.items()])

    def left(*arguments):
        cli("remove", "events", *arguments)
        return "".join(name for (name,) in sql("SELECT name FROM visitor ORDER BY 1"))

    assert left("--before", "2020-01-01T11:00+01:00") == "bcd"
    assert left("--older-than", "3d") == "cd"
    assert "without a time are kept: 1" in cli("remove", "events", "--older-than", "0").err
    assert left("--all") == ""
    for arguments in ([], ["--before", "soon"], ["--older-than", "1y"]):
        cli("remove", "events", *arguments, status=2)
    with pytest.raises(SettingsError):
        client.remove_events()
