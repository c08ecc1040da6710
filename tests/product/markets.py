"""Small markets, written as {advertiser: terms}."""

import re


def rows(market):
    return [(advertiser, term) for advertiser, terms in market.items() for term in terms]


def crowd(count, terms, name="firm"):
    return {f"{name}{number:02}": list(terms) for number in range(count)}


def publish(client, market, **settings):
    """Settings are written `rules__min_support=2`."""
    client.load_purchases(rows(market))
    overrides = {key.replace("__", "."): value for key, value in settings.items()}
    return client.recompute(settings=overrides).runs[0]


def terms(items):
    return [item.term for item in items]


def recount(item, baskets):
    """(support, advertisers) of the rule that a reason states, counted from the baskets."""
    stated = re.fullmatch(
        r"\d+ of the \d+ advertisers (?:who buy (.+) also )?buy (.+)", item.reason
    )
    premise, term = stated.groups()
    if quorum := re.fullmatch(r"at least (\d+) of these \d+ terms \((.+)\)", premise or ""):
        needed, antecedent = int(quorum[1]), set(quorum[2].split(", "))
    else:
        head, joined, last = (premise or "").rpartition(" and ")
        known = set().union(*baskets)
        antecedent = {*head.split(", "), last} if joined and premise not in known else {premise}
        antecedent -= {None}
        needed = len(antecedent)
    matching = [basket for basket in baskets if len(antecedent & basket) >= needed]
    return sum(term in basket for basket in matching), len(matching)


# `mine` buys "base"; twelve other terms follow from it with falling confidence, t01 first.
LADDER = {"mine": ["base"]} | {
    f"firm{size:02}": ["base", *(f"t{number:02}" for number in range(1, size + 1))]
    for size in range(1, 13)
}
