"""Whether proposed negatives are as right as they say: `python -m benchmarks.negatives`."""

import numpy as np
import polars as pl

from benchmarks.datasets import DATA
from benchmarks.measure import table
from recommender.numeric.cuts import Results, halves
from recommender.waste.evidence import by_results
from recommender.waste.phrases import phrases_in
from recommender.waste.prior import WASTEFUL
from recommender.waste.proposals import Account
from recommender.waste.rates import Features, estimate_rates

SPLITS, DRAWS = 50, 10
# The share of words that are duds, and the conversions that a converting click brings.
CASES = {"no waste": (0, 1), "no waste, in bursts": (0, 2), "5% duds": (0.05, 1), "20%": (0.2, 1)}


def _accounts():
    """The queries, keywords and results of each account that has conversions."""
    keywords = pl.read_csv(DATA / "agency" / "keywords.csv")
    rows = pl.read_csv(DATA / "agency" / "search_terms.csv.gz", infer_schema_length=None)
    totals = rows.group_by("Account", "Search term").agg(pl.sum("Clicks", "Cost", "Conversions"))
    for own in totals.filter(pl.col("Clicks") > 0).sort(pl.all()).partition_by("Account"):
        kept = keywords.filter(advertiser=own["Account"][0])["term"].to_list()
        yield own["Search term"].to_list(), kept, Results(*own[:, 2:].to_numpy().T)


def _proposals(queries, kept, results):
    features = Features.of(queries, "english", np.zeros(0, int), np.zeros((0, 1)))
    account = Account(queries, results.cost, kept)
    return by_results(account, results, estimate_rates(features, results))


def held_out():
    found = []
    for queries, kept, whole in _accounts():
        rate = whole.conversions.sum() / whole.clicks.sum()
        for seed in range(SPLITS):
            known, held = halves(whole, np.random.default_rng(seed))
            for one in _proposals(queries, kept, known):
                seen, due = held.conversions[one.blocked], rate * held.clicks[one.blocked]
                found.append((one.basis, one.confidence, seen.sum(), due.sum()))
    rows = pl.DataFrame(found, ["basis", "said", "seen", "due"], orient="row").group_by("basis")
    table(
        f"Real accounts, {SPLITS} half-splits of each",
        ["Basis", "Proposals", "Confidence", "Held-out conversions", "At the account's rate"],
        rows.agg(pl.len(), pl.mean("said"), pl.sum("seen", "due")).sort("basis").rows(),
    )


def _planted(duds, burst):
    """Synthetic conversions on the real queries, with five times their clicks."""
    said, right, caught = [], [], []
    for queries, kept, whole in _accounts():
        (words, held), clicks = phrases_in(queries, 1), 5 * whole.clicks
        is_free = ~np.isin(words, phrases_in(kept, 1)[0]) & (held.sum(axis=0) < len(queries) / 30)
        for seed in range(DRAWS):
            random = np.random.default_rng(seed)
            is_dud = is_free & (random.random(len(words)) < duds)
            logs = random.normal(0, 0.4, len(queries)) + held @ random.normal(0, 0.15, len(words))
            factors = np.exp(logs) * np.where(held @ is_dud, 0.05, 1)
            factors /= np.average(factors, weights=clicks)
            won = random.binomial(clicks.astype(int), np.minimum(0.1 * factors / burst, 1))
            results, blocked = Results(clicks, 5 * whole.cost, 1.0 * burst * won), 0 * clicks
            for one in _proposals(queries, kept, results):
                if one.basis == "results":
                    blocked[one.blocked] = spent = clicks[one.blocked]
                    said.append(one.confidence)
                    right.append(np.average(factors[one.blocked], weights=spent) < WASTEFUL)
            caught += (2 * blocked @ held > clicks @ held)[is_dud & (clicks @ held >= 50)].tolist()
    return len(said), *(np.mean(values) if values else None for values in (said, right, caught))


def planted():
    table(
        f"Firm proposals on synthetic conversions, {DRAWS} draws of each account",
        ["Case", "Proposals", "Confidence", "Right", "Duds found, of those due 5 conversions"],
        ([name, *_planted(*case)] for name, case in CASES.items()),
    )


if __name__ == "__main__":
    held_out()
    planted()
