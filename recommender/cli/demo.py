"""A tour on synthetic data, in a database of its own."""

from pathlib import Path

from recommender.cli.output import Format, bar, say, show
from recommender.cli.recommendations import show_recommendations
from recommender.records.keywords import Sector

_DATABASE = Path("recommender-demo.db")


def demo() -> None:
    """Run everything on a synthetic market, in ./recommender-demo.db."""
    from recommender.client import Client
    from recommender.pipeline.demo_data import market_inputs
    from recommender.settings import Settings

    for suffix in ("", "-wal", "-shm"):
        Path(f"{_DATABASE}{suffix}").unlink(missing_ok=True)
    url = f"sqlite:///{_DATABASE}"
    # Plain defaults: the user's own settings, and so their own database, play no part.
    with Client(url, settings=Settings(), progress=bar.update) as client:
        purchases, ideas, ontology = market_inputs()
        say(f"Loading a synthetic market of {purchases.height:,} purchases into {_DATABASE}.")
        client.load_purchases(purchases)
        client.load_ideas(ideas)
        client.load_ontology(ontology, name="products")
        client.recompute()

        say("\nThe largest market sectors", is_data=True)
        sectors = client.sectors(n=5)
        show(Sector, sectors, Format.table, ["name", "advertiser_count", "term_count", "density"])
        advertiser = sectors[0].advertisers[0]
        items = client.recommend(advertiser, 5)
        say(f"\nKeywords for {advertiser}", is_data=True)
        show_recommendations(items)
    say(
        f"""
Try next:
  export RECOMMENDER_DATABASE_URL={url}
  recommender explain "{advertiser}" "{items[0].term}"
  recommender gap "{advertiser}"
  recommender export upload.csv "{advertiser}"
Then unset that variable, and load your own files:
  recommender load purchases FILE --advertiser NAME""",
        is_data=True,
    )
