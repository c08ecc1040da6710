"""The headline figures beside their peers, on SQLite: `python -m benchmarks.headline [ROW...]`.

`--old FOLDER` adds another installation, which is a checkout with its own `.venv`. The largest
inputs are a fifth of their size unless `--full` is given. Large inputs are synthetic.
"""

import argparse
import itertools
import json
import secrets
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.datasets import DATA
from benchmarks.measure import CLOCK_NAME, table, timed
from recommender.synthetic.frames import market_inputs, visit_inputs
from tests.servers import environment

PROBE = Path(__file__).with_name("probe.py")
OVERTURE, T10 = DATA / "overture" / "purchases.csv", DATA / "baskets" / "T10I4D100K.dat.gz"
WORDS = (
    "buy cheap best discount online new used sale top custom premium budget local quality pro eco",
    "black white red blue green grey pink brown navy tan gold silver orange purple yellow beige",
    "mens womens kids boys girls wide narrow light waterproof vegan leather suede mesh knit soft",
    "running trail tennis walking hiking golf gym dance court skate work school beach winter road",
    "shoes boots sandals trainers sneakers slippers",
)


class Installation:
    """Runs commands and probes with one installation's Python, on a database of its own."""

    def __init__(self, python, folder):
        self.python, self.folder = python, folder
        self.profiles = {}
        folder.mkdir()
        self.start_afresh()
        runs = self._run("-c", "import recommender.settings as s; print(s.Settings().runs)")
        can_reuse = "reuse" in runs
        self.afresh = {"RECOMMENDER_RUNS__REUSE": "false"} if can_reuse else {}

    def start_afresh(self):
        self.database = self.folder / f"{secrets.token_hex(4)}.db"

    def _run(self, *arguments, **variables):
        # As after `pip install`, modules are read as bytecode.
        variables |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{self.folder}/pyc"}
        variables |= {"RECOMMENDER_DATABASE_URL": f"sqlite:///{self.database}", "PYTHONPATH": ""}
        command = [self.python, "-P", *map(str, arguments)]
        done = subprocess.run(
            command, env=environment(**variables), cwd=self.folder, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{command}: {done.stderr}")
        return done.stdout

    def command(self, *arguments, **variables):
        """Seconds of a whole process."""
        return timed(lambda: self._run("-m", "recommender", *arguments, **variables))[0]

    def probe(self, *arguments):
        self.start_afresh()
        return json.loads(self._run(PROBE, CLOCK_NAME, *arguments))

    def publish(self, kind, path):
        """Seconds to load a file into an empty database, and then to recompute."""
        self.start_afresh()
        return self.command("load", kind, path), self.command("recompute")

    def value(self, sql):
        with closing(sqlite3.connect(self.database)) as connection:
            return connection.execute(sql).fetchone()[0]

    def megabytes(self):
        pages = self.value("PRAGMA page_count") - self.value("PRAGMA freelist_count")
        return pages * self.value("PRAGMA page_size") / 1e6

    def keep_profile(self, name):
        stages = self.value("SELECT stage_seconds FROM runs ORDER BY run_id DESC")
        self.profiles[name] = json.loads(stages)


class Rows:
    """Each public method yields (work, figure) for one installation."""

    def __init__(self, folder, share, seed, peers):
        self._folder, self._share, self._seed = folder, share, seed
        self._peer = cache(peers.probe)
        self._file = cache(self._write)

    def _write(self, kind, size):
        if kind == "market":
            shape = {"advertisers": size // 50, "terms": size * 3 // 50, "purchases": size}
            frame = market_inputs(seed=self._seed, skewed=True, **shape)[0]
        elif kind == "tiny":
            shape = {"terms": max(100, size * 3 // 2), "purchases": size * min(45, size // 4)}
            frame = market_inputs(advertisers=size, seed=self._seed, **shape)[0]
        elif kind == "events":
            frame = visit_inputs(seed=self._seed, sites=size // 200, events=size)[0]
        else:
            random = np.random.default_rng(self._seed)
            terms = pl.Series(map(" ".join, itertools.product(*map(str.split, WORDS))))
            rows, columns = np.nonzero(random.random((5, size)) < 0.9)
            chosen = terms.sample(size, seed=self._seed).gather(columns)
            frame = pl.DataFrame({"advertiser": rows, "term": chosen})
        path = self._folder / f"{kind}{size}.csv"
        frame.write_csv(path)
        return path

    def warm_up(self, subject):
        subject.publish("purchases", self._file("tiny", 40))

    def _recompute(self, subject, name, path, method="confidence", repeat=1):
        found = subject.probe("recompute", self._file("tiny", 40), path, method, repeat)
        subject.profiles[name] = found["stages"]
        return found

    def fit(self, subject):
        ours, peer = subject.probe("fit", OVERTURE), self._peer("als", OVERTURE)
        yield "Fit and rank Overture", f"{ours:.2f} s, {peer / ours:.1f} × as fast as ALS"

    def recompute(self, subject, method="confidence", repeat=3):
        name = f"Whole recompute of Overture, `{method}`"
        ours = self._recompute(subject, name, OVERTURE, method, repeat)["later"]
        yield name, f"{ours:.2f} s, {ours / self._peer('als', OVERTURE):.1f} × ALS's time"

    def learned(self, subject):
        yield from self.recompute(subject, "learned", 1)

    def accounts(self, subject):
        small, large = (
            self._recompute(subject, f"Five accounts, {size:,} terms", self._file("five", size))
            for size in (16_000, 64_000)
        )
        times = small["later"], large["later"]
        figure = f"{times[0]:.1f} s, then {times[1]:.1f} s: {times[1] / times[0]:.1f} ×"
        yield "Five accounts with 16,000 and then 64,000 similar terms", figure
        yield "The first run of the larger, which embeds its terms", f"{large['first']:.1f} s"

    def tiny(self, subject):
        for size in (40, 200):
            path = self._file("tiny", size)
            seconds = min(subject.publish("purchases", path)[1] for _ in range(2))
            yield f"`recompute` of {size} advertisers, the whole command", f"{seconds:.2f} s"
        name = subject.value("SELECT advertiser FROM advertisers")
        seconds = min(subject.command("recommend", name) for _ in range(9))
        yield "`recommend`, the whole command", f"{seconds:.3f} s"

    def first(self, subject):
        warm = subject.publish("purchases", self._file("tiny", 40))[1]
        subject.start_afresh()
        subject.command("load", "purchases", self._file("tiny", 40))
        cold = subject.command("recompute", NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=subject.folder))
        yield "Compiling, in the first recompute", f"{cold - warm:.1f} s"

    def changes(self, subject):
        whole = subject.publish("purchases", OVERTURE)[1]
        path = subject.folder / "newcomer.csv"
        pl.read_csv(OVERTURE).head(12).with_columns(advertiser=pl.lit("New")).write_csv(path)
        seconds = subject.command("load", "purchases", path)
        listed = subject.value("SELECT count(*) FROM recommendations WHERE advertiser = 'New'")
        yield "Loading a new advertiser", f"{seconds:.1f} s, with {listed} terms listed in SQL"
        yield "`recompute` after that", f"{subject.command('recompute'):.1f} s of {whole:.1f} s"
        yield "`recompute` with nothing changed", f"{subject.command('recompute'):.1f} s"

    def purchases(self, subject):
        path = self._file("market", int(5_000_000 * self._share))
        subject.start_afresh()
        load, before = subject.command("load", "purchases", path), subject.megabytes()
        run, millions = subject.command("recompute"), subject.value(COUNT) / 1e6
        name = f"{millions:.1f} million purchases"
        subject.keep_profile(name)
        yield f"{name}: load, and first recompute", f"{load:.1f} s, and {run:.1f} s"
        disk = (subject.megabytes() - before) / millions
        yield "Disk for that run, for each million", f"{disk:.0f} MB"
        again = subject.command("recompute", **subject.afresh)
        subject.keep_profile(f"{name}, again")
        yield "The same again, with terms embedded and nothing reused", f"{again:.1f} s"

    def events(self, subject):
        subject.publish("events", self._file("events", 20_000))
        size = int(10_000_000 * self._share)
        load, run = subject.publish("events", self._file("events", size))
        name = f"{size // 10**6} million events"
        subject.keep_profile(name)
        yield f"{name}: load and recompute", f"{load + run:.1f} s ({load:.1f} to load)"

    def mining(self, subject):
        ours, peer = subject.probe("mine", T10), self._peer("pyfim", T10)
        yield "Mining T10I4D100K", f"{ours:.2f} s, {peer / ours:.1f} × as fast as PyFIM"


COUNT = "SELECT sum(term_count) FROM advertisers"
ROWS = [name for name in vars(Rows) if not name.startswith(("_", "warm"))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", choices=ROWS)
    parser.add_argument("--old", type=Path)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(2**31))
    options = parser.parse_args()
    pythons = {"Now": sys.executable}
    if options.old:
        pythons["Before"] = options.old.absolute() / ".venv" / "bin" / "python"
    with tempfile.TemporaryDirectory() as folder:
        subjects = [Installation(python, Path(folder, name)) for name, python in pythons.items()]
        rows = Rows(Path(folder), 1 if options.full else 0.2, options.seed, subjects[0])
        for subject in subjects:
            rows.warm_up(subject)

        def lines():
            for name in options.rows or ROWS:
                found = [list(getattr(rows, name)(subject)) for subject in subjects]
                for cells in zip(*found, strict=True):
                    yield [cells[0][0], *(figure for _, figure in cells)]

        table(f"{CLOCK_NAME} time, seed {options.seed}", ["Work", *pythons], lines())
    profiles = (
        [name, ", ".join(f"{stage} {seconds:.2f}" for stage, seconds in stages.items())]
        for name, stages in subjects[0].profiles.items()
    )
    table("Where the time goes", ["Run", "Seconds by stage"], profiles)


if __name__ == "__main__":
    main()
